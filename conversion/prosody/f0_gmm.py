"""F0 conversion by a joint GMM of aligned log F0, the baseline of 4.9.2."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, require_shape
from conversion.features import Features
from conversion.gmm import JointGmm
from conversion.parts import TrainingSet, aligned_rows
from conversion.prosody.mean_variance import LogMeanVariance

_FRAMES_PER_MIXTURE = 200


@dataclass(frozen=True)
class F0Gmm:
    """Works in standard scores, where the scaling of (4.37) is the identity."""

    scaling: LogMeanVariance
    gmm: JointGmm
    limits: Floats
    """The lowest and highest scores that the regression has the data for."""

    def __post_init__(self) -> None:
        require_shape(self.limits, 2)

    @classmethod
    def fit(cls, data: TrainingSet, *, f0_mixtures: int) -> Self:
        scaling = LogMeanVariance.fit(data)
        voiced = [s.where(s.source_voiced & s.target_voiced) for s in data.sentences]
        source_hz, target_hz = aligned_rows(voiced, lambda utterance: utterance.f0_hz[:, None])
        x, y = scaling.source.scores(source_hz), scaling.target.scores(target_hz)
        if len(x) < _FRAMES_PER_MIXTURE:
            # With so little voice the model learns the identity, and so only scales.
            x = y = np.linspace(-1, 1, _FRAMES_PER_MIXTURE)[:, None]
        mixtures = min(f0_mixtures, len(x) // _FRAMES_PER_MIXTURE)
        return cls(scaling, JointGmm.fit(x, y, mixtures, full=True), np.percentile(x, [0.5, 99.5]))

    def predict(self, source: Features) -> Floats:
        scores = self.scaling.source_scores(source)
        x = np.clip(scores, *self.limits)[:, None]
        # Past the limits it scales, since one outlying mixture's slope could lead anywhere.
        change = self.gmm.regress(x, self.gmm.posteriors(x)) - x
        return self.scaling.target.f0_hz(scores + change[:, 0])
