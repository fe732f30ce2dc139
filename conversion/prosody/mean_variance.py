"""F0 conversion by matching the mean and variance of log F0 (4.37)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, bridge
from conversion.features import Features
from conversion.parts import TrainingSet

_NEUTRAL_F0_HZ = 150.0
_LEAST_SPREAD = 0.02


@dataclass(frozen=True)
class LogF0:
    mean: float
    spread: float

    @classmethod
    def of(cls, utterances: Sequence[Features], silence_db: float) -> Self:
        # A tracker finds pitch in mains hum too, so only speech counts.
        f0_hz = np.concatenate([u.f0_hz[u.voiced & (u.level_db > silence_db)] for u in utterances])
        log_f0 = np.log(f0_hz if len(f0_hz) else [_NEUTRAL_F0_HZ])
        return cls(float(log_f0.mean()), max(float(log_f0.std()), _LEAST_SPREAD))


@dataclass(frozen=True)
class LogMeanVariance:
    source: LogF0
    target: LogF0

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        return cls(
            LogF0.of([sentence.source for sentence in data.sentences], data.source_silence_db),
            LogF0.of([sentence.target for sentence in data.sentences], data.target_silence_db),
        )

    def predict(self, source: Features) -> Floats:
        """F0 in Hz for every frame, since any of them may turn voiced."""
        scores = np.zeros(len(source))
        if source.voiced.any():
            f0_hz = bridge(source.f0_hz[:, None], source.voiced)[:, 0]
            scores = (np.log(f0_hz) - self.source.mean) / self.source.spread
        return np.exp(self.target.mean + self.target.spread * scores)
