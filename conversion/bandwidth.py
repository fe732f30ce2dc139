"""Restoring the upper band of audio whose rate is below the working rate."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.features import Features
from conversion.parts import TrainingSet, aligned_rows

_FREQUENCIES = 64
_NOISE_VARIANCE = 0.1


@dataclass(frozen=True)
class BandExtension:
    """A Gaussian over the source speaker's mel-cepstra.

    A mapper knows only spectra like those that it was trained on, so a narrower one is replaced
    by its expected value given the band that it has.
    """

    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        mcep, _ = aligned_rows(data.sentences, lambda utterance: utterance.mcep)
        return cls(mcep.mean(axis=0), np.cov(mcep.T, bias=True))

    def predict(self, source: Features) -> Floats:
        if np.isclose(source.bandwidth, 1):
            return source.mcep
        warped = np.linspace(0, np.pi * source.bandwidth, _FREQUENCIES)
        # The log spectrum within the band, less its level, is linear in the mel-cepstrum.
        basis = 2 * np.cos(np.outer(np.arange(1, len(self.mean) + 1), warped))
        basis -= basis.mean(axis=1, keepdims=True)
        observed = basis.T @ self.covariance @ basis + _NOISE_VARIANCE * np.eye(_FREQUENCIES)
        gain: Floats = basis @ np.linalg.solve(observed, basis.T @ self.covariance)
        return self.mean + (source.mcep - self.mean) @ gain
