"""Finding syllables, and carrying them from one speaker to the other.

An utterance's syllables are `spans`, (n, 2): each one's first frame, and the frame after its last.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from conversion.arrays import Floats, Indices, Mask, decibels
from conversion.cepstrum import to_envelope
from conversion.features import FRAMES_PER_SECOND, Features, Parameterisation
from conversion.parts import AlignedSentence, TrainingSet
from conversion.prosody.phonetics import syllable_times_s

PAUSE_FRAMES = 30
"""A shorter silence is taken for the closure of a stop."""

# Nasals and voiced stops are strong below this band, and fricatives above it.
_VOWEL_BAND_HZ = (500, 3000)
_BINS = 129
_BLOCK_FRAMES = 4096
_SMOOTHING_FRAMES = 3
_PROMINENCE_DB = 1.0
_QUIETEST_NUCLEUS_DB = -25.0
_NUCLEUS_GAP_FRAMES = 14
_WHISPER_VOICED_SHARE = 0.25
_SHORTEST_FRAMES = 4
_LARGEST_RATIO = 3


class PairedSyllables(NamedTuple):
    sentence: AlignedSentence
    source: Indices
    target: Indices
    """The same syllables, row for row."""
    aligned: Mask
    """False where the two lengths are too unlike for the alignment to be right."""


@dataclass(frozen=True)
class SyllableFinder:
    """Finds the source speaker's syllables."""

    rate: int
    silence_db: float

    @classmethod
    def of(cls, data: TrainingSet) -> Self:
        return cls(data.form.rate, data.source_silence_db)

    def spans(self, utterance: Features) -> Indices:
        labelled = labelled_spans(utterance)
        return labelled if len(labelled) else self.intensity_spans(utterance)

    def pair(self, sentence: AlignedSentence) -> PairedSyllables:
        """From the source's labels, else from the target's, else from the source's intensity."""
        frames = sentence.source_frames, sentence.target_frames
        source = labelled_spans(sentence.source)
        if not len(source) and len(target := labelled_spans(sentence.target)):
            source = carry(target, *frames[::-1], len(sentence.source))
        else:
            source = self.spans(sentence.source)
            target = carry(source, *frames, len(sentence.target))
        kept = lengths(source) > 0
        source, target = source[kept], target[kept]
        shorter, longer = np.sort([lengths(source), lengths(target)], axis=0)
        aligned = (shorter >= _SHORTEST_FRAMES) & (longer <= _LARGEST_RATIO * shorter)
        return PairedSyllables(sentence, source, target, aligned)

    def intensity_spans(self, utterance: Features) -> Indices:
        """A syllable for each peak, reaching to the dips beside it or to a pause."""
        intensity_db = self.intensity_db(utterance)
        nuclei = self.nuclei(utterance, intensity_db)
        spans: list[tuple[int, int]] = []
        for start, stop in _phrases(utterance.level_db > self.silence_db):
            peaks = nuclei[slice(*np.searchsorted(nuclei, [start, stop]))]
            if len(peaks):
                dips = [a + intensity_db[a:b].argmin() for a, b in pairwise(peaks)]
                spans += pairwise([start, *dips, stop])
        return np.array(spans, dtype=np.intp).reshape(-1, 2)

    def intensity_db(self, utterance: Features) -> Floats:
        """The smoothed level in the vowels' band, on the scale of `level_db`."""
        alpha = Parameterisation(self.rate).alpha
        band = slice(*np.searchsorted(np.linspace(0, self.rate / 2, _BINS), _VOWEL_BAND_HZ))
        shares = [
            to_envelope(mcep, np.ones(len(mcep)), _BINS, alpha)[:, band].sum(axis=1) / _BINS
            for mcep in np.array_split(utterance.mcep, 1 + len(utterance) // _BLOCK_FRAMES)
        ]
        level_db = utterance.level_db + decibels(np.concatenate(shares))
        return gaussian_filter1d(level_db, _SMOOTHING_FRAMES)

    def nuclei(self, utterance: Features, intensity_db: Floats) -> Indices:
        """The frames of the voiced peaks of intensity. In a whisper, those of all its peaks."""
        speech = utterance.level_db > self.silence_db
        if not speech.any():
            return np.zeros(0, np.intp)
        peaks = find_peaks(
            intensity_db,
            height=np.percentile(intensity_db[speech], 90) + _QUIETEST_NUCLEUS_DB,
            distance=_NUCLEUS_GAP_FRAMES,
            prominence=_PROMINENCE_DB,
            wlen=2 * FRAMES_PER_SECOND,
        )[0]
        whispered = utterance.voiced[speech].mean() < _WHISPER_VOICED_SHARE
        return peaks[speech[peaks] & (utterance.voiced[peaks] | whispered)]


def paired_syllables(data: TrainingSet) -> list[PairedSyllables]:
    pair = SyllableFinder.of(data).pair
    return data.shared(paired_syllables, lambda: [pair(sentence) for sentence in data.sentences])


def labelled_spans(utterance: Features) -> Indices:
    """Empty, unless it has labels in a known phone set."""
    times_s = np.reshape(syllable_times_s(utterance.phones or []), (-1, 2))
    spans = np.clip(np.rint(times_s * FRAMES_PER_SECOND), 0, len(utterance)).astype(np.intp)
    return spans[lengths(spans) > 0]


def carry(spans: Indices, own_frames: Indices, other_frames: Indices, frame_count: int) -> Indices:
    """`spans` among the other speaker's `frame_count` frames, given the pairs of frames.

    Silence has no pairs. A span reaches as far into it for the other speaker as for its own, and
    so does not grow by the other's pause. One with no pair at all comes out empty.
    """
    first, stop = np.searchsorted(own_frames, spans.T)
    paired = stop > first
    steps = np.clip(np.column_stack([first, stop - 1]), 0, len(own_frames) - 1)
    reach = np.clip(spans - own_frames[steps], -PAUSE_FRAMES, PAUSE_FRAMES)
    carried = other_frames[steps] + reach
    starts, stops = carried.T
    gaps = starts[1:] - stops[:-1]
    touching = (spans[1:, 0] == spans[:-1, 1]) & (gaps < PAUSE_FRAMES)
    joins = np.flatnonzero((touching | (gaps < 0)) & paired[1:] & paired[:-1])
    starts[joins + 1] = stops[joins] = stops[joins] + gaps[joins] // 2
    carried[~paired] = 0
    return np.maximum.accumulate(np.clip(carried, 0, frame_count).ravel()).reshape(-1, 2)


def lengths(spans: Indices) -> Indices:
    return spans[:, 1] - spans[:, 0]


def _phrases(speech: Mask) -> list[tuple[int, int]]:
    frames = np.flatnonzero(speech)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > PAUSE_FRAMES) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
