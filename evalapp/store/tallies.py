"""Counts of real listeners and their answers, made in the database."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from evalapp.store.listeners import FINISHED, REAL, WITHDRAWN
from evalapp.store.tables import AnswerRow, BuildRow, ListenerRow, Record, StepRow

_TRIALS = (
    select(func.count())
    .select_from(ListenerRow)
    .join(StepRow)
    .join(AnswerRow)
    .where(ListenerRow.kind == REAL, StepRow.kind == "trial")
)


class Cell(NamedTuple):
    """A place in a test's design. `condition` is a system, two, a speaker, or nothing."""

    test: str
    condition: tuple[str, ...]
    pair: str
    sentence: str


def answers(connection: Connection, name: str) -> int:
    """To trials, in every build of the study."""
    own = ListenerRow.build_id.in_(select(BuildRow.id).filter_by(name=name))
    return connection.execute(_TRIALS.where(own)).scalar_one()


def finished(connection: Connection, build_id: int) -> int:
    query = select(func.count(ListenerRow.id))
    query = query.filter_by(build_id=build_id, kind=REAL, outcome=FINISHED)
    return connection.execute(query).scalar_one()


def roll(connection: Connection, build_id: int) -> Sequence[Record]:
    row = ListenerRow
    query = select(row.id, row.joined_at, row.position, row.outcome, row.held_until, row.excluded)
    query = query.filter_by(build_id=build_id, kind=REAL)
    return connection.execute(query.where(row.outcome.is_distinct_from(WITHDRAWN))).all()


def cells(connection: Connection, listener_ids: Sequence[int], first: int = 0) -> Counter[Cell]:
    """These listeners' answers from the position `first` on, without attention checks."""
    keys = "pair", "sentence", "system", "system_a", "system_b", "speaker"
    facts = [StepRow.facts[key].as_string().label(key) for key in keys]
    query = _TRIALS.add_columns(StepRow.test, *facts).where(
        ListenerRow.id.in_(listener_ids),
        StepRow.position >= first,
        StepRow.facts["check"].as_string().is_(None),
    )
    rows = connection.execute(query.group_by(StepRow.test, *facts))
    return Counter(
        {
            Cell(test, tuple(filter(None, condition)), pair or "", sentence): count
            for count, test, pair, sentence, *condition in rows
        }
    )
