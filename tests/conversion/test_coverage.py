import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import freqz
from scipy.stats import ttest_1samp

from conversion import ConversionError
from conversion.audio import Audio, write_wav
from conversion.lpc import from_lsf
from conversion.measures import coverage
from conversion.measures.coverage import Coverage, measure_coverage, selection_distortions_db
from evalapp.cli import main
from evalapp.report.coverage import FILES, summary


@pytest.fixture
def run(folders, tmp_path):
    def run(*options, corpus=tmp_path):
        arguments = ["coverage", corpus, "--data", tmp_path / "data", *options]
        return CliRunner().invoke(main, list(map(str, arguments)))

    return run


def test_arctic_is_covered_as_in_table_4_1(shared_data):
    means = summary(measure_coverage(shared_data / "arctic", ["bdl", "slt"]))
    own, other = (means[means["database"] == name]["sd_db"].to_numpy() for name in ("own", "other"))
    assert own == pytest.approx([2.23, 2.00, 1.80, 1.59, 1.46], abs=0.5)
    assert (np.diff(own) < 0).all() and (other > own + 0.5).all()


@settings(max_examples=15)
@given(st.integers(0, 999), st.lists(st.integers(1, 700), min_size=2, max_size=3))
def test_selection_follows_the_papers_equations(seed, lengths):
    rng = np.random.default_rng(seed)
    wanted, *database = (
        (np.arange(1, 11) + rng.uniform(-0.4, 0.4, (n, 10))) * np.pi / 11 for n in (3, *lengths)
    )

    def magnitude(lsf, angles):
        return np.abs(freqz(1, from_lsf(lsf[None])[0], angles)[1])

    def distortion_db(lsf, candidates):
        weights = np.r_[[1] * 8, 0.64, 0.16] * magnitude(lsf, lsf) ** 0.6
        nearest = candidates[((candidates - lsf) ** 2 @ weights).argmin()]
        band = np.linspace(0, 0.8 * np.pi, 2000)
        return np.mean((20 * np.log10(magnitude(lsf, band) / magnitude(nearest, band))) ** 2) ** 0.5

    sizes = [1, len(database)]
    expected = [[distortion_db(lsf, np.vstack(database[:n])) for lsf in wanted] for n in sizes]
    found = selection_distortions_db(wanted, database, sizes)
    assert found == pytest.approx(np.array(expected), rel=0.005)


@pytest.mark.parametrize("seconds", [0.05, 1])
def test_a_tone_in_digital_silence_covers_itself_exactly(tmp_path, seconds):
    samples = np.sin(np.arange(int(48_000 * seconds)) / 20)
    samples[len(samples) // 2 :] = 0
    for name in "ab":
        write_wav(tmp_path / f"{name}.wav", Audio(samples, 48_000))
    assert measure_coverage(tmp_path, sizes=[1]).scores == pytest.approx(0, abs=0.01)


def test_the_summary_separates_own_best_and_other_speakers():
    means = np.array([[1, 2, 6], [5, 1, 3], [4, 4, 1.0]])
    sentences = np.array([-0.1, 0, 0.1])
    scores = np.tile(means[:, :, None, None, None] + sentences[:, None], 3)
    rows = summary(Coverage(list("abc"), [5], list("xyz"), scores)).set_index("database")
    assert rows["sd_db"].to_dict() == pytest.approx({"own": 1, "best other": 3, "other": 4})
    interval = ttest_1samp(1 + sentences, 0).confidence_interval()
    assert rows.loc["own", ["sd_db_ci_low", "sd_db_ci_high"]].tolist() == pytest.approx(interval)


def test_the_command_prints_and_writes_the_same_figures(run, tmp_path):
    out = tmp_path / "out"
    result = run("--sizes", "3, 1", "--out", out)
    assert result.exit_code == 0, result.output
    assert {file.name for file in out.glob("[!.]*")} == set(FILES)
    means = pd.read_csv(out / "coverage.csv")
    assert means["sentences"].tolist() == [1, 3, 1, 3]
    assert all(f"{value:.2f}" in result.output for value in means["sd_db"])
    own = pd.read_csv(out / "speakers.csv").query("speaker == database and sentences == 1")
    assert own["sd_db"].mean() == pytest.approx(means["sd_db"][0])


def test_only_its_own_files_are_replaced(run, folders, tmp_path):
    out = tmp_path / "out"
    for size in 1, 2:
        assert run("--sizes", size, "--out", out, corpus=folders[0]).exit_code == 0
    assert pd.read_csv(out / "coverage.csv")["sentences"].tolist() == [2]
    assert "has the results of the coverage" in run("--out", out, corpus=folders[1]).output
    (out / "coverage.csv").write_text("mine")
    refusal = run("--out", out, corpus=folders[0]).output
    assert "coverage.csv, edited" in refusal and "Same speaker" not in refusal
    assert (out / "coverage.csv").read_text() == "mine"


def test_one_speakers_folder_is_a_corpus(run, folders):
    output = run(corpus=folders[0]).output
    assert "databases stop at 3" in output
    assert "Same speaker" in output and "Other" not in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--speakers", "sorce"], "Did you mean 'source'?"),
        (["--sizes", "4"], "share 4 sentences by file name (source has 4, target has 4), too few"),
        (["--test", "4"], "a database of 1 and a test of 4"),
        (["--sizes", "5,x"], "'x' is not a valid integer"),
    ],
)
def test_a_mistake_is_explained(run, options, message):
    result = run(*options)
    assert result.exit_code and message in result.output


def test_too_much_work_is_refused(folders, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_COMPARISONS", 1000)
    with pytest.raises(ConversionError, match="Choose fewer speakers"):
        measure_coverage(folders[0], sizes=[1])
