"""The study file's keys. The test types come from the caller, as the validation context."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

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
from evalapp.study.keys import Name, Pairs, PathText, Positive, Words, distinct, shown
from evalapp.study.options import Question, Recruiting, Screening, SpeakerKeys
from evalapp.study.texts import check_overrides

UNPINNED = {"title", "abandoned_after_minutes", "recruiting", "screening", "withdrawal"}
_OVERVIEW_COLUMNS = {"system", "theta_st", "mcd", "simulated"}
LISTENER_COLUMNS = [
    *("listener", "answers", "excluded", "flags", "outcome", "checks", "checks_failed", "too_fast"),
    *("participant", "browser", "device", "slot", "joined_at", "finished_at"),
]


def _check_selection(value: object) -> int | list[str]:
    if isinstance(value, int) and not isinstance(value, bool) and value > 0:
        return value
    if isinstance(value, list) and value and all(isinstance(entry, str) for entry in value):
        return distinct(value)
    raise ValueError(f"give a number without quotes, or a list of ids in quotes, not {value!r}")


Selection = Annotated[int | list[str], PlainValidator(_check_selection)]


class Corpus(Settings):
    path: PathText = shown(
        ..., "Corpus", "An upload with a folder for each speaker.", common=True, offers="uploads"
    )
    pairs: Pairs = shown(
        [],
        "Speaker pairs",
        "Each converts the first speaker into the second.",
        common=True,
        offers="speaker pairs",
    )
    train: Selection | None = shown(
        None, "Training sentences", "How many, or their ids. By default, up to 20.", common=True
    )
    test: Selection | None = shown(
        None,
        "Test sentences",
        "How many, or their ids. By default, those of the folders, or up to 10.",
        common=True,
    )
    prompts: PathText | None = shown(
        None, "Sentence texts", "For a sinewave test: an uploaded file or folder.", offers="files"
    )


class FolderSystem(Settings):
    folder: PathText = shown(..., "Uploaded folder", common=True, offers="folders")


class RecordingSystem(Settings):
    recording: Literal["target", "source", "target-vocoded", "source-vocoded"] = shown(
        ..., "Recording", "A -vocoded one is analysed and synthesised again.", common=True
    )


System = SystemSettings | FolderSystem | RecordingSystem
SYSTEM_KINDS: dict[str, type[System]] = {
    "method": SystemSettings,
    "folder": FolderSystem,
    "recording": RecordingSystem,
}


def _parse_system(table: object) -> System:
    keys = list(table) if isinstance(table, dict) else []
    kinds = [kind for kind in SYSTEM_KINDS if kind in keys]
    if len(kinds) != 1:
        hint = f" '{keys[0]}' is none of them. {suggestion(keys[0], SYSTEM_KINDS)}" if keys else ""
        raise ValueError(
            "a system is a table with one of 'method', 'folder' or 'recording', as in "
            f'{{ folder = "outputs/mine" }}.{"" if kinds else hint}'
        )
    return SYSTEM_KINDS[kinds[0]].model_validate(table)


class Test(Settings):
    """The keys of every `[[tests]]` table. Each protocol adds its own."""

    type: str
    name: Name = shown(..., "Name", "In the results and the export.")

    def sinewave_speakers(self) -> list[str]:
        """Those whom the test plays as sinewaves."""
        return []


def _parse_test(table: object, info: ValidationInfo) -> Test:
    types: Mapping[str, type[Test]] = info.context or {}
    if not isinstance(table, dict) or "type" not in table:
        raise ValueError(f"each [[tests]] table needs a type. {suggestion('', types)}")
    kind = str(table["type"]).lower()
    if kind not in types:
        raise ValueError(f"unknown type '{table['type']}'. {suggestion(kind, types)}")
    if astray := table.keys() & Study.model_fields.keys() - types[kind].model_fields.keys():
        raise ValueError(f"'{astray.pop()}' belongs at the top of the file, above every [table]")
    return types[kind].model_validate({"name": kind} | table | {"type": kind})


def _require_list(tables: object, info: ValidationInfo) -> object:
    if isinstance(tables, dict):
        raise ValueError(f"write [[{info.field_name}]], with double brackets, above each one")
    return tables


def _check_language(code: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})*", code):
        raise ValueError(f"give a language's code, such as 'ar' or 'pt-BR', not '{code}'")
    return code


class Script(Settings):
    """What listeners are taken through: the part of a study that the site keeps and runs."""

    name: Name = shown(
        ..., "Name", "In the listeners' link, so it should name no system.", common=True
    )
    title: Words = shown("Listening test", "Title", "What listeners see.", common=True)
    language: Annotated[str, AfterValidator(_check_language)] = shown(
        "en", "Language", "A code, such as fi or pt-BR. Translate the texts to match."
    )
    texts: Annotated[dict[str, str], AfterValidator(check_overrides)] = shown(
        {}, "Texts", "Every word that a listener reads.", offers="texts"
    )
    seed: int = shown(0, "Seed", "Another number shuffles the design differently.")
    order: Literal["fixed", "counterbalanced"] = shown("fixed", "Order of the tests")
    consent: Words | None = shown(
        None, "Consent text", "Shown first, to agree to or decline.", common=True, lines=True
    )
    withdrawal: bool | None = shown(
        None, "Let listeners withdraw", "By default, if there is a consent text."
    )
    sound_check: bool = shown(
        False, "Sound check", "Set the volume, then count beeps.", common=True
    )
    headphones: Literal["antiphase", "huggins", "both"] | None = shown(
        None, "Headphone check", "Screens out loudspeakers.", common=True
    )
    break_every: Positive | None = shown(None, "Trials between breaks")
    comment: bool = shown(
        False, "Closing comment", "An optional last word from the listener.", common=True
    )
    abandoned_after_minutes: float = shown(
        30,
        "Minutes until abandoned",
        "How long a silent listener keeps their place.",
        gt=0,
        le=525_600,
    )
    recruiting: Recruiting = shown(
        Recruiting(), "Recruiting", "Quota, crowd ID and completion codes."
    )
    screening: Screening = shown(Screening(), "Screening", "Who is left out of the results.")
    questions: Annotated[list[Question], BeforeValidator(_require_list)] = shown(
        [], "Questions", common=True
    )
    tests: Annotated[
        list[SerializeAsAny[Annotated[Test, BeforeValidator(_parse_test)]]],
        Field(min_length=1),
        BeforeValidator(_require_list),
    ]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        # Each test becomes a folder of the export, and some file systems ignore case.
        tests = [test.name.lower() for test in self.tests]
        for name in tests:
            if tests.count(name) > 1:
                raise ValueError(f"two tests are called '{name}'. Give each its own name")
            if name in _OVERVIEW_COLUMNS | {"before", "after"}:
                raise ValueError(f"a test cannot be called '{name}'. Choose another name")
        columns = [*LISTENER_COLUMNS, "simulated", *["comment"] * self.comment]
        moments = ["before", "after", *(test.name for test in self.tests)]
        for question in self.questions:
            if question.name in columns:
                raise ValueError(f"'{question.name}' is taken. Give that question another name")
            if question.when not in moments:
                remedy = suggestion(question.when, moments)
                raise ValueError(f"'{question.when}' is no time for '{question.name}'. {remedy}")
            columns.append(question.name)
        return self

    @property
    def offers_withdrawal(self) -> bool:
        return self.consent is not None if self.withdrawal is None else self.withdrawal

    def pinned(self) -> dict[str, Any]:
        """The keys that decide what is heard and asked, which real answers freeze."""
        return self.model_dump(mode="json", exclude=UNPINNED)


class Study(Script):
    """A whole study file: the script, and where its audio comes from."""

    corpus: Corpus | None = None
    systems: dict[str, Annotated[System, PlainValidator(_parse_system)]] = {}
    speakers: dict[str, SpeakerKeys] = shown(
        {}, "Speakers", "Their labels and categories.", offers="speakers"
    )
    skip: list[str] = shown(
        [], "Sentences left out", "Ids, with commas between, to skip everywhere.", common=True
    )
    loudness: float = shown(-23, "Loudness in LUFS", "From −40 to −14.", ge=-40, le=-14)

    @model_validator(mode="before")
    @classmethod
    def _place_stray_keys(cls, table: Any) -> Any:
        homes: dict[str, type[Settings]] = {
            "recruiting": Recruiting,
            "screening": Screening,
            "corpus": Corpus,
        }
        for home, keys in homes.items():
            if stray := keys.model_fields.keys() & table.keys():
                raise ValueError(f"'{stray.pop()}' belongs under [{home}]")
        return table

    @model_validator(mode="after")
    def _check_systems(self) -> Self:
        for name, system in self.systems.items():
            if not name.strip():
                raise ValueError("a system's name cannot be empty")
            if not isinstance(system, FolderSystem) and not (self.corpus and self.corpus.pairs):
                raise ValueError(f"system '{name}' needs a [corpus] table, with path and pairs")
        return self

    def script(self, tests: list[Test]) -> Script:
        """The study's script, with `tests` in place of those in the file."""
        keys = {key: getattr(self, key) for key in Script.model_fields}
        return Script.model_construct(**keys).model_copy(update={"tests": tests})
