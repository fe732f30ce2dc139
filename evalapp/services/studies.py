"""Opening a data folder, and reading the studies built in it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from sqlalchemy import Connection

from conversion.errors import suggestion
from evalapp.errors import NoSuchError, StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.protocols.base import Protocol
from evalapp.store import builds
from evalapp.store.databases import may_exist
from evalapp.store.engine import Store
from evalapp.store.tables import Record
from evalapp.study.hearing import HearingCheck, hearing_checks
from evalapp.study.material import Material
from evalapp.study.schema import Script
from evalapp.study.texts import Texts

_NOT_OPEN_YET = "This test is not open yet. Please try again later."


@dataclass(frozen=True, eq=False)
class BuiltStudy:
    build_id: int
    inputs_digest: str
    study_file: str
    script: Script
    material: Material
    loudness_lufs: float

    @cached_property
    def tests(self) -> dict[str, Protocol]:
        return {test.name: cast(Protocol, test) for test in self.script.tests}

    @cached_property
    def texts(self) -> Texts:
        # A study in another language says of `ready` what it says of a pause.
        own = self.script.texts
        return Texts({builds.READY: own.get("paused", _NOT_OPEN_YET)} | own)

    @cached_property
    def hearing(self) -> dict[str, HearingCheck]:
        return hearing_checks(self.script, self.material)


def open_store(data: Path, *, create: bool = False) -> Store:
    if not create and not may_exist(data):
        raise StudyError(
            f"{data} holds no studies. Run 'evalapp build' first, or name the folder that you "
            "built into with --data."
        )
    return Store(data)


def study_names(store: Store) -> list[str]:
    with store.read() as connection:
        return builds.names(connection)


def load_build(connection: Connection, build_id: int) -> BuiltStudy:
    row = builds.load(connection, build_id)
    return BuiltStudy(
        build_id,
        row.inputs_digest,
        row.study_file,
        Script.model_validate(row.script, context=PROTOCOLS),
        builds.material(connection, row),
        row.loudness_lufs,
    )


def load_study(connection: Connection, name: str) -> BuiltStudy:
    return load_build(connection, current_build(connection, name).id)


def current_build(connection: Connection, name: str) -> Record:
    if found := builds.current(connection, name):
        return found
    names = builds.names(connection)
    remedy = suggestion(name, names) if names else "Run 'evalapp build' first."
    raise NoSuchError(f"No study is called '{name}'. {remedy}")
