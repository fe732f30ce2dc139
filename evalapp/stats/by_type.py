"""What differs among the types of test: the value of an answer, its groups, and its estimates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from evalapp.stats.analysis import Estimates
from evalapp.stats.comparisons import between_systems, within_pairs
from evalapp.stats.estimates import (
    Groups,
    Proportions,
    mean_summary,
    proportion_summary,
    rate_summary,
)

PAIR = ("system_a", "system_b")
_SHARES = {"a": 1, "equal": 0.5, "b": 0}


@dataclass(frozen=True)
class Kind:
    keys: tuple[str, ...]
    """The columns that a row of the summary is for."""
    value: Callable[[pd.DataFrame], pd.Series]
    summarise: Callable[[Groups], pd.DataFrame]
    compare: Callable[[Groups], pd.DataFrame]
    no_difference: float | None = None
    """For systems heard in pairs, the value that favours neither."""
    lead_per_unit: float = 1
    """A preference's share s is a lead of s − (1 − s), so twice its distance from a half."""
    splits: tuple[str, ...] = ("pair", "pair_type")

    def groups(self, answers: pd.DataFrame, before: Sequence[str] = ()) -> Groups:
        return Groups.of(answers, self.value(answers), [*before, *self.keys])

    def estimates(self, answers: pd.DataFrame) -> Estimates:
        groups = self.groups(answers)
        return Estimates(self.summarise(groups), self.compare(groups))


def _preference_summary(groups: Groups) -> pd.DataFrame:
    shares = {
        f"share_{choice}": (groups.values == value).groupby(groups.member).mean().to_numpy()
        for choice, value in _SHARES.items()
    }
    return proportion_summary(groups).assign(**shares)


def _preference_comparisons(groups: Groups) -> pd.DataFrame:
    """`difference` is the share for `system_a` less the share for `system_b`."""
    proportions = Proportions.of(groups.means)
    spread = proportions.spread_under(0.5)
    low, high = proportions.interval()
    rows = within_pairs(groups.rescaled(2, -1), spread._replace(error=2 * spread.error))
    return rows.assign(ci_low=2 * low - 1, ci_high=2 * high - 1)


def _nothing_to_compare(groups: Groups) -> pd.DataFrame:
    nobody = pd.DataFrame(columns=["listener", "system", "sentence", "score"])
    return between_systems(_RATING.groups(nobody))


_RATING = Kind(("system",), lambda answers: answers["score"], mean_summary, between_systems)

KINDS = {
    **dict.fromkeys(["mos", "similarity", "dcr", "mushra"], _RATING),
    "ccr": Kind(
        PAIR,
        lambda answers: answers["score"],
        mean_summary,
        lambda groups: within_pairs(groups, groups.means.spread()),
        no_difference=0,
    ),
    "preference": Kind(
        PAIR,
        lambda answers: answers["choice"].map(_SHARES),
        _preference_summary,
        _preference_comparisons,
        no_difference=0.5,
        lead_per_unit=2,
    ),
    "abx": Kind(
        ("system",),
        lambda answers: answers["correct"],
        lambda groups: rate_summary(groups, np.full(len(groups.keys), 0.5)),
        partial(between_systems, rates=True),
    ),
    "sinewave": Kind(
        ("alternatives",),
        lambda answers: answers["speaker"] == answers["answer"],
        lambda groups: rate_summary(groups, 1 / groups.keys["alternatives"].to_numpy(float)),
        _nothing_to_compare,
        splits=("text_shown", "own_voice", "taught"),
    ),
}
