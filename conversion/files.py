"""Writing files so that nobody ever reads half of one."""

import errno
import hashlib
import io
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_REMEDIES = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some space",
    errno.EFBIG: "Raise the limit on file size",
}


class _Batch(NamedTuple):
    folders: set[Path]
    waiting: dict[Path, Path]
    """The finished partial file for each path."""


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


class _File(io.FileIO):
    """Keeps a failed write's error for later: libsndfile's callbacks would print and lose it."""

    fault: OSError | None = None

    def write(self, data: "ReadableBuffer", /) -> int:
        if not self.fault:
            try:
                return super().write(data)
            except OSError as error:
                self.fault = error
        return memoryview(data).nbytes


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that becomes `path` only if the block ends without an error."""
    batch = _batch.get()
    waiting = batch.waiting if batch and path.parent in batch.folders else None
    # A killed batch leaves many files, which the next one takes over by their names.
    name = secrets.token_bytes() if waiting is None else os.fsencode(path.name)
    partial = path.with_name(f".{hashlib.sha256(name).hexdigest()[:16]}.partial")
    with naming_faults(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        raw = _File(partial, "w")
        try:
            try:
                with io.BufferedWriter(raw) as file:
                    yield file
            finally:
                if raw.fault:
                    raise raw.fault
            if waiting is None:
                partial.replace(path)
            else:
                waiting[path] = partial
        except BaseException:
            partial.unlink(missing_ok=True)
            raise


@contextmanager
def written_together(folders: Iterable[Path]) -> Iterator[None]:
    """What `atomic_write` puts straight into `folders` appears when the block ends, or never."""
    batch = _Batch(set(folders), {})
    new = {path for own in batch.folders for path in (own, *own.parents) if not path.exists()}
    token = _batch.set(batch)
    try:
        yield
        for path, partial in batch.waiting.items():
            partial.replace(path)
    except BaseException:
        for partial in batch.waiting.values():
            partial.unlink(missing_ok=True)
        for folder in sorted(new, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise
    finally:
        _batch.reset(token)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Give a full disk's error a place and a remedy."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.errno not in _REMEDIES:
            raise
        reason = f"{os.strerror(error.errno)}. {_REMEDIES[error.errno]}, and run this again."
        raise OSError(error.errno, reason, str(path)) from error


def sync_names(paths: Iterable[Path], root: Path) -> None:
    """Make the entries that lead from `root` to each file outlast a power cut."""
    if os.name != "posix":  # Windows cannot open a folder, and journals its entries
        return
    for folder in {up for path in paths for up in path.parents if up.is_relative_to(root)}:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # some network disks cannot sync a folder
                raise
        finally:
            os.close(descriptor)


def remove_partial_files(folder: Path) -> None:
    """Those that killed writers left in its subfolders. Nothing may be writing there."""
    for partial in list(folder.glob("*/.*.partial")):
        with suppress(OSError):
            partial.unlink()
