"""Parts that keep the source's own values."""

from dataclasses import dataclass
from typing import Self

from conversion.arrays import Floats
from conversion.features import Features
from conversion.parts import TrainingSet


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
