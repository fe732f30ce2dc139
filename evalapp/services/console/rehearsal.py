"""Simulating listeners in a worker. Its progress is a file, which every server process can read."""

import json
import time
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from conversion.files import atomic_write
from evalapp.errors import StudyError
from evalapp.services.console.sample_browser import console_cache
from evalapp.services.console.workers import Workers
from evalapp.services.studies import current_build
from evalapp.store.engine import Store

DEFAULT_LISTENERS = 20
MOST_LISTENERS = 1000
SILENT_SECONDS = 60
"""After so long without progress, the rehearsal is taken to have ended with its server."""
_STOPPED = "The process that ran it stopped. Rehearse again to add the rest."


class Rehearsal(NamedTuple):
    done: int
    total: int
    failure: str | None = None

    @property
    def running(self) -> bool:
        return self.done < self.total and not self.failure


def latest_rehearsal(store: Store, name: str) -> Rehearsal | None:
    return _read(_progress_file(store, name))


def start_rehearsal(store: Store, workers: Workers, name: str, count: int | None) -> bool:
    """Returns at once: False if one is already under way."""
    with store.read() as connection:
        current_build(connection, name)
    if count is None or not 1 <= count <= MOST_LISTENERS:
        raise StudyError(f"Choose a whole number of listeners, from 1 to {MOST_LISTENERS:,}.")
    path = _progress_file(store, name)
    with FileLock(path.with_suffix(".lock")):
        if (earlier := _read(path)) and earlier.running:
            return False
        _write(path, Rehearsal(0, count))

    def note_failure(job: Future[None]) -> None:
        error = StudyError(_STOPPED) if job.cancelled() else job.exception()
        if error and (reached := _read(path)):
            failure = str(error) if isinstance(error, StudyError) else _STOPPED
            _write(path, reached._replace(failure=failure))

    job = workers.submit(f"{__name__}:rehearse", store.folder, name, count, lane="rehearsals")
    job.add_done_callback(note_failure)
    return True


def rehearse(data: Path, name: str, count: int) -> None:
    from evalapp.services.simulate import simulate_listeners

    with closing(Store(data)) as store:
        path = _progress_file(store, name)
        simulate_listeners(
            store, name, count, progress=lambda _, done, total: _write(path, Rehearsal(done, total))
        )


def _progress_file(store: Store, name: str) -> Path:
    return console_cache(store, name) / "rehearsal.json"


def _read(path: Path) -> Rehearsal | None:
    try:
        found, written_at = Rehearsal(**json.loads(path.read_bytes())), path.stat().st_mtime
    except (FileNotFoundError, json.JSONDecodeError):  # a power cut may leave it empty
        return None
    silent = time.time() - written_at > SILENT_SECONDS
    return found._replace(failure=_STOPPED) if found.running and silent else found


def _write(path: Path, rehearsal: Rehearsal) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(rehearsal._asdict()).encode())
