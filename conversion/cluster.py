"""A Dask cluster as an executor. Its workers share the audio and the cache by path."""

import asyncio
import io
import json
import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import distributed
from distributed import KilledWorker
from distributed.versions import VersionMismatchWarning

from conversion import cluster_worker
from conversion.cache_versions import versions
from conversion.cluster_worker import SAME_INSTALLATION, Needs, Reply, digest_of, refusal
from conversion.errors import ConversionError
from conversion.executors import Executor, using
from conversion.files import naming_faults
from conversion.labels import find_labels
from conversion.parallel import Job, Progress, Result, parallel_map

dask: Any = distributed  # most of it is untyped

CONNECT_SECONDS = 3
RETURN_SECONDS = 60
"""How long a cluster that has lost all its workers is given to restart one."""

_RESUME = "Finished work is kept: run this again."


@contextmanager
def dask_cluster(address: str, inputs: Iterable[Path], claim: Path) -> Iterator[None]:
    """Use the cluster, if every worker is fit. `claim` is the command's claim on the cache."""
    with _connected(address) as client:
        audio = list(dict.fromkeys(inputs))
        files = [path.absolute() for path in (*audio, *filter(None, map(find_labels, audio)))]
        digests = dict(zip(map(str, files), parallel_map(digest_of, files), strict=True))
        manifest = claim.absolute().with_suffix(".json")
        with naming_faults(manifest):
            manifest.write_text(json.dumps(digests), "ascii")
        cluster = Cluster(client, address, Needs(tuple(versions().items()), str(manifest)))
        cluster.check()
        with using(cluster):
            yield


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    for name in "distributed", "distributed.client":  # their faults are explained here
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        # A client waits for ever on a port that accepts and says nothing. The thread is for
        # callers, such as notebooks, that have an event loop running.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(address)).result()
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # another kind of server may send anything
        raise ConversionError(
            f"No Dask scheduler answers at {address}. Give the address that "
            "'dask scheduler' prints, such as tcp://HOST:8786, or leave out --scheduler."
        ) from error
    with client:
        yield client


async def _greet(address: str) -> None:
    security = dask.Security().get_connection_args("client")
    async with (
        asyncio.timeout(CONNECT_SECONDS),
        dask.rpc(address, connection_args=security) as peer,
    ):
        if (await peer.identity())["type"] != "Scheduler":
            raise ValueError(f"{address} is a worker's address")


class Cluster(Executor):
    def __init__(self, client: Any, address: str, needs: Needs) -> None:
        self._client, self._address, self._needs = client, address, needs

    def check(self) -> None:
        if not self._wait_for_workers(CONNECT_SECONDS):
            raise ConversionError(
                f"The scheduler at {self._address} has no workers. "
                f"Start some with: dask worker {self._address}"
            )
        with self._explaining():
            answers = self._client.run(cluster_worker.check, self._needs, on_error="return")
        refusals = []
        for worker, answer in sorted(answers.items()):
            if isinstance(answer, str):
                refusals.append(refusal(worker, answer))
            elif answer and not isinstance(answer, OSError):  # one that has died gets no jobs
                refusals.append(refusal(worker, f"cannot run jobs ({answer}). {SAME_INSTALLATION}"))
        if refusals:
            raise ConversionError("\n".join(refusals))

    def width(self) -> int:
        with self._explaining():
            return sum(self._client.nthreads().values())

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        *,
        label: str,
        progress: Progress | None,
    ) -> list[Result]:
        report = progress or (lambda *_: None)
        report(label, 0, len(jobs))
        results = []
        with self._explaining():
            # Sent once. As a large keyword it would get a key that every stage shares.
            shared = self._client.submit(bytes, _pickled(function), pure=False)
            futures = self._client.map(
                cluster_worker.run,
                [_pickled(job) for job in jobs],
                [shared] * len(jobs),
                pure=False,
                needs=self._needs,
                threads=max(self.width() // max(len(jobs), 1), 1),
            )
        try:
            for future in futures:  # in order, so that the same error comes first anywhere
                result, error, notes = self._reply(future)
                for note in notes:
                    warnings.warn(note, stacklevel=2)
                if error:
                    raise error
                results.append(result)
                report(label, len(results), len(jobs))
        except BaseException:
            with suppress(Exception):  # the scheduler also drops a departed client's jobs
                self._client.cancel(futures)
            raise
        return results

    def _reply(self, future: Any) -> Reply:
        while True:
            with self._explaining(), suppress(TimeoutError):
                return future.result(timeout=1)
            if not self._wait_for_workers(RETURN_SECONDS):
                raise ConversionError(f"Every worker has left {self._address}. {_RESUME}")

    def _wait_for_workers(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self.width():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise ConversionError(
                f"One job ended several workers, lastly {error.last_worker.address}, perhaps for "
                f"lack of memory. Give them a higher --memory-limit. {_RESUME}"
            ) from error
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise ConversionError(
                    f"The scheduler at {self._address} was lost. {_RESUME}"
                ) from error
            raise


class _Pickler(pickle.Pickler):
    """A worker has a working folder of its own, so paths are made absolute."""

    def reducer_override(self, value: object) -> Any:
        return (Path, (str(value.absolute()),)) if isinstance(value, Path) else NotImplemented


def _pickled(value: object) -> bytes:
    # In protocol 4 arrays are copied to aligned memory, so BLAS rounds as it does here.
    stream = io.BytesIO()
    _Pickler(stream, protocol=4).dump(value)
    return stream.getvalue()
