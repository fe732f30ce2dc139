"""What is known of a syllable without words or stress marks."""

import numpy as np

from conversion.arrays import Floats, Indices
from conversion.features import FRAMES_PER_SECOND, Features
from conversion.prosody.syllables import PAUSE_FRAMES, lengths

_FARTHEST_PAUSE_S = 1.0


def syllable_context(utterance: Features, spans: Indices) -> Floats:
    """(syllables, 8): whether each is first in its phrase, whether last, its position there from
    0 to 1, the seconds since a pause and until one, its peak level in dB, and the logs of its
    duration and of its voiced part's.
    """
    starts, stops = spans.T
    first = starts - np.r_[-np.inf, stops][:-1] >= PAUSE_FRAMES
    last = np.roll(first, -1)
    phrase = np.cumsum(first) - 1
    since, until = starts - starts[first][phrase], stops[last][phrase] - stops
    voiced = np.r_[0, np.cumsum(utterance.voiced)]
    return np.column_stack(
        [
            first,
            last,
            (since + lengths(spans) / 2) / (since + lengths(spans) + until),
            np.minimum(since / FRAMES_PER_SECOND, _FARTHEST_PAUSE_S),
            np.minimum(until / FRAMES_PER_SECOND, _FARTHEST_PAUSE_S),
            [utterance.level_db[start:stop].max() for start, stop in spans],
            np.log(lengths(spans)),
            np.log1p(voiced[stops] - voiced[starts]),
        ]
    )
