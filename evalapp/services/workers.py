"""Processes for the console's numerical work, which would slow or crash the listeners' server."""

import os
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import connection, get_context, parent_process
from pkgutil import resolve_name
from typing import Any

from evalapp.errors import StudyError

_NICENESS = 10


class Workers:
    """A pool that starts on first use, and again after a crash.

    A job is named as `module:function`, and takes and returns plain data, so that the server
    itself imports nothing numerical.
    """

    def __init__(self, count: int = 2) -> None:
        self._count = count
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, job: str, *arguments: object) -> Future[Any]:
        with self._lock:
            try:
                if self._pool:
                    return self._pool.submit(_call, job, arguments)
            except BrokenProcessPool:
                self._pool = None
            self._pool = ProcessPoolExecutor(self._count, get_context("spawn"), _start)
            return self._pool.submit(_call, job, arguments)

    def run(self, job: str, *arguments: object) -> Any:
        try:
            return self.submit(job, *arguments).result()
        except BrokenProcessPool as error:
            raise StudyError("The process that did this work stopped. Try again.") from error

    def close(self) -> None:
        with self._lock:
            if self._pool:
                self._pool.shutdown(cancel_futures=True)
            self._pool = None


def yield_to_listeners() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def _start() -> None:
    yield_to_listeners()
    threading.Thread(target=_end_with_server, daemon=True).start()


def _end_with_server() -> None:
    if server := parent_process():
        connection.wait([server.sentinel])
        os._exit(0)


def _call(job: str, arguments: tuple[object, ...]) -> object:
    return resolve_name(job)(*arguments)
