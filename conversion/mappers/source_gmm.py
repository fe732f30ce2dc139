"""One regression on the source's frame, weighted by each posterior of its GMM (4.4.1, 5.3)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.dynamics import FrameRegression
from conversion.features import Features
from conversion.gmm import Mixture, fit_mixture
from conversion.mappers.posteriors import frame_posteriors
from conversion.mappers.sizes import SOURCE_MIXTURES, thinned
from conversion.parts import TrainingSet, aligned_rows


@dataclass(frozen=True)
class GmmPls:
    mixture: Mixture
    regression: FrameRegression
    smooth_posteriors: bool

    dynamic = False
    full_rank = False

    @classmethod
    def fit(cls, data: TrainingSet, *, mixtures: int | None, smooth_posteriors: bool) -> Self:
        x, _ = aligned_rows(data.same_voicing(), lambda utterance: utterance.mcep)
        count = mixtures or SOURCE_MIXTURES.at(len(x))
        mixture = data.shared((Mixture, count), lambda: fit_mixture(thinned(x)[..., None], count))
        regression = FrameRegression.fit(
            data.same_voicing(),
            # 5.4 smooths only when converting.
            lambda source: _predictors(mixture, source.mcep, smooth=False),
            lambda target: target.mcep,
            dynamic=cls.dynamic,
            full_rank=cls.full_rank,
        )
        return cls(mixture, regression, smooth_posteriors)

    def predict(self, source: Features) -> Floats:
        return self.regression(_predictors(self.mixture, source.mcep, self.smooth_posteriors))


class GmmDynamicPls(GmmPls):
    dynamic = True


class SourceGmm(GmmPls):
    full_rank = True


def _predictors(mixture: Mixture, mcep: Floats, smooth: bool) -> Floats:
    """(4.9), and the posteriors themselves for the biases of (4.4)."""
    posteriors = frame_posteriors(mixture, mcep, smooth=smooth)
    centred = mcep - mixture.weights @ mixture.means[..., 0]
    weighted = posteriors[:, :, None] * centred[:, None]
    return np.hstack([weighted.reshape(len(mcep), -1), posteriors])
