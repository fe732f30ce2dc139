"""What the library raises and warns of."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class ConversionError(Exception):
    """Input that cannot be used. The message names the cause and the remedy."""


class ConversionWarning(UserWarning):
    """Something the user should know about work that goes on."""


def abridged(text: str, most: int = 400) -> str:
    """`text` without its middle, if it is too long for a message."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def listing(names: Sequence[object], most: int = 8) -> str:
    """The first few of `names`, for a message."""
    shown = ", ".join(abridged(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    choices = list(known)
    nearest = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {listing(choices, 24)}."
