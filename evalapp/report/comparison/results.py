"""What a comparison measured, and the tables that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from conversion.arrays import Floats
from conversion.grid import UNCONVERTED
from conversion.pair_scores import FEATURE_MEASURES
from evalapp.stats.objective import compare_across_pairs, compare_systems, summarise

IDENTITY_MEASURES = ("theta_st", "nearer_target", "identified")
ALL_PAIRS = "all"
PAIR_TYPES = (ALL_PAIRS, "cross-gender", "same-gender", "male-to-male", "female-to-female")
"""The columns of Table 6.5."""

_TESTED = ("mcd", "theta_st")
_ACROSS_PAIRS = {
    "pairs": "pairs",
    "pairs_a_higher": "pairs_a_higher",
    "pairs_b_higher": "pairs_b_higher",
    "p_holm": "p_holm_across_pairs",
}


def at_size(table: pd.DataFrame, size: int) -> pd.DataFrame:
    return table[table["train"] == size]


class Voice(NamedTuple):
    category: str
    f0_hz: float | None


class Example(NamedTuple):
    """The sentence whose trajectories are drawn."""

    pair: str
    sentence: str
    trajectories: Mapping[str, Floats]
    """By method, (2, frames): converted, and the aligned target."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Each table's `train` column has the number of training sentences."""

    corpus: str
    train: Sequence[str]
    test: Sequence[str]
    sentences: pd.DataFrame
    """A row for each training size, pair, method and test sentence."""
    variance_ratios: pd.DataFrame
    example: Example
    voices: Mapping[str, Voice]
    """Only where there is audio."""
    failures: Sequence[str]
    cautions: Sequence[str]
    """Why a method is missing, at one training size or all."""

    @property
    def audio(self) -> bool:
        return "theta_st" in self.sentences

    @cached_property
    def sizes(self) -> list[int]:
        return sorted(self.sentences["train"].unique().tolist())

    @property
    def measures(self) -> list[str]:
        known = (*FEATURE_MEASURES, "misalignment_ms", *IDENTITY_MEASURES)
        return [measure for measure in known if measure in self.sentences]

    def ranking(self, size: int) -> list[str]:
        """The methods, from the lowest distortion."""
        rows = at_size(self.summary, size).sort_values("mcd", kind="stable")
        return [method for method in rows["method"] if method != UNCONVERTED]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each method's mean over pairs."""
        return self._means(self._items, [])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return self._means(self._items, ["source", "target"])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Paired tests of each two methods. A difference is the first's less the second's."""
        tables = []
        for size, items in self._items.groupby("train"):
            for measure in (measure for measure in _TESTED if measure in items):
                across = compare_across_pairs(items, measure)[list(_ACROSS_PAIRS)]
                table = compare_systems(items, measure).join(across.rename(columns=_ACROSS_PAIRS))
                tables.append(table.assign(measure=measure, train=size))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def identity(self) -> pd.DataFrame:
        """θst and the identification rates by type of pair. Empty without audio."""
        if not self.audio:
            return pd.DataFrame()
        items = self._items.drop(columns=[m for m in self.measures if m not in IDENTITY_MEASURES])
        categories = {name: voice.category for name, voice in self.voices.items()}
        source, target = items["source"].map(categories), items["target"].map(categories)
        adult = source.isin(["female", "male"]) & target.isin(["female", "male"])
        members = [
            source.notna(),
            adult & (source != target),
            adult & (source == target),
            (source == "male") & (target == "male"),
            (source == "female") & (target == "female"),
        ]
        typed = [items[m].assign(pair_type=t) for t, m in zip(PAIR_TYPES, members, strict=True)]
        return self._means(pd.concat(typed, ignore_index=True), ["pair_type"])

    @cached_property
    def _items(self) -> pd.DataFrame:
        rows = self.sentences
        return rows.assign(system=rows["method"], pair=rows["source"] + ":" + rows["target"])

    def _means(self, items: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        keys = ["train", *by, "method"]
        groups = items.groupby(keys, sort=False)
        table = groups[[m for m in self.measures if m in items]].mean().reset_index()
        for measure in (measure for measure in _TESTED if measure in items):
            parts = (summarise(own, measure) for _, own in items.groupby(keys[:-1], sort=False))
            intervals = pd.concat(parts, ignore_index=True)
            for end in "ci_high", "ci_low":
                table.insert(table.columns.get_loc(measure) + 1, f"{measure}_{end}", intervals[end])
        if "source" not in by:
            table["pairs"] = groups["pair"].nunique().to_numpy()
        return table.assign(sentences=len(self.test), train=table.pop("train"))
