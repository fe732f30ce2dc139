"""Partial least squares by SIMPLS (5.2), sized by sequential cross-validation (6.3).

SIMPLS needs only XᵀX and XᵀY, so each fold's are found once and subtracted from the whole.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Self, TypeVar

import numpy as np

from conversion.arrays import Floats
from conversion.parallel import parallel_map

FOLDS = 10
MOST_COMPONENTS = 200

_PATIENCE = 8
_EXHAUSTED = 1e-10

Sentence = TypeVar("Sentence")


@dataclass(frozen=True)
class LinearMap:
    weights: Floats
    """(predictors, responses)"""
    offset: Floats

    def __call__(self, predictors: Floats) -> Floats:
        return predictors @ self.weights + self.offset


@dataclass(frozen=True)
class Moments:
    """Sums over rows of predictors x and responses y, and of their products."""

    count: int
    x: Floats
    y: Floats
    xx: Floats
    xy: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats) -> Self:
        return cls(len(x), x.sum(axis=0), y.sum(axis=0), x.T @ x, x.T @ y)

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(*(mine - vars(other)[name] for name, mine in vars(self).items()))


def simpls(moments: Moments, components: int) -> LinearMap:
    """The regression on that many components, or on as many as the data has."""
    weights = np.zeros_like(moments.xy)
    for direction, loading in islice(_components(moments), components):
        weights += np.outer(direction, loading)
    return LinearMap(weights, (moments.y - moments.x @ weights) / moments.count)


def least_squares(moments: Moments) -> LinearMap:
    """The full-rank regression, by the pseudoinverse (4.6)."""
    mean_x = moments.x / moments.count
    variances, axes = np.linalg.eigh(moments.xx - np.outer(mean_x, moments.x))
    kept = variances > _EXHAUSTED * np.trace(moments.xx)
    covariance = moments.xy - np.outer(mean_x, moments.y)
    weights = (axes[:, kept] / variances[kept]) @ (axes[:, kept].T @ covariance)
    return LinearMap(weights, moments.y / moments.count - mean_x @ weights)


def total(folds: Iterable[Moments]) -> Moments:
    return reduce(Moments.__add__, folds)


def cross_validated_pls(
    sentences: Sequence[Sentence], rows: Callable[[Sentence], tuple[Floats, Floats]]
) -> LinearMap:
    """PLS from the predictors and responses that `rows` gives for each sentence."""
    folds = fold_moments(sentences, rows)
    return simpls(total(folds), cross_validated_size(folds))


def cross_validated_size(folds: Sequence[Moments]) -> int:
    """The number of components that best predicts each fold from the others."""
    whole = total(folds)
    usable = [fold for fold in folds if 0 < fold.count < whole.count]
    return _best_size([held_out_gains(whole - fold, fold) for fold in usable])


def fold_moments(
    sentences: Sequence[Sentence], rows: Callable[[Sentence], tuple[Floats, Floats]]
) -> list[Moments]:
    """The moments of up to ten folds.

    Folds are runs of whole sentences, because neighbouring frames predict each other. Where
    that would leave one fold, its frames are cut into runs.
    """

    def moments(fold: Sequence[int]) -> Moments:
        return total(Moments.of(*rows(sentences[index])) for index in fold)

    if len(sentences) > 1:
        runs = np.array_split(np.arange(len(sentences)), min(FOLDS, len(sentences)))
        return parallel_map(moments, [run.tolist() for run in runs])
    x, y = (np.array_split(side, FOLDS) for side in rows(sentences[0]))
    return list(map(Moments.of, x, y))


def held_out_gains(train: Moments, held_out: Moments) -> Iterator[float]:
    """How much each further component from `train` lowers the squared error on `held_out`."""
    mean_x, mean_y = train.x / train.count, train.y / train.count
    drift = held_out.x - held_out.count * mean_x
    # Xᵀ times the residual, with both sides centred on the training means.
    residual = held_out.xy - np.outer(mean_x, held_out.y) - np.outer(drift, mean_y)
    for direction, loading in _components(train):
        spread = held_out.xx @ direction - mean_x * (held_out.x @ direction)
        spread -= drift * (mean_x @ direction)
        yield float(2 * direction @ residual @ loading - (direction @ spread) * (loading @ loading))
        residual -= np.outer(spread, loading)


def _best_size(folds: Sequence[Iterator[float]]) -> int:
    """Add components, a batch at a time, until a whole batch brings no lower error."""

    def advance(fold: Iterator[float]) -> Floats:
        return np.array([next(fold, 0.0) for _ in range(_PATIENCE)])

    gains, best = np.zeros(1), 0
    while len(gains) - best <= _PATIENCE and len(gains) <= MOST_COMPONENTS:
        gains = np.r_[gains, sum(parallel_map(advance, folds), np.zeros(_PATIENCE))]
        best = int(np.cumsum(gains).argmax())
    return max(best, 1)


def _components(moments: Moments) -> Iterator[tuple[Floats, Floats]]:
    """De Jong's SIMPLS: each component's direction in x, for scores of unit norm, and y loading."""
    mean_x = moments.x / moments.count
    covariance = moments.xy - np.outer(mean_x, moments.y)
    remaining = covariance.copy()
    scale = np.trace(moments.xx)
    basis = np.empty((min(len(mean_x), MOST_COMPONENTS), len(mean_x)))
    for index in range(len(basis)):
        strengths, axes = np.linalg.eigh(remaining.T @ remaining)
        if strengths[-1] <= _EXHAUSTED**2 * np.vdot(moments.xy, moments.xy):
            return
        direction = remaining @ axes[:, -1]
        # Without this, rounding lets the earlier components creep back in.
        direction -= basis[:index] @ direction @ basis[:index]
        x_loading = moments.xx @ direction - moments.x * (mean_x @ direction)
        variance = direction @ x_loading
        if variance <= _EXHAUSTED**1.5 * scale * (direction @ direction):
            return
        direction /= np.sqrt(variance)
        yield direction, direction @ covariance
        x_loading -= basis[:index] @ x_loading @ basis[:index]
        basis[index] = x_loading / np.linalg.norm(x_loading)
        remaining -= np.outer(basis[index], basis[index] @ remaining)
