"""Tests of differences: the one that matches the interval, and the customary ones beside it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evalapp.stats.analysis import ALPHA
from evalapp.stats.clustered import Floats, Spread
from evalapp.stats.estimates import Groups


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


def _listener_columns(differences: Iterable[Floats]) -> dict[str, Floats]:
    tests = np.reshape([listener_tests(row) for row in differences], (-1, 4)).T
    return dict(zip(["paired_t", "paired_df", "paired_p", "wilcoxon_p"], tests, strict=True))


def between_systems(groups: Groups) -> pd.DataFrame:
    """Each two of the `groups`, which are systems."""
    means, names = groups.means, groups.keys["system"].to_numpy()
    a, b = np.triu_indices(len(names), 1)
    difference = means.mean[a] - means.mean[b]
    spread, welch = means.difference_spread(a, b), means.welch_spread(a, b)
    own = groups.listener_means()
    with np.errstate(invalid="ignore", divide="ignore"):
        squares = (means.n - 1) * means.n * means.plain_variance
        pooled_sd = np.sqrt((squares[a] + squares[b]) / (means.n[a] + means.n[b] - 2))
        cohen_d = np.where(np.isnan(welch.error), np.nan, difference / pooled_sd)
    return pd.DataFrame(
        {
            "system_a": names[a],
            "system_b": names[b],
            **verdicts(difference, spread),
            **_listener_columns(own[i] - own[j] for i, j in zip(a, b, strict=True)),
            "welch_t": difference / welch.error,
            "welch_df": welch.df,
            "welch_p": welch.p(difference),
            "cohen_d": cohen_d,
            "note": spread.note,
        }
    )


def within_pairs(groups: Groups, spread: Spread) -> pd.DataFrame:
    """Each of the `groups`, whose answers are already differences of two systems, against zero."""
    means = groups.means
    variance = np.where(np.isnan(means.spread().error), np.nan, means.plain_variance)
    plain = means.plain_spread()._replace(error=np.sqrt(variance))
    return groups.keys.assign(
        **verdicts(means.mean, spread),
        **_listener_columns(groups.listener_means()),
        plain_t=means.mean / plain.error,
        plain_p=plain.p(means.mean),
        cohen_d=means.mean / np.sqrt(variance * means.n),
        note=spread.note,
    )
