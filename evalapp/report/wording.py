"""The words and number formats of each type of test."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from conversion.errors import listing
from evalapp.stats.analysis import ALPHA, Analysis

CONFIDENCE = f"{1 - ALPHA:.0%}"
INTERVAL = f"{CONFIDENCE} interval"
SIMULATED = "Simulated listeners"
NO_DIFFERENCE = "no difference found"
FOR_THE_SPEAKERS = "for the speakers tested"
UNTESTED = "cannot be tested"
CUT_NOTE = "Intervals stop at the ends of the scale here, and are whole in the CSV files."
MOST_NAMED = 4
"""A sentence counts the names beyond these."""


def figure(value: float, form: str = ".2f") -> str:
    return "" if pd.isna(value) else format(value, f"z{form}").replace("-", "−")


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else figure(p, ".3f")


def joined(items: Iterable[object], word: str = "and", most: int = MOST_NAMED) -> str:
    names = [str(item) for item in items]
    if not 1 < len(names) <= most:
        return listing(names, most)
    return f"{', '.join(names[:-1])} {word} {names[-1]}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def scope(analysis: Analysis) -> str:
    """What a verdict is limited to."""
    pairs = analysis.answers.get("pair", pd.Series())
    return "for the speaker pairs tested" if (pairs != "").any() else FOR_THE_SPEAKERS


@dataclass(frozen=True)
class Wording:
    test: str
    measure: str
    beats: str = "was rated higher than"
    """Between the names of the better system and the worse."""
    share: bool = False
    """Whether the measure is a proportion."""

    @property
    def unit(self) -> str:
        return "percentage points" if self.share else "points"

    def value(self, value: float) -> str:
        return figure(value, ".1%" if self.share else ".2f")

    def gap(self, difference: float) -> str:
        difference = round(difference, 10)  # so that one gap rounds one way in every table
        return figure(100 * difference, ".1f") if self.share else figure(difference)

    def interval(self, low: float, high: float) -> str:
        return "" if pd.isna(low) else f"{self.value(low)} to {self.value(high)}"

    def gap_interval(self, low: float, high: float) -> str:
        return "" if pd.isna(low) else f"{self.gap(low)} to {self.gap(high)}"


WORDING = {
    "mos": Wording("mean opinion score (MOS) test", "mean opinion score"),
    "similarity": Wording("speaker similarity test", "mean similarity score"),
    "dcr": Wording("degradation category rating (DCR) test", "mean degradation score"),
    "mushra": Wording("MUSHRA test", "mean MUSHRA score"),
    "ccr": Wording("comparison category rating (CCR) test", "mean comparison score"),
    "preference": Wording("preference test", "preference score", "was preferred to", share=True),
    "abx": Wording(
        "ABX test", "identification rate", "was taken for the target more often than", share=True
    ),
    "sinewave": Wording("sinewave speaker identification test", "identification rate", share=True),
}
