"""The phones that two speakers' labels share, and how far an alignment misses them (P3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conversion.analysis import Pair, Recording
from conversion.arrays import Floats, Indices
from conversion.errors import ConversionError, listing
from conversion.features import FRAME_MS, FRAMES_PER_SECOND
from conversion.labels import Phone, is_pause, read_labels

MOST_PHONES = 3000

_LEAST_SHARED = 0.5
_OVERRUN_S = 0.1


class Boundaries(NamedTuple):
    """Frames of one sentence, in a column for the source and one for the target."""

    starts: Indices
    """(phones, 2): where each phone that both speakers say begins."""
    ends: Indices
    speech: Indices
    """(2, 2): where the first phone begins and the last one ends, shared or not."""

    def errors_ms(self, path: Indices) -> Floats:
        """From where `path` takes the start of each source phone, to the target's own label."""
        steps = np.minimum(np.searchsorted(path[:, 0], self.starts[:, 0]), len(path) - 1)
        errors: Floats = np.abs(path[steps, 1] - self.starts[:, 1]) * float(FRAME_MS)
        return errors


@dataclass(frozen=True)
class Misalignment:
    """A row of P3's Table 1, over the starts of `phones` phones."""

    mean_ms: float
    percent_over_20_ms: float
    percent_over_50_ms: float
    percent_over_100_ms: float
    phones: int

    @classmethod
    def of(cls, errors_ms: Floats) -> "Misalignment":
        over = [100 * float(np.mean(errors_ms > limit_ms)) for limit_ms in (20, 50, 100)]
        return cls(float(errors_ms.mean()), over[0], over[1], over[2], len(errors_ms))


def check_labelled(pairs: Sequence[Pair]) -> None:
    if bare := [r.path for speaker in zip(*pairs, strict=True) for r in speaker if not r.labels]:
        raise ConversionError(
            "Alignment by labels needs both speakers' phone labels, and there are none for "
            f"{listing(bare)}. Put a .lab file beside each, or set alignment to dtw."
        )


def find_boundaries(pair: Pair) -> Boundaries:
    """Pauses, and phones that only one speaker has, are passed over."""
    check_labelled([pair])
    source, target = map(_spoken_phones, pair)
    shared = _common_subsequence(*([_plain(p.name) for p in own] for own in (source, target)))
    if len(shared) < _LEAST_SHARED * max(len(source), len(target)):
        raise ConversionError(
            f"{pair[0].labels} and {pair[1].labels} share only {len(shared)} of their "
            f"{len(source)} and {len(target)} phones. Label the same words, in one phone set."
        )
    first, second = (
        np.rint([(p.start_s * FRAMES_PER_SECOND, p.end_s * FRAMES_PER_SECOND) for p in own])
        for own in (source, target)
    )
    starts, ends = (np.c_[first[shared[:, 0], n], second[shared[:, 1], n]] for n in (0, 1))
    speech = np.array([[first[0, 0], second[0, 0]], [first[-1, 1], second[-1, 1]]])
    return Boundaries(*(frames.astype(np.intp) for frames in (starts, ends, speech)))


def _spoken_phones(recording: Recording) -> list[Phone]:
    assert recording.labels
    phones = [phone for phone in read_labels(recording.labels) if not is_pause(phone.name)]
    if not 1 <= len(phones) <= MOST_PHONES:
        raise ConversionError(
            f"{recording.labels} has {len(phones):,} phones besides pauses, and alignment takes "
            f"1 to {MOST_PHONES:,}. Check that it labels one sentence."
        )
    if phones[-1].end_s > recording.seconds + _OVERRUN_S:
        raise ConversionError(
            f"{recording.labels} has speech until {phones[-1].end_s:.2f} s, but {recording.path} "
            f"lasts {recording.seconds:.2f} s. Label the audio as it is now."
        )
    return phones


def _plain(name: str) -> str:
    """Without the case and the stress marks in which labellers differ."""
    return name.lower().rstrip("012") or name


def _common_subsequence(first: list[str], second: list[str]) -> Indices:
    """(n, 2): places in each. difflib's longest runs would cross over where words repeat."""
    codes = np.unique(first + second, return_inverse=True)[1]
    same = codes[: len(first), None] == codes[len(first) :]
    lengths = np.zeros((len(first) + 1, len(second) + 1), np.int16)
    for row, matches in enumerate(same):
        above = lengths[row]
        lengths[row + 1, 1:] = np.maximum.accumulate(np.maximum(above[1:], above[:-1] + matches))
    row, column = same.shape
    places = []
    while row and column:
        if same[row - 1, column - 1]:
            row, column = row - 1, column - 1
            places.append((row, column))
        elif lengths[row - 1, column] > lengths[row, column - 1]:
            row -= 1
        else:
            column -= 1
    return np.array(places[::-1], dtype=np.intp).reshape(-1, 2)
