"""The findings and main tables, printed."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evalapp.report.document import Table, printable
from evalapp.report.findings import Findings
from evalapp.report.objective import SPEAKER_PAIRS
from evalapp.report.outline import describe
from evalapp.report.sentences import comparisons_elsewhere
from evalapp.report.wording import SIMULATED

_MOST_ROWS = 35
_FIRST_ROWS = 15
_MOST_COMPARISONS = 15


def print_findings(findings: Findings) -> None:
    document, console = describe(findings), Console(highlight=False)
    console.print(_text(document.title, "bold"))
    if document.warning:
        console.print(_text(document.warning, "bold yellow"))
    for test in document.tests:
        label = f" ({SIMULATED.lower()})" if findings.simulated else ""
        _print_part(console, test.title + label, test.found)
        if test.summary.rows:
            _print_table(console, test.summary)
        notes = list(test.notes)
        if test.comparisons and test.comparison_count <= _MOST_COMPARISONS:
            _print_table(console, test.comparisons)
        elif test.comparison_count:
            notes.append(comparisons_elsewhere(test.comparison_count))
        _print_part(console, "", notes)
    for part in document.objective:
        if part.title != SPEAKER_PAIRS:
            _print_part(
                console, part.title or "Objective measures", [] if part.title else part.text
            )
            for table in part.tables:
                _print_table(console, table)
    _print_part(console, document.listeners.title, document.listeners.text)
    _print_part(console, "", document.lead)


def print_table(table: Table) -> None:
    _print_table(Console(highlight=False), table)


def _text(text: str, style: str = "") -> Text:
    """Names are the user's, so nothing in them is markup, and a pipe may not encode them."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = printable(text).replace("−", "-").replace("–", "-")
    if not encoding.lower().startswith("utf"):
        plain = plain.replace("θ", "theta_")
    return Text(plain.encode(encoding, "replace").decode(encoding), style)


def _print_part(console: Console, title: str, paragraphs: Iterable[str]) -> None:
    lines = [_text(title, "bold underline")] * bool(title) + list(map(_text, paragraphs))
    if lines:
        console.print("", *lines, sep="\n")


def _print_table(console: Console, table: Table) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    for index, header in enumerate(table.headers):
        numeric = index in table.numeric
        shown.add_column(
            _text(header), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold"
        )
    if len(table.rows) > _MOST_ROWS:
        table = table.head(_FIRST_ROWS, "the exported report")
    for row in table.rows:
        shown.add_row(*(_text(cell, "italic" if len(row) == 1 else "") for cell in row))
    console.print("", _text(table.title, "bold"), sep="\n")
    console.print(shown)
    console.print(_text(" ".join(table.notes), "dim"))
