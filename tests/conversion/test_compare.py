import os
import shutil
import subprocess
import sys
import time
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from conversion import ConversionError, ConversionWarning, analysis, read_audio, training, write_wav
from conversion.audio import resample
from conversion.batch import convert_pair
from conversion.catalogue import THESIS_METHODS
from conversion.mappers import METHODS
from conversion.parts import part_class
from conversion.processes import process_map
from conversion.settings import ALIGNMENTS, REGISTRIES, SystemSettings
from evalapp.cli import main
from evalapp.errors import StudyError
from evalapp.report.comparison.outline import findings
from evalapp.report.comparison.tables import gap_table
from evalapp.services import out_folder
from evalapp.services.compare import compare
from evalapp.services.compare_plan import parse_methods, plan_comparison
from evalapp.services.folders import find_items
from evalapp.services.out_folder import OutFolder

SPEECH = Path(__file__).parents[2] / "demo" / "speech"
LINEAR = "pls:alignment=linear"
JOB = {"pairs": "a:b,c:b", "methods": f"pls,{LINEAR}", "train": 2, "test": 2}
OPTIONS = [word for key, value in JOB.items() for word in (f"--{key}", str(value))]


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("EVALAPP_WORKERS", "1")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A man, and two women, saying the four shortest sentences."""
    root = tmp_path_factory.mktemp("corpus")
    shortest = sorted((SPEECH / "john").iterdir(), key=lambda path: path.stat().st_size)[:4]
    for name, voice in {"a": "john", "b": "ljspeech", "c": "cori"}.items():
        for number, path in enumerate(shortest, 1):
            audio = resample(read_audio(SPEECH / voice / path.name), 16_000)
            write_wav(root / name / f"s{number}.wav", audio)
    return root


@pytest.fixture(scope="module")
def first(corpus, tmp_path_factory):
    """A run from a cold cache: its result, its cache, and the count of each costly step."""
    cache, calls = tmp_path_factory.mktemp("cache"), Counter()
    steps = {
        "analyse": (analysis, "analyse"),
        "align": (training, "align"),
        "pls": (part_class(METHODS["pls"].part), "fit"),
        "postfilter": (part_class(REGISTRIES["postfilter"]["gv"].part), "fit"),
    }

    def counting(label, step):
        return lambda *a, **k: calls.update([label]) or step(*a, **k)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALAPP_WORKERS", "1")
        for label, (owner, name) in steps.items():
            patch.setattr(owner, name, counting(label, getattr(owner, name)))
        return compare(corpus, **JOB, cache=cache), cache, calls


@pytest.fixture
def cache(first, tmp_path):
    return shutil.copytree(first[1], tmp_path / "data" / "cache")


def entries(cache):
    """A file that is written again gets a new inode or time."""
    return {
        path.relative_to(cache): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in cache.rglob("*.npz")
    }


def test_each_step_is_done_once_and_none_in_vain(first):
    assert first[2] == {"analyse": 12, "align": 2, "pls": 4}
    assert not list(first[1].rglob("*.wav"))


def test_the_figures_are_a_studys_and_the_tests_are_students(first, corpus, cache):
    rows, summary = first[0].sentences, first[0].summary.set_index("method")
    files = [(corpus / "a" / f"s{n}.wav", corpus / "b" / f"s{n}.wav") for n in range(1, 5)]
    systems = {"pls": SystemSettings(method="pls")}
    built = convert_pair(files[:2], files[2:], systems, rate=16_000, cache=cache)["pls"]
    own = rows[(rows.source == "a") & (rows.method == "pls")]
    assert list(own.sentence) == ["s3", "s4"]
    assert list(own.mcd) == pytest.approx([sample.mcd for sample in built])

    by_sentence = rows.pivot_table("mcd", "sentence", "method")
    assert summary.mcd.to_dict() == pytest.approx(by_sentence.mean().to_dict())
    assert summary.mcd["pls"] < min(summary.mcd["none"], summary.mcd[LINEAR])
    low, high = stats.ttest_1samp(by_sentence["pls"], 0).confidence_interval()
    assert (summary.mcd_ci_low["pls"], summary.mcd_ci_high["pls"]) == pytest.approx((low, high))
    test = first[0].comparisons.set_index(["system_a", "system_b"]).loc["none", "pls"]
    assert test.p == pytest.approx(stats.ttest_rel(by_sentence["none"], by_sentence["pls"]).pvalue)


def test_the_report_says_when_conversion_does_harm(first):
    rows = first[0].sentences
    harmed = replace(first[0], sentences=rows.assign(mcd=rows.mcd + 1000 * (rows.method != "none")))
    assert gap_table(harmed, 2, "mcd").rows[0][::5] == ["none", "better"]
    assert "no significant lead over the unconverted source" in findings(harmed)[0]


def test_the_report_says_what_makes_a_ranking_unfair(corpus, cache, tmp_path):
    job = JOB | {"pairs": "a:b", "methods": "pls,pls:rate=22050,histogram-max"}
    with pytest.warns(ConversionWarning) as notes:
        compare(corpus, **job, cache=cache, out=tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text()
    for words in "different rates", "all-pole envelopes of histogram-max":
        assert words in page and any(words in str(note.message) for note in notes)


def test_misalignment_is_how_late_the_targets_labels_are(corpus, first, tmp_path):
    """The two speakers have the same audio, so every frame is paired with itself."""
    for name, late_s in {"a": 0, "b": 0.04}.items():
        for path in shutil.copytree(corpus / "a", tmp_path / name).glob("*.wav"):
            ends = {"pau": 0.4, "t": 0.6, "aa": 0.8, "n": 1.0}
            lines = [f"{end + late_s:.2f} 125 {phone}" for phone, end in ends.items()]
            path.with_suffix(".lab").write_text("\n".join(["#", *lines]))
    result = compare(tmp_path, **JOB | {"pairs": "a:b"})
    found = result.summary.set_index("method")["misalignment_ms"]
    assert found[["pls", LINEAR]].tolist() == pytest.approx([40, 40])
    assert pd.isna(found["none"])
    assert "misalignment_ms" not in first[0].summary


def test_a_killed_run_resumes_and_two_workers_give_the_same(first, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALAPP_WORKERS", "2")
    cache, out = tmp_path / "cache", tmp_path / "out"
    command = [sys.executable, "-c", "from evalapp.cli import main; main()", "compare", corpus]
    with subprocess.Popen(
        [*command, *OPTIONS, "--out", out, "--data", tmp_path], stdout=subprocess.PIPE
    ) as run:
        while not list(cache.glob("*/scores/*.npz")) and run.poll() is None:
            time.sleep(0.005)
        run.kill()
        run.communicate(timeout=60)  # the pipe closes only once the workers have gone too
    finished = entries(cache)
    assert any(path.parent.name == "scores" for path in finished)
    assert not out.exists()

    resumed = compare(corpus, **JOB, cache=cache)
    assert finished.items() <= entries(cache).items()
    assert entries(cache).keys() == entries(first[1]).keys()
    pd.testing.assert_frame_equal(resumed.sentences, first[0].sentences, check_exact=True)


def test_workers_hand_back_warnings_and_a_crash_is_explained(monkeypatch):
    monkeypatch.setenv("EVALAPP_WORKERS", "2")
    with pytest.warns(ConversionWarning) as notes:
        process_map(warnings.warn, [ConversionWarning("one"), ConversionWarning("two")])
    assert [str(note.message) for note in notes] == ["one", "two"]
    with pytest.raises(ConversionError, match="EVALAPP_WORKERS"):
        process_map(os._exit, [1, 1])


def test_audio_and_the_files_written(first, corpus, cache, tmp_path):
    out = tmp_path / "out"
    words = ["compare", corpus, *OPTIONS, "--audio", "--out", out, "--data", cache.parent]
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    summary, pairs = (pd.read_csv(out / f"{stem}.csv") for stem in ("summary", "pairs"))
    assert list(summary)[:2] == ["method", "mcd"]
    assert list(pairs)[:4] == ["source", "target", "method", "mcd"]
    assert list(summary.method) == ["none", "pls", LINEAR]
    assert list(summary.mcd) == pytest.approx(list(first[0].summary.mcd))
    theta = pairs.pivot_table("theta_st", "source", "method")
    assert (theta["none"] < 0).all() and (theta["pls"] > 0).all()
    by_type = pd.read_csv(out / "identity.csv").pivot_table("theta_st", "pair_type", "method")
    assert by_type["pls"].to_dict() == pytest.approx(
        {"all": theta["pls"].mean(), "cross-gender": theta["pls"]["a"]}
        | dict.fromkeys(["same-gender", "female-to-female"], theta["pls"]["c"])
    )
    assert len(find_items(out / "audio" / "pls_alignment-linear", ["a:b", "c:b"], [])) == 4
    report = (out / "report.html").read_text(encoding="utf-8")
    assert report.count("<svg") == len(list(out.glob("plots/*.pdf"))) == 6
    assert "<script" not in report

    (out / "pairs.csv").write_text("mine")
    with pytest.raises(StudyError, match=r"has pairs\.csv, edited or from elsewhere"):
        compare(corpus, **JOB, audio=True, out=out, cache=cache)


def test_a_folder_recovers_from_an_interrupted_write_and_keeps_others_files(tmp_path, monkeypatch):
    folder = OutFolder(tmp_path, "a test")
    folder.write({"old/a.wav": b"1", "b.csv": b"1", "edited.csv": b"1"})
    (tmp_path / "edited.csv").write_bytes(b"mine")
    new, write = {"b.csv": b"2", "c.csv": b"2"}, out_folder.atomic_write
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(out_folder, "atomic_write", lambda p: 1 / 0 if p.stem == "c" else write(p))
        folder.write(new)
    folder.check(new)
    folder.write(new)
    assert {p.name: p.read_bytes() for p in tmp_path.glob("[!.]*")} == new | {"edited.csv": b"mine"}
    with pytest.raises(StudyError, match="has the results of a test"):
        OutFolder(tmp_path, "a study").check([])


def test_a_failing_method_is_named_and_the_others_are_kept(corpus, cache, tmp_path, monkeypatch):
    kind = part_class(METHODS["lmr"].part)
    fit = kind.fit

    def needy(data, **options):
        if len(data.sentences) < 2:
            raise ConversionError("It needs 2 sentences.")
        return fit(data, **options)

    monkeypatch.setattr(kind, "fit", needy)
    words = ["compare", corpus, "--pairs", "a:b", "--methods", "lmr,pls", "--train", "1,2"]
    words += ["--test", 1, "--out", tmp_path / "out", "--data", cache.parent]
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    message = "lmr is left out with 1 training sentence, since it failed for a:b. It needs 2"
    assert result.exit_code == 1 and message in result.output
    assert message in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    summary = pd.read_csv(tmp_path / "out" / "summary.csv").groupby("train").method
    assert summary.agg(list).to_dict() == {1: ["none", "pls"], 2: ["none", "lmr", "pls"]}
    with pytest.raises(StudyError, match="No method could be trained"):
        compare(corpus, pairs="a:b", methods="lmr", train=1, test=1, cache=cache)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pairs": "a:bb"}, "no speaker 'bb'. Did you mean 'b'"),
        ({"pairs": "a-b"}, "with a colon"),
        ({"pairs": "a:a"}, "two different speakers"),
        ({"methods": "dkplz"}, "Did you mean 'dkpls'"),
        ({"methods": "dkpls:centers=5"}, "Did you mean 'centres'"),
        ({"methods": "dkpls:centres=0"}, "centres: .* 1"),
        ({"methods": "dkpls:linear"}, "each of its settings once"),
        ({"methods": "none"}, "names 0 methods"),
        ({"methods": "pls:alignment=labels"}, "needs both speakers' phone labels"),
        ({"train": "1,3"}, "share 4 sentences .* train on 3 and test on 2"),
        ({"train": "5-20"}, "--train is '5-20'"),
        ({"test": 0}, "--test is '0'"),
        ({"categories": {"a": "man"}}, "Choose from|Did you mean"),
    ],
)
def test_a_mistake_is_refused_before_any_work(corpus, tmp_path, change, message):
    with pytest.raises((StudyError, ConversionError), match=message):
        compare(corpus, **JOB | change, out=tmp_path / "out", cache=tmp_path / "cache")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["summary.csv", "plots", "audio/pls/a-b/s4.wav"])
def test_someone_elses_file_is_noticed_before_any_work(corpus, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(StudyError, match=Path(name).name):
        compare(corpus, **JOB, audio=True, out=tmp_path, cache=tmp_path / "cache")
    assert (tmp_path / name).read_text() == "mine" and not (tmp_path / "cache").exists()


def test_a_training_recording_cannot_return_as_a_test(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    shutil.copy(copy / "b" / "s1.wav", copy / "b" / "s4.wav")
    with pytest.raises(StudyError, match=r"s4\.wav is to be tested, but is a copy of .*s1\.wav"):
        compare(copy, **JOB)


def test_the_defaults():
    plan = plan_comparison(SPEECH, "all", "thesis", None, None)
    assert len(plan.pairs) == 12 and tuple(plan.systems) == THESIS_METHODS
    assert (len(plan.train), len(plan.test), len({*plan.train, *plan.test})) == (17, 8, 25)
    assert list(parse_methods("all")) == list(METHODS)
    settings = parse_methods("dkpls: centres = 100 :postfilter=none")
    assert settings == {
        "dkpls:centres=100:postfilter=none": SystemSettings(
            method="dkpls", centres=100, postfilter="none"
        )
    }


@given(st.lists(st.sampled_from([*":=, 7é", "dkpls", "none", "centres", "method", "rate"])))
def test_any_list_of_methods_is_refused_or_its_labels_parse_back(words):
    try:
        systems = parse_methods("".join(words))
    except StudyError:
        return
    assert parse_methods(list(systems)) == systems


def test_methods_lists_everything_in_80_columns_without_numpy():
    code = (
        "import sys; from evalapp.cli import main; main(['methods'], standalone_mode=False); "
        "assert 'numpy' not in sys.modules"
    )
    listed = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8")
    assert max(map(len, listed.splitlines())) <= 80
    names = {*SystemSettings.model_fields, *ALIGNMENTS}.union(*REGISTRIES.values())
    assert names <= {line.split()[0] for line in listed.splitlines() if line}
    for name in names:
        assert name in CliRunner().invoke(main, ["methods", name], catch_exceptions=False).stdout
    assert "(default: 200)" in CliRunner().invoke(main, ["methods", "dkpls"]).stdout
    assert "Did you mean 'dkpls'" in CliRunner().invoke(main, ["methods", "dkplz"]).output
