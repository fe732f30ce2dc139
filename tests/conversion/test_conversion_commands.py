import shutil

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import conversion
from evalapp.cli import main


@pytest.fixture
def evalapp(tmp_path):
    def run(*arguments, fails=False):
        words = [*map(str, arguments), "--data", str(tmp_path / "data")]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run


@pytest.fixture
def train(evalapp, folders, tmp_path):
    common = ["--source", folders[0], "--target", folders[1], "--out", tmp_path / "new.npz"]
    return lambda *options, fails=False: evalapp("train", *common, *options, fails=fails)


@pytest.fixture
def model(trained, tmp_path):
    conversion.save(trained, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_train_then_convert(train, evalapp, john, tmp_path):
    options = ["--method", "mlgmm-d", "--sentences", 2, "--set", "mixtures=3"]
    assert "Wrote" in train(*options)
    assert "Replaced" in train(*options, "--set", "postfilter=none")
    evalapp("convert", tmp_path / "new.npz", *john[-2:], "--out", tmp_path / "out")

    assert conversion.load(tmp_path / "new.npz").settings.options("method") == {"mixtures": 3}
    assert {f.name for f in (tmp_path / "out").iterdir()} == {f"{f.stem}.wav" for f in john[-2:]}


def test_a_sentence_that_one_speaker_lacks_is_named(train, folders, linda):
    (folders[1] / linda[1].name).unlink()
    assert f"Note: {folders[1]} lacks {linda[1].stem}" in train("--sentences", 2)
    assert "lacks" not in train("--sentences", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "dkpl"], "Did you mean 'dkpls'?"),
        (["--set", "postfilter"], "KEY=VALUE"),
        (["--set", "voicng=copy"], "Did you mean 'voicing'?"),
        (["--method", "dkpls", "--set", "method=mlgmm-d"], "different methods"),
        (["--sentences", 5], "Ask for 1 to 4"),
    ],
)
def test_a_mistake_in_the_options_is_named(train, options, message):
    assert message in train(*options, fails=True)


def test_folders_that_share_nothing_are_refused(train, folders):
    for file in list(folders[1].iterdir()):
        file.rename(file.with_stem(f"take{file.stem}"))
    assert "share no sentence" in train(fails=True)


def test_every_bad_file_is_listed_before_any_work(train, evalapp, model, folders, tmp_path):
    bad = sorted(folders[0].iterdir())[1:]
    bad[0].write_bytes(b"")
    bad[1].write_text("not audio")
    soundfile.write(bad[2], np.full(9000, np.nan), 16_000, "FLOAT", format="WAV")

    converting = ["convert", model, *folders[0].iterdir(), "--out", tmp_path / "out"]
    for message in (train(fails=True), evalapp(*converting, fails=True)):
        assert all(str(file) in message for file in bad)
    assert not any((tmp_path / name).exists() for name in ("data", "out", "new.npz"))


def test_a_recording_too_long_to_align_is_refused(train, folders, john):
    long = folders[0] / john[0].name
    soundfile.write(long, np.sin(np.arange(61 * 8000)) / 2, 8000, format="WAV")
    assert f"longer than 60 s cannot be aligned: {long}" in train(fails=True)


def test_training_never_replaces_what_is_not_a_model(train, tmp_path):
    (tmp_path / "new.npz").write_text("a year's notes")
    assert "not a model" in train(fails=True)
    assert (tmp_path / "new.npz").read_text() == "a year's notes"


def test_converting_overwrites_nothing_silently(evalapp, model, john, linda, tmp_path):
    out = ["--out", tmp_path / "out"]
    assert "both be written" in evalapp("convert", model, john[0], linda[0], *out, fails=True)

    evalapp("convert", model, john[0], *out)
    assert "--overwrite" in evalapp("convert", model, john[0], *out, fails=True)
    evalapp("convert", model, john[0], *out, "--overwrite")

    inside = shutil.copy(john[1], tmp_path / "out")
    assert "holds the input" in evalapp("convert", model, inside, *out, "--overwrite", fails=True)


def test_a_missing_model_is_named(evalapp, john, tmp_path):
    message = evalapp("convert", tmp_path / "absent.npz", john[0], "--out", tmp_path, fails=True)
    assert "absent.npz does not exist" in message
