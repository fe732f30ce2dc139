import io
import shutil

import numpy as np
import pyloudnorm
import pytest
import soundfile

from evalapp.resources import bundled
from evalapp.services.sources import Base, find_sources
from evalapp.services.study_file import read_study_file
from tests.support import SYSTEMS, Lab, tone, write

SPEECH = bundled("demo") / "speech"
TWO = SYSTEMS[:2]


def served(lab, name="trial-run"):
    listener = lab.listener(name)
    clips = []
    for _ in listener.trials():
        clips.append(listener.hear())
        listener.answer()
    return clips


def decoded(lab):
    return [soundfile.read(io.BytesIO(wav)) for wav in served(lab)]


def lufs(samples, rate):
    repeats = 10 if len(samples) < 0.4 * rate else 1
    return pyloudnorm.Meter(rate).integrated_loudness(np.tile(samples, repeats))


def test_all_audio_has_one_loudness_format_and_no_metadata(lab):
    speech, rate = soundfile.read(SPEECH / "john" / "s01.ogg")
    for sentence, samples in {
        "a": speech,
        "short": speech[9000:14000],
        "long": np.tile(speech, 11),
    }.items():
        write(lab.folder / TWO[0] / f"{sentence}.flac", samples, rate)
        write(lab.folder / TWO[1] / f"{sentence}.wav", np.c_[samples, samples] / 10, rate)
    lab.build(systems=TWO)
    for wav in served(lab):
        samples, served_rate = soundfile.read(io.BytesIO(wav))
        assert (served_rate, len(wav)) == (rate, 44 + 2 * len(samples))
        assert lufs(samples, rate) == pytest.approx(-23, abs=0.25)


@pytest.mark.parametrize(("rates", "common"), [((48000, 48000), 48000), ((96000, 44100), 44100)])
def test_audio_keeps_the_rate_that_it_has_in_common(lab, rates, common):
    for system, rate in zip(TWO, rates, strict=True):
        write(lab.folder / system / "a.wav", tone(500, rate=rate), rate)
    lab.build(systems=TWO)
    assert {rate for _, rate in decoded(lab)} == {common}


def test_a_click_lowers_the_whole_study_or_is_refused(lab):
    lab.tones(2, TWO, seconds=1)
    clicked = tone(1000, 1, amplitude=0.05)
    clicked[5000] = 1
    write(lab.folder / "plover" / "s02.wav", clicked)
    assert "s02.wav" in lab.build(systems=TWO)
    clips = decoded(lab)
    assert 0.85 < max(np.abs(samples).max() for samples, _ in clips) < 0.9
    assert np.ptp([lufs(*clip) for clip in clips]) < 0.1
    write(lab.folder / "plover" / "s02.wav", np.where(clicked == 1, 1, clicked / 20))
    assert "s02.wav would clip" in lab.refusal(systems=TWO)


def test_a_missing_file_is_named_and_can_be_skipped(lab):
    (lab.tones().folder / "plover" / "s03.wav").unlink()
    assert "system 'plover' lacks s03" in lab.refusal()
    assert not lab.data.exists()
    assert "3 systems × 3 items" in lab.build('skip = ["s03"]')


def test_real_answers_pin_what_is_heard_and_asked(lab):
    lab.tones().build()
    before = served(lab)
    assert "is up to date" in lab.build()
    assert "new name" in lab.refusal(tests='[[tests]]\ntype = "mos"\nquestion = "Other?"')
    lab.build('title = "A better title"')
    assert "A better title" in lab.client.get("/s/trial-run").text
    write(lab.folder / "plover" / "s01.wav", tone(333))
    assert "the audio of 'plover'" in lab.refusal()
    assert sorted(served(lab)) == sorted(before)
    lab.build(name="trial-run-2")
    assert len(lab.export()("mos/responses")) == 24


def test_rehearsals_and_practice_pin_nothing(lab):
    lab.tones().build()
    lab.run("simulate", "trial-run", "--listeners", 2)
    early = lab.listener().skip_to("trial")
    lab.build(tests='[[tests]]\ntype = "mos"\ntrials = 3')
    assert early.put(3).status_code == 410
    assert len(served(lab)) == 3
    assert lab.export("--simulated")("mos/responses").empty


def test_a_rebuild_restores_lost_audio(lab):
    lab.tones().build()
    before = served(lab)
    shutil.rmtree(lab.data / "audio")
    lab.build()
    assert sorted(served(lab)) == sorted(before)


