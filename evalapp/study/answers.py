"""Checking an answer against the choices or fields that its step offered."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalapp.errors import InvalidAnswerError

MOST_CHARACTERS = 10_000


def accept(view: Mapping[str, Any], value: object) -> Any:
    """`value` as it is stored, or an `InvalidAnswerError`."""
    if view["choices"]:
        return _choice(view["choices"], value, "The answer")
    if not view["fields"]:
        if value is not None:
            raise InvalidAnswerError("This step takes null.")
        return None
    given = {} if value is None else value
    names = [field["name"] for field in view["fields"]]
    if not isinstance(given, dict) or not given.keys() <= set(names):
        raise InvalidAnswerError(f"The answer must be an object with the keys {names}.")
    return {field["name"]: _field(field, given.get(field["name"])) for field in view["fields"]}


def _choice(choices: Sequence[Mapping[str, Any]], value: object, what: str) -> Any:
    values = [choice["value"] for choice in choices]
    if isinstance(value, bool) or value not in values:  # True would pass for 1
        raise InvalidAnswerError(f"{what} must be one of {values}.")
    return values[values.index(value)]


def _field(field: Mapping[str, Any], value: object) -> Any:
    what = f"'{field['name']}'"
    if value is None or value == [] or (isinstance(value, str) and not value.strip()):
        if field["required"]:
            raise InvalidAnswerError(f"{what} needs an answer.")
        return None
    match field["type"], value:
        case "choice", _:
            return _choice(field["choices"], value, what)
        case "choices", list() as several:
            chosen = {_choice(field["choices"], entry, what) for entry in several}
            return [choice["value"] for choice in field["choices"] if choice["value"] in chosen]
        case "text", str() as text if len(text) <= MOST_CHARACTERS:
            # JSON can carry half of a surrogate pair, which no file could then hold.
            return text.encode(errors="replace").decode()
        case "number" | "slider", int() | float() as number if not isinstance(number, bool):
            if field["min"] <= number <= field["max"]:
                return number
    raise InvalidAnswerError(f"{what} is not a valid {field['type']} within its limits.")
