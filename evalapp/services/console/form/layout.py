"""The whole form: every key of the models, in sections, with the less common ones folded away."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from conversion.settings import DEFAULT_METHOD
from evalapp.protocols import PROTOCOLS
from evalapp.services.console.form.controls import Control, alternatives, control_for, fitted
from evalapp.services.console.form.edits import KeyPath, Put
from evalapp.services.console.form.offers import (
    Holdings,
    Table,
    list_at,
    method_fields,
    names_of_tests,
    offered,
    registered,
    table_at,
)
from evalapp.study.schema import SYSTEM_KINDS, Corpus, Study
from evalapp.study.texts import DEFAULT_TEXTS

# Any other key at the top of the file is shown with the listeners' options.
_ABOUT_THE_STUDY = ("name", "title", "order", "seed", "loudness")
_PLACED = {*_ABOUT_THE_STUDY, "corpus", "skip", "speakers", "systems", "tests"}
_UNKNOWN = "No such key is known here. Empty it to remove it."


class Action(NamedTuple):
    name: str
    label: str
    edit: Put
    hint: str = ""


@dataclass
class Group:
    name: str
    title: str
    parts: list["Control | Group"] = field(default_factory=list)
    hint: str = ""
    common: bool = True
    adders: list[Action] = field(default_factory=list)
    remover: Action | None = None

    def groups(self) -> Iterator["Group"]:
        yield self
        for part in self.parts:
            if isinstance(part, Group):
                yield from part.groups()

    def controls(self) -> list[Control]:
        return [p for group in self.groups() for p in group.parts if isinstance(p, Control)]

    def actions(self) -> list[Action]:
        return [a for group in self.groups() for a in [*group.adders, group.remover] if a]

    def lock(self, is_fixed: Callable[[str | int], bool]) -> None:
        """Leave no way to change what is under those keys of the file that are fixed."""
        for control in self.controls():
            control.locked = is_fixed(control.path[0])
        for group in self.groups():
            group.adders = [adder for adder in group.adders if not is_fixed(adder.edit.path[0])]
            if group.remover and is_fixed(group.remover.edit.path[0]):
                group.remover = None


def form_of(study: Table, holdings: Holdings) -> Group:
    """`study` is a file's tables, which need not be valid."""
    return _Layout(study, holdings).form()


def unused(name: str, taken: Container[str]) -> str:
    return next(n for i in count(1) if (n := f"{name[:58]}-{i}" if i > 1 else name) not in taken)


