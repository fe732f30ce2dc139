"""Kernel PLS for the spectrum (6.1), and for aperiodicity and voicing (6.4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.dynamics import FrameRegression
from conversion.features import BASE_BANDS, BASE_ORDER, Features
from conversion.kernel import Kernel
from conversion.mappers.copied import voicing_in_speech
from conversion.parts import TrainingSet, aligned_rows

_CENTRES = 200
_SPECTRUM_WIDTH = 10.0
_APERIODICITY_WIDTH = 30.0


def _kernel(data: TrainingSet, feature: str, centres: int, width_per_dimension: float) -> Kernel:
    def fit() -> Kernel:
        frames, _ = aligned_rows(data.sentences, lambda utterance: getattr(utterance, feature))
        return Kernel.fit(frames, centres, width_per_dimension * frames.shape[1])

    return data.shared((feature, centres, width_per_dimension), fit)


@dataclass(frozen=True)
class SpectrumPls:
    """DKPLS, on the predictors of (6.4)."""

    kernel: Kernel
    pls: FrameRegression

    dynamic = True

    @classmethod
    def fit(cls, data: TrainingSet, *, centres: int, kernel_width: float) -> Self:
        kernel = _kernel(data, "mcep", centres, kernel_width / BASE_ORDER)
        pls = FrameRegression.fit(
            data.same_voicing(), lambda u: kernel(u.mcep), lambda u: u.mcep, dynamic=cls.dynamic
        )
        return cls(kernel, pls)

    def predict(self, source: Features) -> Floats:
        return self.pls(self.kernel(source.mcep))


class StaticKernelPls(SpectrumPls):
    """KPLS (6.1.2)."""

    dynamic = False


@dataclass(frozen=True)
class ExcitationKernels:
    """The predictors of (6.5): kernels on spectrum and on aperiodicity, and voicing."""

    spectrum: Kernel
    aperiodicity: Kernel

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        return cls(
            _kernel(data, "mcep", _CENTRES, _SPECTRUM_WIDTH / BASE_ORDER),
            _kernel(data, "aperiodicity_db", _CENTRES, _APERIODICITY_WIDTH / BASE_BANDS),
        )

    def __call__(self, source: Features) -> Floats:
        kernels = self.spectrum(source.mcep), self.aperiodicity(source.aperiodicity_db)
        return np.column_stack([*kernels, source.voiced])


@dataclass(frozen=True)
class AperiodicityPls:
    kernels: ExcitationKernels
    pls: FrameRegression

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        kernels = ExcitationKernels.fit(data)
        pls = FrameRegression.fit(data.voiced_targets(), kernels, lambda u: u.aperiodicity_db)
        return cls(kernels, pls)

    def predict(self, source: Features) -> Floats:
        return self.pls(self.kernels(source))


@dataclass(frozen=True)
class VoicingPls:
    kernels: ExcitationKernels
    pls: FrameRegression
    silence_db: float

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        kernels = ExcitationKernels.fit(data)
        # With the pairs of mismatched voicing left out, it could only learn to copy.
        pls = FrameRegression.fit(
            data.sentences, kernels, lambda u: u.voiced[:, None].astype(float)
        )
        return cls(kernels, pls, data.source_silence_db)

    def predict(self, source: Features) -> Floats:
        return voicing_in_speech(self.pls(self.kernels(source)), source, self.silence_db)
