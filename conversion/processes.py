"""Jobs side by side in processes, for work such as training, parts of which hold the GIL."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from functools import cache

import joblib

from conversion.arrays import serial_blas
from conversion.errors import ConversionError
from conversion.executors import Executor
from conversion.parallel import Job, Progress, Result, worker_count

_WATCH_SECONDS = 0.2


class Processes(Executor):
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
            return process_map(function, jobs, label=label, progress=progress)


def process_map(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    label: str = "",
    progress: Progress | None = None,
) -> list[Result]:
    """`function` of each job, in order. Jobs and results must pickle, and paths be absolute.

    The jobs' warnings are given again here. With one worker or one job, no process starts.
    """
    report = progress or (lambda *_: None)
    report(label, 0, len(jobs))
    count = min(worker_count(), len(jobs))
    results: dict[int, Result] = {}
    if count <= 1:
        for index, job in enumerate(jobs):
            results[index] = function(job)
            report(label, len(results), len(jobs))
        return list(results.values())

    # Unlike multiprocessing's, these workers do not run the caller's script again.
    pool = joblib.Parallel(count, backend="loky", batch_size=1, return_as="generator_unordered")
    work, threads = joblib.delayed(_work), worker_count() // count
    calls = (work(function, index, job, threads, os.getpid()) for index, job in enumerate(jobs))
    notes: dict[int, list[Warning | str]] = {}
    try:
        for index, result, warned in pool(calls):
            results[index], notes[index] = result, warned
            report(label, len(results), len(jobs))
    except BrokenExecutor as error:
        raise ConversionError(
            "A worker process was ended, perhaps for lack of memory. Finished work is kept: "
            f"run this again, with EVALAPP_WORKERS set below {count}."
        ) from error
    for index in sorted(notes):
        for note in notes[index]:
            warnings.warn(note, stacklevel=2)
    return [results[index] for index in sorted(results)]


def _work(
    function: Callable[[Job], Result], index: int, job: Job, threads: int, parent: int
) -> tuple[int, Result, list[Warning | str]]:
    with warnings.catch_warnings(record=True) as caught, serial_blas():
        if os.getpid() != parent:  # joblib stays in a process that may not have children
            os.environ["EVALAPP_WORKERS"] = str(threads)
            _end_with(parent)
        return index, function(job), [warning.message for warning in caught]


@cache
def _end_with(parent: int) -> None:
    """A killed parent cannot stop its workers, which would race the run that resumes it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    # On Windows a launcher may stand between the two, and a parent's id outlives it.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
