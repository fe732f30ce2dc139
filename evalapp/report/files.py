"""The bytes of the exported files."""

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from evalapp.report.document import Document
from evalapp.report.findings import Findings
from evalapp.report.tables import describe
from evalapp.resources import bundled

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


def html_bytes(document: Document) -> bytes:
    environment = Environment(loader=FileSystemLoader(bundled("templates")), autoescape=True)
    return environment.get_template("report.html").render(document=document).encode()


def report_files(findings: Findings, *, folders: bool) -> dict[str, bytes]:
    return {"report.html": html_bytes(describe(findings))}
