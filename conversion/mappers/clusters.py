"""A linear map for each cluster of source frames (P5 section 2, and 7.1)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from conversion.arrays import Floats, Indices, require_shape
from conversion.features import Features
from conversion.kmeans import kmeans, nearest
from conversion.mappers.sizes import CLUSTERS
from conversion.parts import TrainingSet, aligned_rows
from conversion.pls import (
    FOLDS,
    LinearMap,
    Moments,
    cross_validated_size,
    least_squares,
    simpls,
    total,
)

_LEAST_GAIN = 1e-3
_FRAMES_PER_DIMENSION = 2


@dataclass(frozen=True)
class ClusterPls:
    """CPLS: the clusters move towards the frames that their maps predict best."""

    centres: Floats
    """(clusters, order)"""
    weights: Floats
    """(clusters, order, order)"""
    offsets: Floats
    variances: Floats
    """(clusters, order): the mean squared error on held-out frames."""

    full_rank = False
    most_rounds = 5

    def __post_init__(self) -> None:
        clusters, order = self.centres.shape
        require_shape(self.weights, clusters, order, order)
        require_shape(self.offsets, clusters, order)
        require_shape(self.variances, clusters, order)

    @classmethod
    def fit(cls, data: TrainingSet, *, clusters: int | None) -> Self:
        x, y = aligned_rows(data.same_voicing(), lambda utterance: utterance.mcep)
        count, folds = clusters or CLUSTERS.at(len(x)), _folds(data)
        best = data.shared(
            (ClusterPls, count, cls.full_rank),
            lambda: cls._around(kmeans(np.hstack([x, y]), count)[:, : x.shape[1]], x, y, folds),
        )
        for _ in range(cls.most_rounds):
            errors = [((local(x) - y) ** 2).sum(axis=1) for local in best._maps()]
            members = np.argmin(errors, axis=0)  # P5 (1)
            centres = np.array([x[members == n].mean(axis=0) for n in np.unique(members)])
            moved = cls._around(centres, x, y, folds)
            before, after = (((model._convert(x) - y) ** 2).sum() for model in (best, moved))
            best = moved if after < before else best
            if after >= (1 - _LEAST_GAIN) * before:
                break
        return cls(**vars(best))

    def predict(self, source: Features) -> Floats:
        return self._convert(source.mcep)

    def error_variances(self, source: Features) -> Floats:
        return self.variances[nearest(source.mcep, self.centres)]

    @classmethod
    def _around(cls, centres: Floats, x: Floats, y: Floats, folds: Indices) -> Self:
        """Maps for the frames nearest each centre, P5 (3). One with too few frames is dropped."""
        sizes = np.bincount(nearest(x, centres), minlength=len(centres))
        centres = centres[sizes >= min(_FRAMES_PER_DIMENSION * x.shape[1], sizes.max())]
        members = nearest(x, centres) == np.arange(len(centres))[:, None]
        fits = [_local_map(x[own], y[own], folds[own], cls.full_rank) for own in members]
        return cls(
            centres,
            np.array([local.weights for local, _ in fits]),
            np.array([local.offset for local, _ in fits]),
            np.array([variances for _, variances in fits]),
        )

    def _maps(self) -> list[LinearMap]:
        return list(map(LinearMap, self.weights, self.offsets))

    def _convert(self, x: Floats) -> Floats:
        members, converted = nearest(x, self.centres), np.empty_like(x)
        for n, local in enumerate(self._maps()):
            converted[members == n] = local(x[members == n])
        return converted


class ClusterLeastSquares(ClusterPls):
    """CRM: the same with maps of full rank."""

    full_rank = True


class KMeansPls(ClusterPls):
    """The frame-wise stage of PF-PLS (7.1), whose clusters stay where k-means put them."""

    most_rounds = 0


def _folds(data: TrainingSet) -> Indices:
    """Each pair's fold: a run of whole sentences, or of frames if there is one sentence."""
    lengths = [len(sentence.source_frames) for sentence in data.same_voicing()]
    if len(lengths) == 1:
        lengths = [1] * lengths[0]
    return np.repeat(np.arange(len(lengths)) * FOLDS // len(lengths), lengths)


def _local_map(x: Floats, y: Floats, folds: Indices, full_rank: bool) -> tuple[LinearMap, Floats]:
    """One cluster's map, and its cross-validated error in each dimension."""
    held_out = [folds == fold for fold in np.unique(folds)]
    moments = [Moments.of(x[rows], y[rows]) for rows in held_out]
    whole = total(moments)
    solve: Callable[[Moments], LinearMap] = least_squares
    if not full_rank:
        solve = partial(simpls, components=cross_validated_size(moments))
    if len(moments) == 1:
        return solve(whole), y.var(axis=0)
    errors = [
        solve(whole - fold)(x[rows]) - y[rows] for rows, fold in zip(held_out, moments, strict=True)
    ]
    return solve(whole), (np.vstack(errors) ** 2).mean(axis=0)
