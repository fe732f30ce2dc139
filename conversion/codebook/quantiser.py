"""One speaker's LSF codebooks: principal components, then k-means (section 2 of the paper)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster import vq

from conversion.arrays import Floats, Indices, Mask
from conversion.kmeans import kmeans, nearest

_SETTLED_RADIANS = 1e-5


@dataclass(frozen=True)
class Codebook:
    mean: Floats
    axes: Floats
    """(order, N): the eigenvectors of largest variance."""
    centres: Floats
    """(L, N)"""

    @classmethod
    def fit(cls, lsf: Floats, components: int, size: int) -> Self:
        mean = lsf.mean(axis=0)
        centred = lsf - mean
        axes = np.ascontiguousarray(
            np.linalg.eigh(centred.T @ centred)[1][:, : -components - 1 : -1]
        )
        points = centred @ axes
        return cls(mean, axes, vq.kmeans(points, kmeans(points, size), thresh=_SETTLED_RADIANS)[0])

    @property
    def lsf(self) -> Floats:
        """The codewords, projected back (4.2)."""
        return self.mean + self.centres @ self.axes.T

    def quantise(self, lsf: Floats) -> Indices:
        return nearest((lsf - self.mean) @ self.axes, self.centres)


@dataclass(frozen=True)
class Quantiser:
    """A speaker's two codebooks as one list of codewords, the voiced ones first."""

    voiced: Codebook
    unvoiced: Codebook

    @classmethod
    def fit(cls, lsf: Floats, voiced: Mask, components: int, sizes: tuple[int, int]) -> Self:
        return cls(
            *(
                Codebook.fit(lsf[rows], components, size)
                for rows, size in zip(voicing_classes(voiced), sizes, strict=True)
            )
        )

    @property
    def lsf(self) -> Floats:
        return np.vstack([self.voiced.lsf, self.unvoiced.lsf])

    @property
    def is_voiced(self) -> Mask:
        return np.repeat([True, False], [len(self.voiced.centres), len(self.unvoiced.centres)])

    def quantise(self, lsf: Floats, voiced: Mask | bool) -> Indices:
        unvoiced = len(self.voiced.centres) + self.unvoiced.quantise(lsf)
        return np.where(voiced, self.voiced.quantise(lsf), unvoiced)


def voicing_classes(voiced: Mask) -> list[Mask]:
    """The voiced rows and the unvoiced. Where one kind is missing, all rows stand in for it."""
    return [rows if rows.any() else ~rows for rows in (voiced, ~voiced)]
