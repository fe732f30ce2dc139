"""One key as a form's control: its kind comes from the key's type, and it reads what is typed."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from evalapp.services.console.form.edits import KeyPath
from evalapp.services.toml_literals import literal

MOST_CHECKBOXES = 45
_PATHS = {"uploads", "folders", "files", "audio"}

Options = Sequence[tuple[Any, str]]
"""Values, each with its label."""


@dataclass
class Control:
    name: str
    path: KeyPath
    label: str
    value: Any
    """As the file has it, or None."""
    kind: str = "text"
    """`text`, `number`, `list`, `check`, `select`, `many`, `toml`, or `key` for a table's name."""
    hint: str = ""
    default: Any = None
    required: bool = False
    common: bool = False
    lines: bool = False
    offers: str = ""
    options: Options = ()
    types: set[type] = field(default_factory=set)
    """Of a list: its entries' types, and `int` beside `str` if a count may stand for it."""
    locked: bool = False

    @property
    def holds_path(self) -> bool:
        """Attention checks' audio is a file only if it has a dot, and otherwise a system."""
        return (
            self.offers in _PATHS
            and isinstance(self.value, str)
            and (self.offers != "audio" or "." in self.value)
        )

    @property
    def entries(self) -> list[str]:
        """What the page holds for it, which is what comes back if it is left alone."""
        if self.kind == "many":
            return [literal(value) for value, _ in self.options if value in (self.value or [])]
        if self.kind == "check":
            return ["true"] if (self.default if self.value is None else self.value) else []
        if self.kind == "select":
            return ["" if self.value is None else literal(self.value)]
        return [self.written(self.value)]

    @property
    def placeholder(self) -> str:
        return self.written(self.default)

    @property
    def choices(self) -> list[tuple[str, str]]:
        """The entries that it offers, each with its label."""
        offered = [(literal(value), label) for value, label in self.options]
        if self.kind != "select" or (self.required and self.value is not None):
            return offered
        usual = next((label for value, label in self.options if value == self.default), None)
        blank = "Automatic" if bool in self.types or int in self.types else "Not set"
        return [
            ("", "Choose…" if self.required else f"Default: {usual}" if usual else blank),
            *offered,
        ]

    def written(self, value: Any) -> str:
        if value is None or self.kind == "toml":
            return "" if value is None else literal(value)
        if not isinstance(value, list):
            return str(value)
        text = ("\n" if self.lines else ", ").join(map(str, value))
        return f"{text}," if self._is_count(text) else text

    def read(self, entries: Sequence[str]) -> Any:
        """The value for the file. What makes no sense is kept as text, for validation to name."""
        if self.kind == "check":
            return None if bool(entries) == self.default else bool(entries)
        if self.kind == "many":
            ticked = [value for value, _ in self.options if literal(value) in entries]
            kept = [value for value in self.value or [] if value in ticked]
            return kept + [value for value in ticked if value not in kept] or None
        text = "".join(entries).strip()
        if not text:
            return None
        if self.kind in {"select", "toml"}:
            return _parsed(text)
        if self.kind == "number" or self._is_count(text):
            return _number(text)
        if self.kind != "list":
            return text
        parts = [part.strip() for part in text.split("\n" if self.lines else ",") if part.strip()]
        numeric = float in self.types or self.types == {int}
        return [_number(part) if numeric else part for part in parts] or None

    def _is_count(self, text: str) -> bool:
        return self.types == {int, str} and bool(re.fullmatch(r"-?\d+", text))


def control_for(
    name: str, path: KeyPath, info: FieldInfo, value: Any, options: Options | None
) -> Control:
    """`options` are those that depend on the study or the uploads."""
    extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
    forms = list(alternatives(info.annotation))
    literals = [word for form in forms if get_origin(form) is Literal for word in get_args(form)]
    sequences = [form for form in forms if get_origin(form) in {list, tuple}]
    control = Control(
        name,
        path,
        info.title or str(path[-1]).replace("_", " ").capitalize(),
        value,
        hint=info.description or "",
        default=None if info.is_required() else info.get_default(call_default_factory=True),
        required=info.is_required(),
        common=bool(extra.get("common")) or info.is_required(),
        lines=bool(extra.get("lines")),
        offers=str(extra.get("offers", "")),
        options=options or [(word, str(word)) for word in literals],
        types={*map(type, literals), *(form for form in forms if form in {int, float, bool})},
    )
    control.types |= {own for s in sequences for a in get_args(s) for own in alternatives(a)}
    if sequences:
        plain = control.types <= {str, int, float}
        many = options and (len(options) <= MOST_CHECKBOXES or not plain)
        control.kind = "many" if many else "list" if plain else "toml"
    elif forms == [bool] and isinstance(control.default, bool):
        control.kind = "check"
    elif forms == [bool]:
        control.kind, control.options = "select", [(True, "Yes"), (False, "No")]
    elif literals or (options is not None and control.offers not in {"audio", "files"}):
        control.kind = "select"
    else:
        control.kind = (
            "number" if {*forms} <= {int, float} else "text" if forms == [str] else "toml"
        )
    return fitted(control)


def fitted(control: Control) -> Control:
    """Able to show whatever the file holds, even if that is wrong."""
    value, kind = control.value, control.kind
    if value is None:
        return control
    if kind == "select" or (kind == "many" and isinstance(value, list)):
        known = {literal(own) for own, _ in control.options}
        others = [
            own for own in (value if kind == "many" else [value]) if literal(own) not in known
        ]
        control.options = [*control.options, *((own, str(own) or "Choose…") for own in others)]
    elif kind == "text" and isinstance(value, str):
        control.lines |= "\n" in value
    elif kind == "check" and isinstance(value, bool):
        pass
    elif kind == "many" or value not in ([], control.read([control.written(value)])):
        control.kind = "toml"
    return control


def alternatives(annotation: Any) -> Iterator[Any]:
    """The types that a key may have, but for None."""
    if get_origin(annotation) is Annotated:
        yield from alternatives(get_args(annotation)[0])
    elif get_origin(annotation) in {Union, UnionType}:
        for each in get_args(annotation):
            yield from alternatives(each)
    elif annotation is not NoneType:
        yield annotation


def _number(text: str) -> int | float | str:
    for kind in int, float:
        with suppress(ValueError):
            return kind(text.replace("−", "-"))
    return text


def _parsed(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text
