"""Finding the table of ratings in a CSV, TSV or XLSX file."""

import csv
import io
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar
from zipfile import ZipFile

import pandas as pd

from conversion.errors import listing
from evalapp.errors import StudyError
from evalapp.ratings.headers import roles_named
from evalapp.ratings.request import Request
from evalapp.ratings.sheet import Sheet, text_of

MOST_ROWS = 2_000_000
MOST_COLUMNS = 2000
MOST_CELLS = 60_000_000
MOST_BYTES = 500_000_000
_HEADER_WITHIN_ROWS = 50
_DELIMITERS = ",;\t|"
_REMEDY = 'Save it as "CSV UTF-8" or as .xlsx.'
_SHRINK = "Remove columns, empty ones too, or split it by test."

Cell = TypeVar("Cell")
Row = Sequence[object]


class _Header(NamedTuple):
    """Of two candidates, the greater is the likelier."""

    roles: int
    cells: int
    negated_index: int


def read_sheet(path: Path, request: Request) -> Sheet:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise StudyError(f"{path}: {suffix} files are not read. {_REMEDY}")
    try:
        _check_bytes(path, path.stat().st_size)
        if suffix in (".xlsx", ".xlsm"):
            return _worksheet(path, request)
        return _delimited(path, request)
    except OSError as error:
        raise StudyError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def _check_bytes(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise StudyError(f"{path} holds over {MOST_BYTES // 10**6} MB. {_SHRINK}")


def _limited(path: Path, rows: Iterable[Sequence[Cell]]) -> Iterator[Sequence[Cell]]:
    """`rows`, until there are too many. A short row counts as wide as it may be filled out to."""
    width = 0
    for count, row in enumerate(rows, 1):
        width = max(width, len(row))
        if count > MOST_ROWS:
            raise StudyError(f"{path} has over {MOST_ROWS:,} rows. Split it by test.")
        if width > MOST_COLUMNS or count * width > MOST_CELLS:
            raise StudyError(
                f"{path}, row {count}: the table passes {MOST_COLUMNS:,} columns or "
                f"{MOST_CELLS:,} cells. {_SHRINK}"
            )
        yield row


def _header(rows: Iterable[Row], request: Request) -> _Header:
    """The first row that names the most roles, since titles may stand above it."""
    found = [_Header(0, 0, 0)]
    for index, row in enumerate(islice(rows, _HEADER_WITHIN_ROWS)):
        cells = [text for text in map(text_of, row) if text]
        # One familiar word may as well be a title, or a system's name.
        roles = roles_named(cells, request)
        found.append(_Header(roles * (roles > 1), len(cells), -index))
    return max(found)


def _fitted(row: Row, width: int) -> Row:
    return row if len(row) == width else (*row, *[""] * width)[:width]


def _sheet(name: str, rows: Sequence[Row], header: _Header) -> Sheet:
    if not header.cells:
        raise StudyError(f"{name} is empty. It needs a row of headers, and a row for each answer.")
    start = 1 - header.negated_index
    headers, body = rows[start - 1], rows[start:]
    width = len(headers)
    for number, row in enumerate(body, start + 1):
        if len(row) > width and header.roles and any(map(text_of, row[width:])):
            raise StudyError(
                f"{name}, row {number}: there are {len(row)} cells under {width} headers "
                f"({listing(row)}). Put quotes around a value that holds the separator, as a "
                "decimal comma may, or give every column a header."
            )
    cells = pd.DataFrame([_fitted(row, width) for row in body], columns=range(width), dtype=object)
    return Sheet(name, headers, cells, pd.RangeIndex(start + 1, len(rows) + 1))


def _delimited(path: Path, request: Request) -> Sheet:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise StudyError(f"{path} is not UTF-8 text. {_REMEDY}") from error
    if "\0" in text:
        raise StudyError(f"{path} has NUL characters, so it is not UTF-8 text. {_REMEDY}")

    def records(source: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(source)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    start = text[: csv.field_size_limit()]
    headers = {mark: _header(records(start, mark, strict=False), request) for mark in _DELIMITERS}
    delimiter = max(headers, key=headers.__getitem__)
    rows: list[Row] = []
    try:
        # Strict, since an open quote would swallow the rows after it. Equal cells share memory.
        for record in _limited(path, records(text, delimiter, strict=True)):
            rows.append(tuple(map(sys.intern, record)))
    except csv.Error as error:
        raise StudyError(
            f"{path}, row {len(rows) + 1}: a quoted cell does not end where it should ({error}). "
            'Close the quotes right before the separator, and write a quote inside them as "".'
        ) from error
    return _sheet(str(path), rows, headers[delimiter])


def _worksheet(path: Path, request: Request) -> Sheet:
    sheets = _visible_sheets(path)
    headers = {title: _header(rows, request) for title, rows in sheets.items()}
    best = max(headers, key=headers.__getitem__)
    enough = max(min(headers[best].roles, len(request.needed)), 1)
    if len(rivals := [title for title in sheets if headers[title].roles >= enough]) > 1:
        raise StudyError(
            f"{path}: the sheets {listing(rivals)} all look like ratings. Hide all but one, or "
            "put their rows on one sheet."
        )
    if len(sheets) == 1:
        return _sheet(str(path), sheets[best], headers[best])
    sheet = _sheet(f"{path}, sheet '{best}'", sheets[best], headers[best])
    others = [title for title in sheets if title != best]
    sheet.notes.append(f"Read the sheet '{best}', and not {listing(others)}.")
    return sheet


def _trimmed(row: Row) -> Row:
    """Formatting can leave empty cells as far as the sheet's last column."""
    end = len(row)
    while end and row[end - 1] is None:
        end -= 1
    return row[:end]


def _visible_sheets(path: Path) -> dict[str, list[Row]]:
    # It is slow to import, and most ratings come as CSV.
    from openpyxl import load_workbook

    sheets = {}
    with path.open("rb") as file, warnings.catch_warnings():
        # They are of styles and extensions, which hold no ratings.
        warnings.simplefilter("ignore")
        try:
            _check_bytes(path, sum(member.file_size for member in ZipFile(file).infolist()))
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    # Some programs store a wrong size, which would cut rows off.
                    sheet.reset_dimensions()
                    sheets[sheet.title] = list(_limited(path, map(_trimmed, sheet.values)))
        except StudyError:
            raise
        # Damage surfaces as whatever the zip, XML or cell parser happens to raise.
        except Exception as error:
            raise StudyError(
                f"{path} is damaged, has a password, or is no workbook. {_REMEDY}"
            ) from error
    # A cell beyond the headers is a remark here, where no separator can have shifted it.
    for rows in sheets.values():
        width = max(map(len, rows), default=0)
        rows[:_HEADER_WITHIN_ROWS] = [_fitted(row, width) for row in rows[:_HEADER_WITHIN_ROWS]]
    return sheets or {"": []}
