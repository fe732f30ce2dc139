"""What a Dask worker runs: a check that it is fit for a command's jobs, and the jobs."""

import asyncio
import json
import pickle
import secrets
import warnings
from contextvars import ContextVar, copy_context
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import scipy.linalg  # noqa: F401  (`serial_blas` holds only the libraries that are loaded)
from distributed import get_worker

from conversion.arrays import serial_blas
from conversion.audio import file_digest
from conversion.cache_versions import versions
from conversion.errors import ConversionError, ConversionWarning, listing
from conversion.parallel import thread_limit

SAME_INSTALLATION = "Install the same evalapp and libraries there, and restart it."
_SAME_PATHS = "Mount the same disk at the same path there, and run the worker as the same user."

_notes: ContextVar[list[Warning | str]] = ContextVar("notes")
_show_warning = warnings.showwarning


class Needs(NamedTuple):
    """What a command needs of every worker."""

    versions: tuple[tuple[str, str], ...]
    manifest: str
    """A new file in the cache, with the digest of each input by its path."""


class Reply(NamedTuple):
    result: Any
    error: Exception | None
    notes: list[Warning | str]


async def check(needs: Needs) -> str | None:
    return await asyncio.to_thread(_unfitness, needs)  # so that the worker's heartbeat goes on


def run(job: bytes, function: bytes, *, needs: Needs, threads: int) -> Reply:
    return copy_context().run(_run, job, function, needs, threads)


def refusal(worker: str, unfitness: str) -> str:
    return f"The worker {worker} {unfitness}"


def _run(job: bytes, function: bytes, needs: Needs, threads: int) -> Reply:
    worker = get_worker()
    if unfitness := _unfitness(needs):  # it may have joined since the command began
        return Reply(None, ConversionError(refusal(worker.address, unfitness)), [])
    # `catch_warnings` would mix up the warnings of jobs in different threads.
    warnings.simplefilter("always", ConversionWarning)
    warnings.showwarning = _note
    notes: list[Warning | str] = []
    _notes.set(notes)
    thread_limit.set(min(threads, worker.state.nthreads))
    work, argument = pickle.loads(function), pickle.loads(job)
    try:
        with serial_blas():
            return Reply(work(argument), None, notes)
    except (ConversionError, OSError) as error:
        return Reply(None, error, notes)


def _note(message: Warning | str, *where: Any, **options: Any) -> None:
    if (notes := _notes.get(None)) is None:
        _show_warning(message, *where, **options)
    else:
        notes.append(message)


@lru_cache(maxsize=64)
def _unfitness(needs: Needs) -> str | None:
    own = versions()
    if other := [f"{n} {own.get(n)}, not {v}" for n, v in needs.versions if own.get(n) != v]:
        return f"has {'; '.join(other)}. {SAME_INSTALLATION}"
    manifest = Path(needs.manifest)
    try:
        digests = json.loads(manifest.read_bytes())
        probe = manifest.with_suffix(f".{secrets.token_hex(8)}")
        probe.touch()
        probe.unlink(missing_ok=True)
    except OSError as error:
        return f"does not share {manifest.parents[1]} ({error.strerror}). {_SAME_PATHS}"
    if unlike := [path for path, digest in digests.items() if digest_of(Path(path)) != digest]:
        return f"cannot read, or has other contents in, {listing(unlike, 3)}. {_SAME_PATHS}"
    return None


def digest_of(path: Path) -> str | None:
    try:
        return file_digest(path)
    except OSError:
        return None
