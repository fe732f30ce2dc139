"""The plots that set several methods side by side: the thesis's Figures 7.1 to 7.4."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from conversion.arrays import Floats
from conversion.features import FRAMES_PER_SECOND
from evalapp.report import plots
from evalapp.report.charts import Chart
from evalapp.report.labels import fitted, lines_in
from evalapp.report.sheet import (
    ACCENT,
    AXIS_PT,
    COLUMN_PT,
    GRID,
    LINE_PT,
    MUTED,
    Drawing,
    Sheet,
    styled,
    width_pt,
)

# Okabe and Ito's colours, and shapes that still differ in grey.
_COLOURS = (ACCENT, "#e69f00", "#009e73", "#cc79a7")
_MARKERS = "os^D"
MOST_SERIES = len(_COLOURS)
MOST_NAMED_PAIRS = 16

_PANEL_PT = 46
_TRACED_FRAMES = 3 * FRAMES_PER_SECOND // 2


@dataclass(frozen=True)
class Series(Chart):
    methods: Sequence[str]
    """At most `MOST_SERIES`. A method's place here gives its colour in every plot."""


@dataclass(frozen=True)
class ByPair(Series):
    rows: pd.DataFrame
    """Those of `pairs.csv`, for one training size."""


@dataclass(frozen=True)
class ByCoefficient(Series):
    rows: pd.DataFrame
    """Those of `variance_ratios.csv`, for one training size."""


@dataclass(frozen=True)
class Trajectories(Series):
    trajectories: Mapping[str, Floats]
    axis: str


def draw(chart: Chart) -> Drawing:
    if isinstance(chart, ByPair):
        with styled([*chart.methods, *chart.rows["source"], *chart.rows["target"]]):
            return _by_pair(chart).drawing()
    if isinstance(chart, ByCoefficient | Trajectories):
        with styled(chart.methods):
            sheet = _traces(chart) if isinstance(chart, Trajectories) else _by_coefficient(chart)
            return sheet.drawing()
    return plots.draw(chart, simulated=False)


def _sheet(height: float, left: float, key: Sequence[tuple[str, str]]) -> Sheet:
    names = [name.replace("\n", "") for name in fitted([name for name, _ in key])]
    width = max(COLUMN_PT - left - 12, 150, width_pt(names) + 10 - left)
    named = [(name, colour) for name, (_, colour) in zip(names, key, strict=True)]
    return Sheet((width, height), left=left, bottom=AXIS_PT, right=8, key=named, simulated=False)


def _styles(chart: Series, present: Sequence[str]) -> list[tuple[str, str, str]]:
    every = zip(chart.methods, _COLOURS, _MARKERS, strict=False)
    return [style for style in every if style[0] in present]


def _show_scale(axes: Axes, steps: int) -> None:
    axes.yaxis.set_visible(True)
    axes.yaxis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", length=0, labelcolor=MUTED)
    axes.grid(axis="y", color=GRID, lw=0.6)
    axes.set_axisbelow(True)


def _by_pair(chart: ByPair) -> Sheet:
    styles = _styles(chart, list(chart.rows["method"]))
    table = chart.rows.pivot(index=["source", "target"], columns="method")
    key, places = [style[:2] for style in styles], np.arange(len(table))
    if len(table) > MOST_NAMED_PAIRS:
        table = table.sort_values(("mcd", styles[0][0]), kind="stable")
        sheet = _sheet(150, AXIS_PT, key)
        for method, colour, marker in styles:
            sheet.axes.plot(places + 1, table["mcd", method], marker, c=colour, ms=2.5, mew=0)
        _show_scale(sheet.axes, 6)
        sheet.axes.set(xlabel="Speaker pair", ylabel="Mel-cepstral distortion (dB)")
        return sheet
    labels = fitted([":".join(pair) for pair in table.index])
    row_pt = max(5 * len(styles), lines_in(labels) * LINE_PT) + 7
    sheet = _sheet(row_pt * len(table), width_pt(labels) + 6, key)
    axes = sheet.axes
    for index, (method, colour, marker) in enumerate(styles):
        ys = places + (index - (len(styles) - 1) / 2) * 5 / row_pt
        axes.hlines(ys, table["mcd_ci_low", method], table["mcd_ci_high", method], colour, lw=1)
        axes.plot(table["mcd", method], ys, marker, c=colour, ms=3.8, mew=0)
    for edge in places[:-1] + 0.5:
        axes.axhline(edge, c=GRID, lw=0.4, zorder=0)
    axes.grid(axis="x", color=GRID, lw=0.6)
    axes.set(axisbelow=True, ylim=(len(table) - 0.5, -0.5), xlabel="Mel-cepstral distortion (dB)")
    sheet.label_rows(labels, places)
    return sheet


def _by_coefficient(chart: ByCoefficient) -> Sheet:
    styles = _styles(chart, list(chart.rows["method"]))
    sheet = _sheet(140, AXIS_PT + 2, [style[:2] for style in styles])
    axes = sheet.axes
    for method, colour, marker in styles:
        rows = chart.rows[chart.rows["method"] == method]
        x = rows["coefficient"]
        axes.fill_between(x, rows["ci_low"], rows["ci_high"], color=colour, alpha=0.18, lw=0)
        axes.plot(x, rows["variance_ratio"], c=colour, lw=1, marker=marker, ms=2.8, mew=0)
    _show_scale(axes, 6)
    axes.set(xlabel="Mel-cepstral coefficient", ylabel="Variance ratio", xmargin=0.02)
    axes.set_ylim(0, max(1.02, axes.get_ylim()[1]))
    axes.set_xticks([1, *range(4, chart.rows["coefficient"].max() + 1, 4)])
    return sheet


def _traces(chart: Trajectories) -> Sheet:
    styles = _styles(chart, list(chart.trajectories))
    key = [*(style[:2] for style in styles), ("Target", MUTED)]
    sheet = _sheet(_PANEL_PT * max(len(styles), 2), AXIS_PT + 6, key)
    axes, share, first = sheet.axes, 1 / len(styles), None
    for index, (method, colour, _) in enumerate(styles):
        bounds = (0, 1 - (index + 0.92) * share, 1, 0.88 * share)
        panel = axes.inset_axes(bounds, sharex=axes, sharey=first)
        first = first or panel
        converted, target = chart.trajectories[method]
        scored = np.flatnonzero(np.isfinite(target))
        frames = np.arange(scored[0], scored[-1] + 1)[:_TRACED_FRAMES]
        panel.plot(frames / FRAMES_PER_SECOND, target[frames], c=MUTED, lw=0.6)
        panel.plot(frames / FRAMES_PER_SECOND, converted[frames], c=colour, lw=1.1)
        panel.spines[:].set_visible(False)
        panel.xaxis.set_visible(False)
        _show_scale(panel, 3)
    axes.set(xlim=(frames[[0, -1]] + [-2, 2]) / FRAMES_PER_SECOND, xlabel="Time in the source (s)")
    axes.yaxis.set_visible(True)
    axes.set_yticks([])
    axes.set_ylabel(chart.axis, labelpad=AXIS_PT - 4)
    return sheet
