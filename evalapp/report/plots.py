"""Charts, drawn at about the width of a paper's column, which is also legible on a phone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator, PercentFormatter

from evalapp.report.charts import Bars, Chart, Matrix, Points, Scatter
from evalapp.report.labels import fitted, lines_in, row_labels
from evalapp.report.rows import MOST_LABELLED, numbered
from evalapp.report.scatter import draw_scatter
from evalapp.report.sheet import (
    ACCENT,
    AXIS_PT,
    COLUMN_PT,
    GRID,
    INK,
    LINE_PT,
    MUTED,
    PAPER,
    Drawing,
    Sheet,
    styled,
    width_pt,
)
from evalapp.report.wording import NO_DIFFERENCE, capital
from evalapp.stats.clustered import Floats

# Blue against orange survives every common colour blindness.
_SCALE = LinearSegmentedColormap.from_list(
    "scores", ["#b35806", "#f5b35e", "#cdd2da", "#74add1", "#1c6bb0"]
)
_PREFERENCES = {"First system": "#6cb4e4", "Neither": "#d5d9e0", "Second system": "#f0a73a"}
_OUTCOMES = {
    "Row is worse": "#f0a73a",
    capital(NO_DIFFERENCE): "#8a93a340",
    "Row is better": "#1c6bb0",
}
_DASHED: dict[str, Any] = {"linewidths": 0.8, "linestyles": [(0, (3, 2))]}
_NARROWEST_PT = 150
_NUMBERED_PT = 300


def draw(chart: Chart, *, simulated: bool) -> Drawing:
    if isinstance(chart, Matrix):
        with styled(chart.systems):
            return _matrix(chart, simulated).drawing()
    if isinstance(chart, Scatter):
        with styled(chart.rows["label"]):
            return draw_scatter(chart, simulated).drawing()
    assert isinstance(chart, Points | Bars)
    with styled([*chart.rows["label"], *chart.rows["group"]]):
        sheet = _points(chart, simulated) if isinstance(chart, Points) else _bars(chart, simulated)
        return sheet.drawing()


def _numbers(count: int) -> list[int]:
    """Those of `count` numbered rows that get a label."""
    return [1, *(int(n) for n in MaxNLocator(8).tick_values(0, count) if 1 < n <= count)]


def _row_sheet(
    rows: pd.DataFrame, simulated: bool, key: Sequence[tuple[str, Any]]
) -> tuple[Sheet, Floats]:
    """With the place of each row, from the top. A heading takes the place of a row."""
    groups = rows["group"]
    headed = ((groups != groups.shift()) & (groups != "")).to_numpy()
    places = np.arange(len(rows)) + np.cumsum(headed)
    slots = places[-1] + 1
    if numbered(rows):
        numbers = _numbers(len(rows))
        labels, labelled = [f"No. {n}" for n in numbers], places[np.array(numbers) - 1]
        height = _NUMBERED_PT * max(1, headed.sum())
    else:
        labels, labelled = row_labels(rows), places
        height = slots * (lines_in(labels) * LINE_PT + (7 if slots <= 16 else 1))
    headings = [group.replace("\n", " ") for group in fitted(list(map(capital, groups[headed])))]
    left = width_pt(labels) + 6 + 6 * headed.any()
    width = max(_NARROWEST_PT, COLUMN_PT - left - 16, 1.2 * width_pt(headings) - left)
    sheet = Sheet(
        (width, height), left=left, bottom=AXIS_PT, right=15, key=key, simulated=simulated
    )
    sheet.axes.set_ylim(slots - 0.4, -0.6)
    sheet.label_rows(labels, labelled)
    for heading, place in zip(headings, places[headed], strict=True):
        sheet.head_rows(heading, place - 0.9)
    return sheet, places


def _intervals(axes: Axes, rows: pd.DataFrame, places: Floats, colour: str) -> None:
    thin = numbered(rows)
    axes.hlines(places, rows["ci_low"], rows["ci_high"], colour, lw=0.5 if thin else 1.3)
    axes.plot(rows["mean"], places, "o", c=colour, ms=1.5 if thin else 4.5, mew=0, clip_on=False)


def _points(chart: Points, simulated: bool) -> Sheet:
    sheet, places = _row_sheet(chart.rows, simulated, [(chart.key, None)])
    axes, rows = sheet.axes, chart.rows
    low, high = chart.limits
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    axes.set_xticks([tick for tick in ticks if low <= tick <= high])
    # Lines stop at the headings, which may run over the axes.
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    for run in runs:
        axes.vlines(axes.get_xticks(), run[0] - 0.6, run[-1] + 0.6, GRID, lw=0.6, zorder=0)
        if chart.neutral is not None:
            axes.vlines(chart.neutral, run[0] - 0.6, run[-1] + 0.6, MUTED, **_DASHED)
    if "chance" in rows:
        axes.vlines(rows["chance"], places - 0.5, places + 0.5, INK, **_DASHED)
    if not numbered(rows):
        axes.hlines(places, low, high, GRID, lw=0.4, zorder=0)
    _intervals(axes, rows, places, ACCENT)
    axes.set(xlim=chart.limits, xlabel=chart.axis)
    if chart.percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return sheet


def _bars(chart: Bars, simulated: bool) -> Sheet:
    names = list(chart.shares.columns)
    colours: list[Any] = list(_SCALE(np.linspace(0, 1, len(names))))
    if chart.preference:
        colours = [_PREFERENCES[name] for name in names]
    sheet, places = _row_sheet(chart.rows, simulated, list(zip(names, colours, strict=True)))
    axes, half = sheet.axes, 0.5 if numbered(chart.rows) else 0.39
    shares = chart.shares.to_numpy(float)
    ys = places[:, None] + [-half, -half, half, half]
    for share, end, colour in zip(shares.T, shares.cumsum(axis=1).T, colours, strict=True):
        corners = np.dstack([np.c_[end - share, end, end, end - share], ys])[share > 0]
        axes.add_collection(PolyCollection(list(corners), facecolors=[colour], linewidths=0))
    if chart.preference:
        # Black in either theme, since the bars stay light.
        axes.vlines(np.full(len(places), 0.5), places - half, places + half, "black", **_DASHED)
        _intervals(axes, chart.rows, places, "black")
    axes.set(xlim=(0, 1), xticks=np.linspace(0, 1, 5), xlabel="Share of answers")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return sheet


def _runs(filled: npt.NDArray[np.bool_]) -> Path:
    """A line along each run in a row. A page's security policy may block an embedded image."""
    rows, edges = np.nonzero(np.diff(filled, prepend=False, append=False))
    return Path(np.c_[edges - 0.5, rows], np.resize([Path.MOVETO, Path.LINETO], len(rows)))


