"""Sequence optimisation after a frame-wise method (4.7), with the dynamics of (7.1)."""

from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from conversion.arrays import Floats
from conversion.dynamics import FrameRegression
from conversion.features import Features
from conversion.particles import SequenceCost, exact_sequence, particle_sequence
from conversion.parts import Part, TrainingSet

_LEAST_VARIANCE = 1e-6


@runtime_checkable
class KnowsItsErrors(Protocol):
    def error_variances(self, source: Features) -> Floats:
        """The mean squared error to expect of each frame and coefficient."""


@dataclass(frozen=True)
class ExactSmoother:
    dynamics: FrameRegression
    step_variances: Floats
    error_variances: Floats
    """The mapper's on its training frames, for one that knows no better."""

    @classmethod
    def fit(cls, data: TrainingSet, *, mapper: Part) -> Self:
        sentences = data.same_voicing()
        dynamics = data.shared(
            ExactSmoother, lambda: FrameRegression.fit(sentences, _motion, _steps, dynamic=False)
        )
        step_errors, errors = [], []
        for sentence in sentences:
            source, target = sentence.source, sentence.target
            n, m = sentence.source_frames, sentence.target_frames
            step_errors.append(dynamics(_motion(source))[n] - _steps(target)[m])
            errors.append(mapper.predict(source)[n] - target.mcep[m])
        return cls(dynamics, *((np.vstack(e) ** 2).mean(axis=0) for e in (step_errors, errors)))

    def cost(self, source: Features, mapper: Part, power: float = 2.0) -> SequenceCost:
        converted = mapper.predict(source)
        variances = np.broadcast_to(self.error_variances, converted.shape)
        if isinstance(mapper, KnowsItsErrors):
            variances = mapper.error_variances(source)
        return SequenceCost(
            converted,
            variances + _LEAST_VARIANCE,
            self.dynamics(_motion(source)),
            self.step_variances + _LEAST_VARIANCE,
            power,
        )

    def smooth(self, source: Features, mapper: Part) -> Floats:
        return exact_sequence(self.cost(source, mapper))


@dataclass(frozen=True)
class ParticleSmoother:
    model: ExactSmoother
    particles: int
    error_power: float

    @classmethod
    def fit(cls, data: TrainingSet, *, mapper: Part, particles: int, error_power: float) -> Self:
        return cls(ExactSmoother.fit(data, mapper=mapper), particles, error_power)

    def smooth(self, source: Features, mapper: Part) -> Floats:
        return particle_sequence(self.model.cost(source, mapper, self.error_power), self.particles)


def _steps(utterance: Features) -> Floats:
    return np.diff(utterance.mcep, axis=0, prepend=utterance.mcep[:1])


def _motion(source: Features) -> Floats:
    return np.hstack([source.mcep, _steps(source)])
