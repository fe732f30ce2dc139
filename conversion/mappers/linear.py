"""One linear map for every frame (5.2, 5.5, 6.1.3)."""

from dataclasses import dataclass
from typing import Self

from conversion.arrays import Floats
from conversion.dynamics import FrameRegression
from conversion.features import Features
from conversion.parts import TrainingSet


@dataclass(frozen=True)
class Pls:
    regression: FrameRegression

    dynamic = False
    full_rank = False

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        regression = FrameRegression.fit(
            data.same_voicing(),
            lambda source: source.mcep,
            lambda target: target.mcep,
            dynamic=cls.dynamic,
            full_rank=cls.full_rank,
        )
        return cls(regression)

    def predict(self, source: Features) -> Floats:
        return self.regression(source.mcep)


class DynamicPls(Pls):
    dynamic = True


class LeastSquares(Pls):
    full_rank = True
