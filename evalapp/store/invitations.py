"""Queries on personal invitations."""

import secrets
from collections.abc import Sequence

from sqlalchemy import Connection, insert, select

from evalapp.store.tables import InvitationRow, Record


def of_study(connection: Connection, study: str) -> Sequence[Record]:
    query = select(InvitationRow).filter_by(study=study).order_by(InvitationRow.id)
    return connection.execute(query).all()


def find(connection: Connection, study: str, code: str) -> int | None:
    return connection.scalar(select(InvitationRow.id).filter_by(study=study, code=code))


def add(connection: Connection, study: str, labels: Sequence[str]) -> None:
    if rows := [{"study": study, "label": s, "code": secrets.token_hex(12)} for s in labels]:
        connection.execute(insert(InvitationRow), rows)
