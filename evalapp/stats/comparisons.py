"""Tests of differences: the one that matches the interval, and the customary ones beside it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from evalapp.stats.analysis import ALPHA
from evalapp.stats.clustered import NO_VARIANCE, Floats, GroupMeans, Indices, Spread
from evalapp.stats.estimates import Groups, Proportions
from evalapp.stats.wilcoxon import wilcoxon_p


def verdicts(difference: Floats, spread: Spread) -> dict[str, object]:
    """The columns of `comparisons.csv` that decide, Holm-adjusted over those that have a test."""
    p = spread.p(difference)
    tested = ~np.isnan(p)
    p_holm = np.full(len(p), np.nan)
    p_holm[tested] = _holm(p[tested])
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


def _holm(p: Floats) -> Floats:
    # Not statsmodels': it runs a full garbage collection on every call.
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def one_sample(differences: Floats) -> tuple[Floats, Spread]:
    """Each row's mean and Student's spread. NaN stands for no value."""
    n = np.isfinite(differences).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(differences, axis=1) / n
        variance = np.nansum((differences - mean[:, None]) ** 2, axis=1) / (n - 1) / n
    varies = (n > 1) & (variance > NO_VARIANCE)
    return mean, Spread(
        np.sqrt(np.where(varies, variance, np.nan)),
        np.where(varies, n - 1.0, np.nan),
        np.where(varies, "", "the differences do not vary, so no test"),
    )


def _listener_tests(blocks: Iterable[Floats]) -> dict[str, Floats]:
    """The paired t-test and Wilcoxon's, on rows of each listener's mean difference."""
    columns = [np.empty((4, 0))]
    for block in blocks:
        differences = block.round(10)  # so that equal differences tie, as they do on paper
        mean, spread = one_sample(differences)
        columns.append(
            np.array([mean / spread.error, spread.df, spread.p(mean), wilcoxon_p(differences)])
        )
    names = ["paired_t", "paired_df", "paired_p", "wilcoxon_p"]
    return dict(zip(names, np.hstack(columns), strict=True))


def _against_later(listener_means: Floats, system: int) -> Floats:
    # Only this system's listeners, or a large sparse panel would cost systems² × listeners.
    own = listener_means[system:, np.isfinite(listener_means[system])]
    return own[0] - own[1:]


def _even_if_unanimous(spread: Spread, means: GroupMeans, a: Indices, b: Indices) -> Spread:
    """Rates of 0 or 1 show no variance, so they get Agresti and Caffo's, with the fewest df."""
    rate = (means.mean * means.n + 1) / (means.n + 2)
    variance, df = rate * (1 - rate) / (means.n + 2), Proportions.of(means).df
    unanimous = np.isnan(spread.error) & np.isfinite(df[a] + df[b])
    return Spread(
        np.where(unanimous, np.sqrt(variance[a] + variance[b]), spread.error),
        np.where(unanimous, np.minimum(df[a], df[b]), spread.df),
        np.where(unanimous, "", spread.note),
    )


def between_systems(groups: Groups, *, rates: bool = False) -> pd.DataFrame:
    """Each two of the `groups`, which are systems."""
    means, names = groups.means, groups.keys["system"].to_numpy()
    a, b = np.triu_indices(len(names), 1)
    difference = means.mean[a] - means.mean[b]
    spread, welch = means.difference_spread(a, b), means.welch_spread(a, b)
    if rates:
        spread = _even_if_unanimous(spread, means, a, b)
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
            **_listener_tests(_against_later(own, i) for i in range(len(names) - 1)),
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
        **_listener_tests([groups.listener_means(packed=True)] if len(groups.keys) else []),
        plain_t=means.mean / plain.error,
        plain_p=plain.p(means.mean),
        cohen_d=means.mean / np.sqrt(variance * means.n),
        note=spread.note,
    )
