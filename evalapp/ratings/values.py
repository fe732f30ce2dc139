"""What the text of a column means: numbers, flags, reasons and choices."""

import math
import re

import numpy as np
import pandas as pd

from evalapp.ratings.headers import key_of
from evalapp.ratings.request import Scale
from evalapp.ratings.sheet import Sheet, each

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "undefined", "-", "–", "—", "."}
_FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "t", "correct"], 1),
    **dict.fromkeys(["false", "no", "n", "f", "incorrect", "wrong"], 0),
}
_SIDES = {
    **dict.fromkeys(["a", "systema", "1", "first", "left"], "a"),
    **dict.fromkeys(["b", "systemb", "2", "second", "right"], "b"),
    **dict.fromkeys(["equal", "same", "tie", "neither", "nopreference", "nopref", "np"], "equal"),
}
# Forms export a point of a scale with its label, as in "4 - Good".
_NUMBER = re.compile(
    r"([-+]?(?:\d++[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)(?:\s*[-–:=(]\s*[^\W\d]\D*)?"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def is_missing(cells: pd.Series) -> pd.Series:
    return each(cells, lambda text: text.lower() in _MISSING, bool)


def _number(text: str) -> float:
    found = _NUMBER.fullmatch(text.replace("−", "-"))
    return float(found[1].replace(",", ".")) if found else math.nan


def _flag(text: str) -> float:
    return _FLAGS.get(text.lower(), _number(text))


def numbers(sheet: Sheet, cells: pd.Series, scale: Scale, off_scale: str) -> pd.Series:
    """NaN where missing. `off_scale` says what is wrong with a number outside `scale`."""
    values = each(cells, _number, float)
    given = ~is_missing(cells)
    sheet.refuse(
        given & ~np.isfinite(values), cells, "is not a number. Correct it, or empty the cell."
    )
    sheet.refuse(given & ~values.between(*scale), cells, off_scale)
    doubtful = each(cells, _THOUSANDS.fullmatch, bool) & (1000 * values).between(*scale)
    # Any other fraction in the column shows that the mark is a decimal one.
    if not (values[~doubtful] % 1 > 0).any():
        sheet.refuse(
            doubtful,
            cells,
            "could have decimals or a thousands separator. Remove the separator, or round it.",
        )
    return values


def scores(sheet: Sheet, cells: pd.Series, scale: Scale) -> pd.Series:
    return numbers(
        sheet,
        cells,
        scale,
        f"is off the scale of {scale[0]:g} to {scale[1]:g}. Correct it, or give the test's scale "
        "with --scale LOW HIGH.",
    )


def counts(sheet: Sheet, cells: pd.Series) -> pd.Series:
    values = each(cells, _number, float)
    sheet.refuse(
        ~values.isin(range(2, 1001)),
        cells,
        "is not a count from 2 to 1,000. Write how many speakers were offered.",
    )
    return values.astype(int)


def flags(sheet: Sheet, cells: pd.Series) -> pd.Series:
    """1 or 0, and NaN where missing."""
    values = each(cells, _flag, float)
    sheet.refuse(
        ~values.isin([0, 1]) & ~is_missing(cells), cells, "is neither yes nor no. Write 1 or 0."
    )
    return values


def reasons(cells: pd.Series, unstated: str) -> pd.Series:
    """A column that may give a reason, or only say yes or no."""

    def reason(text: str) -> str:
        if text.lower() in _MISSING | {"none"} or _flag(text) == 0:
            return ""
        return unstated if _flag(text) == 1 else text

    return each(cells, reason)


def choices(sheet: Sheet, cells: pd.Series, a: pd.Series, b: pd.Series) -> pd.Series:
    """A whole column gives either sides or the names of the systems preferred."""
    # Only letters lose their punctuation: -1 is not 1.
    sides = each(cells, lambda text: _SIDES.get(key_of(text) if text[0].isalpha() else text, ""))
    if (sides == cells).all():
        return sides
    chosen, first, second = (each(column, str.casefold) for column in (cells, a, b))
    named = sides.where(sides == "equal", "").mask(chosen == second, "b").mask(chosen == first, "a")
    remedy = "Write a, b or equal, in lower case, where a means that system_a was preferred."
    if (sides != "").all():
        if (named != "").all():
            sheet.refuse(named != sides, cells, f"could be a side or a system's name. {remedy}")
        spelled = dict(zip(cells[~chosen.duplicated()], sides[~chosen.duplicated()], strict=True))
        if read := [
            f"'{text}' as {side}" for text, side in spelled.items() if text.lower() != side
        ]:
            sheet.notes.append(f"Read the choice {', '.join(read)}.")
        return sides
    unknown = (named == "") & (sides == "")
    sheet.refuse(unknown, cells, f"is no side, and neither of the row's systems. {remedy}")
    sheet.refuse(named == "", cells, f"is a side, but other rows name a system. {remedy}")
    sheet.notes.append("Read each choice as the name of the system preferred.")
    return named
