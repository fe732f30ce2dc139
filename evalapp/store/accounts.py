"""Queries on experimenters' accounts, their passes, and failed sign-ins."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, insert, or_, select, update

from evalapp.store.listeners import token_digest
from evalapp.store.tables import AccountRow, AttemptRow, PassRow, Record, SecretRow


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(AccountRow.name).order_by(AccountRow.name)))


def password_hash(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(AccountRow.password_hash).filter_by(name=name))


def add(connection: Connection, name: str, hashed: str) -> None:
    connection.execute(insert(AccountRow).values(name=name, password_hash=hashed))


def set_password_hash(connection: Connection, name: str, hashed: str) -> None:
    connection.execute(update(AccountRow).filter_by(name=name).values(password_hash=hashed))


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(AccountRow).filter_by(name=name))


def add_pass(connection: Connection, kind: str, account: str | None, expires_at: datetime) -> str:
    key = secrets.token_urlsafe(32)
    row = {"digest": token_digest(key), "kind": kind, "account": account, "expires_at": expires_at}
    connection.execute(insert(PassRow), row)
    return key


def find_pass(connection: Connection, key: str, now: datetime) -> Record | None:
    query = select(PassRow).where(PassRow.digest == token_digest(key), PassRow.expires_at > now)
    return connection.execute(query).first()


def revoke_passes(connection: Connection, **columns: object) -> None:
    connection.execute(delete(PassRow).filter_by(**columns))


def attempts(connection: Connection, name: str, address: str, since: datetime) -> Sequence[Record]:
    """Those on this name or from this address. Older ones are forgotten."""
    connection.execute(delete(AttemptRow).where(AttemptRow.made_at < since))
    query = select(AttemptRow).where(or_(AttemptRow.name == name, AttemptRow.address == address))
    return connection.execute(query).all()


def add_attempt(connection: Connection, **columns: object) -> None:
    connection.execute(insert(AttemptRow), columns)


def forget_attempts(connection: Connection, **columns: object) -> None:
    connection.execute(delete(AttemptRow).filter_by(**columns))


def secret(connection: Connection, purpose: str) -> str:
    """A random value, made on first use and the same for every process."""
    if known := connection.scalar(select(SecretRow.value).filter_by(purpose=purpose)):
        return known
    value = secrets.token_hex(32)
    connection.execute(insert(SecretRow).values(purpose=purpose, value=value))
    return value
