"""An upload on its way in: a listing, and the listed files' bytes end to end, cut into pieces.

All of it is in one hidden folder, so any server process can take any piece, and take it twice.
"""

import json
import logging
import re
import secrets
import shutil
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import Field, TypeAdapter, ValidationError

from evalapp.errors import NoSuchError, StorageError, StudyError
from evalapp.services.console.workers import Workers
from evalapp.services.uploads import rules
from evalapp.services.uploads.catalogue import STAGING, discard

LISTED_AT_ONCE = 2000
ABANDONED_SECONDS = 6 * 3600

_Count = Annotated[int, Field(ge=0, strict=True)]
_AMOUNT = TypeAdapter(tuple[_Count, _Count])
_LISTING = TypeAdapter(list[tuple[str, _Count]])
_GONE = "This upload was cancelled, or left for too long. Start it again."
_STOPPED = "The server stopped while it unpacked this. Upload it again."
_GARBLED = "Part of the upload was lost or changed on the way. Upload it again."


@dataclass(frozen=True)
class Staging:
    folder: Path

    @property
    def uploads(self) -> Path:
        return self.folder.parent.parent

    @property
    def work(self) -> Path:
        """Everything but the state, which outlives it for the page to read."""
        return self.folder / "work"

    @cached_property
    def amount(self) -> tuple[int, int]:
        """The files and the bytes that were announced."""
        return _AMOUNT.validate_json((self.folder / "amount").read_bytes())

    def piece(self, number: int) -> Path:
        return self.work / f"piece-{number}"

    def listing(self) -> list[tuple[str, int]]:
        batches = (batch.read_bytes() for batch in self._batches())
        entries = [entry for batch in batches for entry in _LISTING.validate_json(batch)]
        if sum(size for _, size in entries) != self.amount[1]:
            raise StudyError(_GARBLED)
        return entries

    def take_listing(self, number: int, content: bytes) -> None:
        """Paths come before any audio, so that a bad one is refused at once."""
        try:
            entries = _LISTING.validate_json(content)
            _expect(len(entries), number, LISTED_AT_ONCE, self.amount[0])
            paths = [rules.safe_parts(path) for path, _ in entries]
            rules.check_distinct(filter(rules.is_kept, paths))
        except (ValidationError, StudyError) as error:
            self.cancel()
            raise StudyError(str(error) if isinstance(error, StudyError) else _GARBLED) from error
        _write(self._batches()[number], content)

    def take_piece(self, number: int, content: bytes) -> None:
        _expect(len(content), number, rules.PIECE_BYTES, self.amount[1])
        rules.check_room(self.uploads, len(content))
        _write(self.piece(number), content)

    def finish(self, workers: Workers) -> None:
        """Start unpacking, unless that has been done. The lock is held until the job ends."""
        lock = self._lock()
        try:
            lock.acquire()
        except Timeout:
            return
        try:
            if (self.folder / "state").exists():
                lock.release()
                return
            pieces = map(self.piece, range(-(-self.amount[1] // rules.PIECE_BYTES)))
            if not all(path.exists() for path in (*self._batches(), *pieces)):
                raise StudyError(_GARBLED)
            self.report(stage="Waiting to unpack")
            job = workers.submit(
                "evalapp.services.uploads.job:take_in", self.folder, lane="uploads"
            )
        except BaseException:
            lock.release()
            raise
        job.add_done_callback(lambda ended: self._tidy(ended, lock))

    def report(self, **state: object) -> None:
        _write(self.folder / "state", json.dumps(state).encode())

    def state(self) -> dict[str, Any]:
        """The `stage` with `done` of `total`; or, at the end, the `upload` or its `refusal`."""
        if not (self.folder / "state").exists():
            return {"stage": "Sending"}
        running = self.is_running()
        state = json.loads((self.folder / "state").read_bytes())
        if running:
            return state if "stage" in state else {"stage": "Finishing"}
        return {"refusal": _STOPPED} if "stage" in state else state

    def is_running(self) -> bool:
        try:
            with self._lock():
                return False
        except Timeout:
            return True

    def is_cancelled(self) -> bool:
        return (self.folder / "cancelled").exists()

    def cancel(self) -> None:
        with suppress(FileNotFoundError):
            (self.folder / "cancelled").touch()
            if not self.is_running():
                discard(self.uploads, self.folder)

    def _tidy(self, job: Future[Any], lock: BaseFileLock) -> None:
        try:
            if job.cancelled() or job.exception():
                cause = None if job.cancelled() else job.exception()
                logging.getLogger(__name__).error("An upload stopped.", exc_info=cause)
                shutil.rmtree(self.work, ignore_errors=True)
        finally:
            lock.release()
        if self.is_cancelled():
            self.cancel()

    def _batches(self) -> list[Path]:
        return [self.work / f"listing-{n}" for n in range(-(-self.amount[0] // LISTED_AT_ONCE))]

    def _lock(self) -> BaseFileLock:
        return FileLock(self.folder / "lock", timeout=0, thread_local=False)


def begin(uploads: Path, files: object, size_bytes: object) -> Staging:
    try:
        amount = _AMOUNT.validate_python((files, size_bytes))
    except ValidationError as error:
        raise StudyError(_GARBLED) from error
    if not amount[0]:
        raise StudyError(f"There is no audio in this. {rules.EXPECTED}")
    rules.check_amount(*amount, unpacked=False)
    uploads.mkdir(exist_ok=True)
    sweep(uploads)
    rules.check_room(uploads, 2 * amount[1])  # as pieces, and as files
    staging = Staging(uploads / STAGING / secrets.token_hex(16))
    staging.work.mkdir(parents=True)
    _write(staging.folder / "amount", _AMOUNT.dump_json(amount))
    return staging


def find_staging(uploads: Path, token: str) -> Staging:
    folder = uploads / STAGING / token
    if not re.fullmatch("[0-9a-f]{32}", token) or not (folder / "amount").exists():
        raise NoSuchError(_GONE)
    return Staging(folder)


def sweep(uploads: Path) -> None:
    """Remove what nobody has added to for hours."""
    for folder in list((uploads / STAGING).glob("*")):
        staging = Staging(folder)
        with suppress(FileNotFoundError):
            touched = (staging.work if staging.work.exists() else folder).stat().st_mtime
            if time.time() - touched > ABANDONED_SECONDS and not staging.is_running():
                discard(uploads, folder)


def _expect(length: int, number: int, each: int, total: int) -> None:
    if not length or length != min(each, total - number * each):
        raise StudyError(_GARBLED)


def _write(path: Path, content: bytes) -> None:
    # Unlike atomic_write, this makes no folder, so a late piece cannot revive a cancelled upload.
    partial = path.with_name(f".{secrets.token_hex(8)}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except FileNotFoundError as error:
        raise NoSuchError(_GONE) from error
    except OSError as error:
        raise StorageError(f"The server cannot store this: {error.strerror}.") from error
