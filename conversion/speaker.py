"""A speaker's F0 range and silence level, found from their own training audio."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conversion.arrays import Floats
from conversion.features import Features

_FEWEST_VOICED_FRAMES = 20
_FLOOR_OVER_QUARTILE = 0.6
_CEILING_OVER_QUARTILE = 2.0
_NOISE_PERCENTILE = 5
_SILENCE_LIMITS_DB = (-30.0, -15.0)
_OVER_NOISE_DB = 10.0


@dataclass(frozen=True)
class F0Range:
    floor_hz: float
    ceiling_hz: float


ANY_VOICE = F0Range(45.0, 800.0)


def find_f0_range(contours: Sequence[Floats]) -> F0Range:
    """A range around the quartiles of `contours`, which a tracker's octave errors do not move."""
    f0_hz = np.concatenate(contours)
    f0_hz = f0_hz[f0_hz > 0]
    if len(f0_hz) < _FEWEST_VOICED_FRAMES:
        return ANY_VOICE
    low, high = np.percentile(f0_hz, [25, 75])
    return F0Range(
        max(float(round(_FLOOR_OVER_QUARTILE * low)), ANY_VOICE.floor_hz),
        min(float(round(_CEILING_OVER_QUARTILE * high)), ANY_VOICE.ceiling_hz),
    )


def mean_f0_hz(contours: Sequence[Floats]) -> float | None:
    """The geometric mean within the speaker's range, or None if hardly anything is voiced."""
    limits = find_f0_range(contours)
    f0_hz = np.concatenate(contours)
    f0_hz = f0_hz[(f0_hz >= limits.floor_hz) & (f0_hz <= limits.ceiling_hz)]
    return float(np.exp(np.log(f0_hz).mean())) if len(f0_hz) >= _FEWEST_VOICED_FRAMES else None


def find_silence_db(utterances: Sequence[Features]) -> float:
    """The `level_db` under which this speaker is silent: a margin above their noise floor."""
    noise_db = np.median([np.percentile(u.level_db, _NOISE_PERCENTILE) for u in utterances])
    return float(np.clip(noise_db + _OVER_NOISE_DB, *_SILENCE_LIMITS_DB))
