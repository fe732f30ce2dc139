"""Names of any length, fitted beside a plot."""

import textwrap
from collections.abc import Sequence

import pandas as pd

from evalapp.report.document import printable

_LINE = 22


def _shortened(name: str, length: int) -> str:
    """A long name loses its middle, since names often differ at the end."""
    half = length // 2
    return name if len(name) <= length else f"{name[:half]}…{name[1 - half :]}"


def _on_two_lines(name: str) -> str:
    lines = textwrap.wrap(name, _LINE)
    if len(lines) > 2:
        lines = [(short := _shortened(name, 2 * _LINE))[:_LINE], short[_LINE:]]
    return "\n".join(lines)


def _distinct(short: list[str], whole: list[str]) -> list[str]:
    """Whole names take more room, but are better than short ones that cannot be told apart."""
    if len(set(short)) == len(set(whole)):
        return short
    return [textwrap.fill(name, _LINE + 8) for name in whole]


def fitted(names: Sequence[str]) -> list[str]:
    whole = list(map(printable, names))
    return _distinct(list(map(_on_two_lines, whole)), whole)


def row_labels(rows: pd.DataFrame) -> list[str]:
    """Two systems that do not fit on a line get one each."""
    whole = list(map(printable, rows["label"]))
    if "system_a" not in rows or max(map(len, whole)) <= _LINE:
        return fitted(whole)
    a, b = (
        [_shortened(printable(str(name)), _LINE) for name in rows[key]]
        for key in ("system_a", "system_b")
    )
    return _distinct([f"{first}\nvs {second}" for first, second in zip(a, b, strict=True)], whole)


def lines_in(labels: Sequence[str]) -> int:
    return 1 + max(label.count("\n") for label in labels)
