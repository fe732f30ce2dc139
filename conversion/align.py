"""Aligning parallel sentences (3.2, P3), and noticing those that are not parallel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from conversion.arrays import Floats, Indices
from conversion.dtw import dtw
from conversion.features import Features
from conversion.parallel import Progress, parallel_map
from conversion.pls import LinearMap, Moments, simpls
from conversion.speaker import find_silence_db

Utterances = tuple[Features, Features]
"""One sentence from the source speaker, and from the target."""

MAX_ALIGNED_SECONDS = 60

_ROUGH_STRIDE = 3
_ROUGH_COMPONENTS = (8, 16)
# The conversion flatters the sentences that it was fitted on, mismatched ones included.
_MISMATCH_RATIO = 0.88
_HELD_OUT_MISMATCH_RATIO = 0.92
_LONGEST_PAUSE_FRAMES = 40


@dataclass(frozen=True)
class Aligner:
    """Aligns two speakers' sentences by DTW, after a linear conversion of the source."""

    source_silence_db: float
    target_silence_db: float
    conversion: LinearMap

    def path(self, source: Features, target: Features) -> Indices:
        """(steps, 2): frames of the source and the target."""
        rows = _trimmed(source, self.source_silence_db)
        columns = _trimmed(target, self.target_silence_db)
        path = dtw(self.conversion(source.mcep[rows]), target.mcep[columns]).path
        return np.column_stack([rows[path[:, 0]], columns[path[:, 1]]])

    def is_mismatch(self, source: Features, target: Features, *, held_out: bool = False) -> bool:
        """The same words align far better forwards than backwards; different ones do not."""
        x = self.conversion(_rough(source, self.source_silence_db))
        y = _rough(target, self.target_silence_db)
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        ratio = _HELD_OUT_MISMATCH_RATIO if held_out else _MISMATCH_RATIO
        return dtw(x, y).cost >= ratio * dtw(x, y[::-1]).cost


@dataclass(frozen=True)
class Alignment:
    aligner: Aligner
    pairs: Indices
    """(n, 3): a sentence, and a frame of speech from each speaker."""
    mismatched: Indices
    """Sentences that the two seem not to share. They have no pairs, unless none would be left."""


def align(sentences: Sequence[Utterances], progress: Progress | None = None) -> Alignment:
    """Align roughly and learn a linear conversion, in turn, and then align every frame."""
    silence_db = [find_silence_db(speaker) for speaker in zip(*sentences, strict=True)]
    sources, targets = (
        [_rough(utterance, level_db) for utterance in speaker]
        for speaker, level_db in zip(zip(*sentences, strict=True), silence_db, strict=True)
    )
    shift = np.vstack(targets).mean(axis=0) - np.vstack(sources).mean(axis=0)
    conversion = LinearMap(np.eye(len(shift)), shift)
    for components in _ROUGH_COMPONENTS:
        moments = map(partial(_aligned_moments, conversion), sources, targets)
        conversion = simpls(reduce(Moments.__add__, moments), components)

    aligner = Aligner(silence_db[0], silence_db[1], conversion)
    mismatched = [n for n, sentence in enumerate(sentences) if aligner.is_mismatch(*sentence)]
    paths = parallel_map(
        partial(_speech_pairs, aligner), sentences, label="Aligning", progress=progress
    )
    pairs = np.vstack([np.insert(path, 0, n, axis=1) for n, path in enumerate(paths)])
    # Held vowels or very poor audio can all look mismatched, and are still worth training on.
    if len(mismatched) < len(sentences):
        pairs = pairs[~np.isin(pairs[:, 0], mismatched)]
    return Alignment(aligner, pairs, np.array(mismatched, dtype=np.intp))


def _trimmed(utterance: Features, silence_db: float) -> Indices:
    """The frames from the first speech to the last, with long pauses cut short."""
    speech = np.flatnonzero(utterance.level_db > silence_db)
    frames = np.arange(speech[0], speech[-1] + 1)
    last_spoken = speech[np.searchsorted(speech, frames, "right") - 1]
    return frames[frames - last_spoken <= _LONGEST_PAUSE_FRAMES]


def _rough(utterance: Features, silence_db: float) -> Floats:
    return utterance.mcep[_trimmed(utterance, silence_db)[::_ROUGH_STRIDE]]


def _aligned_moments(conversion: LinearMap, source: Floats, target: Floats) -> Moments:
    path = dtw(conversion(source), target).path
    return Moments.of(source[path[:, 0]], target[path[:, 1]])


def _speech_pairs(aligner: Aligner, sentence: Utterances) -> Indices:
    source, target = sentence
    path = aligner.path(source, target)
    spoken = source.level_db[path[:, 0]] > aligner.source_silence_db
    pairs: Indices = path[spoken & (target.level_db[path[:, 1]] > aligner.target_silence_db)]
    return pairs
