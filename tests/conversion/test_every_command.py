"""Audio as people keep it, through every command that reads audio, with the default method."""

import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile

import conversion
from conversion import read_audio, vocoder
from conversion.audio import resample
from tests.support import Lab, tone, write

COMMANDS = ["train", "convert", "sinewave", "score", "compare", "coverage", "build"]
PAIRING = [command for command in COMMANDS if command not in ("convert", "sinewave")]
ALIGNING = [command for command in PAIRING if command != "coverage"]
SPEAKERS = "p225", "p226"


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    conversion.save(trained, path := tmp_path_factory.mktemp("model") / "model.npz")
    return path


@pytest.fixture
def run(lab, model):
    """Runs a command on p225:p226 of a corpus, whose last sentence is for testing."""

    def run(command, corpus, fails=False):
        source, target = (corpus / speaker for speaker in SPEAKERS)
        files = sorted(file for file in source.glob("p*") if file.suffix not in (".lab", ".txt"))
        train, out = min(len(files) - 1, 20), ["--out", lab.folder / "out"]
        study = lab.study(
            f"[corpus]\npath = '{corpus}'\npairs = ['p225:p226']\ntrain = {train}\ntest = 1",
            systems='ours = { method = "kernel-ridge" }\nnatural = { recording = "target" }',
        )
        compared = ["--pairs", "p225:p226", "--methods", "kernel-ridge", "--train", train]
        words = {
            "train": ["--source", source, "--target", target, *out],
            "convert": [model, *files, *out],
            "sinewave": [*files, *out],
            "score": ["--converted", source, "--target", target, *out],
            "compare": [corpus, *compared, "--test", 1, *out],
            "coverage": [corpus, "--sizes", train, "--test", 1, *out],
            "build": [study],
        }
        output = lab.run(command, *words[command], fails=fails)
        if fails:
            assert not (lab.folder / "out").exists() and not list(lab.data.rglob("*.npz"))
        return " ".join(output.split())

    return run


def noises(corpus, count):
    rng = np.random.default_rng(0)
    for speaker in SPEAKERS:
        for n in range(count):
            write(corpus / speaker / f"{speaker}_{n:03}.wav", rng.normal(0, 0.1, 1600))
    return corpus


@pytest.fixture(scope="module")
def untidy(tmp_path_factory, john, linda):
    forms = [
        ("WAV", 8000, "PCM_U8", lambda x: x / 2 + 0.3),
        ("wav", 96_000, "FLOAT", lambda x: np.insert(x, 50_000, np.zeros(30_000))),
        ("flac", 44_100, "PCM_24", lambda x: tone(220, 0.5, 44_100)),
        ("mp3", 48_000, None, lambda x: x),
        ("wav", 22_050, "PCM_32", lambda x: x),
        ("ogg", 22_050, None, lambda x: x),
    ]
    corpus = tmp_path_factory.mktemp("untidy") / "mes données"
    for speaker, files in zip(SPEAKERS, (john, linda), strict=True):
        for n, (suffix, rate, subtype, spoil) in enumerate(forms):
            samples = spoil(resample(read_audio(files[n]), rate).samples[:rate])
            path = corpus / speaker / f"{speaker}_{n:03}.{suffix}"
            write(path, np.outer(samples, [0.9, 0.5]), rate, subtype=subtype)
        for clutter in ("._a.wav", ".DS_Store", "notes.txt", f"{speaker}_000.lab"):
            (corpus / speaker / clutter).write_text("not audio")
    shutil.copytree(corpus / "p225", corpus / "__MACOSX" / "p225")
    return corpus


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("command", COMMANDS)
def test_mixed_formats_clutter_and_odd_signals_give_finite_results(lab, run, untidy, command):
    lab.data = untidy.with_name("data")
    run(command, untidy)
    out = lab.folder / "out"
    if command == "train":
        assert conversion.load(out).settings.method == "kernel-ridge"
    elif command == "build":
        assert soundfile.info(next(lab.data.glob("audio/**/*.wav"))).duration > 0.9
    elif command in ("convert", "sinewave"):
        lengths = [read_audio(path).seconds for path in sorted(out.iterdir())]
        assert lengths == pytest.approx([1, 1.31, 0.5, 1, 1, 1], abs=0.01)
    else:
        tables = pd.concat(map(pd.read_csv, out.glob("*.csv")))
        distortions = tables.filter(regex="^(mcd|sd_db)$").stack().dropna()
        assert len(distortions) and np.isfinite(distortions).all()


