"""Listening scores against an objective measure, with each system named beside its point."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import Bbox

from evalapp.report.charts import Scatter
from evalapp.report.labels import fitted, lines_in
from evalapp.report.rows import MOST_LABELLED
from evalapp.report.sheet import ACCENT, GRID, INK, LINE_PT, MUTED, Sheet, width_pt
from evalapp.report.wording import INTERVAL
from evalapp.stats.clustered import Floats

_SIZE_PT = 200, 150
_MOST_NAMED = 8
_GAP_PT = 3
_MOST_STEPS = 4


def draw_scatter(chart: Scatter, simulated: bool) -> Sheet:
    rows = chart.rows.sort_values("score", ascending=False, kind="stable")
    names, remarks = fitted(rows["label"]), [f"Lines: {INTERVAL}s"]
    if len(names) > MOST_LABELLED:
        names = []
    elif len(names) > _MOST_NAMED:
        remarks[:0] = (f"{n}: {name}".replace("\n", " ") for n, name in enumerate(names, start=1))
        names = [str(n + 1) for n in range(len(names))]
    key = [(remark, None) for remark in remarks]
    sheet = Sheet(_SIZE_PT, left=40, bottom=30, right=6, key=key, simulated=simulated)
    axes = sheet.axes
    axes.yaxis.set_visible(True)
    axes.spines["left"].set_visible(True)
    axes.tick_params("y", length=2.5, width=0.6, color=MUTED, labelcolor=INK)
    axes.grid(color=GRID, lw=0.5)
    axes.set_axisbelow(True)
    axes.hlines(rows["score"], rows["ci_low"], rows["ci_high"], ACCENT, lw=0.8, alpha=0.5)
    axes.vlines(rows["mean"], rows["score_low"], rows["score_high"], ACCENT, lw=0.8, alpha=0.5)
    axes.plot(rows["mean"], rows["score"], "o", c=ACCENT, ms=4.5, mew=0)
    axes.margins(0.14)
    axes.set(xlabel=chart.axis, ylabel=chart.score_axis)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if chart.percent:
        axes.set_yticks([tick for tick in axes.get_yticks()[1:-1] if -0.001 < tick < 1.001])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _name_points(axes, names, rows[["mean", "score"]].to_numpy(float))
    return sheet


def _name_points(axes: Axes, names: Sequence[str], points: Floats) -> None:
    """Each name takes the nearest free corner of its point, and is left out if there is none."""
    low, high = np.transpose([axes.get_xlim(), axes.get_ylim()])
    places = (points - low) / (high - low) * _SIZE_PT
    taken = [Bbox([place - 2, place + 2]) for place in places]
    for name, point, place in zip(names, points, places, strict=False):
        size = np.array([width_pt([name]), lines_in([name]) * LINE_PT - 1])
        for step, up, right in product(range(_MOST_STEPS), (1, -1), (1, -1)):
            offset = np.array([right * _GAP_PT, up * (_GAP_PT + step * LINE_PT)])
            corners = np.sort([place + offset, place + offset + size * [right, up]], axis=0)
            inside = (corners >= 0).all() and (corners <= np.add(_SIZE_PT, 4)).all()
            if inside and not Bbox(corners).padded(2, 0).count_overlaps(taken):
                taken.append(Bbox(corners))
                leader = {"arrowstyle": "-", "lw": 0.4, "color": MUTED, "shrinkA": 0}
                axes.annotate(
                    name,
                    point,
                    (offset[0], offset[1]),
                    textcoords="offset points",
                    ha="left" if right > 0 else "right",
                    va="bottom" if up > 0 else "top",
                    arrowprops=leader if step else None,
                )
                break
