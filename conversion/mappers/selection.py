"""Methods that choose each frame from a stored set: real frames (4.1) or codewords (4.3)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, Indices, require_shape
from conversion.features import Features
from conversion.kmeans import kmeans, nearest
from conversion.mappers.joint_gmm import FullGmm
from conversion.mappers.sizes import CODEWORDS, thinned
from conversion.parts import TrainingSet, aligned_rows

_MOST_STORED_FRAMES = 100_000
_BLOCK_DISTANCES = 1_000_000


@dataclass(frozen=True)
class FrameSelection:
    """GMM-F, and then the target's real frame that is nearest to each converted one."""

    first: FullGmm
    frames: Floats

    @classmethod
    def fit(cls, data: TrainingSet, *, mixtures: int | None, smooth_posteriors: bool) -> Self:
        frames = np.vstack([sentence.target.mcep for sentence in data.sentences])
        first = FullGmm.fit(data, mixtures=mixtures, smooth_posteriors=smooth_posteriors)
        return cls(first, thinned(frames, _MOST_STORED_FRAMES))

    def predict(self, source: Features) -> Floats:
        return self.frames[_nearest(self.first.predict(source), self.frames)]


@dataclass(frozen=True)
class MappingCodebook:
    """Each source codeword stands for the target's, weighted by how often they were paired."""

    source: Floats
    mapped: Floats

    def __post_init__(self) -> None:
        require_shape(self.mapped, *self.source.shape)

    @classmethod
    def fit(cls, data: TrainingSet, *, codewords: int | None) -> Self:
        x, y = aligned_rows(data.same_voicing(), lambda utterance: utterance.mcep)
        source, target = (kmeans(side, codewords or CODEWORDS.at(len(x))) for side in (x, y))
        histogram = np.zeros((len(source), len(target)))
        np.add.at(histogram, (_nearest(x, source), _nearest(y, target)), 1)
        used = histogram.any(axis=1)
        shares = histogram[used] / histogram[used].sum(axis=1, keepdims=True)
        return cls(source[used], shares @ target)

    def predict(self, source: Features) -> Floats:
        return self.mapped[_nearest(source.mcep, self.source)]


def _nearest(frames: Floats, stored: Floats) -> Indices:
    """In blocks, so that a long utterance never holds all its distances."""
    rows = max(_BLOCK_DISTANCES // len(stored), 100)
    blocks = np.split(frames, range(rows, len(frames), rows))
    return np.concatenate([nearest(block, stored) for block in blocks])
