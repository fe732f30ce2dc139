"""Mapping one speaker's codewords to another's (sections 3 and 4 of the PCA codebook paper)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from conversion.arrays import Floats, Indices, require_shape, squared_distances
from conversion.audio import Audio
from conversion.codebook.envelopes import Envelopes
from conversion.codebook.quantiser import Quantiser, voicing_classes
from conversion.codebook.search import best_path
from conversion.codebook.synthesis import resynthesise
from conversion.errors import ConversionError
from conversion.features import Features
from conversion.parts import TrainingSet

_HOP_FRAMES = 4
"""A codeword every 20 ms, near the paper's 22.5 ms. LSFs are interpolated between them."""
_UNSEEN_COUNT = 0.1
_FADE_DB = 10


@dataclass(frozen=True)
class HistogramMax:
    """The baseline: each source codeword becomes the target codeword that it met most often."""

    envelopes: Envelopes
    source: Quantiser
    target: Quantiser
    histogram: Floats
    """(source codewords, target codewords): H, in counts."""
    silence_db: float

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        *,
        lpc_rate: int,
        lpc_order: int | None,
        lsf_components: int | None,
        voiced_codewords: int,
        unvoiced_codewords: int,
    ) -> Self:
        envelopes = Envelopes(lpc_rate, lpc_order or 2 * (lpc_rate // 2000 + 1), data.form.rate)
        components = lsf_components or 2 * envelopes.order // 3
        _check(envelopes, components)
        sentences = data.same_voicing()
        pairs = [
            (source[s.source_frames], target[s.target_frames])
            for s, (source, target) in zip(sentences, _lsfs(data, envelopes), strict=True)
        ]
        x, y = map(np.vstack, zip(*pairs, strict=True))
        voiced = np.concatenate([s.source_voiced for s in sentences])
        sizes = voiced_codewords, unvoiced_codewords
        source, target = (Quantiser.fit(lsf, voiced, components, sizes) for lsf in (x, y))
        histogram = np.zeros((len(source.lsf), len(target.lsf)))
        for kind, rows in zip((True, False), voicing_classes(voiced), strict=True):
            np.add.at(
                histogram, (source.quantise(x[rows], kind), target.quantise(y[rows], kind)), 1
            )
        return cls(envelopes, source, target, histogram, data.source_silence_db)

    def predict(self, source: Features) -> Floats:
        return self.envelopes.mcep(self.convert(source))

    def synthesise(self, source: Features, f0_hz: Floats, positions: Floats) -> Audio:
        return resynthesise(source, self.envelopes, self.convert(source), f0_hz, positions)

    def convert(self, source: Features) -> Floats:
        """The converted LSFs, a row for each frame."""
        frames = np.arange(len(source))
        hops = frames[::_HOP_FRAMES]
        own = self.envelopes.lsf(source)
        codes = self.source.quantise(own[hops], source.voiced[hops])
        chosen = self.envelopes.ordered(self.target.lsf)[self.choose(codes)]
        mapped = np.column_stack([np.interp(frames, hops, track) for track in chosen.T])
        # No codeword is learnt from silence, and those of speech would make a pause hiss.
        kept = np.clip((self.silence_db - source.level_db) / _FADE_DB, 0, 1)[:, None]
        return self.envelopes.ordered(kept * own + (1 - kept) * mapped)

    def choose(self, codes: Indices) -> Indices:
        """The target's codewords for a sentence of the source's."""
        return self._log_mapping().argmax(axis=1)[codes]

    def _log_mapping(self) -> Floats:
        """log P: a source codeword maps only to target codewords of its own voicing."""
        same_voicing = self.source.is_voiced[:, None] == self.target.is_voiced
        return np.where(same_voicing, _log_shares(self.histogram, self.target), -np.inf)


@dataclass(frozen=True)
class PcaCodebook(HistogramMax):
    """Chooses a whole sentence's codewords at once, by dynamic programming."""

    transitions: Floats
    """(target codewords, target codewords): T, in counts."""
    tolerance_db: float
    """D"""

    def __post_init__(self) -> None:
        require_shape(self.transitions, len(self.target.lsf), len(self.target.lsf))

    @classmethod
    def fit(cls, data: TrainingSet, **options: Any) -> Self:
        tolerance_db = options.pop("tolerance_db")
        base = HistogramMax.fit(data, **options)
        transitions = np.zeros((len(base.target.lsf),) * 2)
        for sentence, (_, lsf) in zip(data.sentences, _lsfs(data, base.envelopes), strict=True):
            codes = base.target.quantise(lsf, sentence.target.voiced)
            spoken = sentence.target.level_db > data.target_silence_db
            starts = np.flatnonzero(spoken[:-_HOP_FRAMES] & spoken[_HOP_FRAMES:])
            np.add.at(transitions, (codes[starts], codes[starts + _HOP_FRAMES]), 1)
        return cls(**vars(base), transitions=transitions, tolerance_db=tolerance_db)

    def choose(self, codes: Indices) -> Indices:
        return best_path(
            self._log_mapping()[codes],
            _log_shares(self.transitions, self.target),
            self._distances_db(self.target),
            self._distances_db(self.source)[codes[:-1], codes[1:]],
            self.tolerance_db,
        )

    def _distances_db(self, speaker: Quantiser) -> Floats:
        spectra = self.envelopes.bark_spectra(self.envelopes.ordered(speaker.lsf))
        return np.sqrt(squared_distances(spectra, spectra))


def _check(envelopes: Envelopes, components: int) -> None:
    if envelopes.rate > envelopes.working_rate:
        raise ConversionError(
            f"lpc_rate is {envelopes.rate} Hz, above the working rate of "
            f"{envelopes.working_rate} Hz. Lower lpc_rate, or raise rate."
        )
    if components > envelopes.order:
        raise ConversionError(
            f"lsf_components is {components}, but there are only {envelopes.order} LSFs. "
            "Lower lsf_components, or raise lpc_order."
        )


def _lsfs(data: TrainingSet, envelopes: Envelopes) -> list[tuple[Floats, Floats]]:
    return data.shared(
        envelopes,
        lambda: [(envelopes.lsf(s.source), envelopes.lsf(s.target)) for s in data.sentences],
    )


def _log_shares(counts: Floats, target: Quantiser) -> Floats:
    """Each row as log probabilities within each voicing, since the source decides the voicing."""
    halves = np.split(counts + _UNSEEN_COUNT, [len(target.voiced.centres)], axis=1)
    return np.log(np.hstack([half / half.sum(axis=1, keepdims=True) for half in halves]))
