"""What is allowed in a table of answers, but is often a slip."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from conversion.errors import listing
from evalapp.ratings.request import Request
from evalapp.ratings.sheet import Sheet, quoted

_NAMES = {
    "listeners": ("listener",),
    "systems": ("system", "system_a", "system_b"),
    "sentences": ("sentence",),
    "speakers": ("speaker", "answer"),
    "speaker pairs": ("pair",),
}


def doubts(sheet: Sheet, table: pd.DataFrame, request: Request) -> Iterator[str]:
    yield from _look_alikes(table)
    if (table["sentence"] != "").any() and "system" in table:
        again = table.duplicated(
            [*table.columns.intersection(["listener", "system", "sentence", "pair", "check"])]
        )
        if again.any():
            yield (
                f"In {sheet.rows(again)} a listener answers again for the same system and "
                "sentence. Every answer counts."
            )
        heard = table[["system", "sentence"]].drop_duplicates()
        if heard["system"].nunique() > 1 and heard["sentence"].is_unique:
            yield (
                "No two systems share a sentence. If that column names files, one that names "
                "their texts would give better comparisons."
            )
    if request.kind == "similarity" and request.scale == (1, 5) and table["score"].max() <= 4:
        yield "The scale is taken as 1 to 5, but no score is 5. For four points, use --scale 1 4."
    if "speaker" in table and not table["answer"].isin(table["speaker"]).any():
        yield "No answer is a speaker's name, so all count as wrong. Name speakers alike in both."
    if request.kind == "mushra" and request.scale == (0, 100) and table["score"].max() <= 10:
        yield "No score is over 10, on a scale of 0 to 100. Check the type and the scale."


def _look_alikes(table: pd.DataFrame) -> Iterator[str]:
    for noun, roles in _NAMES.items():
        spellings = defaultdict(set)
        for role in table.columns.intersection(roles):
            for name in table[role].unique():
                plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
                spellings["".join(plain.split())].add(name)
        alike = [" and ".join(map(quoted, sorted(s))) for s in spellings.values() if len(s) > 1]
        if alike:
            yield (
                f"These {noun} differ only by case, spaces or the like, and count as different: "
                f"{listing(alike)}. If they are the same, spell them alike."
            )
