"""Postfilters against oversmoothing (4.5.2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conversion.arrays import Floats
from conversion.features import Features
from conversion.mappers.copied import Untrained
from conversion.parallel import parallel_map
from conversion.parts import AlignedSentence, Part, TrainingSet

_MOST_GAIN = 3.0
_MOST_SENTENCES = 20


@dataclass(frozen=True)
class GlobalVariance:
    """Stretches each coefficient until converted speech varies as much as the target's.

    The gain and the centre come from the training sentences, so a frame's result does not
    depend on what else is in its file.
    """

    centre: Floats
    gain: Floats

    @classmethod
    def fit(cls, data: TrainingSet, *, mapper: Part) -> Self:
        def convert(sentence: AlignedSentence) -> Floats:
            # A close fit varies more on its own sentences than on new ones, which would leave the
            # gain too low. Backwards, they hold the same frames in contexts that it has not seen.
            return mapper.predict(_backwards(sentence.source))[::-1][sentence.source_frames]

        count = min(len(data.sentences), _MOST_SENTENCES)
        sentences = [data.sentences[n * len(data.sentences) // count] for n in range(count)]
        converted = parallel_map(convert, sentences)
        natural = [sentence.target.mcep[sentence.target_frames] for sentence in sentences]
        wanted = _global_variance(natural)
        gain = np.sqrt(wanted / np.maximum(_global_variance(converted), wanted / _MOST_GAIN**2))
        return cls(np.vstack(converted).mean(axis=0), gain)

    def apply(self, mcep: Floats) -> Floats:
        return self.centre + self.gain * (mcep - self.centre)


@dataclass(frozen=True)
class FormantEmphasis:
    """The mel-cepstral postfilter: deepens the spectrum's peaks and valleys by 1 + β.

    The first coefficient, which is the tilt, stays as it is. Synthesis restores the power.
    """

    emphasis: float

    @classmethod
    def fit(cls, data: TrainingSet, *, mapper: Part, emphasis: float) -> Self:
        return cls(emphasis)

    def apply(self, mcep: Floats) -> Floats:
        return np.hstack([mcep[:, :1], (1 + self.emphasis) * mcep[:, 1:]])


class Unfiltered(Untrained):
    def apply(self, mcep: Floats) -> Floats:
        return mcep


def _backwards(utterance: Features) -> Features:
    tracks = ("mcep", "power", "f0_hz", "aperiodicity_db", "samples")
    return replace(utterance, **{name: getattr(utterance, name)[::-1].copy() for name in tracks})


def _global_variance(utterances: Sequence[Floats]) -> Floats:
    variance: Floats = np.mean([mcep.var(axis=0) for mcep in utterances], axis=0)
    return variance + np.finfo(float).eps
