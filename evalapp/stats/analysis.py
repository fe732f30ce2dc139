"""The result of analysing one test."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

ALPHA = 0.05


class Estimates(NamedTuple):
    """The rows of `summary.csv` and `comparisons.csv`. A `note` says why a figure is empty."""

    summary: pd.DataFrame
    comparisons: pd.DataFrame


@dataclass(frozen=True)
class Analysis:
    """A table that does not apply to the type of test, or to these answers, has no rows."""

    kind: str
    answers: pd.DataFrame
    """The scored rows: no checks, and no excluded listeners."""
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    breakdown: pd.DataFrame
    """The summary's columns for each `value` of each `split`, such as each speaker pair."""
    across_pairs: pd.DataFrame
    """Each comparison over the speaker pairs: whether its winner changes, and its test."""
    worths: pd.DataFrame
    """Bradley–Terry, for three or more systems compared in pairs."""
    listeners: pd.DataFrame
    """`listener, answers, excluded, flags, agreement`."""
    checks: pd.DataFrame
    """`check, n, passed`: each kind of attention check or control, and the share passed."""
    reliability: dict[str, float]
    """`agreement` and `split_half`, or NaN."""
    with_excluded: Estimates | None
    """The same estimates with the excluded listeners put back, if there are any."""
    notes: list[str] = field(default_factory=list)

    def scores(self) -> pd.Series:
        """One figure for each system: its mean, or for systems heard in pairs, its worth.

        Two such systems have no worths, and get their own side of the mean.
        """
        if "system" in self.summary:
            return self.summary.set_index("system")["mean"]
        if len(self.summary) != 1 or "system_a" not in self.summary:
            return self.worths.set_index("system")["worth"].astype(float)
        [(a, b, mean)] = self.summary[["system_a", "system_b", "mean"]].to_numpy()
        return pd.Series({a: mean, b: 1 - mean if self.kind == "preference" else -mean})

    def tables(self) -> dict[str, pd.DataFrame]:
        """By the stems of their files. The first three are there even when empty."""
        tables = {
            "across_pairs": self.across_pairs,
            "worths": self.worths,
            "checks": self.checks,
            "reliability": pd.DataFrame([self.reliability]).dropna(how="all"),
        }
        if self.with_excluded:
            tables |= {f"{k}_with_excluded": t for k, t in self.with_excluded._asdict().items()}
        further = {name: table for name, table in tables.items() if len(table)}
        return {
            "summary": self.summary,
            "comparisons": self.comparisons,
            "breakdown": self.breakdown,
        } | further
