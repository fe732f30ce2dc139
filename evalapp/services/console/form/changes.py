"""Carrying what was typed and clicked in the form into the study file's text."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalapp.errors import StudyError
from evalapp.services.console.form.controls import Control
from evalapp.services.console.form.edits import Edit, Put, Rename, edited
from evalapp.services.console.form.layout import Group, form_of
from evalapp.services.console.form.offers import Holdings, method_fields, table_at
from evalapp.services.study_file import parse_toml

_NAMING_SYSTEMS = {"systems", "system pairs", "voices", "audio"}


def changed_text(
    text: str, entries: Mapping[str, Sequence[str]], action: str | None, holdings: Holdings
) -> str:
    """`entries` are of controls in the form of `text`, by name. Only those that differ count."""

    def form() -> Group:
        return form_of(parse_toml(text), holdings)

    if entries:
        controls = form().controls()
        touched = [c for c in controls if list(entries.get(c.name, c.entries)) != c.entries]
        puts = [Put(c.path, c.read(entries[c.name])) for c in touched if c.kind != "key"]
        before = parse_toml(text)
        text = edited(text, _in_safe_order(puts))
        text = edited(text, _left_behind(before, parse_toml(text)))
        for control in touched:
            new = control.read(entries[control.name])
            if control.kind == "key" and new and new != control.value:
                systems = table_at(parse_toml(text), "systems")
                if new in systems:
                    raise StudyError(f"Two systems are called '{new}'. Give each its own name.")
                if control.value in systems:
                    mentions = _mentions(form(), control.value, new)
                    text = edited(edited(text, [Rename(control.path, new)]), mentions)
    if action:
        current = form()
        edit = next((each.edit for each in current.actions() if each.name == action), None)
        if edit is None:
            raise StudyError("That part of the study is no longer there.")
        removes_system = edit.path[0] == "systems" and edit.value is None
        mentions = _mentions(current, str(edit.path[1]), None) if removes_system else []
        text = edited(text, [*mentions, edit])
    return text


def _in_safe_order(puts: list[Put]) -> list[Edit]:
    """Removals come last and from the end, so that none moves what another edit is for."""
    removals = [put for put in reversed(puts) if put.value is None]
    return [*(put for put in puts if put.value is not None), *removals]


def _left_behind(before: dict[str, Any], after: dict[str, Any]) -> list[Edit]:
    """Removes the keys that belonged to a corpus, a method or a part that is no longer chosen."""
    edits: list[Edit] = []
    was, now = table_at(before, "corpus"), table_at(after, "corpus")
    if "path" in was and now and "path" not in now:
        edits.append(Put(("corpus",), None))
    for name in table_at(after, "systems"):
        was, now = (table_at(table_at(study, "systems"), name) for study in (before, after))
        if "method" in was and "method" in now:
            gone = method_fields(was).keys() - method_fields(now).keys()
            edits += [Put(("systems", name, key), None) for key in now if key in gone]
    return edits


def _mentions(form: Group, old: str, new: str | None) -> list[Put]:
    """The tests follow a system that is renamed, and their lists lose one that is removed."""

    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            return [renamed(each) for each in value]
        return new if value == old else value

    def updated(control: Control) -> Any:
        if new:
            return renamed(control.value)
        if not isinstance(control.value, list):
            return control.value
        return [each for each in control.value if renamed(each) == each] or None

    naming = [control for control in form.controls() if control.offers in _NAMING_SYSTEMS]
    return [Put(c.path, updated(c)) for c in naming if updated(c) != c.value]
