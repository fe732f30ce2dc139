"""A study that passes every stage of a build in a moment, and builds of it that are cut short."""

import os
import resource
import signal
import sys
from contextlib import closing
from pathlib import Path

from evalapp.cli import main
from evalapp.services.build import build_study
from evalapp.services.studies import load_build
from evalapp.store import builds
from evalapp.store.engine import Store
from tests.support import toml_tests

SYSTEMS = """
linear = { method = "pls" }
plain = { method = "lmr", postfilter = "none" }
copy = { recording = "target-vocoded" }
"""


def small_study(lab, top="", systems=SYSTEMS):
    corpus = lab.voices(5, {"ann": 200, "dan": 104})
    corpus += 'pairs = ["ann:dan"]\ntrain = 3\ntest = 2'
    return lab.study(f"{top}\n{corpus}", toml_tests("mos\npractice = 0"), systems)


def stored_samples(data):
    """The study's rows with their measures, once every clip is found whole; or None."""
    from conversion.audio import file_digest

    with closing(Store(data)) as store, store.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        if not (found := builds.current(connection, "trial-run")):
            return None
        clips = load_build(connection, found.id).material.clips
        rows = [row._asdict() for row in builds.samples(connection, found.id)]
        assert {row["digest"] for row in rows} == {clip.digest for clip in clips.values()}
        assert all(file_digest(store.audio.path(r["digest"])) == r["digest"] for r in rows)
    return [{key: row[key] for key in row if key not in ("id", "build_id")} for row in rows]


def digests(rows):
    return rows and [row["digest"] for row in rows]


def leftovers(folder):
    endings = (".partial", ".storing", ".claim", "condemned")
    return [path for path in folder.rglob("*") if path.name.endswith(endings)]


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def build_until(study, data, stage):
    """Die at a stage's first report, or with a file half written if `stage` is a folder's name."""
    sys.addaudithook(
        lambda event, paths: event == "os.rename" and stage in Path(paths[0]).parts and die()
    )
    build_study(study, data, progress=lambda label, *_: label == stage and die())


def run_limited(words, most_bytes, output):
    """A command that can write no file past `most_bytes`, which sends `output` all that it says."""
    os.dup2(output.fileno(), sys.stderr.fileno())
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    main(list(map(str, words)))
