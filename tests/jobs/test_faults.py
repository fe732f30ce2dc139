import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import pytest

from conversion import cache_versions
from conversion.cache_versions import claimed, version_name
from evalapp.services.build import build_study
from evalapp.store import builds
from tests.jobs.small_study import (
    build_until,
    digests,
    leftovers,
    run_limited,
    small_study,
    stored_samples,
)
from tests.support import Lab

pytestmark = pytest.mark.filterwarnings("ignore::conversion.ConversionWarning")

# In a build's order. A folder's name stands for the moment of writing a file there.
UNSAVED = ["Checking audio", "features", "Analysing", "Aligning", "Training pls"]
UNSAVED += ["Converting with linear", "Measuring loudness", "Levelling", "Saving"]
SAVED = ["Training speaker models", "Measuring"]


@pytest.fixture(scope="module")
def processes():
    context = multiprocessing.get_context("forkserver")
    slow = ["services.build", "services.samples", "services.export", "web.app"]
    slow = [f"evalapp.{name}" for name in slow] + ["conversion.batch", "conversion.api", "pytest"]
    context.set_forkserver_preload([*slow, "conversion.measures.samples", "sklearn.cluster"])
    return context


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("whole"))
    build_study(small_study(lab), lab.data)
    return lab


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("live", [False, True])
def test_a_build_survives_a_kill_at_each_stage(lab, whole, processes, live):
    old, new = None, stored_samples(whole.data)
    if live:
        build_study(small_study(lab, "loudness = -30"), lab.data)
        shutil.rmtree(lab.data / "cache")
        old = digests(stored_samples(lab.data))
        assert old != digests(new)
    study = small_study(lab)
    # This clip's subfolder of the served audio is the place of one more kill.
    for stage in [*UNSAVED[:-2], digests(new)[0][:2], *UNSAVED[-2:], *SAVED]:
        build = processes.Process(target=build_until, args=(study, lab.data, stage))
        build.start()
        build.join()
        assert build.exitcode == -signal.SIGKILL, stage
        expected = digests(new) if stage in SAVED else old
        assert digests(stored_samples(lab.data)) == expected, stage
        assert len(list(lab.data.rglob("*.partial"))) <= os.cpu_count()
        if expected:
            heard = lab.listener().skip_to().hear()
            assert heard in [lab.store.audio.path(digest).read_bytes() for digest in expected]
    build_study(study, lab.data)
    assert stored_samples(lab.data) == new
    assert not leftovers(lab.data)


def test_audio_and_its_folders_are_on_disk_before_the_rows(lab, monkeypatch):
    synced, at_save, fsync, save = set(), set(), os.fsync, builds.set_samples
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino) or fsync(file))
    monkeypatch.setattr(builds, "set_samples", lambda *a: at_save.update(synced) or save(*a))
    lab.tones().build()
    needed = [lab.data, lab.data / "audio", *(lab.data / "audio").rglob("*")]
    assert len(needed) > 12 and {path.stat().st_ino for path in needed} <= at_save


def test_an_unfinished_builds_audio_is_swept_away(lab, monkeypatch):
    monkeypatch.delattr(builds, "set_samples")
    with pytest.raises(AttributeError):
        lab.tones().build()
    assert not list(lab.data.rglob("*.wav")) and not leftovers(lab.data)


@pytest.fixture
def refusal(lab, processes):
    def run(most_bytes, *words):
        reader, writer = processes.Pipe(duplex=False)
        command = processes.Process(
            target=run_limited, args=([*words, "--data", lab.data], most_bytes, writer)
        )
        command.start()
        command.join()
        said = os.read(reader.fileno(), 100_000).decode()
        [error] = [line for line in said.splitlines() if not line.startswith("Note: ")]
        assert command.exitcode == 1 and "File too large. Raise the limit" in error
        assert not leftovers(lab.folder)
        return error

    return run


def test_a_full_disk_stops_train_and_convert_cleanly(lab, refusal):
    small_study(lab)
    source, model, out = lab.folder / "corpus/ann", lab.folder / "model", lab.folder / "new/out"
    train = ["train", "--source", source, "--target", source.with_name("dan"), "--out", model]
    train += ["--method", "pls"]
    assert "cache" in refusal(1000, *train) and not model.exists()
    lab.run(*train)
    before = model.read_bytes()
    assert str(model) in refusal(1000, *train) and model.read_bytes() == before

    convert = ["convert", model, *sorted(source.glob("*.wav")), "--out"]
    lab.run(*convert, lab.folder / "roomy")
    sizes = [path.stat().st_size for path in (lab.folder / "roomy").iterdir()]
    assert "s05.wav" in refusal(max(sizes) - 1, *convert, out) and not out.parent.exists()
    lab.run(*convert, out)
    assert sorted(contents(out).values()) == sorted(contents(lab.folder / "roomy").values())


def test_a_full_disk_stops_build_and_export_cleanly(lab, refusal):
    lab.tones(2).build()
    before, out = stored_samples(lab.data), lab.folder / "out"
    lab.run("export", "trial-run", "--out", out)
    exported = contents(out)
    lab.listener().skip_to().answer()
    lab.tones(2, seconds=4)
    assert "audio" in refusal(100_000, "build", lab.study(name="longer"))
    assert stored_samples(lab.data) == before
    assert len(list(lab.data.rglob("*.wav"))) == len(before)
    assert "is built" in lab.build(name="longer")

    largest = max(map(len, exported.values()))
    assert str(out) in refusal(largest // 2, "export", "trial-run", "--out", out)
    assert contents(out) == exported
    lab.run("export", "trial-run", "--out", out)
    assert contents(out) != exported


def test_a_database_fault_on_a_full_disk_says_so(lab, monkeypatch):
    (lab.data / "evalapp.sqlite3").mkdir(parents=True)
    assert "is full" not in lab.tones().refusal()
    usage = shutil.disk_usage(lab.data)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "is full. Free some space" in lab.refusal()


def test_another_versions_entries_go_once_its_commands_have_ended(lab, monkeypatch):
    cache, other = lab.tones().data / "cache", "version-" + "0" * 16
    entries = [cache / name / "kind/entry.npz" for name in (other, version_name(), "console")]
    for entry in entries:
        entry.parent.mkdir(parents=True)
        entry.touch()
    with monkeypatch.context() as patch:
        patch.setattr(cache_versions, "version_name", lambda: other)
        patch.setattr(cache_versions, "_remove_versions", lambda *_, **__: None)
        with claimed(cache):
            patch.undo()
            lab.build()
            assert all(map(Path.exists, entries))
    lab.build()
    assert [entry.exists() for entry in entries] == [False, True, True]


def test_entries_without_a_version_go_after_a_week_unused(tmp_path):
    entry, own = tmp_path / "f0range" / f"{'a' * 32}.npz", tmp_path / "f0range/mine.npz"
    entry.parent.mkdir()
    entry.touch()
    own.touch()
    with claimed(tmp_path):
        assert entry.exists()
    os.utime(entry, (0, 0))
    with claimed(tmp_path):
        assert own.exists() and not entry.exists()
