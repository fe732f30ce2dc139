import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from conversion import ConversionWarning
from conversion.scoring import score
from tests.support import tone, write

TESTED = "arctic_a0021", "arctic_a0022"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("scores")


@pytest.fixture
def speech(lab, shared_data, cache):
    """bdl is the source and slt the target. clb, who sounds like slt, stands for the conversion."""
    for name in "bdl", "slt", "clb":
        (lab.folder / name).mkdir()
        for stem in [*TESTED, *["arctic_a0001", "arctic_a0002"] * (name != "clb")]:
            shutil.copy(
                next((shared_data / "arctic" / name).rglob(f"{stem}.wav")), lab.folder / name
            )
    lab.data = cache
    return lab.folder / "clb", lab.folder / "slt", lab.folder / "bdl"


def run(lab, converted, target, source=None, *, out="out", fails=False):
    options = ["--converted", converted, "--target", target, "--out", lab.folder / out]
    return lab.run("score", *options, *["--source", source] * bool(source), fails=fails)


def test_score_gives_every_measure_and_an_outside_program_s_mcd(lab, speech):
    assert "Performance index" in run(lab, *speech)
    sentences, summary = (
        pd.read_csv(lab.folder / "out" / f"{n}.csv") for n in ("sentences", "summary")
    )
    # From a separate script that uses only pyworld, pysptk and scipy.
    assert sentences["mcd"].tolist() == pytest.approx([6.540, 7.215], abs=0.005)
    assert sentences.notna().all(axis=None)
    assert summary.loc[0, "mcd_ci_low"] < sentences["mcd"].mean() < summary.loc[0, "source_mcd"]
    assert summary.loc[0, "source_theta_st"] < 0 < summary.loc[0, "theta_st"]
    assert summary.loc[0, "performance_index"] > 0


def test_rate_level_and_length_hardly_move_the_scores(speech, cache):
    before = score(*speech, cache=cache / "cache")
    for path, rate in zip(sorted(speech[0].iterdir()), (44100, 22050), strict=True):
        samples = soxr.resample(np.r_[np.zeros(8000), soundfile.read(path)[0]], 16000, rate) / 5
        write(path.with_suffix(".flac"), np.c_[samples, samples], rate, subtype="PCM_24")
        path.unlink()
    after = score(*speech, cache=cache / "cache")
    for measure, most in {"mcd": 0.15, "theta_st": 0.5, "lp_distortion_db": 0.15}.items():
        assert after.mean(measure) == pytest.approx(before.mean(measure), abs=most)
    assert "MCD covers 0–7.2 kHz" in after.notes[-1]


def test_a_narrow_band_is_noted_and_no_error_s_interval_is_negative(lab, speech):
    path = speech[0] / f"{TESTED[0]}.wav"
    write(path, soxr.resample(soundfile.read(path)[0], 16000, 8000), 8000)
    run(lab, *speech[:2])
    summary = pd.read_csv(lab.folder / "out" / "summary.csv").iloc[0]
    assert "the band that audio at 8000 Hz lacks" in summary["note"]
    assert summary[["variance_ratio_ci_low", "aperiodicity_rmse_db_ci_low"]].min() == 0


def test_outputs_that_are_the_inputs_are_named(speech, cache):
    converted, target, source = speech
    for stem, speaker in zip(TESTED, (source, target), strict=True):
        shutil.copy(speaker / f"{stem}.wav", converted)
    with pytest.warns(ConversionWarning, match="own recordings") as caught:
        unchanged, perfect = score(*speech, cache=cache / "cache").sentences.values()
    assert len(caught) == 2
    assert unchanged["mcd"] == unchanged["source_mcd"]
    assert unchanged["performance_index"] == pytest.approx(0, abs=0.01)
    assert (perfect["mcd"], perfect["performance_index"]) == pytest.approx((0, 1), abs=0.01)
    assert (unchanged["identified_as_target"], perfect["identified_as_target"]) == (0, 1)


def test_missing_and_mismatched_sentences_are_named(lab, speech):
    converted, target, _ = speech
    shutil.copy(converted / f"{TESTED[0]}.wav", converted / "arctic_a0001.wav")
    shutil.copy(converted / f"{TESTED[0]}.wav", converted / "extra.wav")
    output = " ".join(run(lab, converted, target).split())
    assert "lacks extra" in output
    assert output.count("likely mismatch") == 1
    assert "need the source's folder" in output
    sentences = pd.read_csv(lab.folder / "out" / "sentences.csv")
    assert sentences["mcd"].isna().tolist() == [False, False, False, True]
    assert sentences["theta_st"].isna().all()


@pytest.fixture
def buzzes(lab):
    lab.voices(2, {"ann": 200, "bea": 212, "dan": 104})
    return [lab.folder / "corpus" / name for name in ("bea", "ann", "dan")]


def test_tested_sentences_never_train_the_speaker_models(lab, buzzes):
    run(lab, *buzzes, out="corpus/bea")
    summary = pd.read_csv(buzzes[0] / "summary.csv")
    assert summary["theta_st"].isna().all()
    assert "every sentence of the target and the source was converted" in summary.loc[0, "note"]
    (buzzes[0] / "summary.csv").write_text("mine")
    assert "summary.csv, edited" in run(lab, *buzzes, out="corpus/bea", fails=True)


def test_unusable_folders_are_refused(lab, buzzes):
    converted, target, _ = buzzes
    assert "both the source and the target" in run(lab, converted, target, target, fails=True)
    write(converted / "s01.wav", tone(300, 61, rate=4000), 4000)
    assert "cannot be aligned" in run(lab, converted, target, fails=True)
    for path in converted.glob("*.wav"):
        path.write_text("not audio")
    assert "2 files cannot be used" in run(lab, converted, target, fails=True)
    other = write(lab.folder / "other" / "x.wav", tone(300)).parent
    assert "share no sentence" in run(lab, other, target, fails=True)
    assert not (lab.folder / "out").exists()


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:.*likely mismatch")
def test_odd_signals_get_finite_scores(lab):
    noise = np.random.default_rng(0).normal(0, 0.05, 4000)
    signals = [tone(440), noise, noise[:800], np.r_[noise, np.zeros(8000), noise], noise + 0.5]
    folders = [lab.folder / name for name in ("converted", "target", "source")]
    for shift, folder in enumerate(folders):
        for number, samples in enumerate([*signals, *[noise[:800]] * bool(shift)]):
            write(folder / f"{number}.wav", np.roll(samples, 99 * shift), 8000 * (1 + (number > 0)))
    scores = pd.DataFrame(score(*folders).sentences).T
    assert np.isfinite(scores[["mcd", "theta_st", "lp_distortion_db"]]).all(axis=None)
    assert not np.isinf(scores).any(axis=None)
