"""Ratings gathered elsewhere, as the checked table that the statistics take."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from evalapp.ratings.answers import Ratings, ratings_of
from evalapp.ratings.files import read_sheet
from evalapp.ratings.request import Request, Scale
from evalapp.ratings.sheet import Sheet

__all__ = ["Ratings", "clean_ratings", "read_ratings"]


def read_ratings(
    path: Path, kind: str, *, columns: Mapping[str, str] | None = None, scale: Scale | None = None
) -> Ratings:
    """Of a CSV, TSV or XLSX file. `columns` maps roles to headers, or to "" to leave one out."""
    request = Request.checked(kind, columns, scale)
    return ratings_of(read_sheet(path, request), request)


def clean_ratings(
    frame: pd.DataFrame,
    kind: str,
    *,
    columns: Mapping[str, str] | None = None,
    scale: Scale | None = None,
) -> Ratings:
    """As `read_ratings`. Messages name a row by its label in the index."""
    request = Request.checked(kind, columns, scale)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    cells = frame.reset_index(named) if named else frame
    sheet = Sheet("The table", list(cells.columns), cells, frame.index)
    return ratings_of(sheet, request)
