"""Deltas, and the most likely trajectory given static and delta Gaussians (4.5.1)."""

import numpy as np
from scipy.linalg import solveh_banded

from conversion.arrays import Floats, neighbours


def with_deltas(static: Floats) -> Floats:
    """(frames, d) as (frames, 2d), by (4.18) and (4.20)."""
    before, _, after = neighbours(np.arange(len(static)), len(static))
    return np.hstack([static, (static[after] - static[before]) / 2])


def most_likely_trajectory(means: Floats, variances: Floats) -> Floats:
    """Solve (4.28) for (frames, d), from `means` and `variances` laid out as `with_deltas`."""
    frames = len(means)
    before, _, after = neighbours(np.arange(frames), frames)
    static_precision, delta_precision = np.hsplit(1 / variances, 2)
    static_pull, delta_pull = np.hsplit(means / variances, 2)

    # WᵀD⁻¹W as its diagonal and the two below it, and WᵀD⁻¹E.
    banded = np.zeros((3, *static_precision.shape))
    banded[0] = static_precision
    np.add.at(banded[0], before, delta_precision / 4)
    np.add.at(banded[0], after, delta_precision / 4)
    np.add.at(banded, (after - before, before), -delta_precision / 4)
    np.add.at(static_pull, before, -delta_pull / 2)
    np.add.at(static_pull, after, delta_pull / 2)
    return np.column_stack(
        [solveh_banded(banded[..., d], pull, lower=True) for d, pull in enumerate(static_pull.T)]
    )
