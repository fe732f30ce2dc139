"""Regression on each frame's predictors, alone or beside those of its two neighbours (6.1.3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, Indices, neighbours
from conversion.features import Features
from conversion.parts import AlignedSentence
from conversion.pls import LinearMap, cross_validated_pls, fold_moments, least_squares, total


@dataclass(frozen=True)
class FrameRegression:
    regression: LinearMap

    @classmethod
    def fit(
        cls,
        sentences: Sequence[AlignedSentence],
        predictors: Callable[[Features], Floats],
        responses: Callable[[Features], Floats],
        *,
        dynamic: bool = True,
        full_rank: bool = False,
    ) -> Self:
        """From the source's `predictors` to the target's `responses`, both by frame.

        It is PLS, or least squares if `full_rank`. A `dynamic` one sees the neighbours too.
        """

        def rows(sentence: AlignedSentence) -> tuple[Floats, Floats]:
            x = predictors(sentence.source)
            stacked = np.hstack([x[n] for n in _context(sentence.source_frames, len(x), dynamic)])
            return stacked, responses(sentence.target)[sentence.target_frames]

        if full_rank:
            return cls(least_squares(total(fold_moments(sentences, rows))))
        return cls(cross_validated_pls(sentences, rows))

    def __call__(self, predictors: Floats) -> Floats:
        # Multiplying before shifting spares a long utterance its stacked predictors.
        dynamic = len(self.regression.weights) > predictors.shape[1]
        frames = _context(np.arange(len(predictors)), len(predictors), dynamic)
        blocks = np.vsplit(self.regression.weights, len(frames))
        terms = [(predictors @ block)[n] for block, n in zip(blocks, frames, strict=True)]
        return sum(terms, self.regression.offset)


def _context(frames: Indices, count: int, dynamic: bool) -> tuple[Indices, ...]:
    return neighbours(frames, count) if dynamic else (frames,)
