"""Parts that keep the source's own values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.features import Features
from conversion.parts import Part, TrainingSet


@dataclass(frozen=True)
class Untrained:
    """A base for parts that have nothing to learn."""

    @classmethod
    def fit(cls, data: TrainingSet, **options: object) -> Self:
        return cls()


class CopiedAperiodicity(Untrained):
    def predict(self, source: Features) -> Floats:
        return source.aperiodicity_db


class CopiedVoicing(Untrained):
    def predict(self, source: Features) -> Floats:
        return source.voiced.astype(float)


class CopiedDuration(Untrained):
    def predict(self, source: Features) -> Floats:
        return np.ones(len(source))


class Unsmoothed(Untrained):
    def smooth(self, source: Features, mapper: Part) -> Floats:
        return mapper.predict(source)


def voicing_in_speech(predicted: Floats, source: Features, silence_db: float) -> Floats:
    """`predicted` (frames, 1), but the source's own decision in silence, which training lacks."""
    return np.where(source.level_db > silence_db, predicted[:, 0], source.voiced)
