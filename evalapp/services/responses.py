"""A study's stored answers as tables: one for each test, and one of the listeners."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection

from evalapp.services.answer_rows import FORMS, Row, listener_rows, trial_rows
from evalapp.services.studies import BuiltStudy
from evalapp.store import invitations, listeners, steps, trials
from evalapp.store.tables import Record
from evalapp.study.schema import LISTENER_COLUMNS

_DETAILS = [
    *("position", "answered_at", "response_ms", "audio_ms", "plays", "faults"),
    *("check", "passed", "excluded", "audio"),
]


class Responses(NamedTuple):
    tests: dict[str, pd.DataFrame]
    listeners: pd.DataFrame
    people: Mapping[str, Record]
    """The listeners as they are stored, by name."""


def read_responses(connection: Connection, study: BuiltStudy, kind: str) -> Responses:
    people = listeners.by_name(connection, study.build_id, kind)
    answered = trials.of_build(connection, study.build_id, kind)
    forms = steps.answers(connection, study.build_id, kind, FORMS)
    labels = {row.id: row.label for row in invitations.of_study(connection, study.script.name)}
    asked = [question.name for question in study.script.questions]
    roll = pd.DataFrame(
        listener_rows(study, people, labels, answered, forms),
        columns=[*LISTENER_COLUMNS, *asked, *["comment"] * study.script.comment],
    ).astype({"slot": "Int64"})
    names = {row.id: name for name, row in people.items()}
    return Responses(_test_tables(study, answered, names), roll, people)


def _test_tables(
    study: BuiltStudy, answered: Sequence[trials.Trial], names: Mapping[int, str]
) -> dict[str, pd.DataFrame]:
    rows: dict[str | None, list[Row]] = {test: [] for test in study.tests}
    pair_types = {item.pair: study.material.pair_type(item.pair) for item in study.material.items}
    for trial in answered:
        for row in trial_rows(study, trial):
            row["listener"] = names[trial.listener_id]
            row["pair_type"] = pair_types.get(trial.step.facts.get("pair", ""), "")
            rows[trial.step.test].append(row)
    return {
        name: pd.DataFrame(
            rows[name],
            columns=[
                "listener",
                *test.columns,
                *["pair_type"] * ("pair" in test.columns),
                *_DETAILS,
            ],
        )
        for name, test in study.tests.items()
    }
