"""How large each model is by default: the counts of 7.1, scaled to the training data."""

from typing import NamedTuple

from conversion.arrays import Floats

_THESIS_FRAMES = 11_000
_MOST_EM_FRAMES = 20_000


class Size(NamedTuple):
    twenty_sentences: int
    """The count for twenty sentences, which the thesis puts at about 11,000 frames."""
    growth: float
    """1 where four times the data has four times the count, and 0.5 where it has twice."""
    most: int
    """Keeps the time to train in step with the data."""

    def at(self, frames: int) -> int:
        scaled: float = self.twenty_sentences * (frames / _THESIS_FRAMES) ** self.growth
        return min(max(round(scaled), 1), self.most)


DIAGONAL_MIXTURES = Size(64, 1, 128)
FULL_MIXTURES = Size(4, 0.5, 8)
TRAJECTORY_MIXTURES = Size(128, 1, 128)
SOURCE_MIXTURES = Size(8, 0.5, 8)
CLUSTERS = Size(10, 0.5, 10)
CODEWORDS = Size(128, 0.5, 256)
"""The thesis gives no count for these."""


def thinned(rows: Floats, most: int = _MOST_EM_FRAMES) -> Floats:
    """At `most` evenly spaced rows. Frames 5 ms apart are so alike that little is lost."""
    count = min(len(rows), most)
    return rows[[n * len(rows) // count for n in range(count)]]
