"""Coverage as tables and plots: the thesis's Table 4.1, and P4's Figures 1–3."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.special import stdtrit

from conversion.errors import counted, listing
from conversion.measures.coverage import MEASURES, Coverage
from evalapp.report.csv_file import csv_bytes
from evalapp.report.document import Table
from evalapp.report.sheet import ACCENT, GRID, INK, MUTED, Drawing, Sheet, styled
from evalapp.report.terminal import print_table
from evalapp.stats.clustered import Floats

_PLOTS = {
    "coverage": "Spectral distortion (dB)",
    "outliers_2_db": "Frames over 2 dB (%)",
    "outliers_4_db": "Frames over 4 dB (%)",
}
FILES = [
    "coverage.csv",
    "speakers.csv",
    *(f"{stem}.{form}" for stem in _PLOTS for form in ("svg", "pdf")),
]

_DATABASES = {
    "own": ("Same speaker", ACCENT, "o-"),
    "best other": ("Best other", "#b35806", "s--"),
    "other": ("Other speakers", MUTED, "^:"),
}
_TRANSPARENT_DB = 1


def summary(coverage: Coverage) -> pd.DataFrame:
    """Means over the covered speakers, by whose frames cover them."""
    scores, own = coverage.scores, np.eye(len(coverage.speakers), dtype=bool)
    groups = {"own": scores[own]}
    if len(own) > 2:
        best = np.where(own[:, :, None], np.inf, scores[..., 0].mean(axis=-1)).argmin(axis=1)
        covered, sizes = np.indices(best.shape)
        groups["best other"] = scores[covered, best, sizes]
    if len(own) > 1:
        groups["other"] = scores[~own]
    rows = pd.DataFrame(product(groups, coverage.sizes), columns=["database", "sentences"])
    return rows.join(_estimates(np.vstack([group.mean(axis=0) for group in groups.values()])))


def by_speaker(coverage: Coverage) -> pd.DataFrame:
    cells = product(coverage.speakers, coverage.speakers, coverage.sizes)
    rows = pd.DataFrame(cells, columns=["speaker", "database", "sentences"])
    return rows.join(_estimates(coverage.scores.reshape(-1, *coverage.scores.shape[-2:])))


def print_coverage(coverage: Coverage) -> None:
    rows = []
    for database, group in summary(coverage).groupby("database", sort=False):
        for n, row in enumerate(group.to_dict("records")):
            low, high = row["sd_db_ci_low"], row["sd_db_ci_high"]
            rows.append(
                [
                    "" if n else _DATABASES[database][0],
                    str(row["sentences"]),
                    f"{row['sd_db']:.2f}",
                    "" if np.isnan(low) else f"{low:.2f} to {high:.2f}",
                    f"{row['percent_over_2_db']:.1f}",
                    f"{row['percent_over_4_db']:.2f}",
                ]
            )
    headers = ["Database", "Sentences", "SD, dB", "95% interval", ">2 dB, %", ">4 dB, %"]
    notes = [
        "The spectral distortion (SD) left when each frame of "
        f"{counted(len(coverage.test_sentences), 'test sentence')} is replaced by the nearest in "
        "a database. Intervals are over test sentences. Transparent quality needs under "
        f"{_TRANSPARENT_DB} dB, under 2% of frames over 2 dB, and none over 4."
    ]
    table = Table(f"Coverage of {listing(coverage.speakers)}", headers, rows, range(1, 6), notes)
    print_table(table)


def coverage_files(coverage: Coverage) -> dict[str, bytes]:
    means = summary(coverage)
    contents = [csv_bytes(means), csv_bytes(by_speaker(coverage))]
    for measure, axis in zip(MEASURES, _PLOTS.values(), strict=True):
        with styled([]):
            drawing = _plot(means, measure, axis)
        contents += [drawing.svg, drawing.pdf]
    return dict(zip(FILES, contents, strict=True))


def _estimates(scores: Floats) -> pd.DataFrame:
    """From (rows, sentences, measures): means, with 95% t intervals if there are two sentences."""
    count, columns = scores.shape[1], {}
    for measure, values in zip(MEASURES, np.moveaxis(scores, -1, 0), strict=True):
        sentences = pd.DataFrame(values)
        mean, half = sentences.mean(axis=1), stdtrit(count - 1, 0.975) * sentences.sem(axis=1)
        columns[measure] = mean
        columns[f"{measure}_ci_low"] = (mean - half).clip(lower=0)
        columns[f"{measure}_ci_high"] = (mean + half).clip(upper=100)
    return pd.DataFrame(columns).assign(test_sentences=count)


def _plot(means: pd.DataFrame, measure: str, axis: str) -> Drawing:
    key: list[tuple[str, str | None]] = [_DATABASES[d][:2] for d in means["database"].unique()]
    if means["test_sentences"].max() > 1:
        key.append(("Means with 95% intervals", None))
    sheet = Sheet((200, 140), left=34, bottom=30, key=key, simulated=False)
    axes = sheet.axes
    for database, rows in means.groupby("database", sort=False):
        _, colour, style = _DATABASES[database]
        sizes = rows["sentences"]
        axes.vlines(sizes, rows[f"{measure}_ci_low"], rows[f"{measure}_ci_high"], colour, lw=0.9)
        axes.plot(sizes, rows[measure], style, c=colour, lw=1.1, ms=4, mew=0, clip_on=False)
    if measure == "sd_db":
        axes.axhline(_TRANSPARENT_DB, c=MUTED, lw=0.6)
        where = axes.get_yaxis_transform()
        axes.annotate(
            "Transparent", (0, _TRANSPARENT_DB), (2, -9), where, "offset points", color=MUTED
        )
    axes.set(xscale="log", xlabel="Sentences in the database", ylabel=axis)
    ticks = _spaced(sorted(set(means["sentences"])))
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.minorticks_off()
    levels = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, axes.dataLim.y1 or 1)
    axes.set(yticks=levels, ylim=(0, 1.04 * levels[-1]))
    axes.yaxis.set_visible(True)
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.grid(axis="y", color=GRID, lw=0.6)
    axes.set_axisbelow(True)
    return sheet.drawing()


def _spaced(sizes: list[int]) -> list[int]:
    """Those whose labels have room on a logarithmic axis."""
    kept, least_ratio = sizes[:1], (sizes[-1] / sizes[0]) ** 0.1
    for size in sizes[1:]:
        if size >= kept[-1] * least_ratio:
            kept.append(size)
    return kept