@dataclass(frozen=True)
class _Layout:
    study: Table
    holdings: Holdings

    def form(self) -> Group:
        own = {k: info for k, info in Study.model_fields.items() if k not in {"systems", "tests"}}
        top = self._parts("", (), own, self.study, placed={"systems", "tests"})
        by_key = {part.name: part for part in top}
        corpus = by_key["corpus"]
        audio = corpus.parts if isinstance(corpus, Group) else [corpus]
        if "corpus" not in self.study:
            audio = audio[:1]
        audio += [by_key["skip"], by_key["speakers"]]
        return Group(
            "",
            "",
            [
                Group("study", "Study", [by_key[key] for key in _ABOUT_THE_STUDY]),
                Group("audio", "Audio", audio, "Methods and recordings need a corpus and a pair."),
                self._systems(),
                self._tests(),
                Group("listeners", "Listeners", [p for p in top if p.name not in _PLACED]),
            ],
        )

    def _parts(
        self,
        prefix: str,
        path: KeyPath,
        fields: Mapping[str, FieldInfo],
        table: Table,
        placed: Container[str] = (),
    ) -> list[Control | Group]:
        parts = [
            self._part(f"{prefix}{key}", (*path, key), info, table)
            for key, info in fields.items()
            if key not in placed
        ]
        unknown = [key for key in table if key not in fields and key not in placed]
        return parts + [
            _raw(f"{prefix}unknown.{n}", (*path, key), table[key], _UNKNOWN)
            for n, key in enumerate(unknown)
        ]

    def _part(self, name: str, path: KeyPath, info: FieldInfo, table: Table) -> Control | Group:
        key, form = str(path[-1]), next(alternatives(info.annotation))
        value = table.get(key)
        control = control_for(name, path, info, None, None)
        options = offered(control.offers, self.study, table, self.holdings)
        if path[0] == "systems":
            options = registered(key) or options
        group = Group(name, control.label, hint=control.hint, common=control.common)
        inner = _model(get_args(form)[-1]) if get_origin(form) in {list, dict} else None
        if (model := _model(form)) and isinstance(value, dict | None):
            group.parts = self._parts(f"{name}.", path, model.model_fields, value or {})
            if model is Corpus and isinstance(first := group.parts[0], Control):
                first.required = False  # a study of folders has none
        elif inner and get_origin(form) is list and isinstance(value, list | None):
            noun = control.label.removesuffix("s")
            for n, entry in enumerate(value or []):
                own = self._entry(
                    f"{name}.{n}", (*path, n), f"{noun} {n + 1}", inner.model_fields, entry
                )
                group.parts.append(own)
            edit = Put((*path, len(value or [])), {})
            group.adders = [Action(f"{name}.add", f"Add a {noun.lower()}", edit)]
        elif inner and get_origin(form) is dict and isinstance(value, dict | None):
            for n, own_key in enumerate(
                dict.fromkeys([*(v for v, _ in options or ()), *(value or {})])
            ):
                entry = (value or {}).get(own_key, {})
                own = self._entry(
                    f"{name}.{n}", (*path, own_key), own_key, inner.model_fields, entry
                )
                own.remover = own.remover if own_key in (value or {}) else None
                group.parts.append(own)
        elif control.offers == "texts" and isinstance(value, dict | None):
            for n, own_key in enumerate(DEFAULT_TEXTS | (value or {})):
                usual = DEFAULT_TEXTS.get(own_key, "")
                text = Control(f"{name}.{n}", (*path, own_key), own_key, (value or {}).get(own_key))
                text.default, text.lines, text.common = usual, len(usual) > 60, True
                group.parts.append(fitted(text))
        else:
            return control_for(name, path, info, value, options)
        return group

    def _entry(
        self, name: str, path: KeyPath, title: str, fields: Mapping[str, FieldInfo], table: Any
    ) -> Group:
        """A table that can be removed."""
        group = Group(name, title, remover=Action(f"{name}.remove", "Remove", Put(path, None)))
        if isinstance(table, dict) and fields:
            placed = {"type"} if path[:-1] == ("tests",) else ()
            group.parts = self._parts(f"{name}.", path, fields, table, placed)
        else:
            group.parts = [_raw(f"{name}.value", path, table, "Correct this, or remove it.")]
        return group

    def _systems(self) -> Group:
        systems = table_at(self.study, "systems")
        group = Group("systems", "Systems", hint="Each gives a sample of every test sentence.")
        for n, (name, table) in enumerate(systems.items()):
            kind = next((k for k in SYSTEM_KINDS if isinstance(table, dict) and k in table), None)
            fields = SYSTEM_KINDS[kind].model_fields if kind else {}
            path = "systems", name
            own = self._entry(
                f"systems.{n}",
                path,
                f"System {n + 1}",
                method_fields(table) if kind == "method" else fields,
                table,
            )
            own.parts.insert(0, Control(f"systems.{n}.key", path, "Name", name, "key", common=True))
            group.parts.append(own)
        starts = [
            ("Add a method", "converted", {"method": DEFAULT_METHOD}),
            ("Add an uploaded folder", "uploaded", {"folder": ""}),
            ("Add a recording", "natural", {"recording": "target"}),
        ]
        if isinstance(self.study.get("systems", {}), dict):
            group.adders = [
                Action(f"systems.add.{name}", label, Put(("systems", unused(name, systems)), table))
                for label, name, table in starts
            ]
        return group

    def _tests(self) -> Group:
        tests = list_at(self.study, "tests")
        group = Group("tests", "Tests")
        for n, table in enumerate(tests):
            kind = str(table.get("type")).lower() if isinstance(table, dict) else ""
            protocol = PROTOCOLS.get(kind)
            title = f"Test {n + 1}: {protocol.label or kind}" if protocol else f"Test {n + 1}"
            own = self._entry(
                f"tests.{n}", ("tests", n), title, protocol.model_fields if protocol else {}, table
            )
            own.hint = protocol.purpose if protocol else ""
            for control in own.controls():
                if control.path == ("tests", n, "name"):
                    control.default, control.required = kind, False
            group.parts.append(own)
        taken = [name.lower() for name in names_of_tests(self.study)]
        for kind, protocol in (
            PROTOCOLS.items() if isinstance(self.study.get("tests", []), list) else ()
        ):
            table = {"type": kind} | ({"name": unused(kind, taken)} if kind in taken else {})
            edit = Put(("tests", len(tests)), table)
            label = f"Add {protocol.label or kind}"
            group.adders.append(Action(f"tests.add.{kind}", label, edit, protocol.purpose))
        return group


def _model(annotation: Any) -> type[BaseModel] | None:
    form = next(alternatives(annotation), None)
    return form if isinstance(form, type) and issubclass(form, BaseModel) else None


def _raw(name: str, path: KeyPath, value: Any, hint: str) -> Control:
    label = path[-1] if isinstance(path[-1], str) else "As TOML"
    return Control(name, path, label or "Unnamed key", value, "toml", hint, common=True)
