"""A study's results as the console keeps them, and whether they are still true.

A snapshot is a folder named by two digests. Once the first changes (the build, the measures, the
version, an exclusion or a withdrawal), it is deleted and never shown. Once only the second does
(somebody joined or answered), it is shown as out of date until another is ready.
"""

import hashlib
import json
import shutil
import threading
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from evalapp.errors import StudyError
from evalapp.services.console.workers import Workers
from evalapp.services.studies import current_build
from evalapp.store import builds, listeners
from evalapp.store.engine import Store

STAGES = TABLES, PLOTS, FILES = "tables", "plots", "files"
"""In the order of making. Each is ready once its JSON file is there."""
ARCHIVE = "export.zip"

_VERSION = version("evalapp")


class Stamp(NamedTuple):
    basis: str
    answers: str

    def __str__(self) -> str:
        return f"{self.basis}-{self.answers}"


class Snapshot(NamedTuple):
    folder: Path
    stages: dict[str, Any]
    """What each ready stage holds."""
    current: bool


class Standing(NamedTuple):
    snapshot: Snapshot | None
    working: bool
    failure: str
    has_simulated: bool

    @property
    def shown(self) -> str:
        """Changes whenever the figures do."""
        return f"{self.snapshot.folder.name}-{len(self.snapshot.stages)}" if self.snapshot else ""

    @property
    def version(self) -> str:
        """Changes whenever anything on the page does."""
        current = self.snapshot and self.snapshot.current
        return _digest(self.shown, current, self.working, self.failure, self.has_simulated)


def stamp_of(connection: Connection, name: str, kind: str) -> Stamp:
    """It reads no answers, since each one moves its listener on a step."""
    build = builds.load(connection, current_build(connection, name).id)
    tally = listeners.tally(connection, build.id, kind)
    made_of = build.id, build.built_at, build.inputs_digest, build.measures_digest
    return Stamp(
        _digest(_VERSION, made_of, tally.first, listeners.set_aside(connection, build.id, kind)),
        _digest(tally, _has_simulated(connection, name)),
    )


def snapshots_folder(store: Store, name: str) -> Path:
    return store.folder / "cache" / "console" / name / "results"


def forget_results(store: Store, name: str) -> None:
    """For when a listener withdraws. A snapshot that is being made is deleted by its maker."""
    shutil.rmtree(snapshots_folder(store, name) / listeners.REAL, ignore_errors=True)


def drop_untrue(store: Store, name: str, kind: str) -> Stamp:
    """Delete the snapshots that may no longer be shown, and return the present stamp."""
    # Listed first, so that one which is begun meanwhile is not judged by an older stamp.
    folders = _folders(store, name, kind)
    with store.read() as connection:
        stamp = stamp_of(connection, name, kind)
    for folder in folders:
        if not folder.name.startswith(stamp.basis):
            shutil.rmtree(folder, ignore_errors=True)
    return stamp


def showable_folder(store: Store, name: str, stamp: str, *, simulated: bool) -> Path | None:
    kind = listeners.SIMULATED if simulated else listeners.REAL
    basis = drop_untrue(store, name, kind).basis
    named = (folder for folder in _folders(store, name, kind) if folder.name == stamp)
    return next(named, None) if stamp.startswith(basis) else None


class Snapshots:
    """Finds the best snapshot there is, and has a worker make a better one. It never waits."""

    def __init__(self, store: Store, workers: Workers) -> None:
        self._store, self._workers = store, workers
        self._lock = threading.Lock()
        self._jobs: dict[tuple[str, str], Future[Any]] = {}

    def standing(self, name: str, *, simulated: bool, renew: bool, needs: str) -> Standing:
        """Without `renew`, an out-of-date snapshot is left so, and failed work is not retried."""
        kind = listeners.SIMULATED if simulated else listeners.REAL
        with self._store.read() as connection:
            has_simulated = _has_simulated(connection, name)
        job = self._jobs.get((name, kind))
        ended = job is None or job.done()
        snapshot = self._best(name, kind, needs)
        whole = snapshot is not None and FILES in snapshot.stages
        if snapshot and whole and snapshot.current:
            return Standing(snapshot, False, "", has_simulated)
        failure = _failure(job) if job and ended and not renew else ""
        if ended and not failure and (renew or not whole):
            with self._lock:
                if self._jobs.get((name, kind)) is job:
                    self._jobs[name, kind] = self._workers.submit(
                        "evalapp.services.console.snapshot_job:make", self._store.folder, name, kind
                    )
            ended = False
        return Standing(snapshot, not ended, failure, has_simulated)

    def _best(self, name: str, kind: str, needs: str) -> Snapshot | None:
        """The newest that has the stage `needs`, so that a page never loses its plots."""
        stamp = drop_untrue(self._store, name, kind)
        found = [
            Snapshot(folder, stages, folder.name == str(stamp))
            for folder in _folders(self._store, name, kind)
            if folder.name.startswith(stamp.basis) and (stages := _ready_stages(folder))
        ]
        return max(
            found,
            key=lambda each: (needs in each.stages, each.stages[TABLES]["time"]),
            default=None,
        )


def _folders(store: Store, name: str, kind: str) -> list[Path]:
    try:
        return list((snapshots_folder(store, name) / kind).iterdir())
    except FileNotFoundError:
        return []


def _ready_stages(folder: Path) -> dict[str, Any]:
    stages = {}
    with suppress(FileNotFoundError, ValueError):  # not made yet, or cut short by a power failure
        for stage in STAGES:
            stages[stage] = json.loads((folder / f"{stage}.json").read_bytes())
    return stages


def _has_simulated(connection: Connection, name: str) -> bool:
    build_id = current_build(connection, name).id
    return listeners.find(connection, build_id, kind=listeners.SIMULATED) is not None


def _failure(job: Future[Any]) -> str:
    error = None if job.cancelled() else job.exception()
    if error is None or isinstance(error, StudyError):
        return str(error or "")
    return f"{type(error).__name__}: {error}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
