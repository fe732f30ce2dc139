"""All that is stored of one listener, read afresh."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from evalapp.services.answer_rows import FORMS, Row, listener_rows, too_fast, trial_rows
from evalapp.services.console.listener_list import listed
from evalapp.services.exclusion import find_listener
from evalapp.services.studies import load_study
from evalapp.store import invitations, steps, trials
from evalapp.store.engine import Store
from evalapp.store.tables import Record


class TestAnswers(NamedTuple):
    name: str
    columns: list[str]
    rows: list[Row]


class EquipmentCheck(NamedTuple):
    name: str
    attempt: int
    right: int
    trials: int


class ListenerRecord(NamedTuple):
    stored: Record
    row: Row
    """As in the list, but before the screening rules and the flags, which need the analysis."""
    median_response_ms: float | None
    equipment: list[EquipmentCheck]
    said: list[tuple[str, object]]
    """Each question that they were asked, and their answer."""
    tests: list[TestAnswers]


def listener_record(store: Store, name: str, listener: str) -> ListenerRecord:
    with store.read() as connection:
        study, stored = load_study(connection, name), find_listener(connection, name, listener)
        answered = trials.of_listener(connection, stored.id)
        answers = steps.answers_between(connection, stored.id, 0, stored.last_position)
        labels = {row.id: row.label for row in invitations.of_study(connection, name)}
    forms = [answer for answer in answers if answer.kind in FORMS]
    [exported] = listener_rows(study, {listener: stored}, labels, answered, forms)
    hearing = [
        (answer.facts["check"], answer.facts["attempt"], steps.passed(answer))
        for answer in answers
        if answer.kind == "hearing"
    ]
    right = Counter((check, attempt) for check, attempt, passed in hearing if passed)
    heard = Counter((check, attempt) for check, attempt, _ in hearing)
    rows: dict[str, list[Row]] = {}
    for trial in answered:
        hasty = {"too_fast": too_fast(study, trial)}
        own = rows.setdefault(trial.step.test or "", [])
        own += (row | hasty for row in trial_rows(study, trial))
    times = [trial.response_ms for trial in answered if trial.response_ms is not None]
    return ListenerRecord(
        stored,
        listed(exported, stored),
        median(times) if times else None,
        [EquipmentCheck(*key, right[key], count) for key, count in heard.items()],
        [(q.text, exported[q.name]) for q in study.script.questions if q.name in exported],
        [
            TestAnswers(test, _filled(study.tests[test].columns, own), own)
            for test, own in rows.items()
        ],
    )


def _filled(columns: Sequence[str], rows: Sequence[Row]) -> list[str]:
    return [name for name in columns if any(row.get(name) not in (None, "") for row in rows)]
