"""Queries on personal invitations."""

import secrets
from collections.abc import Sequence

from sqlalchemy import Connection, func, insert, select

from evalapp.store.tables import InvitationRow, ListenerRow, Record


def of_study(connection: Connection, study: str, latest: int | None = None) -> Sequence[Record]:
    """In the order of their making."""
    query = select(InvitationRow).filter_by(study=study).order_by(InvitationRow.id.desc())
    return connection.execute(query.limit(latest)).all()[::-1]


def count(connection: Connection, study: str) -> int:
    query = select(func.count(InvitationRow.id)).filter_by(study=study)
    return connection.execute(query).scalar_one()


def used(connection: Connection, build_id: int) -> set[int]:
    query = select(ListenerRow.invitation_id).filter_by(build_id=build_id)
    return set(filter(None, connection.scalars(query)))


def find(connection: Connection, study: str, code: str) -> int | None:
    return connection.scalar(select(InvitationRow.id).filter_by(study=study, code=code))


def add(connection: Connection, study: str, labels: Sequence[str]) -> None:
    if rows := [{"study": study, "label": s, "code": secrets.token_hex(12)} for s in labels]:
        connection.execute(insert(InvitationRow), rows)
