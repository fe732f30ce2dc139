"""Where the heavy stages run: on this machine, or on a cluster while one is in use.

Jobs pickle, and share nothing but files, so a stage is written once for both.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import ceil
from typing import Protocol

from conversion.arrays import serial_blas
from conversion.parallel import Job, Progress, Result, parallel_map, worker_count

# Work is shared within a job, so jobs are split only until the load is even.
_JOBS_PER_WORKER = 3


class Executor(Protocol):
    def width(self) -> int:
        """How many jobs run at once."""

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        *,
        label: str,
        progress: Progress | None,
    ) -> list[Result]:
        """`function` of each job, in order. Their warnings and errors are raised here."""


class Threads(Executor):
    """For small jobs that release the GIL."""

    def width(self) -> int:
        return worker_count()

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        *,
        label: str,
        progress: Progress | None,
    ) -> list[Result]:
        with serial_blas():
            return parallel_map(function, jobs, label=label, progress=progress)


class InTurn(Executor):
    """For large jobs, which fill the cores with threads of their own."""

    def width(self) -> int:
        return 1

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        *,
        label: str,
        progress: Progress | None,
    ) -> list[Result]:
        results: list[Result] = []
        with serial_blas():
            for job in jobs:
                if progress:
                    progress(label, len(results), len(jobs))
                results.append(function(job))
        return results


_chosen: ContextVar[Executor | None] = ContextVar("executor", default=None)


@contextmanager
def using(chosen: Executor) -> Iterator[None]:
    token = _chosen.set(chosen)
    try:
        yield
    finally:
        _chosen.reset(token)


def executor(local: Callable[[], Executor]) -> Executor:
    """The one in use, or else the `local` kind that suits the stage."""
    return _chosen.get() or local()


def inner_progress(pool: Executor, progress: Progress | None) -> Progress | None:
    """What a job may report its own steps to."""
    return progress if isinstance(pool, InTurn) else None


def share_count(pool: Executor, jobs: int) -> int:
    """Into how many parts to split each of so many jobs."""
    width = pool.width()
    return ceil(_JOBS_PER_WORKER * width / max(jobs, 1)) if width > 1 else 1


def slices(items: Sequence[Job], count: int) -> list[Sequence[Job]]:
    """At most `count` runs of `items`, none of them empty."""
    size = max(ceil(len(items) / count), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]
