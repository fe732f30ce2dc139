"""Intervals and tests for objective measures, with the sentence as the unit.

A table has `system, pair, sentence` and a column for each measure, with NaN for no value. What
several speaker pairs make of one sentence is not independent, so it is averaged first.
"""

import numpy as np
import pandas as pd

from evalapp.stats.clustered import Floats, Spread
from evalapp.stats.comparisons import one_sample, verdicts
from evalapp.stats.speaker_pairs import FEWEST_PAIRS_TESTED


def summarise(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """`system, n, sentences, mean, ci_low, ci_high, note`, in the table's order of systems."""
    cells = _cells(table, measure)
    by_sentence = _means(cells, "sentence")
    mean, spread = _over_sentences(by_sentence, "the values do not vary, so no interval")
    return pd.DataFrame(
        {
            "system": cells.columns,
            "n": cells.count().to_numpy(int),
            "sentences": np.isfinite(by_sentence).sum(axis=1),
            "mean": mean,
            "ci_low": mean - spread.margin,
            "ci_high": mean + spread.margin,
            "note": spread.note,
        }
    )


def compare_systems(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Paired t-tests of each two systems that have the measure, on the items that both have.

    The columns are `system_a, system_b, difference, ci_low, ci_high, t, df, p, p_holm,
    significant, sentences, note`. The difference is a less b, whichever way is better.
    """
    systems, differences = _differences(table, measure)
    by_sentence = _means(differences, "sentence")
    mean, spread = _over_sentences(by_sentence, "the differences do not vary, so no test")
    sentences = np.isfinite(by_sentence).sum(axis=1)
    return systems.assign(**verdicts(mean, spread), sentences=sentences, note=spread.note)


def compare_across_pairs(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """In how many speaker pairs each system is higher and, from four pairs, a test over them."""
    systems, differences = _differences(table, measure)
    by_pair = _means(differences, "pair").round(10)
    pairs = np.isfinite(by_pair).sum(axis=1)
    mean, over_pairs = one_sample(by_pair)
    over_sentences = one_sample(_means(differences, "sentence"))[1]
    # The pairs share sentences, whose luck moves them all together. So what the pairs add to the
    # independent variance goes on top of the main test's.
    independent = one_sample(differences.to_numpy(float).T)[1].error ** 2
    error = np.sqrt(over_sentences.error**2 + np.maximum(over_pairs.error**2 - independent, 0))
    enough = pairs >= FEWEST_PAIRS_TESTED
    error = np.where(enough, error, np.nan)
    df = np.where(np.isnan(error), np.nan, np.minimum(over_pairs.df, over_sentences.df))
    note = np.select(
        [~enough, np.isnan(error)],
        [f"fewer than {FEWEST_PAIRS_TESTED} pairs, so no test", "too little variation for a test"],
        "",
    )
    higher, lower = (by_pair > 0).sum(axis=1), (by_pair < 0).sum(axis=1)
    return systems.assign(
        pairs=pairs,
        pairs_a_higher=higher,
        pairs_b_higher=lower,
        winner_changes=(higher > 0) & (lower > 0),
        **verdicts(mean, Spread(error, df, note)),
        note=note,
    )


def _cells(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row for each pair and sentence, and a column for each system."""
    keys = [table[key] for key in ("pair", "sentence", "system")]
    cells = table[measure].astype(float).groupby(keys, dropna=False).mean().unstack()
    return cells.reindex(columns=table["system"].unique())


def _differences(table: pd.DataFrame, measure: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The names of each two systems, and a column of differences for them."""
    cells = _cells(table, measure).dropna(axis=1, how="all")
    a, b = np.triu_indices(cells.shape[1], 1)
    values = cells.to_numpy(float)
    return (
        pd.DataFrame({"system_a": cells.columns[a], "system_b": cells.columns[b]}),
        pd.DataFrame(values[:, a] - values[:, b], cells.index),
    )


def _means(cells: pd.DataFrame, level: str) -> Floats:
    """(columns, each sentence or pair)"""
    return cells.groupby(level=level, dropna=False).mean().to_numpy(float).T


def _over_sentences(by_sentence: Floats, constant: str) -> tuple[Floats, Spread]:
    mean, spread = one_sample(by_sentence)
    sentences = np.isfinite(by_sentence).sum(axis=1)
    lacks = {
        "not measured": sentences == 0,
        "one sentence, so no interval": sentences == 1,
        constant: np.isnan(spread.error),
    }
    return mean, spread._replace(note=np.select(list(lacks.values()), list(lacks), ""))
