"""Results in words and rounded figures, for the terminal and the HTML report alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Table:
    """`numeric` holds the indices of the columns that align right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int]
    caption: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Document:
    title: str
    lead: str
    warning: str = ""
    sections: Sequence[Section] = field(default_factory=list)


def figure(value: float, form: str = ".2f") -> str:
    return "" if pd.isna(value) else format(value, form)


def interval(low: float, high: float, form: str = ".2f") -> str:
    return "" if pd.isna(low) else f"{low:{form}} to {high:{form}}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else figure(p, ".3f")
