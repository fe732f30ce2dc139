"""The cells under a row of headers, as text, and the messages that point into them."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from conversion.errors import counted
from evalapp.errors import StudyError
from evalapp.formulas import unguarded
from evalapp.ratings.request import OPTIONAL

# Pasted text brings characters that nobody can see.
_INVISIBLE = str.maketrans({"\ufeff": "", "\u200b": "", "\xa0": " "})


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", unguarded(cell.translate(_INVISIBLE)).strip())
    if pd.isna(cell) is True:
        return ""
    # A gap turns a column of whole numbers into floats, and listener 7 is not "7.0".
    return str(cell).removesuffix(".0")


def each(cells: pd.Series, convert: Callable[..., object], dtype: type = object) -> pd.Series:
    """`convert` runs once for each distinct value, of which ratings have few."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    converted: np.ndarray = np.array([convert(value) for value in distinct], dtype)
    return pd.Series(converted[codes], cells.index, dtype, cells.name)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


class Sheet:
    def __init__(
        self, name: str, headers: Sequence[object], cells: pd.DataFrame, row_names: pd.Index
    ) -> None:
        self.name = name
        self.headers = [text_of(header) for header in headers]
        self.notes: list[str] = []
        self._cells = cells.reset_index(drop=True)
        self._row_names = row_names

    def column(self, position: int) -> pd.Series:
        cells = self._cells.iloc[:, position].rename(self.headers[position])
        # Among values of several types, True and 1 would count as one.
        if pd.api.types.infer_dtype(cells).startswith("mixed"):
            return cells.map(text_of).astype(object)
        return each(cells, text_of)

    def texts(self, positions: Sequence[int]) -> pd.DataFrame:
        """These columns, less the rows in which they are empty or repeat their headers."""
        table = pd.DataFrame({position: self.column(position) for position in positions})
        repeated = (table == [self.headers[position] for position in positions]).all(axis=1)
        if repeated.any():
            self.notes.append(f"Skipped {self.rows(repeated)} with the headers again.")
        return table[~repeated & (table != "").any(axis=1)]

    def rows(self, marked: pd.Series) -> str:
        """How many rows are marked, and where to find one."""
        count = int(marked.sum())
        first = self._row_names[marked.idxmax()]
        return f"{counted(count, 'row')} ({'the first is ' * (count > 1)}row {first})"

    def error(self, problem: str) -> StudyError:
        return StudyError(f"{self.name}: {problem}")

    def refuse(self, wrong: pd.Series, cells: pd.Series, problem: str) -> None:
        """Stop at the first `wrong` row, if there is one. `problem` follows its cell's value."""
        if count := int(wrong.sum()):
            first = int(wrong.to_numpy().argmax())
            value = quoted(cells.iloc[first]) if cells.iloc[first] else "cell"
            spare = f" To ignore the column, use --column {cells.name}=." * (cells.name in OPTIONAL)
            raise StudyError(
                f"{self.name}, row {self._row_names[cells.index[first]]}: "
                f"the {cells.name} {value} {problem}"
                + f" The same goes for {counted(count - 1, 'more row')}." * (count > 1)
                + spare
            )
