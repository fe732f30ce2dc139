"""What a part of a system learns from, and what it must offer."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from conversion.align import Alignment, Utterances
from conversion.arrays import Floats, Indices, Mask
from conversion.audio import Audio
from conversion.features import Features, Parameterisation
from conversion.settings import Scheme

Shared = TypeVar("Shared")

_FEWEST_FRAMES = 20


class Part(Protocol):
    """A frozen dataclass of arrays, whose classmethod `fit(data, **options)` takes a `TrainingSet`.

    It predicts one of the target's features: mel-cepstra, aperiodicity, voicing (0 to 1), F0,
    or how many frames each one is to last.
    """

    def predict(self, source: Features) -> Floats:
        """A row for each frame of `source`."""


class Smoother(Protocol):
    """Like a part, but fitted with the spectral `mapper` that it follows."""

    def smooth(self, source: Features, mapper: Part) -> Floats:
        """The mapper's mel-cepstra for `source`, as a better sequence."""


@runtime_checkable
class Synthesiser(Protocol):
    """A spectral mapper that makes its own audio, in place of the vocoder."""

    def synthesise(self, source: Features, f0_hz: Floats, positions: Floats) -> Audio:
        """With `f0_hz` for each source frame, and each output frame at its `positions` in them."""


class Postfilter(Protocol):
    """Like a part, but fitted with the smoothed spectral `mapper` that it follows."""

    def apply(self, mcep: Floats) -> Floats: ...


def part_class(name: str) -> Any:
    """The class that a registry names as `module:Class`."""
    module, _, attribute = name.partition(":")
    return getattr(import_module(f"conversion.{module}"), attribute)


@dataclass(frozen=True)
class AlignedSentence:
    """Two whole utterances, so that a frame keeps its own neighbours, and their paired frames."""

    source: Features
    target: Features
    source_frames: Indices
    target_frames: Indices

    def where(self, kept: Mask) -> "AlignedSentence":
        return replace(
            self, source_frames=self.source_frames[kept], target_frames=self.target_frames[kept]
        )

    @property
    def source_voiced(self) -> Mask:
        return self.source.voiced[self.source_frames]

    @property
    def target_voiced(self) -> Mask:
        return self.target.voiced[self.target_frames]


@dataclass(frozen=True)
class TrainingSet:
    sentences: Sequence[AlignedSentence]
    """Every pair of speech frames, whatever their voicing, and silent ones without `drop_pairs`."""
    source_silence_db: float
    target_silence_db: float
    form: Parameterisation
    scheme: Scheme
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        utterances: Sequence[Utterances],
        alignment: Alignment,
        form: Parameterisation,
        scheme: Scheme,
    ) -> "TrainingSet":
        pairs, aligner = (
            alignment.pairs if scheme.drop_pairs else alignment.steps,
            alignment.aligner,
        )
        sentences = [
            AlignedSentence(*utterances[n], *pairs[pairs[:, 0] == n, 1:].T)
            for n in np.unique(pairs[:, 0]).tolist()
        ]
        return cls(sentences, aligner.source_silence_db, aligner.target_silence_db, form, scheme)

    def same_voicing(self) -> Sequence[AlignedSentence]:
        """The pairs that a spectral mapper learns from (3.2.2)."""
        if not self.scheme.drop_pairs:
            return self.sentences
        return self._select(lambda s: s.source_voiced == s.target_voiced)

    def voiced_targets(self) -> Sequence[AlignedSentence]:
        """The pairs whose target has an aperiodicity of its own."""
        return self._select(lambda s: s.target_voiced)

    def shared(self, key: Hashable, make: Callable[[], Shared]) -> Shared:
        """Work that several parts need, done once."""
        if key not in self._shared:
            self._shared[key] = make()
        value: Shared = self._shared[key]
        return value

    def _select(self, keep: Callable[[AlignedSentence], Mask]) -> Sequence[AlignedSentence]:
        chosen = [sentence.where(keep(sentence)) for sentence in self.sentences]
        # A whisper has no voiced frames, and is better learnt from every pair than from none.
        enough = sum(len(sentence.source_frames) for sentence in chosen) >= _FEWEST_FRAMES
        return chosen if enough else self.sentences


def aligned_rows(
    sentences: Sequence[AlignedSentence], feature: Callable[[Features], Floats]
) -> tuple[Floats, Floats]:
    """One feature of the source and of the target, with a row for each pair of frames."""
    return (
        np.vstack([feature(s.source)[s.source_frames] for s in sentences]),
        np.vstack([feature(s.target)[s.target_frames] for s in sentences]),
    )
