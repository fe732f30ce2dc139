"""Erasing a study from every table."""

from sqlalchemy import Connection, delete, select

from evalapp.store import drafts
from evalapp.store.tables import (
    AnswerRow,
    BuildRow,
    InvitationRow,
    ListenerRow,
    SampleRow,
    StepRow,
    TokenRow,
)


def erase_study(connection: Connection, name: str) -> None:
    own_builds = select(BuildRow.id).filter_by(name=name)
    own_listeners = select(ListenerRow.id).where(ListenerRow.build_id.in_(own_builds))
    for of_listener in (AnswerRow, StepRow, TokenRow):
        connection.execute(delete(of_listener).where(of_listener.listener_id.in_(own_listeners)))
    for of_build in (ListenerRow, SampleRow):
        connection.execute(delete(of_build).where(of_build.build_id.in_(own_builds)))
    connection.execute(delete(BuildRow).filter_by(name=name))
    connection.execute(delete(InvitationRow).filter_by(study=name))
    drafts.remove(connection, name)
