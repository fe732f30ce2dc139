"""Array types, and the small numerical tools that several modules share."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def decibels(power_ratio: Floats) -> Floats:
    return 10 * np.log10(power_ratio)


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """Between each of `rows` (n, d) and each of `others` (m, d), as (n, m)."""
    distances = rows @ (-2 * others.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def require_shape(values: NDArray[Any], *shape: int) -> None:
    """For a model file's arrays, where a misfit would broadcast or fail only on some speech."""
    if values.shape != shape:
        raise ValueError(f"an array has the shape {values.shape}, not {shape}")


def neighbours(frames: Indices, count: int) -> tuple[Indices, Indices, Indices]:
    """n−, n and n+ for `frames` of an utterance `count` frames long. The ends repeat."""
    return np.maximum(frames - 1, 0), frames, np.minimum(frames + 1, count - 1)


def bridge(values: Floats, known: Mask) -> Floats:
    """`values` (n, d) with the rows that are not `known` interpolated. One must be known."""
    frames = np.arange(len(values))
    return np.column_stack([np.interp(frames, frames[known], row) for row in values[known].T])


class _SerialBlas:
    """Counts its users, since the limit is the whole process's and calls may overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limit = ExitStack()
        self._users = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                self._limit.enter_context(threadpool_limits(1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limit.close()


serial_blas = _SerialBlas()
"""Holds BLAS to one thread: more would fight the workers, and change the order of sums."""
