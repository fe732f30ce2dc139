"""Summaries and comparisons of ratings: `listener, system, sentence, score`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evalapp.stats.analysis import Analysis
from evalapp.stats.clustered import GroupMeans
from evalapp.stats.comparisons import listener_tests, verdicts


def analyse_ratings(ratings: pd.DataFrame, systems: Sequence[str]) -> Analysis:
    """A summary row for each of `systems` that has ratings, and a comparison for each two."""
    rated = set(ratings["system"].unique())
    names = pd.Index([system for system in systems if system in rated], dtype=object)
    system = names.get_indexer(ratings["system"])
    scores = ratings["score"].astype(float)
    means = GroupMeans(
        scores.to_numpy(), system, len(names), ratings["listener"], ratings["sentence"]
    )
    spread, plain = means.spread(), means.plain_spread()
    sd = np.sqrt(means.plain_variance * means.n)
    summary = pd.DataFrame(
        {
            "system": names,
            "n": means.n,
            "listeners": means.listeners,
            "sentences": means.sentences,
            "mean": means.mean,
            "sd": sd,
            "median": scores.groupby(system).median().to_numpy(),
            "ci_low": means.mean - spread.margin,
            "ci_high": means.mean + spread.margin,
            "ci_plain_low": means.mean - plain.margin,
            "ci_plain_high": means.mean + plain.margin,
            "note": spread.note,
        }
    )

    a, b = np.triu_indices(len(names), 1)
    difference = means.mean[a] - means.mean[b]
    spread, welch = means.difference_spread(a, b), means.welch_spread(a, b)
    by_listener = scores.groupby([system, ratings["listener"]]).mean().unstack().to_numpy()
    paired = [listener_tests(by_listener[i] - by_listener[j]) for i, j in zip(a, b, strict=True)]
    paired_t, paired_df, paired_p, wilcoxon_p = np.reshape(paired, (-1, 4)).T
    with np.errstate(invalid="ignore", divide="ignore"):
        squares = (means.n - 1) * sd**2
        pooled_sd = np.sqrt((squares[a] + squares[b]) / (means.n[a] + means.n[b] - 2))
        cohen_d = np.where(np.isnan(welch.error), np.nan, difference / pooled_sd)
    comparisons = pd.DataFrame(
        {
            "system_a": names[a],
            "system_b": names[b],
            **verdicts(difference, spread),
            "paired_t": paired_t,
            "paired_df": paired_df,
            "paired_p": paired_p,
            "wilcoxon_p": wilcoxon_p,
            "welch_t": difference / welch.error,
            "welch_df": welch.df,
            "welch_p": welch.p(difference),
            "cohen_d": cohen_d,
            "note": spread.note,
        }
    )
    return Analysis(summary, comparisons)