def test_pair_subfolders_need_no_corpus(lab):
    for system in TWO:
        for name in ["a-b/1", "a-b/2", "c-d/1", "c-d/2"]:
            write(lab.folder / system / f"{name}.wav", tone(300))
    lab.build(systems=TWO)
    served(lab)
    responses = lab.export()("mos/responses")
    assert responses.groupby("pair")["sentence"].nunique().to_dict() == {"a:b": 2, "c:d": 2}


def split(lab, keys, systems='m = { method = "dkpls" }'):
    corpus = f"[corpus]\npath = '{SPEECH}'\npairs = ['john:cori']\n{keys}"
    return lab.study(corpus, systems=systems)


@pytest.mark.parametrize(
    ("keys", "train", "test"),
    [
        ("", range(1, 18), range(18, 26)),
        ("train = 3\ntest = 2", [1, 2, 3], [24, 25]),
        ("train = 3\ntest = ['s02']", [1, 3, 4], [2]),
        ("train = ['s25']\ntest = 2", [25], [23, 24]),
    ],
)
def test_training_and_test_sentences_never_overlap(lab, keys, train, test):
    sources = find_sources(read_study_file(split(lab, keys))[0], Base(lab.folder))
    assert (sources.train, sources.test) == tuple([f"s{n:02}" for n in ns] for ns in (train, test))


def test_a_folder_s_sentences_are_kept_out_of_training(lab):
    write(lab.folder / "neural" / "john_s02.wav", tone(300))
    path = split(lab, "train = 2", 'm = { method = "dkpls" }\nn = { folder = "neural" }')
    sources = find_sources(read_study_file(path)[0], Base(lab.folder))
    assert (sources.train, sources.test) == (["s01", "s03"], ["s02"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("train = 20\ntest = 10", "share 25 sentences"),
        ("train = ['s01']\ntest = ['s01']", "s01 cannot be in both"),
        ("test = ['s99']", "Speaker 'john' lacks s99"),
    ],
)
def test_an_impossible_split_is_refused(lab, keys, message):
    assert message in lab.run("build", split(lab, keys), fails=True)


def test_samples_do_not_depend_on_the_number_of_workers(tmp_path, monkeypatch):
    systems = 'm = { method = "dkpls" }\nv = { recording = "source-vocoded" }'
    stored = []
    for workers in "13":
        monkeypatch.setenv("EVALAPP_WORKERS", workers)
        (tmp_path / workers).mkdir()
        lab = Lab(tmp_path / workers)
        assert "22050 Hz" in lab.run("build", split(lab, "train = 3\ntest = 2", systems))
        stored.append({path.name for path in (lab.data / "audio").rglob("*.wav")})
    assert len(stored[0]) == 4
    assert stored[0] == stored[1]


def test_init_writes_a_study_that_builds_and_overwrites_nothing(lab):
    for system in ["my system", 'the "best" ü']:
        write(lab.folder / "Résumé outputs" / system / "a.wav", tone(300))
    out = lab.folder / "studies" / "first.toml"
    lab.run("init", "--samples", lab.folder / "Résumé outputs", "--out", out)
    assert "2 systems × 1 item " in lab.run("build", out)
    assert "exists" in lab.run("init", "--corpus", SPEECH, "--out", out, fails=True)


def test_init_splits_a_corpus(lab):
    lab.run("init", "--corpus", SPEECH, "--out", lab.folder / "study.toml")
    sources = find_sources(read_study_file(lab.folder / "study.toml")[0], Base(lab.folder))
    assert (sources.pairs, len(sources.train), len(sources.test)) == (["cori:john"], 17, 8)


def test_material_is_never_dropped_or_kept_in_silence(lab):
    lab.tones()
    assert "Did you mean 's01'" in lab.refusal('skip = ["s01.wav"]')
    write(lab.folder / "plover" / "old" / "s01.wav", tone(300))
    assert "not that in old" in lab.build()
    write(lab.folder / "plover" / "SF1-TF1" / "s01.wav", tone(300))
    assert "look like speaker pairs" in lab.refusal()


def test_files_named_after_one_of_the_systems_still_match(lab):
    for system in TWO:
        write(lab.folder / system / f"{TWO[0]}_1.wav", tone(300))
    assert "2 systems × 1 item" in lab.build(systems=TWO)
