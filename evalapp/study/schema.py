"""The study file's keys. The test types come from the caller, as the validation context."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    SerializeAsAny,
    ValidationInfo,
    model_validator,
)

from conversion.errors import suggestion
from conversion.settings import SystemSettings
from conversion.validation import Settings
from evalapp.study.texts import check_overrides

Entry = TypeVar("Entry")


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise ValueError(
            f"{name!r} goes into links and folder names, so use up to 64 letters a–z, digits, "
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


def _check_pair(pair: str) -> str:
    speakers = [speaker.strip() for speaker in pair.split(":")]
    if len(speakers) != 2 or not all(speakers):
        raise ValueError(f"write a pair as \"source:target\", not '{pair}'")
    return ":".join(speakers)


def _check_selection(value: object) -> int | list[str]:
    if isinstance(value, int) and not isinstance(value, bool) and value > 0:
        return value
    if isinstance(value, list) and value and all(isinstance(entry, str) for entry in value):
        return distinct(value)
    raise ValueError(f"give a number of sentences, or a list of ids in quotes, not {value!r}")


Name = Annotated[str, AfterValidator(_check_name)]
Names = Annotated[list[str], Field(min_length=1), AfterValidator(distinct)]
Count = Annotated[int, Field(strict=True, ge=0)]
PathText = Annotated[str, AfterValidator(_check_path)]
Selection = Annotated[int | list[str], PlainValidator(_check_selection)]


class Corpus(Settings):
    path: PathText
    pairs: Annotated[
        list[Annotated[str, AfterValidator(_check_pair)]],
        Field(min_length=1),
        AfterValidator(distinct),
    ]
    train: Selection | None = None
    test: Selection | None = None


class FolderSystem(Settings):
    folder: PathText


class RecordingSystem(Settings):
    recording: Literal["target", "source", "target-vocoded", "source-vocoded"]


System = SystemSettings | FolderSystem | RecordingSystem
_SYSTEM_KINDS: dict[str, type[System]] = {
    "method": SystemSettings,
    "folder": FolderSystem,
    "recording": RecordingSystem,
}


def _parse_system(table: object) -> System:
    keys = list(table) if isinstance(table, dict) else []
    kinds = [kind for kind in _SYSTEM_KINDS if kind in keys]
    if len(kinds) != 1:
        hint = f" '{keys[0]}' is none of them. {suggestion(keys[0], _SYSTEM_KINDS)}" if keys else ""
        raise ValueError(
            "a system is a table with one of 'method', 'folder' or 'recording', as in "
            f'{{ folder = "outputs/mine" }}.{"" if kinds else hint}'
        )
    return _SYSTEM_KINDS[kinds[0]].model_validate(table)


class Test(Settings):
    """The keys of every `[[tests]]` table. Each protocol adds its own."""

    type: str
    name: Name


def _parse_test(table: object, info: ValidationInfo) -> Test:
    types: Mapping[str, type[Test]] = info.context or {}
    if not isinstance(table, dict) or "type" not in table:
        raise ValueError(f"each [[tests]] table needs a type. {suggestion('', types)}")
    kind = str(table["type"]).lower()
    if kind not in types:
        raise ValueError(f"unknown type '{table['type']}'. {suggestion(kind, types)}")
    return types[kind].model_validate({"name": kind} | table | {"type": kind})


def _require_test_list(tests: object) -> object:
    if isinstance(tests, dict):
        raise ValueError("write [[tests]], with double brackets, above each test")
    return tests


class Script(Settings):
    """What listeners are taken through: the part of a study that the site keeps and runs."""

    name: Name
    title: str = "Listening test"
    seed: int = 0
    abandoned_after_minutes: float = Field(30, gt=0, le=525_600)
    texts: Annotated[dict[str, str], AfterValidator(check_overrides)] = {}
    tests: Annotated[
        list[SerializeAsAny[Annotated[Test, BeforeValidator(_parse_test)]]],
        Field(min_length=1),
        BeforeValidator(_require_test_list),
    ]

    @model_validator(mode="after")
    def _check_test_names(self) -> Self:
        # Each becomes a folder of the export, and some file systems ignore case.
        names = Counter(test.name.lower() for test in self.tests)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"two tests are called '{repeated[0]}'. Give each its own name")
        if taken := names.keys() & {"system", "theta_st", "mcd", "simulated"}:
            raise ValueError(f"'{taken.pop()}' is a column of the overview. Rename that test")
        return self

    def pinned(self) -> dict[str, Any]:
        """The keys that decide what is heard and asked, which real answers freeze."""
        return self.model_dump(mode="json", exclude={"title", "abandoned_after_minutes"})


class Study(Script):
    """A whole study file: the script, and where its audio comes from."""

    corpus: Corpus | None = None
    systems: dict[str, Annotated[System, PlainValidator(_parse_system)]] = Field(min_length=1)
    skip: list[str] = []
    loudness: float = Field(-23, ge=-40, le=-14)

    @model_validator(mode="after")
    def _check_systems(self) -> Self:
        for name, system in self.systems.items():
            if not name.strip():
                raise ValueError("a system's name cannot be empty")
            if self.corpus is None and not isinstance(system, FolderSystem):
                raise ValueError(f"system '{name}' needs a [corpus] table, with path and pairs")
        return self

    def script(self, tests: list[Test]) -> Script:
        """The study's script, with `tests` in place of those in the file."""
        keys = {key: getattr(self, key) for key in Script.model_fields}
        return Script.model_construct(**keys).model_copy(update={"tests": tests})
