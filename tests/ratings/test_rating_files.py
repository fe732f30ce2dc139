"""However a table was saved, it reads the same, or the message says why not."""

import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.ratings import clean_ratings, files, read_ratings
from evalapp.report.csv_file import csv_bytes
from evalapp.services.results import study_results
from evalapp.services.simulate import simulate_listeners
from tests.support import VOICES, toml_tests

HEADERS = ["listener", "system", "sentence", "score"]
ROWS = [["007", "NA", "1e3", 3.5], ["7", "Zoë", "1e3", 1]]
HEAD = "listener,system,sentence,score\n"
CLEAN = HEAD + "007,NA,1e3,3.5\n7,Zoë,1e3,1\n"


def workbook(hidden=(), **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("3.5", '"3,5"'),
        CLEAN.replace(",", " ,\xa0"),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        "Ratings, of May, by system, in full, final\nScore\n\n" + CLEAN,
        CLEAN.replace("\n7", "\n\ufeff" + HEAD + "7"),
        CLEAN.replace("ë", "e\u0308"),
    ],
)
def test_every_way_of_saving_gives_one_table(read, text):
    table = read(text).table
    assert (list(table), table.to_numpy().tolist()) == (HEADERS, ROWS)


def test_a_row_is_named_as_a_spreadsheet_numbers_it(refusal):
    message = refusal(f'Title\n\n{HEAD}L1,a,"two\nlines",3\n\nL1,b,s,6\nL1,c,s,0\n')
    assert "ratings.csv, row 6: the score '6' is off the scale of 1 to 5" in message
    assert "--scale" in message and "1 more row" in message


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        (HEAD, "a.csv", "no answers"),
        (CLEAN.encode("cp1252"), "a.csv", "not UTF-8"),
        (HEAD.encode("utf-16-le"), "a.csv", "not UTF-8"),
        (HEAD + "L1,a,s,3,5\n", "a.csv", "row 2: there are 5 cells under 4 headers"),
        (CLEAN + 'L1,"a,s,3\nL2,a,s,3\n', "a.csv", "row 4: a quoted cell"),
        (CLEAN, "a.xlsx", "no workbook"),
        (CLEAN, "a.xls", ".xls files are not read"),
    ],
)
def test_an_unreadable_file_is_explained(refusal, content, name, message):
    assert message in refusal(content, name=name)


def test_a_missing_or_huge_file_is_explained(tmp_path, refusal, monkeypatch):
    with pytest.raises(StudyError, match="cannot be read"):
        read_ratings(tmp_path / "absent.csv", "mos")
    monkeypatch.setattr(files, "MOST_ROWS", 2)
    assert "over 2 rows" in refusal(CLEAN)


def test_the_sheet_with_ratings_is_found(read):
    rows = [["Results"], [], HEADERS, ROWS[0], [7.0, *ROWS[1][1:], None, "a remark"]]
    people = [["listener", "age"], ["007", 30]]
    ratings = read(workbook(["old"], people=people, old=rows, data=rows), name="a.xlsx")
    assert ratings.table.to_numpy().tolist() == ROWS
    assert ratings.notes == ["Read the sheet 'data', and not people."]


def test_a_workbook_is_refused_by_sheet_and_row(refusal):
    rows = [[], HEADERS, *ROWS]
    assert "sheets one, two all look" in refusal(workbook(one=rows, two=rows), name="a.xlsx")
    book = workbook(notes=[], data=[*rows, [], ["L", "a", "s", True]])
    assert "sheet 'data', row 6: the score 'True'" in refusal(book, name="a.xlsx")


def test_a_frame_is_read_as_a_file_is_and_left_alone():
    frame = pd.DataFrame(
        {"Rater": [1.0, 2.0, None], "system": pd.Categorical([*"aba"]), "MOS": [4, 5, None]}
    ).astype({"MOS": "Int64"})
    before = frame.copy()
    for form in (frame, frame.set_index(["Rater", "system"]), frame.set_axis([0, 0, 0])):
        table = clean_ratings(form, "mos").table
        assert table.to_numpy().tolist() == [["1", "a", "", 4], ["2", "b", "", 5]]
    pd.testing.assert_frame_equal(frame, before)
    with pytest.raises(StudyError, match="row y: the score '5'"):
        clean_ratings(frame.set_axis(list("xyz")), "mos", scale=(1, 4))
    with pytest.raises(StudyError, match="needs a column"):
        clean_ratings(pd.DataFrame(), "mos")


NAMES = st.text("aN0e1.=+-@,;|\"' é\n", min_size=1, max_size=5).filter(
    lambda name: name == name.strip() and not name.startswith("'")
)


@settings(max_examples=60)
@given(st.lists(st.tuples(NAMES, NAMES, NAMES, st.integers(0, 1000)), min_size=1, max_size=5))
def test_any_names_survive_an_export(tmp_path_factory, rows):
    table = pd.DataFrame([[*row[:3], row[3] / 10] for row in rows], columns=HEADERS)
    path = tmp_path_factory.getbasetemp() / "names.csv"
    path.write_bytes(csv_bytes(table))
    for ratings in (read_ratings(path, "mushra"), clean_ratings(table, "mushra")):
        assert ratings.table.to_numpy().tolist() == table.to_numpy().tolist()


def test_our_own_responses_of_every_type_read_back(lab, read):
    keys = {
        "mos": "gold = [{ audio = 'kestrel/s01.wav', expect = [1] }]",
        "mushra": "anchors = []",
        "preference": "no_preference = true\ngold = [{ better = 'target', worse = 'plover' }]",
        "abx": "natural_x = 1",
    }
    tests = toml_tests(*(f"{kind}\n{keys.get(kind, '')}" for kind in PROTOCOLS))
    lab.tones(4, VOICES).build(lab.voices(7, {"ann": 200, "bea": 212}), tests, VOICES)
    simulate_listeners(lab.store, "trial-run", 2)
    for kind, written in study_results(lab.store, "trial-run", simulated=True).responses.items():
        written = written.assign(simulated=True)
        table = read(csv_bytes(written), kind).table
        assert len(table) == len(written) > 0
        for name, column in table.items():
            assert (
                column.astype(object).fillna("").tolist()
                == written[name].astype(object).fillna("").tolist()
            )


@pytest.mark.parametrize(
    ("name", "kind", "rows"),
    [("codec_mushra", "mushra", 1512), ("vcc2020_english_mos", "mos", 13930)],
)
def test_published_ratings_are_read_whole(shared_data, name, kind, rows):
    assert len(read_ratings(shared_data / "ratings" / f"{name}.csv", kind).table) == rows
