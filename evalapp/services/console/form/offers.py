"""The choices that depend on the uploads, on the rest of the study, or on a system's method."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

from pydantic import AfterValidator, Field
from pydantic.fields import FieldInfo

from conversion.settings import REGISTRIES, SystemSettings
from evalapp.protocols.items import ROLES
from evalapp.services.console.form.controls import Options

Table = dict[str, Any]


@dataclass(frozen=True)
class Holdings:
    """The uploaded audio: each upload's speakers, and the paths of all their folders."""

    speakers: Mapping[str, list[str]]
    folders: list[str]


def table_at(table: Table, key: str) -> Table:
    return table[key] if isinstance(table.get(key), dict) else {}


def list_at(table: Table, key: str) -> list[Any]:
    return table[key] if isinstance(table.get(key), list) else []


def offered(what: str, study: Table, table: Table, holdings: Holdings) -> Options | None:
    """For a key of `table` that draws on `what`. None leaves the choice open."""
    systems, corpus = list(table_at(study, "systems")), table_at(study, "corpus")
    speakers = holdings.speakers.get(str(corpus.get("path")), [])
    match what:
        case "uploads":
            return _plain(holdings.speakers)
        case "folders":
            return _plain(holdings.folders)
        case "speakers":
            return _plain(speakers)
        case "speaker pairs":
            return [(f"{a}:{b}", f"{a} → {b}") for a, b in permutations(speakers[:50], 2)]
        case "systems" | "audio":
            return _plain(systems)
        case "voices":
            return _plain(dict.fromkeys([*ROLES, *systems]))
        case "system pairs":
            given = list_at(table, "compare")
            pairs = (
                [b, a] if [b, a] in given else [a, b] for a, b in combinations(systems[:20], 2)
            )
            return [(pair, " and ".join(pair)) for pair in pairs]
        case "choices":
            return _plain(map(str, list_at(table, "choices")))
        case "moments":
            return _plain(["before", "after", *names_of_tests(study)])
    return None


def names_of_tests(study: Table) -> list[str]:
    tests = (test for test in list_at(study, "tests") if isinstance(test, dict))
    return [str(test.get("name", test.get("type", ""))) for test in tests]


def method_fields(table: Table) -> dict[str, FieldInfo]:
    """The keys of a converted system, with the defaults and further keys that its parts bring."""
    fields: dict[str, FieldInfo] = {}
    usual: dict[str, str] = {}
    fixed: dict[str, str] = {}
    for key, info in SystemSettings.model_fields.items():
        if key in fixed:
            continue
        fields[key] = info
        if key not in REGISTRIES:
            continue
        default = usual.get(key, info.default)
        choice = REGISTRIES[key].get(str(table.get(key, default)))
        fields[key] = _field(
            str, ... if key == "method" else default, choice.summary if choice else None
        )
        if choice:
            usual, fixed = usual | choice.defaults, fixed | choice.fixed
            fields |= {name: _field(*option) for name, option in choice.options.items()}
    return fields


def registered(key: str) -> Options | None:
    """The values that a converted system's `key` is held to by `one_of`, if it is."""
    info = SystemSettings.model_fields.get(key)
    for rule in info.metadata if info else ():
        if isinstance(rule, AfterValidator) and inspect.isfunction(rule.func):
            known = inspect.getclosurevars(rule.func).nonlocals.get("known")
            return _plain(known) if known else None
    return None


def _field(annotation: Any, default: Any, summary: str | None) -> FieldInfo:
    return FieldInfo.from_annotated_attribute(annotation, Field(default, description=summary))


def _plain(values: Iterable[str]) -> Options:
    return [(value, value) for value in values]
