"""Results in words and rounded figures, for the terminal, HTML and LaTeX alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass, replace

from evalapp.report.charts import Chart

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


@dataclass(frozen=True)
class Table:
    """A row of one cell heads the rows under it. `numeric` has the columns that align right."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    notes: Sequence[str] = ()

    def head(self, most: int, rest: str) -> "Table":
        """At most `most` rows. `rest` names the export that has them all."""
        if len(self.rows) <= most:
            return self
        note = f"These are the first {most} rows, and {rest} has all."
        return replace(self, rows=self.rows[:most], notes=[note, *self.notes])


@dataclass(frozen=True)
class Part:
    title: str = ""
    text: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class TestSection:
    name: str
    title: str
    found: Sequence[str]
    summary: Table
    comparisons: Table | None
    """Unless there are none, or too many to list."""
    comparison_count: int
    notes: Sequence[str]
    parts: Sequence[Part]
    """Everything but `found`, in the order of a full report."""

    @property
    def charts(self) -> list[Chart]:
        return [chart for part in self.parts for chart in part.charts]


@dataclass(frozen=True)
class Document:
    title: str
    warning: str
    lead: Sequence[str]
    tests: Sequence[TestSection]
    listeners: Part
    objective: Sequence[Part]
    methods: Sequence[str]


def plain(value: object) -> object:
    """A document or any piece of it, for JSON. A chart keeps only its name and caption."""
    if is_dataclass(value):
        kept = fields(Chart if isinstance(value, Chart) else value)
        return {field.name: plain(getattr(value, field.name)) for field in kept}
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    return value


def printable(text: str) -> str:
    """Without the control characters that would drive a terminal, or break XML or TeX."""
    return _CONTROLS.sub(" ", text)
