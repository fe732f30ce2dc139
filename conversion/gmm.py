"""The joint-density Gaussian mixture (4.4.2), with full or diagonal blocks.

Dimensions fall into independent groups. A full model has one group; a diagonal one has a group
for each source dimension and its target, which keeps the cross-covariance that
scikit-learn's `diag` lacks. One EM loop serves both.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, require_shape
from conversion.kmeans import kmeans, nearest
from conversion.parallel import parallel_map

_MOST_ITERATIONS = 50
_TOLERANCE = 1e-3
_VARIANCE_FLOOR = 1e-3
_TINY = 1e-8
_BLOCK_ROWS = 1024


@dataclass(frozen=True)
class Mixture:
    weights: Floats
    """(mixtures,)"""
    means: Floats
    """(mixtures, groups, size)"""
    covariances: Floats
    """(mixtures, groups, size, size)"""

    def __post_init__(self) -> None:
        mixtures, groups, size = self.means.shape
        require_shape(self.weights, mixtures)
        require_shape(self.covariances, mixtures, groups, size, size)

    def natural_parameters(self) -> Floats:
        """(statistics, mixtures): each weighted log density is linear in `_statistics`."""
        size = self.means.shape[2]
        precisions = np.linalg.inv(self.covariances)
        linear = (precisions @ self.means[..., None])[..., 0]
        spread = np.linalg.slogdet(2 * np.pi * self.covariances)[1].sum(axis=1)
        constant = np.log(self.weights) - (spread + (linear * self.means).sum(axis=(1, 2))) / 2
        row, column = np.triu_indices(size)
        quadratic = precisions[..., row, column] * np.where(row == column, -0.5, -1)
        return np.column_stack([constant, _flat(linear), _flat(quadratic)]).T

    def posteriors(self, x: Floats) -> Floats:
        """p(mixture | x) of (4.5), as (n, mixtures), for `x` (n, dimensions)."""
        parameters = self.natural_parameters()
        blocks = _blocks(x.reshape(len(x), *self.means.shape[1:]))
        return np.vstack([_posteriors(_statistics(block) @ parameters)[0] for block in blocks])


@dataclass(frozen=True)
class JointGmm:
    """p(x, y), kept as p(x) and each mixture's regression of y on x (4.14)."""

    source: Mixture
    slopes: Floats
    """(mixtures, groups, size, size): Σyx Σxx⁻¹"""
    intercepts: Floats
    """(mixtures, groups, size)"""
    variances: Floats
    """(mixtures, dimensions): the diagonal of the conditional covariance (4.16)."""

    @classmethod
    def fit(cls, x: Floats, y: Floats, mixtures: int, *, full: bool) -> Self:
        """From aligned `x` and `y`, both (n, dimensions)."""
        size = x.shape[1] if full else 1
        sides = [side.reshape(len(side), -1, size) for side in (x, y)]
        joint = fit_mixture(np.concatenate(sides, axis=2), mixtures)
        mean_x, mean_y = joint.means[..., :size], joint.means[..., size:]
        xx, xy = joint.covariances[..., :size, :size], joint.covariances[..., :size, size:]
        slopes = np.linalg.solve(xx, xy).mT.astype(np.float64)
        conditional = joint.covariances[..., size:, size:] - slopes @ xy
        return cls(
            Mixture(joint.weights, mean_x, xx),
            slopes,
            mean_y - (slopes @ mean_x[..., None])[..., 0],
            _flat(np.diagonal(conditional, axis1=2, axis2=3)),
        )

    def posteriors(self, x: Floats) -> Floats:
        return self.source.posteriors(x)

    def regress(self, x: Floats, posteriors: Floats) -> Floats:
        """The mixtures' conditional means (4.15), weighted by `posteriors` (4.17)."""
        columns = x.reshape(len(x), *self.intercepts.shape[1:], 1)
        terms = [
            _flat(np.tensordot(weights, self.slopes, axes=1) @ block)
            for weights, block in zip(_blocks(posteriors), _blocks(columns), strict=True)
        ]
        return np.vstack(terms) + posteriors @ _flat(self.intercepts)


def fit_mixture(points: Floats, mixtures: int) -> Mixture:
    """Up to that many Gaussians for `points` (n, groups, size), by EM from k-means."""
    floor = (_VARIANCE_FLOOR * points.var(axis=0) + _TINY)[..., None] * np.eye(points.shape[2])
    blocks = _blocks(points)
    statistics = [_statistics(block) for block in blocks]
    centres = kmeans(_flat(points), mixtures)
    members = (np.eye(len(centres))[nearest(_flat(block), centres)] for block in blocks)
    sums = np.sum([m.T @ s for m, s in zip(members, statistics, strict=True)], axis=0)
    previous = -np.inf
    for _ in range(_MOST_ITERATIONS):
        sums, likelihood = _expect(statistics, _maximise(sums, floor))
        if likelihood - previous < _TOLERANCE * points.size / 10:
            break
        previous = likelihood
    return _maximise(sums, floor)


def _expect(statistics: list[Floats], mixture: Mixture) -> tuple[Floats, float]:
    parameters = mixture.natural_parameters()

    def accumulate(block: Floats) -> tuple[Floats, float]:
        posteriors, likelihood = _posteriors(block @ parameters)
        return posteriors.T @ block, likelihood

    sums, likelihoods = zip(*parallel_map(accumulate, statistics), strict=True)
    return np.sum(sums, axis=0), sum(likelihoods)


def _maximise(sums: Floats, floor: Floats) -> Mixture:
    groups, size, _ = floor.shape
    sums = sums[sums[:, 0] > _TINY]
    averages = sums[:, 1:] / sums[:, :1]
    means = averages[:, : groups * size].reshape(-1, groups, size)
    products = averages[:, groups * size :].reshape(len(sums), groups, -1)
    row, column = np.triu_indices(size)
    second = np.empty((len(sums), groups, size, size))
    second[..., row, column] = second[..., column, row] = products
    covariances = second - means[..., None] * means[..., None, :] + floor
    return Mixture(sums[:, 0] / sums[:, 0].sum(), means, covariances)


def _statistics(points: Floats) -> Floats:
    """1, each value, and each product of two values within a group."""
    row, column = np.triu_indices(points.shape[2])
    products = points[..., row] * points[..., column]
    return np.column_stack([np.ones(len(points)), _flat(points), _flat(products)])


def _posteriors(log_densities: Floats) -> tuple[Floats, float]:
    peak = log_densities.max(axis=1, keepdims=True)
    # The limit keeps out denormal numbers, which slow BLAS many times over.
    densities = np.exp(np.maximum(log_densities - peak, -100))
    total = densities.sum(axis=1, keepdims=True)
    return densities / total, float((peak + np.log(total)).sum())


def _blocks(rows: Floats) -> list[Floats]:
    return np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS))


def _flat(values: Floats) -> Floats:
    return values.reshape(len(values), -1)
