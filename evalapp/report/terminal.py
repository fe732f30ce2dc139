"""A document, printed."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from evalapp.report.document import Document
from evalapp.report.findings import Findings
from evalapp.report.tables import describe


def print_document(document: Document) -> None:
    # Names are the user's text, so nothing in them is markup.
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    console.print(document.title, style="bold")
    if document.warning:
        console.print(document.warning, style="bold yellow")
    console.print(document.lead)
    for section in document.sections:
        console.print(f"\n{section.title}", style="bold")
        for paragraph in section.text:
            console.print(paragraph)
        for table in section.tables:
            shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
            for index, header in enumerate(table.headers):
                shown.add_column(
                    header, justify="right" if index in table.numeric else "left", overflow="fold"
                )
            for row in table.rows:
                shown.add_row(*row)
            console.print(shown)
            console.print(table.caption, style="dim")


def print_findings(findings: Findings) -> None:
    print_document(describe(findings))
