"""Conversion by joint-density Gaussian mixtures (4.4.2, 4.5.1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.features import Features
from conversion.gmm import JointGmm
from conversion.parts import TrainingSet, aligned_rows
from conversion.trajectory import most_likely_trajectory, with_deltas

# Table 7.1's counts for twenty sentences, which the thesis puts at about 11,000 frames.
_THESIS_FRAMES = 11_000
_TRAJECTORY_MIXTURES = 128
_FULL_MIXTURES = 4


@dataclass(frozen=True)
class TrajectoryGmm:
    """MLGMM-D: the most likely trajectory along the most likely mixtures (4.27, 4.28)."""

    gmm: JointGmm

    @classmethod
    def fit(cls, data: TrainingSet, *, mixtures: int | None) -> Self:
        x, y = aligned_rows(data.same_voicing(), lambda utterance: with_deltas(utterance.mcep))
        # Table 7.1 grows in step with the data, up to where a larger model is only slower.
        scaled = round(_TRAJECTORY_MIXTURES * min(len(x) / _THESIS_FRAMES, 1))
        return cls(JointGmm.fit(x, y, mixtures or max(scaled, 1), full=False))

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
        # Table 7.1 doubles the count for four times the data.
        scaled = round(_FULL_MIXTURES * (len(x) / _THESIS_FRAMES) ** 0.5)
        return cls(JointGmm.fit(x, y, max(scaled, 1), full=True))

    def predict(self, source: Features) -> Floats:
        x = source.aperiodicity_db
        return self.gmm.regress(x, self.gmm.posteriors(x))
