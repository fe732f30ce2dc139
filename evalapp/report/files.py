"""The bytes of the exported files."""

import pandas as pd

from evalapp.report.charts import Scatter
from evalapp.report.findings import Findings
from evalapp.report.latex import latex_bytes
from evalapp.report.outline import describe
from evalapp.report.page import html_bytes
from evalapp.report.plots import draw

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which no text can run as a spreadsheet formula. Numbers stay numbers."""
    safe = table.rename(columns=_inert)
    for name, column in safe.items():
        if pd.api.types.is_string_dtype(column.dtype):
            safe[name] = pd.Series(map(_inert, column), index=column.index, dtype=object)
    text = safe.to_csv(index=False, lineterminator="\r\n", float_format="%.10g")
    # Excel needs the byte order mark to read accents; without any, it would only trip others up.
    return str(text).encode("utf-8" if text.isascii() else "utf-8-sig")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def report_files(findings: Findings, *, folders: bool) -> dict[str, bytes]:
    """The report, its plots and each test's main table. `folders` gives each test its own."""
    document, files, drawings = describe(findings), {}, {}
    for test in document.tests:
        folder = f"{test.name}/" if folders else ""
        files[f"{folder}summary.tex"] = latex_bytes(test.summary, simulated=findings.simulated)
        for chart in test.charts:
            drawing = drawings[test.name, chart.stem] = draw(chart, simulated=findings.simulated)
            files[f"{folder}{chart.stem}.svg"] = drawing.svg
            files[f"{folder}{chart.stem}.pdf"] = drawing.pdf
    for chart in (chart for part in document.objective for chart in part.charts):
        heard = isinstance(chart, Scatter)
        drawing = drawings["", chart.stem] = draw(chart, simulated=findings.simulated and heard)
        files |= {f"{chart.stem}.svg": drawing.svg, f"{chart.stem}.pdf": drawing.pdf}
    if tables := document.objective and document.objective[0].tables:
        files["objective.tex"] = latex_bytes(tables[0], simulated=False)
    return {"report.html": html_bytes(document, drawings)} | files
