"""The analysis of each type of test, from the scored rows of its `responses.csv`."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from evalapp.stats.analysis import Analysis
from evalapp.stats.comparisons import between_systems, within_pairs
from evalapp.stats.estimates import (
    Groups,
    Proportions,
    mean_summary,
    proportion_summary,
    rate_summary,
)

_PAIR = ["system_a", "system_b"]
_SHARES = {"a": 1, "equal": 0.5, "b": 0}


def analyse_ratings(answers: pd.DataFrame) -> Analysis:
    groups = Groups.of(answers, answers["score"], ["system"])
    return Analysis(mean_summary(groups), between_systems(groups))


def analyse_ccr(answers: pd.DataFrame) -> Analysis:
    groups = Groups.of(answers, answers["score"], _PAIR)
    return Analysis(mean_summary(groups), within_pairs(groups, groups.means.spread()))


def analyse_preference(answers: pd.DataFrame) -> Analysis:
    """`mean` is the share for `system_a`, and `difference` that share less the other's."""
    share = answers["choice"].map(_SHARES).astype(float)
    groups = Groups.of(answers, share, _PAIR)
    summary = proportion_summary(groups)
    for choice in _SHARES:
        summary[f"share_{choice}"] = (answers["choice"] == choice).groupby(groups.member).mean()
    spread = Proportions.of(groups.means).spread_under(0.5)
    margins = Groups.of(answers, 2 * share - 1, _PAIR)
    comparisons = within_pairs(margins, spread._replace(error=2 * spread.error))
    comparisons[["ci_low", "ci_high"]] = 2 * summary[["ci_low", "ci_high"]] - 1
    return Analysis(summary, comparisons)


def analyse_abx(answers: pd.DataFrame) -> Analysis:
    groups = Groups.of(answers, answers["correct"], ["system"])
    return Analysis(rate_summary(groups, np.full(len(groups.keys), 0.5)), between_systems(groups))


def sinewave_rates(answers: pd.DataFrame, splits: Sequence[str] = ()) -> pd.DataFrame:
    groups = Groups.of(answers, answers["speaker"] == answers["answer"], ["alternatives", *splits])
    return rate_summary(groups, 1 / groups.keys["alternatives"].to_numpy(float))


def analyse_sinewave(answers: pd.DataFrame) -> Analysis:
    """It has no systems to compare: the tests against guessing are in the summary."""
    no_systems = answers[:0].assign(system="", score=0)
    return Analysis(sinewave_rates(answers), analyse_ratings(no_systems).comparisons)


ANALYSES: dict[str, Callable[[pd.DataFrame], Analysis]] = {
    "mos": analyse_ratings,
    "similarity": analyse_ratings,
    "dcr": analyse_ratings,
    "mushra": analyse_ratings,
    "ccr": analyse_ccr,
    "preference": analyse_preference,
    "abx": analyse_abx,
    "sinewave": analyse_sinewave,
}
