"""Groups of speakers whose prosody can be compared: of one category, and close in mean F0."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalapp.study.material import Speaker


class _Grouping(NamedTuple):
    """Ordered so that the least is the best."""

    left_out: int
    log_f0_span: float
    groups: list[list[str]]


def matched_groups(speakers: Mapping[str, Speaker], sizes: Sequence[int]) -> list[list[str]]:
    """Groups of the given `sizes` that leave out the fewest, and then span the least F0."""
    groups = []
    for category in sorted({speaker.category for speaker in speakers.values()}):
        voices = sorted((s.f0_hz, name) for name, s in speakers.items() if s.category == category)
        best = [_Grouping(0, 0, [])]
        for end in range(1, len(voices) + 1):
            options = [best[-1]._replace(left_out=best[-1].left_out + 1)]
            for start in (end - size for size in sizes if size <= end):
                span = math.log(voices[end - 1][0] / voices[start][0])
                group = sorted(name for _, name in voices[start:end])
                left_out, earlier_span, earlier = best[start]
                options.append(_Grouping(left_out, earlier_span + span, [*earlier, group]))
            best.append(min(options))
        groups += best[-1].groups
    return groups
