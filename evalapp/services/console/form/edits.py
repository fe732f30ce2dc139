"""Changing some keys of a TOML text, and leaving its other keys and its comments as they are."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from difflib import SequenceMatcher
from functools import partial
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import AoT

from evalapp.services.toml_literals import key_literal, literal

KeyPath = tuple[str | int, ...]

_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|\'[^\']*\'|(#[^\r\n]*)', re.DOTALL
)


class Put(NamedTuple):
    """A `value` of None removes the key. The position just past a list's end appends."""

    path: KeyPath
    value: Any


class Rename(NamedTuple):
    path: KeyPath
    key: str


Edit = Put | Rename


def edited(text: str, edits: Sequence[Edit]) -> str:
    if not edits:
        return text
    wanted = tomllib.loads(text)
    for edit in edits:
        _apply(wanted, edit, styled=False)
    if len(edits) == 1 and isinstance(edits[0], Rename):
        for result in _respellings(text, str(edits[0].path[-1]), edits[0].key):
            if _means(result, wanted):
                return result
    # tomlkit mishandles some unusual layouts, so its work is checked against the plain tables.
    with suppress(Exception):
        document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")
        for edit in edits:
            _apply(document, edit, styled=True)
        result = _with_comments(text, document.as_string())
        if _means(result, wanted):
            return result
    lines = [*comments(text), *(f"{key_literal(k)} = {literal(v)}" for k, v in wanted.items())]
    return "".join(f"{line}\n" for line in lines)


def comments(text: str) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment]


def _means(text: str, tables: dict[str, Any]) -> bool:
    canonical = partial(json.dumps, sort_keys=True, default=str)  # unlike ==, tells true from 1
    try:
        return canonical(tomllib.loads(text)) == canonical(tables)
    except tomllib.TOMLDecodeError:
        return False


def _respellings(text: str, old: str, new: str) -> Iterator[str]:
    """A text for each place where the key may stand. tomlkit renames only by moving."""
    for found in re.finditer(rf"(?<![\w-]){re.escape(key_literal(old))}(?=\s*[=\]])", text):
        yield f"{text[: found.start()]}{key_literal(new)}{text[found.end() :]}"


def _apply(root: Any, edit: Edit, *, styled: bool) -> None:
    *parents, key = edit.path
    holder = root
    for depth, (part, inner) in enumerate(zip(parents, edit.path[1:], strict=True)):
        if isinstance(part, str) and part not in holder:
            holder[part] = _container(inner, top=not depth, styled=styled)
        holder = holder[part]
    if isinstance(edit, Rename):
        keys = list(holder)
        for old in keys[keys.index(key) :]:  # those after it move too, which keeps the order
            holder[edit.key if old == key else old] = holder.pop(old)
    elif edit.value is None:
        if isinstance(key, int) or key in holder:
            del holder[key]
        if not holder and parents and isinstance(parents[-1], str):
            _apply(root, Put(tuple(parents), None), styled=styled)
    else:
        value = _item(edit.value, holder) if styled else deepcopy(edit.value)
        if key == len(holder):
            holder.append(value)
        else:
            holder[key] = value


def _container(first_key: str | int, *, top: bool, styled: bool) -> Any:
    if isinstance(first_key, int):
        return (tomlkit.aot() if top else tomlkit.array()) if styled else []
    return (tomlkit.table() if top else tomlkit.inline_table()) if styled else {}


def _item(value: Any, holder: Any) -> Any:
    if isinstance(holder, AoT):
        table = tomlkit.table()
        table.update({key: _item(own, table) for key, own in value.items()})
        table.trivia.indent = "\n" if len(holder) else ""
        return table
    if isinstance(value, str) and "\n" in value:
        lines = "\n".join(literal(line)[1:-1] for line in value.split("\n"))
        return tomlkit.value(f'"""\n{lines}"""')
    return tomlkit.value(literal(value))


def _with_comments(before: str, after: str) -> str:
    """tomlkit drops the comment lines that follow a removed table, which may head the next one."""
    lost = Counter(comments(before)) - Counter(comments(after))
    if not lost:
        return after
    old, new = before.split("\n"), after.split("\n")
    lines = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for line in old[start:end] if kind != "equal" else ():
            if lost[line.lstrip()] > 0:
                lost[line.lstrip()] -= 1
                lines.append(line)
        lines += new[new_start:new_end]
    return "\n".join(lines)
