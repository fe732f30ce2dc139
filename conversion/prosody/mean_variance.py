"""F0 conversion by matching the mean and variance of F0 (4.36), or of its log (4.37)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.features import NEUTRAL_F0_HZ, Features
from conversion.parts import TrainingSet
from conversion.speaker import ANY_VOICE

_LEAST_SPREAD = 0.02


@dataclass(frozen=True)
class LogF0:
    mean: float
    spread: float

    @classmethod
    def of(cls, f0_hz: Floats) -> Self:
        log_f0 = np.log(f0_hz)
        return cls(float(log_f0.mean()), max(float(log_f0.std()), _LEAST_SPREAD))

    def scores(self, f0_hz: Floats) -> Floats:
        return (np.log(f0_hz) - self.mean) / self.spread

    def f0_hz(self, scores: Floats) -> Floats:
        return np.exp(self.mean + self.spread * scores)


@dataclass(frozen=True)
class LogMeanVariance:
    source: LogF0
    target: LogF0

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        return cls(*map(LogF0.of, _spoken_f0_hz(data)))

    def predict(self, source: Features) -> Floats:
        return self.target.f0_hz(self.source_scores(source))

    def source_scores(self, source: Features) -> Floats:
        return self.source.scores(source.unbroken_f0_hz(np.exp(self.source.mean)))


@dataclass(frozen=True)
class MeanVariance:
    source_mean_hz: float
    target_mean_hz: float
    gain: float

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        source, target = speakers = _spoken_f0_hz(data)
        spreads = [max(f0_hz.std(), _LEAST_SPREAD * f0_hz.mean()) for f0_hz in speakers]
        return cls(float(source.mean()), float(target.mean()), float(spreads[1] / spreads[0]))

    def predict(self, source: Features) -> Floats:
        offsets_hz = source.unbroken_f0_hz(self.source_mean_hz) - self.source_mean_hz
        # A straight line can pass below 0 Hz, which would unvoice the frame.
        return np.maximum(self.target_mean_hz + self.gain * offsets_hz, ANY_VOICE.floor_hz)


def _spoken_f0_hz(data: TrainingSet) -> list[Floats]:
    """The source's and the target's. A tracker finds pitch in mains hum too, so only in speech."""
    speakers = (
        ([sentence.source for sentence in data.sentences], data.source_silence_db),
        ([sentence.target for sentence in data.sentences], data.target_silence_db),
    )
    spoken = (
        np.concatenate([u.f0_hz[u.voiced & (u.level_db > silence_db)] for u in utterances])
        for utterances, silence_db in speakers
    )
    return [f0_hz if len(f0_hz) else np.array([NEUTRAL_F0_HZ]) for f0_hz in spoken]
