"""Queries on listeners, their tokens and their slots."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from evalapp.store.tables import AnswerRow, BuildRow, ListenerRow, Record, StepRow, TokenRow

REAL = "real"
SIMULATED = "simulated"
PREVIEW = "preview"
FINISHED, SCREENED_OUT, WITHDRAWN = "finished", "screened_out", "withdrawn"
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)

# The statements of every request are built once.
_BY_TOKEN = (
    select(ListenerRow, BuildRow.inputs_digest, BuildRow.state, BuildRow.replaced_at)
    .add_columns(TokenRow.id.label("token_id"), TokenRow.proven)
    .select_from(TokenRow)
    .join(ListenerRow)
    .join(BuildRow)
    .where(TokenRow.digest == bindparam("digest"))
)
_UPDATE = update(ListenerRow).where(ListenerRow.id == bindparam("listener"))
_ADD = insert(ListenerRow).returning(ListenerRow.id)
_ADD_TOKEN = insert(TokenRow)
_IN_BUILD = ListenerRow.build_id == bindparam("build")
_ABANDONED = (
    select(ListenerRow.slot, ListenerRow.id)
    .where(_IN_BUILD, ListenerRow.held_until < bindparam("now"))
    .where(ListenerRow.slot < bindparam("quota"))
    .order_by(ListenerRow.held_until)
    .limit(1)
)
_HIGHEST_SLOT = select(func.max(ListenerRow.slot)).where(
    _IN_BUILD, ListenerRow.kind == bindparam("kind")
)
_NO_QUOTA = 2**31 - 1


def token_digest(token: str) -> str:
    # A copy of the database must not let its reader use the tokens.
    return hashlib.sha256(token.encode()).hexdigest()


def by_token(connection: Connection, token: str) -> Record | None:
    return connection.execute(_BY_TOKEN, {"digest": token_digest(token)}).first()


def find(connection: Connection, build_id: int, **identity: object) -> int | None:
    return connection.scalar(select(ListenerRow.id).filter_by(build_id=build_id, **identity))


def of_build(connection: Connection, build_id: int, kind: str) -> Sequence[Record]:
    query = select(ListenerRow).filter_by(build_id=build_id, kind=kind)
    return connection.execute(query.order_by(ListenerRow.id)).all()


def by_name(connection: Connection, build_id: int, kind: str) -> dict[str, Record]:
    """Numbered in the order of joining. One who withdrew is left out, and their number unused."""
    prefix = "L" if kind == REAL else f"{kind}-"
    numbered = enumerate(of_build(connection, build_id, kind), start=1)
    return {f"{prefix}{number:03}": row for number, row in numbered if row.outcome != WITHDRAWN}


def tally(connection: Connection, build_id: int, kind: str) -> Record:
    """`listeners, steps, first, last`: figures that change whenever somebody joins or answers."""
    query = select(
        func.count().label("listeners"),
        func.sum(ListenerRow.position).label("steps"),
        func.min(ListenerRow.joined_at).label("first"),
        func.max(ListenerRow.joined_at).label("last"),
    )
    where = ListenerRow.build_id == build_id, ListenerRow.kind == kind
    return connection.execute(query.where(*where)).one()


def set_aside(connection: Connection, build_id: int, kind: str) -> Sequence[Record]:
    """The id and any reason of each listener who withdrew or was excluded by hand."""
    query = select(ListenerRow.id, ListenerRow.excluded).filter_by(build_id=build_id, kind=kind)
    aside = ListenerRow.excluded.is_not(None) | (ListenerRow.outcome == WITHDRAWN)
    return connection.execute(query.where(aside).order_by(ListenerRow.id)).all()


class Vacancy(NamedTuple):
    slot: int
    left_by: int | None


def vacancy(
    connection: Connection, build_id: int, kind: str, now: datetime, quota: int | None
) -> Vacancy | None:
    """A slot that was given up, or else a new one, unless all within the quota are in use."""
    limit = min(quota or _NO_QUOTA, _NO_QUOTA)
    wanted = {"build": build_id, "kind": kind, "now": now, "quota": limit}
    if kind == REAL and (abandoned := connection.execute(_ABANDONED, wanted).first()):
        return Vacancy._make(abandoned)
    highest = connection.scalar(_HIGHEST_SLOT, wanted)
    slot = 0 if highest is None else highest + 1
    return Vacancy(slot, None) if slot < limit else None


def add(connection: Connection, **columns: object) -> int:
    return connection.execute(_ADD, columns).scalar_one()


def add_token(connection: Connection, listener_id: int, token: str, *, proven: bool) -> None:
    row = {"digest": token_digest(token), "listener_id": listener_id, "proven": proven}
    connection.execute(_ADD_TOKEN, row)


def amend(connection: Connection, listener_id: int, **columns: object) -> None:
    connection.execute(_UPDATE, {"listener": listener_id} | columns)


def erase(connection: Connection, listener: Record) -> None:
    """Leave only an empty row, which hands the slot on and keeps the others' numbers."""
    for table in (AnswerRow, StepRow, TokenRow):
        connection.execute(delete(table).filter_by(listener_id=listener.id))
    personal = ["participant", "invitation_id", "browser", "device", "reason", "excluded"]
    amend(
        connection,
        listener.id,
        outcome=WITHDRAWN,
        position=0,
        last_position=0,
        held_until=LONG_AGO if listener.owns_slot else None,
        **dict.fromkeys([*personal, "joined_at", "finished_at"]),
    )
