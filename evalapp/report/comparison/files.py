"""A comparison as files."""

from collections.abc import Sequence

from evalapp.report.comparison.outline import outline, pairs_stem
from evalapp.report.comparison.plots import draw
from evalapp.report.comparison.results import Comparison
from evalapp.report.comparison.tables import distortion_table, identity_table
from evalapp.report.csv_file import csv_bytes
from evalapp.report.latex import latex_bytes
from evalapp.report.page import html_bytes

_TABLES = ("summary", "pairs", "sentences", "comparisons", "variance_ratios")
_PLOTS = ("distortion", "gaps", "variance_ratios", "trajectories")


def file_names(sizes: Sequence[int], audio: bool) -> list[str]:
    """All that `comparison_files` may give, known before anything is measured."""
    identity = ["identity"] * audio
    plots = [*_PLOTS, *identity, *map(pairs_stem, sizes)]
    return [
        "report.html",
        *(f"{stem}.csv" for stem in (*_TABLES, *identity)),
        *(f"{stem}.tex" for stem in ("summary", *identity)),
        *(f"plots/{stem}.{suffix}" for stem in plots for suffix in ("svg", "pdf")),
    ]


def comparison_files(comparison: Comparison) -> dict[str, bytes]:
    files = {f"{stem}.csv": csv_bytes(getattr(comparison, stem)) for stem in _TABLES}
    files["summary.tex"] = latex_bytes(distortion_table(comparison), simulated=False)
    if comparison.audio:
        files["identity.csv"] = csv_bytes(comparison.identity)
        files["identity.tex"] = latex_bytes(identity_table(comparison), simulated=False)
    document, drawings = outline(comparison), {}
    for chart in (chart for part in document.sections.values() for chart in part.charts):
        drawing = drawings["", chart.stem] = draw(chart)
        files[f"plots/{chart.stem}.svg"] = drawing.svg
        files[f"plots/{chart.stem}.pdf"] = drawing.pdf
    return files | {"report.html": html_bytes(document, drawings, "comparison.html")}