def _matrix(chart: Matrix, simulated: bool) -> Sheet:
    count = len(chart.systems)
    if named := count <= MOST_LABELLED:
        labels, places = fitted(chart.systems), list(range(count))
        side = count * max(lines_in(labels) * LINE_PT - 1.5, min(24, 170 / count))
    else:
        labels, places = [f"No. {n}" for n in _numbers(count)], [n - 1 for n in _numbers(count)]
        side = _NUMBERED_PT - 60
    room = width_pt(labels) + 6
    sheet = Sheet(
        (side, side),
        left=room,
        bottom=room + 4,
        right=max(6, COLUMN_PT - 4 - room - side),
        key=list(_OUTCOMES.items())[::-1],
        simulated=simulated,
    )
    axes = sheet.axes
    for outcome, colour in enumerate(_OUTCOMES.values(), start=-1):
        runs = _runs(chart.winners == outcome)
        axes.add_artist(PathPatch(runs, fill=False, ec=colour, lw=side / count, snap=False))
    axes.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5))
    axes.set_axis_off()
    if named:
        edges = np.arange(count - 1) + 0.5
        for rule in axes.hlines, axes.vlines:
            rule(edges, -0.5, count - 0.5, PAPER, lw=1)
    sheet.label_rows(labels, places)
    foot = count - 0.5 + 4 * count / side
    for label, x in zip(labels, places, strict=True):
        axes.text(x, foot, label, rotation=90, rotation_mode="anchor", ha="right", va="center")
    return sheet
