"""Queries on listeners, their slots, their steps and their answers."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from evalapp.store.tables import AnswerRow, BuildRow, ListenerRow, Record, StepRow
from evalapp.study.material import Clip, Step

REAL = "real"
SIMULATED = "simulated"

# The statements of every request are built once.
_BY_TOKEN = (
    select(ListenerRow, BuildRow.inputs_digest)
    .join(BuildRow)
    .where(ListenerRow.token_digest == bindparam("digest"), BuildRow.replaced_at.is_(None))
)
_STEPS = (
    select(StepRow)
    .where(
        StepRow.listener_id == bindparam("listener"),
        StepRow.position.between(bindparam("first"), bindparam("last")),
    )
    .order_by(StepRow.position)
)
_ADD_ANSWER = insert(AnswerRow)
_UPDATE = update(ListenerRow).where(ListenerRow.id == bindparam("listener"))


def _digest(token: str) -> str:
    # A copy of the database must not let its reader answer as a listener.
    return hashlib.sha256(token.encode()).hexdigest()


def by_token(connection: Connection, token: str) -> Record | None:
    """The listener, unless the study has been rebuilt since they joined."""
    return connection.execute(_BY_TOKEN, {"digest": _digest(token)}).first()


def take_slot(connection: Connection, build_id: int, kind: str, now: datetime) -> int:
    """A slot that was abandoned, or else a new one."""
    if kind == REAL:
        abandoned = connection.execute(
            select(ListenerRow.id, ListenerRow.slot)
            .where(ListenerRow.build_id == build_id, ListenerRow.held_until < now)
            .order_by(ListenerRow.held_until)
            .limit(1)
        ).first()
        if abandoned:
            amend(connection, abandoned.id, held_until=None)
            return int(abandoned.slot)
    highest = connection.scalar(
        select(func.max(ListenerRow.slot)).where(
            ListenerRow.build_id == build_id, ListenerRow.kind == kind
        )
    )
    return 0 if highest is None else highest + 1


def add(connection: Connection, token: str, steps: Sequence[Step], **columns: object) -> None:
    listener_id = connection.execute(
        insert(ListenerRow).returning(ListenerRow.id),
        {"token_digest": _digest(token), "position": 0, "last_position": len(steps) - 1} | columns,
    ).scalar_one()
    rows = [
        vars(step) | {"listener_id": listener_id, "position": position}
        for position, step in enumerate(steps)
    ]
    connection.execute(insert(StepRow), rows)


def amend(connection: Connection, listener_id: int, **columns: object) -> None:
    connection.execute(_UPDATE, {"listener": listener_id} | columns)


def step_of(row: Record) -> Step:
    clips = tuple(Clip(*clip) for clip in row.clips)
    return Step(row.kind, row.test, clips, row.facts, row.number, row.total)


def steps(connection: Connection, listener_id: int, first: int, count: int) -> list[Step]:
    span = {"listener": listener_id, "first": first, "last": first + count - 1}
    return [step_of(row) for row in connection.execute(_STEPS, span)]


def add_answer(connection: Connection, **columns: object) -> None:
    connection.execute(_ADD_ANSWER, columns)


def answer_value(connection: Connection, listener_id: int, position: int) -> object:
    return connection.scalar(
        select(AnswerRow.value).where(
            AnswerRow.listener_id == listener_id, AnswerRow.position == position
        )
    )


def _answered(*columns: Any) -> Any:
    return select(*columns).select_from(ListenerRow).join(StepRow).join(AnswerRow)


def has_real_answers(connection: Connection, build_id: int) -> bool:
    """Whether a real listener has given an answer that a result rests on."""
    query = _answered(AnswerRow.position).where(
        ListenerRow.build_id == build_id, ListenerRow.kind == REAL, StepRow.kind == "trial"
    )
    return connection.execute(query.limit(1)).first() is not None


def of_build(connection: Connection, build_id: int, kind: str) -> Sequence[Record]:
    query = select(ListenerRow).where(ListenerRow.build_id == build_id, ListenerRow.kind == kind)
    return connection.execute(query.order_by(ListenerRow.id)).all()


def answers(connection: Connection, build_id: int, kind: str) -> Iterable[Record]:
    """Every answered trial, with its step."""
    columns = AnswerRow.value, AnswerRow.answered_at, AnswerRow.response_ms, AnswerRow.plays
    return connection.execute(
        _answered(StepRow, *columns)
        .where(ListenerRow.build_id == build_id, ListenerRow.kind == kind, StepRow.kind == "trial")
        .order_by(ListenerRow.id, StepRow.position)
    )
