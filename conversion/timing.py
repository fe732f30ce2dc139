"""Changing the durations within an utterance."""

import numpy as np

from conversion.arrays import Floats
from conversion.features import Features


def frame_positions(stretch: Floats) -> Floats:
    """Where each new frame lies among the old, when old frame n is to last `stretch[n]` frames."""
    times = np.r_[0, np.cumsum(stretch[:-1])]
    return np.interp(np.arange(max(round(times[-1]), 1) + 1), times, np.arange(len(times)))


def retime(utterance: Features, positions: Floats) -> Features:
    """The features at `positions`, which may lie between frames."""
    if np.array_equal(positions, np.arange(len(utterance))):
        return utterance
    before = np.minimum(positions.astype(np.intp), len(utterance) - 2)
    share = positions - before

    def blend(values: Floats) -> Floats:
        return (values[before].T * (1 - share) + values[before + 1].T * share).T

    both_voiced = utterance.voiced[before] & utterance.voiced[before + 1]
    nearest_hz = utterance.f0_hz[np.rint(positions).astype(np.intp)]
    return Features(
        blend(utterance.mcep),
        blend(utterance.power),
        np.where(both_voiced, blend(utterance.f0_hz), nearest_hz),
        blend(utterance.aperiodicity_db),
        round(utterance.sample_count * len(positions) / len(utterance)),
    )
