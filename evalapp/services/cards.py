"""Where each study stands, whether it is a draft or was built by a command."""

from typing import NamedTuple

from evalapp.errors import NoSuchError
from evalapp.store import builds, drafts
from evalapp.store.engine import Store


class StudyCard(NamedTuple):
    name: str
    status: str
    built: bool
    has_draft: bool


def study_card(store: Store, name: str) -> StudyCard:
    with store.read() as connection:
        build, draft = builds.current(connection, name), drafts.text(connection, name)
    if build is None and draft is None:
        raise NoSuchError(f"No study is called '{name}'.")
    return StudyCard(name, build.state if build else "draft", bool(build), draft is not None)
