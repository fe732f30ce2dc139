"""A console build's state, in files that every server process can read.

A job is alive exactly while its process holds the job's lock, which the system frees however that
process ends. Stopping is asked for by a file, so no process is ever signalled by a stored id.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from filelock import FileLock, Timeout

from conversion.files import atomic_write
from evalapp.errors import StudyError

QUEUED, RUNNING, DONE, FAILED, CANCELLED = "queued", "running", "done", "failed", "cancelled"
POLL_SECONDS = 0.1
_MOST_STOP_SECONDS = 10
_INTERRUPTED = (
    "The build was interrupted: the server was restarted, or the build's process was ended. "
    "Finished work is kept, so build again."
)


class Job(NamedTuple):
    stage: str
    asked_at_s: float
    label: str = ""
    done: int = 0
    total: int = 0
    notes: Sequence[str] = ()
    failure: str = ""
    pid: int | None = None
    """Of the process that does the work, for whoever runs the server."""

    @property
    def active(self) -> bool:
        return self.stage in {QUEUED, RUNNING}


class JobFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stop_request = folder / "stop"
        self._state = folder / "state.json"

    @classmethod
    def of(cls, data: Path, name: str) -> Self:
        # Names may differ only by case, which some file systems ignore.
        return cls(data / "jobs" / _key(name))

    def lock(self, wait_seconds: float = 0) -> FileLock:
        # Beside the folder, so that it can be held while the folder is removed.
        self.folder.parent.mkdir(exist_ok=True)
        return FileLock(self.folder.with_suffix(".lock"), timeout=wait_seconds)

    def others(self) -> list["JobFiles"]:
        return [
            JobFiles(f) for f in self.folder.parent.iterdir() if f.is_dir() and f != self.folder
        ]

    def read(self) -> Job | None:
        """The latest job. One that died without a word is marked as failed."""
        job = self._stored()
        if job and job.active:
            with suppress(Timeout), self.lock():
                self.end(FAILED, _INTERRUPTED)
                return self._stored()
        return job

    def write(self, job: Job) -> None:
        with atomic_write(self._state) as file:
            file.write(json.dumps(job._asdict()).encode())

    def amend(self, **fields: Any) -> None:
        """Change a job that has not ended."""
        if (job := self._stored()) and job.active:
            self.write(job._replace(**fields))

    def end(self, stage: str, failure: str = "") -> None:
        self.amend(stage=stage, failure=failure)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Stop any job, and let none start until the block ends."""
        lock, deadline = self.lock(POLL_SECONDS), time.monotonic() + _MOST_STOP_SECONDS
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                if time.monotonic() > deadline:
                    raise StudyError("The build has not stopped yet. Try again.") from None
                self.folder.mkdir(exist_ok=True)
                self.stop_request.touch()
        try:
            yield
        finally:
            lock.release()

    def remember(self, study_file: str) -> None:
        (self.folder / _key(study_file)).touch()

    def knows(self, study_file: str) -> bool:
        """Whether the console ever set out to build this text."""
        return (self.folder / _key(study_file)).exists()

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _stored(self) -> Job | None:
        # A power cut may leave the file empty.
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return Job(**json.loads(self._state.read_bytes()))
        return None


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