@pytest.mark.parametrize("command", COMMANDS)
def test_one_message_lists_every_unusable_file_before_any_work(lab, run, command):
    corpus = noises(lab.folder / "corpus", 10)
    bad = sorted((corpus / "p225").iterdir())[1:]
    bad[0].write_bytes(b"")
    bad[1].write_bytes(bad[1].read_bytes()[:2000])
    bad[2].write_text("not audio")
    bad[3] = bad[3].rename(bad[3].with_suffix(".m4a"))
    bad[3].write_bytes(b"\0\0\0\x20ftypM4A " + bytes(500))
    signals = [tone(200)[:100], np.zeros(8000), tone(200) * np.nan]
    for path, samples in zip(bad[4:], [*signals, tone(200) * 1e-9, tone(200) * 1e30], strict=True):
        write(path, samples, subtype="FLOAT")
    message = run(command, corpus, fails=True)
    assert "9 files cannot be used" in message and all(str(path) in message for path in bad)


@pytest.mark.parametrize("command", PAIRING)
def test_one_file_missing_of_300_is_named_before_any_audio_is_read(lab, run, command):
    corpus = lab.folder / "corpus"
    for speaker in SPEAKERS:
        (corpus / speaker).mkdir(parents=True)
        for n in range(300):
            (corpus / speaker / f"{speaker}_{n:03}.wav").touch()
    (corpus / "p226" / "p226_123.wav").unlink()
    assert "lacks 123" in run(command, corpus, fails=True).partition("Error")[0]


@pytest.mark.parametrize("command", ALIGNING)
def test_a_long_recording_is_not_aligned(lab, run, command):
    corpus = noises(lab.folder / "corpus", 2)
    long = write(corpus / "p225" / "p225_000.wav", tone(200, 61, 4000), 4000)
    assert f"longer than 60 s cannot be aligned: {long}" in run(command, corpus, fails=True)


@pytest.mark.parametrize("command", ["compare", "build"])
def test_another_sentence_under_the_same_name_is_named(lab, run, command, john, linda, warm_cache):
    corpus, lab.data = lab.folder / "corpus", warm_cache / "mismatched"
    for speaker, files in zip(SPEAKERS, (john[:5], [linda[0], linda[9], *linda[2:5]]), strict=True):
        (corpus / speaker).mkdir(parents=True)
        for n, file in enumerate(files):
            write(corpus / speaker / f"{speaker}_{n}.wav", *resample(read_audio(file), 16_000))
    output = run(command, corpus)
    assert output.count("likely mismatch") == output.count("p226_1.wav are a likely mismatch") == 1


def test_sinewaves_overwrite_nothing_silently(lab):
    first, second = (write(lab.folder / name / "a.wav", tone(200, 0.5)) for name in "xy")
    before = first.read_bytes(), second.read_bytes()
    assert "both be written" in lab.run("sinewave", first, second, "--out", lab.folder, fails=True)
    assert "holds the input" in lab.run("sinewave", first, "--out", first.parent, fails=True)
    assert "--overwrite" in lab.run("sinewave", first, "--out", second.parent, fails=True)
    assert (first.read_bytes(), second.read_bytes()) == before


def test_converting_takes_work_and_memory_in_proportion(tmp_path, model, john, monkeypatch):
    # Short pieces show in seconds of audio what the usual ones do in minutes.
    monkeypatch.setattr(vocoder, "_PIECE_FRAMES", 400)
    synthesize, frames = vocoder.pyworld.synthesize, []
    monkeypatch.setattr(
        vocoder.pyworld, "synthesize", lambda *a: frames.append(len(a[0])) or synthesize(*a)
    )
    speech, costs = resample(read_audio(john[0]), 16_000).samples, []
    for seconds in (5, 20):
        path = write(tmp_path / f"{seconds}.wav", np.resize(speech, seconds * 16_000))
        frames.clear()
        tracemalloc.start()
        Lab(tmp_path).run("convert", model, path, "--out", tmp_path / "out")
        costs.append(np.array([sum(frames), max(frames), tracemalloc.get_traced_memory()[1]]))
        tracemalloc.stop()
    assert (costs[1] / costs[0] < [5, 1.3, 4]).all()
    assert costs[1][2] - costs[0][2] < 15 * 1.5e6  # bytes for each further second
