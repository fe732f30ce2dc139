"""Kinds of value that several tables of the study file share."""

import re
from collections import Counter
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field

Entry = TypeVar("Entry")


Offer = Literal[
    "",
    "uploads", "folders", "files", "audio",
    "speakers", "speaker pairs", "systems", "system pairs", "voices",
    "choices", "moments", "texts",
]  # fmt: skip
"""What a key's values are drawn from. The first four are paths, though `audio` may be a system."""


def shown(
    default: Any,
    title: str,
    hint: str = "",
    *,
    common: bool = False,
    lines: bool = False,
    offers: Offer = "",
    **limits: Any,
) -> Any:
    """A field, and how a form shows it: in view if `common`, and on several `lines` if long."""
    extra: dict[str, Any] = {"common": common, "lines": lines, "offers": offers}
    return Field(default, title=title, description=hint, json_schema_extra=extra, **limits)


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise ValueError(
            f"{name!r} goes into links and file names, so use up to 64 letters a–z, digits, "
            "'-' and '_'"
        )
    return name


def distinct(entries: list[Entry]) -> list[Entry]:
    if repeated := [entry for entry, count in Counter(entries).items() if count > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice")
    return entries


def _check_path(path: str) -> str:
    if re.search(r"[\x00-\x1f]", path):
        raise ValueError(
            f"{path!r} has a backslash inside double quotes. Put a Windows path in single "
            "quotes, or write it with '/'"
        )
    return path.replace("\\", "/")


def check_pair(pair: str) -> str:
    names = [name.strip() for name in pair.split(":")]
    if len(names) != 2 or not all(names):
        raise ValueError(f"write a pair with a colon, as in \"source:target\", not '{pair}'")
    return ":".join(names)


Name = Annotated[str, AfterValidator(check_name)]
Names = Annotated[list[str], AfterValidator(distinct)]
Pairs = Annotated[list[Annotated[str, AfterValidator(check_pair)]], AfterValidator(distinct)]
Count = Annotated[int, Field(strict=True, ge=0, le=100)]
Positive = Annotated[int, Field(strict=True, ge=1)]
PathText = Annotated[str, AfterValidator(_check_path)]
Words = Annotated[str, Field(min_length=1)]
