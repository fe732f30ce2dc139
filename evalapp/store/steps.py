"""Queries on listeners' steps, and their answers to them."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, delete, insert, select

from evalapp.store.listeners import REAL
from evalapp.store.tables import AnswerRow, ListenerRow, Record, StepRow
from evalapp.study.material import Clip, Step

_SPAN = (
    StepRow.listener_id == bindparam("listener"),
    StepRow.position.between(bindparam("first"), bindparam("last")),
)
_STEPS = select(StepRow).where(*_SPAN).order_by(StepRow.position)
_ADD_ANSWER = insert(AnswerRow)
_ANSWERS = (
    select(StepRow, AnswerRow.value, AnswerRow.token_id, AnswerRow.answered_at)
    .add_columns(AnswerRow.response_ms, AnswerRow.plays, AnswerRow.faults)
    .select_from(ListenerRow)
    .join(StepRow)
    .join(AnswerRow)
    .order_by(ListenerRow.id, StepRow.position)
)


def step_of(row: Record) -> Step:
    clips = tuple(Clip(*clip) for clip in row.clips)
    return Step(row.kind, row.test, clips, row.facts, row.number, row.total)


def passed(answer: Record) -> int | None:
    """1 or 0 for the answer to a check, and None for any other."""
    return int(answer.value in answer.facts["expect"]) if "expect" in answer.facts else None


def between(connection: Connection, listener_id: int, first: int, last: int) -> list[Step]:
    span = {"listener": listener_id, "first": first, "last": last}
    return [step_of(row) for row in connection.execute(_STEPS, span)]


def set_from(connection: Connection, listener_id: int, first: int, steps: Sequence[Step]) -> None:
    """Make `steps` the rest of a listener's plan. None from `first` on has an answer."""
    connection.execute(
        delete(StepRow).where(StepRow.listener_id == listener_id, StepRow.position >= first)
    )
    rows = [
        vars(step) | {"listener_id": listener_id, "position": position}
        for position, step in enumerate(steps, start=first)
    ]
    connection.execute(insert(StepRow), rows)


def add_answers(connection: Connection, rows: Sequence[Mapping[str, object]]) -> None:
    connection.execute(_ADD_ANSWER, rows)


def answers_between(
    connection: Connection, listener_id: int, first: int, last: int
) -> Sequence[Record]:
    span = {"listener": listener_id, "first": first, "last": last}
    return connection.execute(_ANSWERS.where(*_SPAN), span).all()


def answers(
    connection: Connection,
    build_id: int,
    kind: str,
    step_kinds: Collection[str],
    most: int | None = None,
) -> Sequence[Record]:
    """Each with its step."""
    query = _ANSWERS.where(
        ListenerRow.build_id == build_id, ListenerRow.kind == kind, StepRow.kind.in_(step_kinds)
    )
    return connection.execute(query.limit(most)).all()


def has_real_answers(connection: Connection, build_id: int) -> bool:
    """Whether a real listener has given an answer that is exported."""
    return bool(answers(connection, build_id, REAL, ["trial", "questions"], most=1))
