import pandas as pd
import pytest

from tests.ratings.test_rating_files import HEADERS, workbook

# Each system has its own listeners and its own sentences.
ROWS = [
    [listener, system, f"{system}{n}", mean + (n + len(listener)) % 3 / 2]
    for system, mean, listeners in (("a", 1, ["007", "NA", "7"]), ("b", 4, ["1e3", "1000", "x"]))
    for listener in listeners
    for n in range(4)
]
UNTIDY = [["Ratings of May"], [], [" Listener", "SYSTEM ", "Sentence", "Score"], *ROWS, []]
UNTIDY.append(["x", "b", "b9", ""])
TEXT = "\r\n".join(";".join(map(str, row)).replace(".", ",") for row in UNTIDY)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_an_untidy_table_of_separate_panels_is_compared(lab, name):
    content = workbook(data=UNTIDY) if name == "a.xlsx" else TEXT.encode("utf-8-sig")
    (lab.folder / name).write_bytes(content)
    output = lab.run("analyze", lab.folder / name, "--type", "mos", "--out", lab.folder / "out")

    def read(table):
        [path] = (lab.folder / "out").rglob(f"{table}.csv")
        return pd.read_csv(path, dtype={"listener": str}, keep_default_na=False)

    clean = pd.DataFrame(ROWS, columns=HEADERS)
    means = read("summary").set_index("system")["mean"].to_dict()
    assert means == pytest.approx(clean.groupby("system")["score"].mean().to_dict(), abs=1e-3)
    assert set(read("listeners")["listener"]) == set(clean["listener"])
    assert read("comparisons")["significant"].all()
    assert "Skipped 1 row" in output
