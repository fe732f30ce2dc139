"""Work on every core. Threads suffice: WORLD, libsndfile and BLAS all release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import TypeVar

from conversion.errors import ConversionError

Progress = Callable[[str, int, int], None]
"""Called with a label, the number of jobs done, and their total."""

Job = TypeVar("Job")
Result = TypeVar("Result")

thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
"""A job's share of a process that runs several."""


def worker_count() -> int:
    """`EVALAPP_WORKERS`, or one worker for each core that this process may use."""
    if limit := thread_limit.get():
        return limit
    if chosen := os.environ.get("EVALAPP_WORKERS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ConversionError(f"EVALAPP_WORKERS is '{chosen}'. Set it to 1 or more.")
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel_map(
    function: Callable[[Job], Result],
    items: Iterable[Job],
    *,
    label: str = "",
    progress: Progress | None = None,
) -> list[Result]:
    """`function` of each item, in order. An error or an interrupt drops the waiting jobs."""
    jobs = list(items)
    results = []
    context = copy_context()
    pool = ThreadPoolExecutor(worker_count())
    try:
        for result in pool.map(lambda job: context.copy().run(function, job), jobs):
            results.append(result)
            if progress:
                progress(label, len(results), len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
