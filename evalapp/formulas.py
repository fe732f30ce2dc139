"""Keeping users' text from running as a formula in a spreadsheet."""

_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS) else cell


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and text.startswith(_STARTS, 1) else text
