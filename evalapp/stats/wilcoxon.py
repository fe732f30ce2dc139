"""Wilcoxon's signed-rank test on many rows at once.

It gives the p of `scipy.stats.wilcoxon` with its defaults. That takes one sample of its own length
at a time, and up to a fifth of a second for a small one with ties; a study may have 16,000.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import special

from evalapp.stats.clustered import Floats

_MOST_EXACT = 50
_MOST_EXACT_WITH_TIES = 13


def row_ranks(values: Floats) -> Floats:
    """Ties share their mean rank, and NaN stays. `scipy.stats` would take long to import."""
    return pd.DataFrame(values).rank(axis=1).to_numpy()


def wilcoxon_p(differences: Floats) -> Floats:
    """Two-sided, for each row. NaN is no value, and zeros are dropped."""
    count = np.isfinite(differences).sum(axis=1)
    sizes = np.where(np.isnan(differences) | (differences == 0), np.inf, np.abs(differences))
    kept = np.isfinite(sizes)
    ranks = np.where(kept, row_ranks(sizes), 0)
    n, positive = kept.sum(axis=1), np.where(differences > 0, ranks, 0).sum(axis=1)
    squares = (ranks**2).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        p = 2 * special.ndtr(-np.abs(positive - ranks.sum(axis=1) / 2) / np.sqrt(squares / 4))
    plain = (n == count) & (squares == n * (n + 1) * (2 * n + 1) // 6)
    testable = (count > 1) & (n > 0)
    for row in np.flatnonzero(
        testable & (count <= np.where(plain, _MOST_EXACT, _MOST_EXACT_WITH_TIES))
    ):
        below = _cumulative(tuple(np.sort(2 * ranks[row, kept[row]]).astype(int).tolist()))
        doubled = int(2 * positive[row])
        p[row] = min(1, 2 * below[min(doubled, len(below) - 1 - doubled)])
    return np.where(testable, p, np.nan)


@lru_cache(maxsize=4096)
def _cumulative(ranks: tuple[int, ...]) -> Floats:
    """The chance of each sum or less, when every rank is counted or not by the toss of a coin."""
    chance = np.zeros(sum(ranks) + 1)
    chance[0] = 1
    for rank in ranks:
        chance = (chance + np.roll(chance, rank)) / 2
    return np.cumsum(chance)
