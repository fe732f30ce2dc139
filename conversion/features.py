"""How speech is parameterised (Table 3.1), and one utterance in that form."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from conversion.arrays import Floats, Mask, bridge, decibels
from conversion.labels import Phone, read_labels
from conversion.settings import MAX_WORKING_RATE, MIN_WORKING_RATE

FRAME_MS = 5
FRAMES_PER_SECOND = 1000 // FRAME_MS
BASE_ORDER = 24
BASE_BANDS = 5
NEUTRAL_F0_HZ = 150.0

# The all-pass constants that fit the mel scale at the usual rates.
_ALPHAS = {16_000: 0.42, 22_050: 0.455, 32_000: 0.504, 44_100: 0.544, 48_000: 0.554}
_BAND_STARTS_HZ = (0, 1000, 2000, 4000, 6000, 8000, 12_000, 16_000)
_NARROWEST_BAND_HZ = 1000
_ACTIVE_SHARE = 0.01


def working_rate(lowest: int) -> int:
    """The rate to work at, given the `lowest` among the recordings."""
    return min(max(lowest, MIN_WORKING_RATE), MAX_WORKING_RATE)


@dataclass(frozen=True)
class Parameterisation:
    """A working rate and an F0 tracker. Everything else follows from the rate."""

    rate: int
    f0_tracker: str = "dio"

    @property
    def alpha(self) -> float:
        return float(np.interp(self.rate, list(_ALPHAS), list(_ALPHAS.values())))

    @property
    def order(self) -> int:
        """The order that resolves 0–8 kHz as finely as order 24 does at 16 kHz."""
        return round(BASE_ORDER / self.warp(MIN_WORKING_RATE / self.rate))

    @property
    def band_starts_hz(self) -> list[int]:
        """Where each band of aperiodicity begins. The last one runs to half the rate."""
        return [hz for hz in _BAND_STARTS_HZ if hz + _NARROWEST_BAND_HZ <= self.rate / 2]

    def warp(self, share: float) -> float:
        """A share of the frequency axis, from 0 Hz, as a share of the mel-cepstrum's axis."""
        angle = np.pi * share
        shift = 2 * np.arctan2(self.alpha * np.sin(angle), 1 - self.alpha * np.cos(angle))
        return float(share + shift / np.pi)


@dataclass(frozen=True)
class Features:
    """An utterance, with a row for each 5 ms frame."""

    mcep: Floats
    """(frames, order): mel-cepstra without the energy term."""
    power: Floats
    """(frames,): the mean of the spectral envelope."""
    f0_hz: Floats
    """(frames,): 0 where unvoiced."""
    aperiodicity_db: Floats
    """(frames, bands): interpolated where unvoiced, so that any frame can turn voiced."""
    sample_count: int
    bandwidth: float = 1.0
    """The share of the mel-cepstrum's axis that the audio had: under 1 if it was upsampled."""
    samples: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    """The audio that was analysed, at the working rate, for methods with their own analysis."""

    def __len__(self) -> int:
        return len(self.power)

    @property
    def voiced(self) -> Mask:
        return self.f0_hz > 0

    def unbroken_f0_hz(self, usual_hz: float) -> Floats:
        """F0 for every frame: interpolated where unvoiced, or `usual_hz` if none is voiced."""
        if not self.voiced.any():
            return np.full(len(self), usual_hz)
        return bridge(self.f0_hz[:, None], self.voiced)[:, 0]

    @property
    def phones(self) -> list[Phone] | None:
        return None

    @cached_property
    def level_db(self) -> Floats:
        """Power against the mean of the active frames, which added silence does not move."""
        active = self.power >= _ACTIVE_SHARE * self.power.mean()
        return decibels(self.power / self.power[active].mean())


@dataclass(frozen=True, kw_only=True)
class LabelledFeatures(Features):
    """Labels are read on first use, so a faulty file troubles only the methods that need it."""

    labels: Path

    @cached_property
    def phones(self) -> list[Phone]:
        return read_labels(self.labels)
