"""The verdict of each statistical test, read from the analysis."""

from typing import Any

import numpy as np
import pandas as pd

from evalapp.report.wording import NO_DIFFERENCE, UNTESTED
from evalapp.stats.analysis import ALPHA, Analysis, Estimates


def winners(comparisons: pd.DataFrame) -> pd.Series:
    """1 where `system_a` is better, −1 where `system_b` is, 0 for neither, NaN for no test."""
    found = comparisons["significant"].astype("Float64").to_numpy(float, na_value=np.nan)
    return pd.Series(found * np.sign(comparisons["difference"].to_numpy(float)), comparisons.index)


def verdicts(comparisons: pd.DataFrame) -> list[str]:
    return [
        {1: f"favours {a}", -1: f"favours {b}", 0: NO_DIFFERENCE}.get(winner, UNTESTED)
        for a, b, winner in zip(
            comparisons["system_a"], comparisons["system_b"], winners(comparisons), strict=True
        )
    ]


def against_chance(row: Any) -> str:
    if pd.isna(row.p_chance):
        return UNTESTED
    if row.p_chance >= ALPHA:
        return "no difference from chance found"
    return "above chance" if row.mean > row.chance else "below chance"


def all_verdicts(estimates: Analysis | Estimates) -> dict[tuple[object, ...], str]:
    """By the two systems compared, or by the row of the summary that was tested against chance."""
    summary, comparisons = estimates.summary, estimates.comparisons
    compared = zip(comparisons["system_a"], comparisons["system_b"], strict=True)
    found: dict[tuple[object, ...], str] = dict(zip(compared, verdicts(comparisons), strict=True))
    if "chance" in summary:
        for row in summary.itertuples():
            name = row.system if "system" in summary else f"{row.alternatives:g} alternatives"
            found[(name,)] = against_chance(row)
    return found


def changed_by_exclusion(analysis: Analysis) -> list[tuple[str, str, str]]:
    """What was tested, then its verdicts without and with the excluded, where those differ."""
    if analysis.with_excluded is None:
        return []
    without = all_verdicts(analysis)
    return [
        (" vs ".join(map(str, key)), without.get(key, UNTESTED), verdict)
        for key, verdict in all_verdicts(analysis.with_excluded).items()
        if verdict != without.get(key, UNTESTED)
    ]
