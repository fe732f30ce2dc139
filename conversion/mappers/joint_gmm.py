"""Conversion by joint-density Gaussian mixtures (4.4.2, 4.5.1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.features import Features
from conversion.gmm import JointGmm
from conversion.mappers.posteriors import frame_posteriors
from conversion.mappers.sizes import DIAGONAL_MIXTURES, FULL_MIXTURES, TRAJECTORY_MIXTURES, thinned
from conversion.parts import TrainingSet, aligned_rows
from conversion.trajectory import most_likely_trajectory, with_deltas


@dataclass(frozen=True)
class DiagonalGmm:
    """GMM-D: each frame's expected target (4.17), with all four blocks diagonal."""

    gmm: JointGmm
    smooth_posteriors: bool

    full = False

    @classmethod
    def fit(cls, data: TrainingSet, *, mixtures: int | None, smooth_posteriors: bool) -> Self:
        x, y = aligned_rows(data.same_voicing(), lambda utterance: utterance.mcep)
        count = mixtures or (FULL_MIXTURES if cls.full else DIAGONAL_MIXTURES).at(len(x))
        gmm = data.shared(
            (JointGmm, count, cls.full),
            lambda: JointGmm.fit(thinned(x), thinned(y), count, full=cls.full),
        )
        return cls(gmm, smooth_posteriors)

    def predict(self, source: Features) -> Floats:
        weights = frame_posteriors(self.gmm.source, source.mcep, smooth=self.smooth_posteriors)
        return self.gmm.regress(source.mcep, weights)


class FullGmm(DiagonalGmm):
    """GMM-F: the same with full covariances."""

    full = True


@dataclass(frozen=True)
class TrajectoryGmm:
    """MLGMM-D: the most likely trajectory along the most likely mixtures (4.27, 4.28)."""

    gmm: JointGmm

    @classmethod
    def fit(cls, data: TrainingSet, *, mixtures: int | None) -> Self:
        x, y = aligned_rows(data.same_voicing(), lambda utterance: with_deltas(utterance.mcep))
        count = mixtures or TRAJECTORY_MIXTURES.at(len(x))
        return cls(JointGmm.fit(thinned(x), thinned(y), count, full=False))

    def predict(self, source: Features) -> Floats:
        x = with_deltas(source.mcep)
        best = self.gmm.posteriors(x).argmax(axis=1)
        means = self.gmm.regress(x, np.eye(len(self.gmm.variances))[best])
        return most_likely_trajectory(means, self.gmm.variances[best])


@dataclass(frozen=True)
class AperiodicityGmm:
    """GMM-F on the band aperiodicities alone (6.5.2)."""

    gmm: JointGmm

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        x, y = aligned_rows(data.voiced_targets(), lambda utterance: utterance.aperiodicity_db)
        return cls(JointGmm.fit(thinned(x), thinned(y), FULL_MIXTURES.at(len(x)), full=True))

    def predict(self, source: Features) -> Floats:
        x = source.aperiodicity_db
        return self.gmm.regress(x, self.gmm.posteriors(x))
