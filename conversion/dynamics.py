"""PLS on each frame's predictors beside those of its two neighbours (6.1.3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, neighbours
from conversion.features import Features
from conversion.parts import AlignedSentence
from conversion.pls import LinearMap, cross_validated_pls


@dataclass(frozen=True)
class DynamicPls:
    regression: LinearMap

    @classmethod
    def fit(
        cls,
        sentences: Sequence[AlignedSentence],
        predictors: Callable[[Features], Floats],
        responses: Callable[[Features], Floats],
    ) -> Self:
        """From the source's `predictors` to the target's `responses`, both by frame."""

        def rows(sentence: AlignedSentence) -> tuple[Floats, Floats]:
            x = predictors(sentence.source)
            stacked = np.hstack([x[n] for n in neighbours(sentence.source_frames, len(x))])
            return stacked, responses(sentence.target)[sentence.target_frames]

        return cls(cross_validated_pls(sentences, rows))

    def __call__(self, predictors: Floats) -> Floats:
        # Multiplying before shifting spares a long utterance its stacked predictors.
        frames = neighbours(np.arange(len(predictors)), len(predictors))
        blocks = np.vsplit(self.regression.weights, len(frames))
        terms = [(predictors @ block)[n] for block, n in zip(blocks, frames, strict=True)]
        return sum(terms, self.regression.offset)
