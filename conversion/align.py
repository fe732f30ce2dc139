"""Aligning parallel sentences (3.2, P3), and noticing those that are not parallel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from conversion.arrays import Floats, Indices
from conversion.boundaries import Boundaries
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
_FEW_PAIRS = 2500
_LONGEST_PAUSE_FRAMES = 40


@dataclass(frozen=True)
class Aligner:
    """Aligns two speakers' sentences by DTW, after a linear conversion of the source."""

    source_silence_db: float
    target_silence_db: float
    conversion: LinearMap

    def path(
        self, source: Features, target: Features, *, trim: bool = True, forced_end: bool = True
    ) -> Indices:
        """(steps, 2): frames of the source and the target."""
        rows, columns = self._frames(source, target, trim)
        x, y = self.conversion(source.mcep[rows]), target.mcep[columns]
        path = dtw(x, y, forced_end=forced_end).path
        return np.column_stack([rows[path[:, 0]], columns[path[:, 1]]])

    def linear_path(self, source: Features, target: Features, *, trim: bool = True) -> Indices:
        """A straight line from the first frames to the last, which leaves none out."""
        rows, columns = self._frames(source, target, trim)
        first, last = np.array([rows[0], columns[0]]), np.array([rows[-1], columns[-1]])
        return np.rint(np.linspace(first, last, (last - first).max() + 1)).astype(np.intp)

    def labelled_path(
        self, source: Features, target: Features, boundaries: Boundaries, *, trim: bool = True
    ) -> Indices:
        """DTW from each boundary to the next. What only one speaker has between two is unpaired."""
        x, y = self.conversion(source.mcep), target.mcep
        lengths = np.array([len(x), len(y)])
        anchors = np.vstack([boundaries.starts, boundaries.ends, boundaries.speech])
        if not trim:
            anchors = np.vstack([anchors, [0, 0], lengths])
        pieces = [
            start + dtw(x[start[0] : stop[0]], y[start[1] : stop[1]]).path
            for start, stop in pairwise(np.sort(np.minimum(anchors, lengths), axis=0))
            if (start < stop).all()
        ]
        return np.vstack(pieces or [np.minimum(boundaries.starts, lengths - 1)])

    def speech_steps(self, sentences: Sequence[Utterances], steps: Indices) -> Indices:
        """The `steps` (n, 3), in order of sentence, at which neither speaker is silent."""
        paths = split_steps(steps, len(sentences))
        spoken = np.concatenate(
            [
                (source.level_db[path[:, 0]] > self.source_silence_db)
                & (target.level_db[path[:, 1]] > self.target_silence_db)
                for (source, target), path in zip(sentences, paths, strict=True)
            ]
        )
        return steps[spoken] if spoken.any() else steps

    def is_mismatch(self, source: Features, target: Features, *, held_out: bool = False) -> bool:
        """The same words align far better forwards than backwards; different ones do not."""
        x = self.conversion(_rough(source, self.source_silence_db))
        y = _rough(target, self.target_silence_db)
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        ratio = _HELD_OUT_MISMATCH_RATIO if held_out else _MISMATCH_RATIO
        return dtw(x, y).cost >= ratio * dtw(x, y[::-1]).cost

    def _frames(self, source: Features, target: Features, trim: bool) -> tuple[Indices, Indices]:
        if not trim:
            return np.arange(len(source)), np.arange(len(target))
        return _trimmed(source, self.source_silence_db), _trimmed(target, self.target_silence_db)


@dataclass(frozen=True)
class Alignment:
    aligner: Aligner
    pairs: Indices
    """(n, 3): a sentence, and a frame of speech from each speaker."""
    mismatched: Indices
    """Sentences that the two seem not to share. They have no pairs, unless none would be left."""
    steps: Indices
    """Like `pairs`, with those that have a silent frame."""

    def is_test_mismatch(self, sentence: Utterances) -> bool:
        """A conversion learnt from little speech can spoil a new sentence, so try without it."""
        aligners = [self.aligner]
        if len(self.pairs) < _FEW_PAIRS:
            order = sentence[0].mcep.shape[1]
            unconverted = LinearMap(np.eye(order), np.zeros(order))
            aligners.append(replace(self.aligner, conversion=unconverted))
        return all(aligner.is_mismatch(*sentence, held_out=True) for aligner in aligners)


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
    return align_by(
        lambda n: aligner.path(*sentences[n]), sentences, aligner, mismatched, progress=progress
    )


def align_by(
    path_of: Callable[[int], Indices],
    sentences: Sequence[Utterances],
    aligner: Aligner,
    mismatched: Sequence[int],
    *,
    progress: Progress | None = None,
) -> Alignment:
    """The alignment that has `path_of` each sentence's number."""
    # Held vowels or very poor audio can all look mismatched, and are still worth training on.
    numbers = range(len(sentences))
    kept = sorted(set(numbers).difference(mismatched) or numbers)
    paths = parallel_map(path_of, kept, label="Aligning", progress=progress)
    steps = np.vstack([np.insert(path, 0, n, axis=1) for n, path in zip(kept, paths, strict=True)])
    pairs = aligner.speech_steps(sentences, steps)
    return Alignment(aligner, pairs, np.array(mismatched, dtype=np.intp), steps)


def split_steps(steps: Indices, sentences: int) -> list[Indices]:
    """Each sentence's path, which is empty if the sentence was left out."""
    return np.split(steps[:, 1:], np.searchsorted(steps[:, 0], np.arange(1, sentences)))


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
