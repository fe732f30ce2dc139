"""Processes for the console's numerical work, which would slow or crash the listeners' server."""

import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing import connection, get_context, parent_process
from pkgutil import resolve_name
from typing import Any, Literal

Lane = Literal["pages", "uploads", "rehearsals"]

NICENESS = 10


class Workers:
    """A pool for each lane, which starts on first use, and again after a crash.

    A job is named as `module:function`, and takes and returns plain data, so that the server
    itself imports nothing numerical. Jobs that may take minutes have a lane of their own, so
    that no page waits behind them.
    """

    def __init__(self, count: int = 2) -> None:
        self._count = count
        self._lock = threading.Lock()
        self._pools: dict[Lane, ProcessPoolExecutor] = {}

    def submit(self, job: str, *arguments: object, lane: Lane = "pages") -> Future[Any]:
        with self._lock:
            with suppress(BrokenProcessPool):
                if lane in self._pools:
                    return self._pools[lane].submit(_call, job, arguments)
            self._pools[lane] = ProcessPoolExecutor(self._count, get_context("spawn"), _start)
            return self._pools[lane].submit(_call, job, arguments)

    def close(self) -> None:
        with self._lock:
            while self._pools:
                self._pools.popitem()[1].shutdown(cancel_futures=True)


def yield_to_listeners() -> None:
    if hasattr(os, "nice"):
        os.nice(max(NICENESS - os.nice(0), 0))


def _start() -> None:
    # Ctrl+C reaches the workers too: they should end at once, and without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    yield_to_listeners()
    threading.Thread(target=_end_with_server, daemon=True).start()


def _end_with_server() -> None:
    if server := parent_process():
        connection.wait([server.sentinel])
        os._exit(0)


def _call(job: str, arguments: tuple[object, ...]) -> object:
    return resolve_name(job)(*arguments)
