"""The bytes of the exported report, and its plots and tables."""

from evalapp.report.charts import Scatter
from evalapp.report.document import Document
from evalapp.report.findings import Findings
from evalapp.report.latex import latex_bytes
from evalapp.report.outline import describe
from evalapp.report.page import html_bytes
from evalapp.report.plots import draw
from evalapp.report.sheet import Drawing

Drawings = dict[tuple[str, str], Drawing]
"""By the name of the test, or none, and the stem of the chart."""


def draw_all(document: Document, *, simulated: bool) -> Drawings:
    drawings = {
        (test.name, chart.stem): draw(chart, simulated=simulated)
        for test in document.tests
        for chart in test.charts
    }
    for chart in (chart for part in document.objective for chart in part.charts):
        drawings["", chart.stem] = draw(chart, simulated=simulated and isinstance(chart, Scatter))
    return drawings


def report_files(
    findings: Findings, *, folders: bool, drawings: Drawings | None = None
) -> dict[str, bytes]:
    """The report, its plots and each test's main table. `folders` gives each test its own."""
    document = describe(findings)
    drawings = drawings or draw_all(document, simulated=findings.simulated)
    folder = {"": ""} | {test.name: f"{test.name}/" * folders for test in document.tests}
    files = {"report.html": html_bytes(document, drawings)}
    for test in document.tests:
        table = latex_bytes(test.summary, simulated=findings.simulated)
        files[f"{folder[test.name]}summary.tex"] = table
    for (name, stem), drawing in drawings.items():
        files[f"{folder[name]}{stem}.svg"] = drawing.svg
        files[f"{folder[name]}{stem}.pdf"] = drawing.pdf
    if tables := document.objective and document.objective[0].tables:
        files["objective.tex"] = latex_bytes(tables[0], simulated=False)
    return files
