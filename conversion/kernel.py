"""The centred Gaussian kernel of 6.1.1, on reference vectors from k-means (6.1.4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, squared_distances
from conversion.kmeans import kmeans

_NEGLIGIBLE_VARIANCE = 1e-6
_MOST_FRAMES = 4000


@dataclass(frozen=True)
class Kernel:
    centres: Floats
    width: float
    """φ of (6.2)."""
    means: Floats
    axes: Floats
    """(centres, kept): the orthonormal directions in which centred kernel vectors vary.

    PLS is blind to a rotation of its predictors, so dropping the others only saves time. It saves
    most on aperiodicity, which D4C measures at one frequency in every 3 kHz.
    """

    @classmethod
    def fit(cls, frames: Floats, centres: int, width: float) -> Self:
        references = kmeans(frames, centres)
        kernel = _gaussian(frames[:: len(frames) // _MOST_FRAMES + 1], references, width)
        means = kernel.mean(axis=0)
        kernel -= means
        kernel -= kernel.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(kernel.T @ kernel)
        axes = axes[:, variances >= _NEGLIGIBLE_VARIANCE * variances[-1]]
        # The axes lie across the all-ones direction, so projecting also centres each vector.
        return cls(references, width, means, np.ascontiguousarray(axes))

    def __call__(self, frames: Floats) -> Floats:
        """(n, d) as centred kernel vectors (n, kept)."""
        return (_gaussian(frames, self.centres, self.width) - self.means) @ self.axes


def _gaussian(frames: Floats, centres: Floats, width: float) -> Floats:
    exponents = squared_distances(frames, centres)
    exponents /= -width
    # The limit keeps out denormal numbers, which slow BLAS many times over.
    return np.exp(np.maximum(exponents, -100, out=exponents), out=exponents)
