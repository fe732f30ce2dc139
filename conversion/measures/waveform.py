"""Mel-cepstral distortion of finished audio, whatever made it.

Every file is analysed alike, at 16 kHz and with nothing learnt from its speaker, and is aligned
to the target by itself. Only the envelope is needed, which is half of the vocoder's work.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from conversion._native import pyworld
from conversion.analysis import Recording
from conversion.arrays import Floats, Indices, decibels
from conversion.audio import read_audio, resample
from conversion.cache import Cache, key_of
from conversion.cepstrum import to_mcep
from conversion.features import FRAME_MS, Parameterisation
from conversion.measures.distortion import SCORED_LEVEL_DB
from conversion.measures.mfcc import RATE, USABLE_BAND

FORM = Parameterisation(RATE)

_F0_RANGE_HZ = (55, 450)
_TINY_POWER = 1e-20
_DB_PER_DISTANCE = 10 / np.log(10) * np.sqrt(2)


@dataclass(frozen=True)
class Speech:
    """A file's frames within 20 dB of its mean power."""

    frames: Indices
    mcep: Floats


@dataclass(frozen=True)
class WaveformDistortion:
    mcd: float


def common_band(rates: Collection[int]) -> float:
    """The share of 0–8 kHz on which files at these `rates` can be compared fairly.

    A resampler's roll-off at the top of the band would add half a decibel.
    """
    return 1.0 if set(rates) == {RATE} else USABLE_BAND * min(*rates, RATE) / RATE


def speech_of(recording: Recording, band: float, cache: Cache) -> Speech:
    """The recording must be short enough to align."""
    return cache.record(Speech, key_of(recording.digest, band), lambda: _analyse(recording, band))


def waveform_mcd(converted: Recording, target: Recording, band: float, cache: Cache) -> float:
    """In dB, over the share `band` of 0–8 kHz."""

    def measure() -> WaveformDistortion:
        mceps = (speech_of(recording, band, cache).mcep for recording in (converted, target))
        return WaveformDistortion(_DB_PER_DISTANCE * least_mean_distance(*mceps))

    if converted.digest == target.digest:
        return 0.0
    key = key_of(converted.digest, target.digest, band)
    return cache.record(WaveformDistortion, key, measure).mcd


def least_mean_distance(first: Floats, second: Floats) -> float:
    """DTW in which a diagonal step counts twice, so that all paths weigh the same.

    Unlike (3.1), it thus minimises the mean itself, and does not favour the shorter path.
    """
    norms = (second**2).sum(axis=1)
    # Column 0 stands before the first cell, and is open only to the step that starts the path.
    cost = np.r_[0, np.full(len(second), np.inf)]
    for frame in first:
        distance = np.sqrt(np.maximum(norms - 2 * (second @ frame) + frame @ frame, 0))
        along = distance.cumsum()
        arriving = np.minimum(cost[1:], cost[:-1] + distance) + distance
        cost[0], cost[1:] = np.inf, np.minimum.accumulate(arriving - along) + along
    return float(cost[-1] / (len(first) + len(second)))


def _analyse(recording: Recording, band: float) -> Speech:
    audio = read_audio(recording.path)
    samples = resample(audio._replace(samples=audio.samples - audio.samples.mean()), RATE).samples
    rough_hz, times = pyworld.dio(samples, RATE, *_F0_RANGE_HZ, frame_period=FRAME_MS)
    f0_hz = pyworld.stonemask(samples, rough_hz, times, RATE)
    envelope = np.fmax(pyworld.cheaptrick(samples, f0_hz, times, RATE), _TINY_POWER)
    edge = round(band * envelope.shape[1])
    envelope[:, edge:] = envelope[:, edge - 1 : edge]
    power = envelope.mean(axis=1)
    frames = np.flatnonzero(decibels(power / power.mean()) > SCORED_LEVEL_DB)
    return Speech(frames, to_mcep(envelope[frames], FORM.order, FORM.alpha))
