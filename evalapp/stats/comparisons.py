"""Tests of differences: the one that matches the interval, and the customary ones beside it."""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evalapp.stats.analysis import ALPHA
from evalapp.stats.clustered import Floats, Spread


def verdicts(difference: Floats, spread: Spread) -> dict[str, object]:
    """The columns of `comparisons.csv` that decide, Holm-adjusted over those that have a test."""
    p = spread.p(difference)
    tested = ~np.isnan(p)
    p_holm = np.full(len(p), np.nan)
    if tested.any():
        p_holm[tested] = multipletests(p[tested], method="holm")[1]
    return {
        "difference": difference,
        "ci_low": difference - spread.margin,
        "ci_high": difference + spread.margin,
        "t": difference / spread.error,
        "df": spread.df,
        "p": p,
        "p_holm": p_holm,
        "significant": pd.Series(p_holm < ALPHA, dtype="boolean").where(tested),
    }


def listener_tests(differences: Floats) -> tuple[float, float, float, float]:
    """The paired t, its df and p, and Wilcoxon's p, from each listener's mean difference."""
    # Rounding makes equal differences tie, as they do on paper.
    paired = differences[~np.isnan(differences)].round(10)
    if len(paired) < 2 or not paired.any():
        return np.nan, np.nan, np.nan, np.nan
    wilcoxon = float(stats.wilcoxon(paired).pvalue)
    if np.ptp(paired) == 0:
        return np.nan, np.nan, np.nan, wilcoxon
    test = stats.ttest_1samp(paired, 0)
    return test.statistic, test.df, test.pvalue, wilcoxon
