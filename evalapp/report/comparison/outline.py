"""A comparison's report: what it says and shows, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import pandas as pd

from conversion.errors import counted
from conversion.grid import UNCONVERTED
from conversion.pair_scores import TRACED_COEFFICIENT
from evalapp.report.charts import Points
from evalapp.report.comparison import tables
from evalapp.report.comparison.plots import (
    MOST_NAMED_PAIRS,
    MOST_SERIES,
    ByCoefficient,
    ByPair,
    Trajectories,
)
from evalapp.report.comparison.results import Comparison, at_size
from evalapp.report.comparison.tables import NAMES, against_best, trained_on
from evalapp.report.document import Part, Table
from evalapp.report.wording import INTERVAL, figure, joined

_DRAWN_IN_THE_THESIS = ("dkpls", "mlgmm-d", "gmm-f", "gmm-d")
_MOST_PAIR_ROWS = 200


@dataclass(frozen=True)
class Outline:
    title: str
    warnings: Sequence[str]
    found: Sequence[str]
    sections: Mapping[str, Part]
    """By anchor."""


def outline(comparison: Comparison) -> Outline:
    largest = comparison.sizes[-1]
    best, *others = comparison.ranking(largest)
    others.sort(key=lambda method: method not in _DRAWN_IN_THE_THESIS)
    drawn = [best, *others][:MOST_SERIES]
    sections = {"distortion": _distortion(comparison)}
    if comparison.audio:
        sections["identity"] = _identity(comparison)
    sections |= {
        "pairs": _pairs(comparison, drawn),
        "variance": _variance(comparison, drawn),
        "methods": Part("Methods", _methods(comparison)),
    }
    warnings = [*comparison.failures, *comparison.cautions]
    return Outline(comparison.corpus, warnings, findings(comparison), sections)


def findings(comparison: Comparison) -> list[str]:
    found = []
    for size in comparison.sizes:
        means = at_size(comparison.summary, size).set_index("method")
        for measure in (measure for measure in NAMES if measure in means):
            best, gaps = against_best(comparison, size, measure)
            extreme, unit = ("lowest", " dB") if measure == "mcd" else ("highest", "")
            lead = f"has the {extreme} {NAMES[measure]}:" if len(gaps) > 1 else "has a"
            lead += "" if len(gaps) > 1 else f" {NAMES[measure]} of"
            found.append(
                f"With {trained_on(size)}, {best} {lead} {figure(means[measure][best])}{unit}, "
                f"against {figure(means[measure][UNCONVERTED])}{unit} unconverted. {_verdict(gaps)}"
            )
    return found


def pairs_stem(size: int) -> str:
    return f"pairs-{size}"


def _verdict(gaps: pd.DataFrame) -> str:
    close = gaps[~gaps["significant"].fillna(False) | (gaps["mean"] < 0)]
    if gaps["p"].isna().all():
        return "There is too little to test."
    if close.empty:
        return f"Its lead{' over each other method' * (len(gaps) > 1)} is significant."
    names = close["label"].replace(UNCONVERTED, "the unconverted source")
    return f"It has no significant lead over {joined(names, 'or')}."


def _points(
    stem: str, caption: str, rows: pd.DataFrame, axis: str, *, neutral: float | None = None
) -> Points:
    values = rows[["mean", "ci_low", "ci_high"]].to_numpy(float).ravel()
    values = np.append(values, [] if neutral is None else neutral)
    low, high = np.nanmin(values), np.nanmax(values)
    room = 0.05 * (high - low) or 0.1
    groups = rows["train"].map(trained_on) if rows["train"].nunique() > 1 else ""
    rows = rows[["label", "mean", "ci_low", "ci_high"]].assign(group=groups).reset_index(drop=True)
    limits = (low - room, high + room)
    return Points(stem, caption, rows, axis, f"Lines: {INTERVAL}s", limits, neutral=neutral)


def _means(comparison: Comparison, measure: str) -> pd.DataFrame:
    names = {f"{measure}_{end}": end for end in ("ci_low", "ci_high")}
    rows = comparison.summary.sort_values(["train", measure], ascending=[True, measure == "mcd"])
    return rows.rename(columns={"method": "label", measure: "mean", **names})


def _converted(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["label"] != UNCONVERTED]


def _gap_tables(comparison: Comparison, measure: str) -> list[Table]:
    return [tables.gap_table(comparison, size, measure) for size in comparison.sizes]


def _distortion(comparison: Comparison) -> Part:
    means = _converted(_means(comparison, "mcd"))
    caption = f"The mean over pairs, with its {INTERVAL}. The unconverted source is left out."
    charts = [_points("distortion", caption, means, "Mel-cepstral distortion (dB)")]
    bests, by_size = zip(
        *(against_best(comparison, n, "mcd") for n in comparison.sizes), strict=True
    )
    if len(gaps := _converted(pd.concat(by_size))):
        caption = (
            f"How far each method is behind the best, {joined(dict.fromkeys(bests), 'or')}. "
            "These intervals are paired, so they leave out how hard each sentence is."
        )
        charts.append(_points("gaps", caption, gaps, "Gap to the best (dB)", neutral=0))
    shown = [tables.distortion_table(comparison), *_gap_tables(comparison, "mcd")]
    return Part("Distortion", charts=charts, tables=shown)


def _identity(comparison: Comparison) -> Part:
    caption = f"θst, with its {INTERVAL}. Above 0 is nearer the target than the source."
    shown = [tables.identity_table(comparison), tables.identification_table(comparison)]
    return Part(
        "Speaker identity",
        charts=[_points("identity", caption, _means(comparison, "theta_st"), "θst", neutral=0)],
        tables=[*shown, *_gap_tables(comparison, "theta_st")],
    )


def _pairs(comparison: Comparison, drawn: list[str]) -> Part:
    charts, shown = [], []
    for size, rows in comparison.pairs.groupby("train"):
        caption = f"Distortion for each speaker pair with {trained_on(size)}"
        few = rows.groupby(["source", "target"]).ngroups <= MOST_NAMED_PAIRS
        caption += f", and its {INTERVAL}." if few else ", from the easiest pair."
        if rows["method"].isin(drawn).any():
            charts.append(ByPair(pairs_stem(size), caption, drawn, rows))
        table = tables.pair_table(comparison, size, comparison.ranking(size))
        shown.append(table.head(_MOST_PAIR_ROWS, "pairs.csv"))
    return Part("Speaker pairs", charts=charts, tables=shown)


def _variance(comparison: Comparison, drawn: list[str]) -> Part:
    size, example = comparison.sizes[-1], comparison.example
    ratios = ByCoefficient(
        "variance_ratios",
        f"Each coefficient's variance over the target's, with {trained_on(size)} and before any "
        f"postfilter. Under 1 is smoother than the target. The bands are {INTERVAL}s.",
        drawn,
        at_size(comparison.variance_ratios, size),
    )
    traces = Trajectories(
        "trajectories",
        f"The start of sentence {example.sentence} of {example.pair}, converted, against the "
        "target aligned to it. Gaps are frames too quiet to be scored.",
        drawn,
        example.trajectories,
        f"Coefficient {TRACED_COEFFICIENT}",
    )
    shown = [tables.feature_table(comparison)]
    return Part("Smoothing and excitation", charts=[ratios, traces], tables=shown)


def _methods(comparison: Comparison) -> list[str]:
    def span(ids: Sequence[str]) -> str:
        return " to ".join(dict.fromkeys([ids[0], ids[-1]]))

    pairs = counted(comparison.summary["pairs"].max(), "speaker pair")
    text = [
        f"Each method was trained for {pairs} of {comparison.corpus}, on the first "
        f"{joined(comparison.sizes, most=99)} of the sentences that all the speakers share "
        f"({span(comparison.train)}), and tested on the last {len(comparison.test)} "
        f"({span(comparison.test)}), with evalapp {version('evalapp')}. A method's settings are "
        "its defaults, but for those after its name.",
        "Features were measured before any postfilter. All methods of one working rate and F0 "
        "tracker were scored on one alignment of each test sentence, over the frames where both "
        "speakers are within 20 dB of their mean power. Mel-cepstral distortion leaves out the "
        "energy term.",
        "Intervals and paired t-tests take the test sentence as the unit, after averaging over the "
        "pairs, so they speak of new sentences from these speakers. From four pairs, "
        "comparisons.csv also has a test across pairs.",
    ]
    if comparison.audio:
        voices = (
            f"{name} ({voice.category}{f', {voice.f0_hz:.0f} Hz' if voice.f0_hz else ''})"
            for name, voice in comparison.voices.items()
        )
        text.append(
            "θst is the mean log-likelihood ratio per frame of the synthesised audio, between "
            "Gaussian mixtures of the target's and the source's MFCCs. These were fitted on each "
            f"speaker's {trained_on(len(comparison.train))}. Those, and the unconverted "
            "source, were vocoded. Unless it was given, a speaker's category was guessed from "
            f"their mean F0: {joined(voices, most=200)}."
        )
    return text
