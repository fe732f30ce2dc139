"""What each plot shows. Drawing is apart, so that the terminal needs no matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from evalapp.report.findings import TestFindings
from evalapp.report.outcomes import winners
from evalapp.report.rows import ranking, worth_rows
from evalapp.report.wording import INTERVAL, WORDING, capital, figure, scope
from evalapp.stats.analysis import Analysis
from evalapp.stats.clustered import Floats

_MOST_STEPS = 10
_BANDS = 5


@dataclass(frozen=True)
class Chart:
    stem: str
    """Of its files."""
    caption: str


@dataclass(frozen=True)
class Points(Chart):
    rows: pd.DataFrame
    """`label, group, mean, ci_low, ci_high`, and `chance` for a rate."""
    axis: str
    key: str
    limits: tuple[float, float]
    percent: bool = False
    neutral: float | None = None


@dataclass(frozen=True)
class Bars(Chart):
    rows: pd.DataFrame
    shares: pd.DataFrame
    """A row for each of `rows`, and a column for each answer."""
    preference: bool = False


@dataclass(frozen=True)
class Scatter(Chart):
    rows: pd.DataFrame
    """`label`; `mean, ci_low, ci_high` across; and `score, score_low, score_high` up."""
    axis: str
    score_axis: str
    percent: bool


@dataclass(frozen=True)
class Matrix(Chart):
    systems: Sequence[str]
    winners: Floats
    """1 where the row's system is better, −1 where it is worse, 0 for neither, or NaN."""


def _scale(test: TestFindings) -> tuple[float, float]:
    if WORDING[test.analysis.kind].share:
        return 0, 1
    scores = test.analysis.answers["score"]
    return test.scale or (np.floor(scores.min()), np.floor(scores.max()) + 1)


def estimates_chart(test: TestFindings, rows: pd.DataFrame, stem: str | None = None) -> Chart:
    words = WORDING[test.analysis.kind]
    if "share_a" in rows:
        names = {"share_a": "First system", "share_equal": "Neither", "share_b": "Second system"}
        shares = rows[list(names)].rename(columns=names)
        return Bars(
            stem or "preferences",
            f"How often each system was preferred. The point is the {words.measure} of the first, "
            f"with its {INTERVAL}, and the dashed line marks no preference.",
            rows,
            shares.loc[:, shares.any() | (shares.columns != "Neither")],
            preference=True,
        )
    caption, axis = f"{capital(words.measure)}, with its {INTERVAL}.", capital(words.measure)
    key = f"Lines: {INTERVAL}s"
    if paired := "system_a" in rows:
        key += "; above 0 favours the first"
    if "chance" in rows:
        caption += " The dashed line is the rate by guessing."
        key += "; dashed: chance"
    stem = stem or ("rates" if "chance" in rows else "means")
    return Points(stem, caption, rows, axis, key, _scale(test), words.share, 0 if paired else None)


def worths_chart(analysis: Analysis) -> Points:
    rows = worth_rows(analysis)
    return Points(
        "worths",
        "Bradley–Terry worths. They rank the systems, and have no intervals: the verdicts come "
        "from the comparisons.",
        rows.assign(ci_low=np.nan, ci_high=np.nan),
        "Bradley–Terry worth",
        "Worths sum to 1",
        (0, min(1, 1.1 * rows["mean"].max())),
    )


def distribution_chart(test: TestFindings, rows: pd.DataFrame) -> Bars:
    answers, (low, high) = test.analysis.answers, _scale(test)
    scores = answers["score"].to_numpy(float)
    caption = "The share of answers at each score."
    if high - low <= _MOST_STEPS and not (np.r_[scores, low, high] % 1).any():
        names, band = [figure(step, "g") for step in np.arange(low, high + 1)], scores - low
        if "system" in rows and len(test.labels) == len(names):
            key = (
                f"{name}:\N{NO-BREAK SPACE}{label}"
                for name, label in zip(names, test.labels, strict=True)
            )
            caption += f" {'; '.join(key)}."
    else:
        edges = np.linspace(low, high, _BANDS + 1)
        names = [f"{figure(a, '.4g')} to {figure(b, '.4g')}" for a, b in pairwise(edges)]
        band = np.digitize(scores, edges[1:-1])
        caption = "The share of answers in each band of scores, which includes its lower end."
    keys = ["system"] if "system" in rows else ["system_a", "system_b"]
    counts = answers.groupby([*keys, band.astype(int)]).size().unstack(fill_value=0)
    counts = counts.reindex(rows.set_index(keys).index, columns=range(len(names)), fill_value=0)
    shares = counts.div(counts.sum(axis=1), axis=0).set_axis(names, axis=1)
    return Bars("distribution", caption, rows, shares)


def differences_chart(analysis: Analysis) -> Matrix:
    systems, comparisons = pd.Index(ranking(analysis)), analysis.comparisons
    a, b = (systems.get_indexer(comparisons[key]) for key in ("system_a", "system_b"))
    cells = np.full((len(systems), len(systems)), np.nan)
    cells[a, b] = winners(comparisons)
    cells[b, a] = -cells[a, b]
    return Matrix(
        "differences",
        f"Significant differences after Holm's correction, {scope(analysis)}. A blank cell has "
        "no test.",
        list(map(str, systems)),
        cells,
    )
