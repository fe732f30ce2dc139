"""Queries on the study files that the console edits."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert, select

from evalapp.store.tables import DraftRow, Record


def every(connection: Connection) -> Sequence[Record]:
    return connection.execute(select(DraftRow).order_by(DraftRow.name)).all()


def text(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(DraftRow.study_file).filter_by(name=name))


def save(connection: Connection, name: str, study_file: str) -> None:
    remove(connection, name)
    row = {"name": name, "study_file": study_file, "saved_at": datetime.now(UTC)}
    connection.execute(insert(DraftRow), row)


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(DraftRow).filter_by(name=name))
