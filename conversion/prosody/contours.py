"""Syllables' contours of log F0 as DCT coefficients (2.5), and back."""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from conversion.arrays import Floats, Indices, Mask
from conversion.features import Features

COEFFICIENTS = 8

_POINTS = 32
_FEWEST_FRAMES = COEFFICIENTS + 1
_SHORTEST_RUN_FRAMES = 6
# No voice moves by 1.5 semitones in a frame, or by an octave in a syllable: a tracker does.
_LARGEST_STEP = np.log(2) / 8
_WIDEST_RANGE = np.log(2)


class Contours(NamedTuple):
    """A row for each syllable."""

    measured: Mask
    """False where there is too little F0 for a contour. The other fields are then 0."""
    spans: Indices
    """From the first well tracked frame to the last."""
    shapes: Floats
    """DCT coefficients 1 to 8, whose distances are RMS differences between contours."""


def syllable_contours(utterance: Features, spans: Indices) -> Contours:
    tracked = _well_tracked(utterance)
    measured, voiced_spans = np.zeros(len(spans), bool), np.zeros_like(spans)
    points = np.zeros((len(spans), _POINTS))
    for n, (start, stop) in enumerate(spans):
        frames = start + np.flatnonzero(tracked[start:stop])
        log_f0 = np.log(utterance.f0_hz[frames])
        if len(frames) >= _FEWEST_FRAMES and np.ptp(log_f0) < _WIDEST_RANGE:
            measured[n], voiced_spans[n] = True, (frames[0], frames[-1] + 1)
            times = frames[0] - 0.5 + np.ptp(voiced_spans[n]) * _midpoints(_POINTS)
            points[n] = np.interp(times, frames, log_f0)
    shapes = dct(points, norm="ortho")[:, 1 : COEFFICIENTS + 1] / np.sqrt(_POINTS)
    return Contours(measured, voiced_spans, shapes)


def contour_of(shape: Floats, frames: int) -> Floats:
    """The inverse DCT at any length, about a mean of 0."""
    angles = np.pi * np.outer(_midpoints(frames), np.arange(1, len(shape) + 1))
    return np.sqrt(2) * np.cos(angles) @ shape


def _midpoints(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _well_tracked(utterance: Features) -> Mask:
    """The voiced frames, but for short runs between jumps."""
    log_f0 = np.log(np.maximum(utterance.f0_hz, 1))
    run = np.r_[0, np.cumsum(np.abs(np.diff(log_f0)) > _LARGEST_STEP)]
    return utterance.voiced & (np.bincount(run)[run] >= _SHORTEST_RUN_FRAMES)
