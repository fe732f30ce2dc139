"""Where each study stands, whether it is a draft or was built by a command."""

import tomllib
from contextlib import suppress
from typing import Any, NamedTuple

from evalapp.errors import NoSuchError
from evalapp.protocols import PROTOCOLS
from evalapp.services.console.job_files import FAILED, Job, JobFiles
from evalapp.store import builds, drafts, tallies
from evalapp.store.engine import Store


class StudyCard(NamedTuple):
    name: str
    status: str
    """`draft`, `building`, `failed`, or else `state`."""
    built: bool
    state: str | None
    """What listeners meet, even during a rebuild: `ready`, `open`, `paused` or `closed`."""
    job: Job | None
    unbuilt_changes: bool
    by_command: bool
    """Whether listeners get a study that a command built."""


class Summary(NamedTuple):
    card: StudyCard
    tests: list[str]
    finished: int
    answers: int


def study_card(store: Store, name: str) -> StudyCard:
    files = JobFiles.of(store.folder, name)
    job = files.read()  # first, so that a job which has ended is seen with what it built
    with store.read() as connection:
        build, draft = builds.heading(connection, name), drafts.text(connection, name)
    if build is None and draft is None:
        raise NoSuchError(f"No study is called '{name}'.")
    state, changed, by_command = None, False, False
    if build:
        state, by_command = build.state, not files.knows(build.study_file)
        changed = draft is not None and _keys(draft) != _keys(build.study_file)
        if job and not job.active and by_command and build.built_at.timestamp() > job.asked_at_s:
            job = None
    if job and job.active:
        status = "building"
    else:
        status = state or ("failed" if job and job.stage == FAILED else "draft")
    return StudyCard(name, status, bool(build), state, job, changed, by_command)


def summaries(store: Store) -> list[Summary]:
    with store.read() as connection:
        texts = {row.name: row.study_file for row in drafts.every(connection)}
        names = sorted({*texts, *builds.names(connection)}, key=str.casefold)
    found = []
    for name in names:
        with suppress(NoSuchError), store.read() as connection:  # it may be deleted meanwhile
            build = builds.heading(connection, name)
            tests = _test_labels(build.study_file if build else texts.get(name, ""))
            finished = tallies.finished(connection, build.id) if build else 0
            answers = tallies.answers(connection, name)
            found.append(Summary(study_card(store, name), tests, finished, answers))
    return found


def _keys(study_file: str) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(study_file)
    return {}


def _test_labels(study_file: str) -> list[str]:
    tests = _keys(study_file).get("tests")
    tables = [test for test in tests if isinstance(test, dict)] if isinstance(tests, list) else []
    types = (str(table["type"]).lower() for table in tables if "type" in table)
    return [(kind in PROTOCOLS and PROTOCOLS[kind].label) or kind for kind in types]
