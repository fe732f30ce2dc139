"""Linear prediction and line spectral frequencies, for many frames at once.

A row of `lpc` is the inverse filter A(z), from its leading 1. LSFs ascend, in radians.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from conversion.arrays import Floats, Indices, decibels
from conversion.audio import Audio, resample
from conversion.errors import ConversionError
from conversion.features import FRAMES_PER_SECOND, Features

_WINDOW_SECONDS = 0.025
_BLOCK_FRAMES = 1000
# A floor 90 dB down keeps the filter of a pure tone stable.
_NOISE_FLOOR = 1e-9
_TINY_POWER = 1e-30


class Predictor(NamedTuple):
    lpc: Floats
    """(frames, order + 1)"""
    reflections: Floats
    """(frames, order)"""


def blocks(rows: NDArray[Any]) -> list[NDArray[Any]]:
    """`rows` a few seconds at a time, which bounds the memory of work on them."""
    return np.split(rows, range(_BLOCK_FRAMES, len(rows), _BLOCK_FRAMES))


def waveform(utterance: Features, rate: int, new_rate: int) -> Audio:
    """The audio that `utterance` was analysed from, at the working `rate`, at `new_rate`."""
    if not len(utterance.samples):
        raise ConversionError("Linear prediction needs features that were analysed from audio.")
    return resample(Audio(utterance.samples.astype(np.float64), rate), new_rate)


def windowed(audio: Audio, frames: Indices) -> Iterator[Floats]:
    """Blocks of rows: the samples around each of the 5 ms `frames`, under a Hamming window."""
    width = round(_WINDOW_SECONDS * audio.rate)
    spans = sliding_window_view(np.pad(audio.samples, (width // 2, width)), width)
    centres = frames * audio.rate // FRAMES_PER_SECOND
    return (spans[block] * np.hamming(width) for block in blocks(centres))


def analyse_lpc(audio: Audio, frames: Indices, order: int) -> Predictor:
    """The autocorrelation method. Digital silence gives a flat spectrum."""
    correlation = np.vstack([_autocorrelation(rows, order) for rows in windowed(audio, frames)])
    return levinson(correlation)


def levinson(correlation: Floats) -> Predictor:
    """The Levinson–Durbin recursion on autocorrelations (frames, order + 1)."""
    error = correlation[:, 0] * (1 + _NOISE_FLOOR) + _TINY_POWER
    lpc, reflections = np.zeros_like(correlation), np.empty_like(correlation[:, 1:])
    lpc[:, 0] = 1
    for m in range(1, correlation.shape[1]):
        reflection = -np.einsum("ij,ij->i", lpc[:, :m], correlation[:, m:0:-1]) / error
        lpc[:, 1 : m + 1] += reflection[:, None] * lpc[:, m - 1 :: -1]
        reflections[:, m - 1] = reflection
        error *= 1 - reflection**2
    return Predictor(lpc, reflections)


def to_lsf(reflections: Floats) -> Floats:
    """(frames, order), from the split Levinson recursions, which need no search for roots."""
    before = np.insert(reflections[:, :-1], 0, 1, axis=1)
    symmetric = (1 + before) * (1 - reflections)
    antisymmetric = ((1 - before) * (1 + reflections))[:, 1:]
    angles = [np.vstack([*map(_zeros, blocks(half))]) for half in (symmetric, antisymmetric)]
    return np.sort(np.hstack(angles), axis=1)


def from_lsf(lsf: Floats) -> Floats:
    """The inverse filters of `lsf` (frames, order). The order must be even."""
    order = lsf.shape[1]
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(order + 2))
    # On the unit circle the products stay exact at high orders, where convolution does not.
    halves = [np.tile((1 + sign * delay) / 2, (len(lsf), 1)) for sign in (1, -1)]
    for n, cosine in enumerate(np.cos(lsf).T):
        halves[n % 2] *= 1 - 2 * cosine[:, None] * delay + delay**2
    return np.fft.irfft(halves[0] + halves[1])[:, : order + 1]


def spectra_db(lpc: Floats, hz: Floats, rate: int) -> Floats:
    """The power of 1 / A(z) at the frequencies `hz`, as (frames, frequencies)."""
    angles = np.outer(np.arange(lpc.shape[1]), 2 * np.pi * hz / rate)
    return -decibels((lpc @ np.cos(angles)) ** 2 + (lpc @ np.sin(angles)) ** 2)


def _autocorrelation(rows: Floats, order: int) -> Floats:
    width = rows.shape[1]
    return np.column_stack(
        [np.einsum("ij,ij->i", rows[:, lag:], rows[:, : width - lag]) for lag in range(order + 1)]
    )


def _zeros(weights: Floats) -> Floats:
    """The angles ω where p[k + 1] = (1 + z) p[k] − weights[k] z p[k − 1] ends in zero.

    The values 2 + 2 cos ω are the eigenvalues of a symmetric tridiagonal matrix.
    """
    weights = np.pad(weights, ((0, 0), (0, weights.shape[1] % 2)))
    even, odd = weights[:, ::2], weights[:, 1::2]
    n = np.arange(even.shape[1])
    matrix = np.zeros((len(even), len(n), len(n)))
    matrix[:, n, n] = even + odd
    matrix[:, n[1:], n[:-1]] = np.sqrt(even[:, 1:] * odd[:, :-1])
    return np.arccos(np.clip(np.linalg.eigvalsh(matrix) / 2 - 1, -1, 1))
