"""From a sheet to a checked row for each answer."""

import math
from typing import NamedTuple

import pandas as pd

from conversion.errors import counted
from evalapp.ratings import values, webmushra, wide
from evalapp.ratings.doubts import doubts
from evalapp.ratings.headers import find_roles, require_roles
from evalapp.ratings.request import ASSUMED, Request, Scale
from evalapp.ratings.sheet import Sheet, each

_UNSTATED = {"excluded": "excluded in the file", "check": "check"}
_NAMES = ("listener", "system", "system_a", "system_b", "sentence", "speaker")
_SUMMARIES = {"total", "sum", "mean", "average", "median", "std"}


class Ratings(NamedTuple):
    table: pd.DataFrame
    """A row for each answer, with the type's columns and then the optional ones."""
    notes: list[str]
    """What was skipped, assumed or doubted, in sentences."""
    scale: Scale | None


def ratings_of(sheet: Sheet, request: Request) -> Ratings:
    texts = _answered(sheet, _texts(sheet, request), request)
    _check_names(sheet, texts)
    table = pd.DataFrame({role: _parsed(sheet, texts, role, request) for role in texts})
    for role in (role for role in request.own if role not in table):
        table[role], note = ASSUMED[role]
        sheet.notes.append(note)
    notes = [*sheet.notes, *doubts(sheet, table, request)]
    table = table[[role for role in request.roles if role in table]].reset_index(drop=True)
    return Ratings(table.infer_objects(), notes, request.scale)


def _texts(sheet: Sheet, request: Request) -> pd.DataFrame:
    """A column of text for each role that the sheet has."""
    known = webmushra.known_headers(sheet, request)
    found = find_roles(sheet, request, known)
    if systems := wide.system_columns(sheet, request, found):
        return wide.lengthened(sheet, found, systems)
    hint = wide.HINT * wide.may_be_wide(request, found)
    require_roles(sheet, request, [*found, *["listener"] * bool(known)], hint)
    texts = sheet.texts(list(found.values())).set_axis(list(found), axis=1)
    if "listener" not in found:
        return texts.assign(listener=webmushra.numbered_sessions(sheet, texts))
    return texts


def _answered(sheet: Sheet, texts: pd.DataFrame, request: Request) -> pd.DataFrame:
    answers = texts[request.answer]
    empty = values.is_missing(answers)
    # NA may be somebody's initials, or a system.
    for role in texts.columns.intersection(["speaker", "system_a", "system_b"]):
        names = texts[role].unique()
        empty &= (answers == "") | ~answers.isin(names)
    if empty.all():
        raise sheet.error(
            f"there are no answers under the headers. If they are in another column, use "
            f"--column {request.answer}=HEADER."
        )
    if empty.any():
        sheet.notes.append(f"Skipped {sheet.rows(empty)} with no answer.")
    texts = texts[~empty]
    unused = [role for role in ASSUMED if role in texts and (texts[role] == "").all()]
    return texts.drop(columns=unused)


def _parsed(sheet: Sheet, texts: pd.DataFrame, role: str, request: Request) -> pd.Series:
    cells = texts[role]
    match role:
        case "score" if request.scale:
            return values.scores(sheet, cells, request.scale)
        case "choice":
            return values.choices(sheet, cells, texts["system_a"], texts["system_b"])
        case "alternatives":
            return values.counts(sheet, cells)
        case "correct" | "text_shown":
            return values.flags(sheet, cells).fillna(0).astype(int)
        case "own_voice" | "taught" | "passed":
            flags = values.flags(sheet, cells)
            return flags if flags.hasnans else flags.astype(int)
        case "simulated":
            return values.flags(sheet, cells) == 1
        case "response_ms" | "audio_ms":
            return values.numbers(sheet, cells, (0, math.inf), "is negative. Correct it.")
        case "excluded" | "check":
            return values.reasons(cells, _UNSTATED[role])
    return cells


def _check_names(sheet: Sheet, texts: pd.DataFrame) -> None:
    sheet.refuse(
        each(texts["listener"], lambda name: name.lower() in _SUMMARIES, bool),
        texts["listener"],
        "looks like a summary of other rows. Delete the row, or rename the listener.",
    )
    checks = values.reasons(texts.get("check", pd.Series("", texts.index)), "check") != ""
    if checks.all():
        raise sheet.error(
            "the column 'check' marks every row as an attention check, which leaves no answers. "
            "If it means something else, leave it out with --column check=."
        )
    if checks.any():
        sheet.notes.append(f"Left {counted(checks.sum(), 'row')} of checks out of the scores.")
    for role in texts.columns.intersection(_NAMES):
        # An attention check need not be of any system or sentence.
        sheet.refuse(
            (texts[role] == "") & (~checks | (role == "listener")),
            texts[role],
            "is empty, in a row with an answer. Fill it in, or delete the row.",
        )
