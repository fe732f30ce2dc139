"""Tables with a column for each system."""

import re

import pandas as pd

from conversion.errors import listing
from evalapp.ratings.request import Request
from evalapp.ratings.sheet import Sheet, quoted

HINT = (
    " A table with a column for each system is read if its only other columns are the listener "
    "and the sentence, which may be empty."
)
# Numbers that would pass for scores.
_NO_SYSTEM = re.compile(
    r"(?<![a-z])(age|sex|gender|id|index|order|position|block|session|group|trial|page|time|"
    r"timestamp|date|duration|experience|comments?|notes?|mean|average|avg|median|total|sum|sd|std)"
    r"(?![a-z])"
)


def system_columns(sheet: Sheet, request: Request, found: dict[str, int]) -> list[int]:
    """Without both a listener and a sentence, the other headers might as well be those."""
    if not may_be_wide(request, found) or not {"listener", "sentence"} <= set(found):
        return []
    others = [at for at, header in enumerate(sheet.headers) if header and at not in found.values()]
    names = [sheet.headers[at] for at in others]
    if len(set(names)) < max(len(names), 2) or any(_NO_SYSTEM.search(n.lower()) for n in names):
        return []
    scored = (sheet.column(at).str.match(r"[-+−]?\d").any() for at in others)
    return others if all(scored) else []


def may_be_wide(request: Request, found: dict[str, int]) -> bool:
    return {"system", "score"} <= set(request.own).difference(found)


def lengthened(sheet: Sheet, found: dict[str, int], systems: list[int]) -> pd.DataFrame:
    """A row for each score, which keeps its row's number."""
    names = {at: sheet.headers[at] for at in systems}
    sheet.notes.append(
        f"Took the columns {listing([*map(quoted, names.values())], 40)} as systems."
    )
    cells = sheet.texts([*found.values(), *systems])
    shared = cells[list(found.values())].set_axis(list(found), axis=1)
    parts = [shared.assign(system=name, score=cells[at]) for at, name in names.items()]
    return pd.concat(parts).sort_index(kind="stable")
