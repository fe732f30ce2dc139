"""Making, copying and saving the study files that the console keeps."""

import hashlib
from typing import NamedTuple

from sqlalchemy import Connection

from conversion.errors import ConversionError
from evalapp.errors import NoSuchError, StudyError
from evalapp.services.console.build_jobs import cancel_build
from evalapp.services.console.cards import study_card
from evalapp.services.console.draft_paths import (
    matched_to_uploads,
    without_audio,
    without_server_paths,
)
from evalapp.services.console.form.edits import Put, edited
from evalapp.services.console.form.layout import unused
from evalapp.services.starter import name_from, starter_text
from evalapp.services.study_file import parse_toml, study_text
from evalapp.services.uploads.catalogue import SPEAKERS, SYSTEMS, find_upload
from evalapp.store import builds, drafts, steps
from evalapp.store.engine import Store
from evalapp.study.keys import check_name


class StaleError(StudyError):
    """The draft was saved by someone else since it was read."""


class Design(NamedTuple):
    text: str
    editable: bool
    """False for a study that a command built, which has no draft."""
    built: bool
    answered: bool


def design_of(store: Store, name: str) -> Design:
    with store.read() as connection:
        draft, build = drafts.text(connection, name), builds.current(connection, name)
        answered = bool(build and steps.has_real_answers(connection, build.id))
        if draft is not None:
            return Design(draft, True, bool(build), answered)
        if build:
            return Design(builds.load(connection, build.id).study_file, False, True, answered)
    raise NoSuchError(f"No study is called '{name}'. It may have been renamed or deleted.")


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def create_from_upload(store: Store, upload_name: str, kind: str | None) -> str:
    upload = find_upload(store, upload_name)
    kind = kind or upload.kind
    if kind not in {SPEAKERS, SYSTEMS}:
        raise StudyError("Say whether the upload's folders are speakers or systems.")
    folder, name = store.uploads / upload.name, name_from(upload.name)
    try:
        text = starter_text(
            name,
            store.uploads,
            corpus=folder if kind == SPEAKERS else None,
            samples=folder if kind == SYSTEMS else None,
            unusable=upload.unusable_by_folder,
        )
    except (StudyError, ConversionError) as error:
        raise StudyError(without_server_paths(store, str(error))) from error
    return _add(store, name, text)


def imported_text(store: Store, content: bytes, name: str) -> str:
    """An uploaded study file, to take the place of the draft `name`."""
    return _named(_imported(store, content), name)


def create_from_file(store: Store, content: bytes) -> str:
    text = _imported(store, content)
    keys = parse_toml(text)
    try:
        name = check_name(str(keys.get("name", "")))
    except ValueError:
        name = name_from(str(keys.get("name", "")))
    return _add(store, name, text)


def duplicate_study(store: Store, name: str) -> str:
    design = design_of(store, name)
    text = design.text if design.editable else without_audio(design.text)
    return _add(store, f"{name[:59]}-copy", text)


def save_draft(store: Store, name: str, text: str, version: str | None) -> str:
    """Returns its name, which `text` may change. A `version` of None overwrites any other.

    A draft is kept with its faults, as long as it is TOML and has a name.
    """
    new_name = parse_toml(text).get("name")
    if not isinstance(new_name, str):
        raise StudyError("The study needs a name, which in the file goes in quotes.")
    try:
        check_name(new_name)
    except ValueError as error:
        raise StudyError(f"The name {error}.") from error
    building = study_card(store, name).status == "building"
    with store.write() as connection:
        saved = drafts.text(connection, name)
        if saved is None:
            raise NoSuchError(f"There is no draft called '{name}'.")
        if version not in {None, version_of(saved)} and saved != text:
            raise StaleError("This study was saved from another page since you opened it.")
        if new_name != name:
            if building or builds.current(connection, name):
                raise StudyError(
                    f"Once it is built, '{name}' keeps its name. Duplicate it instead."
                )
            if new_name.lower() in _names(connection) - {name.lower()}:
                raise StudyError(f"Another study is called '{new_name}'. Choose another name.")
            drafts.remove(connection, name)
        drafts.save(connection, new_name, text)
    if new_name != name:
        cancel_build(
            store, name
        )  # forgets a failed one, which a later study of that name would show
    return new_name


def _imported(store: Store, content: bytes) -> str:
    text = study_text(content, "That file")
    if not parse_toml(text, "That file").keys() & {"tests", "systems", "corpus"}:
        raise StudyError("That is no study file: it has no [systems], [corpus] or [[tests]].")
    return matched_to_uploads(store, text)


def _add(store: Store, wanted: str, text: str) -> str:
    with store.write() as connection:
        free = unused(wanted.lower(), _names(connection))
        name = wanted if free == wanted.lower() else free
        drafts.save(connection, name, _named(text, name))
    return name


def _named(text: str, name: str) -> str:
    return text if parse_toml(text).get("name") == name else edited(text, [Put(("name",), name)])


def _names(connection: Connection) -> set[str]:
    """In lower case, since a name becomes a folder's, and some file systems ignore case."""
    taken = [*builds.names(connection), *(draft.name for draft in drafts.every(connection))]
    return {name.lower() for name in taken}
