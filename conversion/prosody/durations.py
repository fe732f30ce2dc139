"""Duration conversion by one factor, or by a factor for each syllable (4.9)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from conversion.arrays import Floats, Indices
from conversion.features import Features
from conversion.parts import TrainingSet
from conversion.pls import LinearMap
from conversion.prosody.context import syllable_context
from conversion.prosody.syllables import PAUSE_FRAMES, SyllableFinder, lengths, paired_syllables

_STRETCH_LIMITS = (1 / 3, 3.0)
_LOCAL_LIMITS = (2 / 3, 1.5)
_RIDGE_SYLLABLES = 50
_TEMPO_SMOOTHING_FRAMES = 6


@dataclass(frozen=True)
class GlobalDuration:
    stretch: float

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        # Some schemes pair silent frames too, which say nothing of the speaking rate.
        spoken = [
            s.where(
                (s.source.level_db[s.source_frames] > data.source_silence_db)
                & (s.target.level_db[s.target_frames] > data.target_silence_db)
            )
            for s in data.sentences
        ]
        source = sum(_speaking_frames(s.source_frames) for s in spoken)
        target = sum(_speaking_frames(s.target_frames) for s in spoken)
        return cls(float(np.clip(target / source, *_STRETCH_LIMITS)))

    def predict(self, source: Features) -> Floats:
        return np.full(len(source), self.stretch)


@dataclass(frozen=True)
class SyllableDuration:
    overall: GlobalDuration
    finder: SyllableFinder
    regression: LinearMap
    """From a syllable's context to its stretch, as a multiple of the overall one."""

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        overall, pairs = GlobalDuration.fit(data), paired_syllables(data)
        x = np.vstack([syllable_context(p.sentence.source, p.source)[p.aligned] for p in pairs])
        source = np.concatenate([lengths(p.source)[p.aligned] for p in pairs])
        target = np.concatenate([lengths(p.target)[p.aligned] for p in pairs])
        return cls(overall, SyllableFinder.of(data), _regress(x, target / source, source))

    def predict(self, source: Features) -> Floats:
        spans = self.finder.spans(source)
        factors = np.clip(self.regression(syllable_context(source, spans))[:, 0], *_LOCAL_LIMITS)
        local = np.ones(len(source))
        for (start, stop), factor in zip(spans, factors, strict=True):
            local[start:stop] = factor
        return self.overall.stretch * gaussian_filter1d(local, _TEMPO_SMOOTHING_FRAMES)


def _speaking_frames(paired: Indices) -> int:
    """From the first to the last, with pauses cut short so that a hesitation counts for little."""
    return 1 + int(np.minimum(np.diff(paired), PAUSE_FRAMES).sum())


def _regress(x: Floats, ratios: Floats, frames: Indices) -> LinearMap:
    """Ridge regression of `ratios` over their mean. Weights of `frames` keep the total length."""
    if not len(x):
        return LinearMap(np.zeros((x.shape[1], 1)), np.ones(1))
    weights = frames / frames.mean()
    centre = np.average(x, axis=0, weights=weights)
    weighted = (x - centre).T * weights
    penalty = _RIDGE_SYLLABLES * np.diag(np.maximum(x.var(axis=0), 0.01))
    relative = ratios[:, None] / np.average(ratios, weights=weights)
    slopes = np.linalg.solve(weighted @ (x - centre) + penalty, weighted @ relative)
    return LinearMap(slopes, 1 - centre @ slopes)
