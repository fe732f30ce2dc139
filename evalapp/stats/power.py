"""How large a study must be for the listener × sentence test to find a difference."""

import bisect
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import optimize, special, stats

from evalapp.stats.analysis import ALPHA
from evalapp.stats.clustered import Floats, combined_variance
from evalapp.stats.variances import Variances

MOST_LISTENERS = 10_000
_DRAWS = 500


@dataclass(frozen=True)
class StudySize:
    variances: Variances
    listeners: int
    sentences: int
    answers: float
    """From each listener, for each system or comparison."""
    means: int
    """2 where two systems' means are subtracted, and 1 where answers are differences already."""
    comparisons: int = 1

    def power(self, difference: float) -> float:
        """The chance of a significant result, at the strictest step of Holm's correction."""
        true_error, margins = self._margins
        return float(special.ndtr((difference - margins) / true_error).mean())

    def detectable(self, power: float) -> float:
        true_error, margins = self._margins
        certain = margins.max() + 10 * true_error
        return float(optimize.brentq(lambda difference: self.power(difference) - power, 0, certain))

    def listeners_needed(self, difference: float, power: float) -> int | None:
        """None if no number of listeners can make up for so few sentences."""
        counts = range(max(2, math.ceil(2 / self.answers)), MOST_LISTENERS + 1)
        place = bisect.bisect_left(
            counts,
            True,
            key=lambda count: replace(self, listeners=count).power(difference) >= power,
        )
        return counts[place] if place < len(counts) else None

    @cached_property
    def _margins(self) -> tuple[float, Floats]:
        """The difference's true standard error, and the intervals that the test might give it."""
        v, listeners, sentences = self.variances, self.listeners, self.sentences
        n = listeners * self.answers
        listener, sentence = v.listener_by_system / listeners, v.sentence_by_system / sentences
        # A cluster also varies by which of the other kind it happened to meet.
        unmet = 1 - self.answers / sentences
        expected = [
            (listener + (v.noise + unmet * (v.sentence + v.sentence_by_system)) / n, listeners),
            (sentence + (v.noise + unmet * (v.listener + v.listener_by_system)) / n, sentences),
        ]
        # Each clustered variance is drawn from its χ² distribution, always at the same quantiles.
        quantiles = stats.qmc.Halton(2, scramble=False).random(_DRAWS + 1)[1:].T
        clustered = [
            (
                self.means * variance * special.chdtri(count - 1, q) / (count - 1),
                np.full(_DRAWS, count),
            )
            for (variance, count), q in zip(expected, quantiles, strict=True)
        ]
        independent = np.full(_DRAWS, self.means * sum(v) / n)
        variance, df = combined_variance(independent, self.means * (n - 1), *clustered)
        critical = special.stdtrit(df, 1 - ALPHA / self.comparisons / 2)
        return math.sqrt(self.means * (listener + sentence + v.noise / n)), critical * np.sqrt(
            variance
        )
