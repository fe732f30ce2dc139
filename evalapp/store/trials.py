"""Reading the answers to all of a study's trials at once, for analysis."""

import json
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Text, cast, select

from evalapp.store.tables import AnswerRow, ListenerRow, StepRow
from evalapp.study.material import Clip, Step


class Trial(NamedTuple):
    """Trials share their equal parts, so none may be changed."""

    listener_id: int
    step: Step
    answered_at: datetime
    response_ms: int | None
    value: Any
    plays: list[int] | None
    faults: list[str] | None

    @property
    def facts(self) -> Any:
        return self.step.facts


_JSON = StepRow.clips, StepRow.facts, AnswerRow.value, AnswerRow.plays, AnswerRow.faults
_TRIALS = (
    select(StepRow.listener_id, StepRow.test, StepRow.number, StepRow.total)
    .add_columns(AnswerRow.answered_at, AnswerRow.response_ms, *(cast(c, Text) for c in _JSON))
    .select_from(ListenerRow)
    .join(StepRow)
    .join(AnswerRow)
    .where(StepRow.kind == "trial")
    .order_by(ListenerRow.id, StepRow.position)
)


def of_build(connection: Connection, build_id: int, kind: str) -> list[Trial]:
    return _read(connection, ListenerRow.build_id == build_id, ListenerRow.kind == kind)


def of_listener(connection: Connection, listener_id: int) -> list[Trial]:
    return _read(connection, ListenerRow.id == listener_id)


def _read(connection: Connection, *conditions: Any) -> list[Trial]:
    # Many listeners hear the same and answer alike, so each JSON text is parsed once.
    parsed = cache(lambda text: text and json.loads(text))
    heard = cache(lambda text: tuple(Clip(*clip) for clip in json.loads(text)))
    rows = connection.execute(_TRIALS.where(*conditions)).all()
    return [
        Trial(
            listener,
            Step("trial", test, heard(clips), parsed(facts), number, total),
            time,
            response_ms,
            *map(parsed, answer),
        )
        for listener, test, number, total, time, response_ms, clips, facts, *answer in rows
    ]
