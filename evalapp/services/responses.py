"""A study's stored answers as tables: one for each test, and one of the listeners."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection

from evalapp.services.studies import BuiltStudy
from evalapp.store import invitations, listeners, steps
from evalapp.store.tables import Record
from evalapp.study.schema import LISTENER_COLUMNS

_DETAILS = [
    *("position", "answered_at", "response_ms", "audio_ms", "plays", "faults"),
    *("check", "passed", "excluded", "audio"),
]


class Responses(NamedTuple):
    tests: dict[str, pd.DataFrame]
    listeners: pd.DataFrame


def read_responses(connection: Connection, study: BuiltStudy, kind: str) -> Responses:
    people = listeners.of_build(connection, study.build_id, kind)
    prefix = "L" if kind == listeners.REAL else f"{kind}-"
    names = {row.id: f"{prefix}{number:03}" for number, row in enumerate(people, start=1)}
    trials = steps.answers(connection, study.build_id, kind, ["trial"])
    forms = steps.answers(connection, study.build_id, kind, ["questions", "comment"])
    labels = {row.id: row.label for row in invitations.of_study(connection, study.script.name)}
    return Responses(
        _test_tables(study, trials, names), _roll(study, people, names, labels, trials, forms)
    )


def _timestamp(time: datetime | None) -> str:
    return time.isoformat(timespec="milliseconds") if time else ""


def _too_fast(study: BuiltStudy, answer: Record) -> bool:
    seconds = [seconds for _, seconds in answer.clips]
    needed = sum(seconds) if study.tests[answer.test].plays_whole_clips else min(*seconds, 1)
    # The margin covers a browser's coarse clock.
    return answer.response_ms is not None and answer.response_ms < 950 * needed


def _test_tables(
    study: BuiltStudy, trials: Sequence[Record], names: Mapping[int, str]
) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict[str, object]]] = {test: [] for test in study.tests}
    pair_types = {item.pair: study.material.pair_type(item.pair) for item in study.material.items}
    for answer in trials:
        step = steps.step_of(answer)
        details = {
            "listener": names[answer.listener_id],
            "position": step.number,
            "answered_at": _timestamp(answer.answered_at),
            "response_ms": answer.response_ms,
            "audio_ms": round(1000 * sum(clip.seconds for clip in step.clips)),
            "plays": " ".join(map(str, answer.plays or ())),
            "faults": " ".join(answer.faults or ()),
            "check": "",
            "pair_type": pair_types.get(step.facts.get("pair", ""), ""),
            "passed": steps.passed(answer),
            "audio": " ".join(clip.digest for clip in step.clips),
        }
        test = study.tests[answer.test]
        rows[answer.test] += (details | row for row in test.rows(step, answer.value))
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


def _roll(
    study: BuiltStudy,
    people: Sequence[Record],
    names: Mapping[int, str],
    invitation_labels: Mapping[int, str],
    trials: Sequence[Record],
    forms: Sequence[Record],
) -> pd.DataFrame:
    tally = Counter((answer.listener_id, steps.passed(answer)) for answer in trials)
    hasty = Counter(answer.listener_id for answer in trials if _too_fast(study, answer))
    said: dict[int, dict[str, object]] = defaultdict(dict)
    for form in forms:
        said[form.listener_id] |= {
            name: "; ".join(value) if isinstance(value, list) else value
            for name, value in form.value.items()
        }
    rows = [
        said[row.id]
        | {
            "listener": names[row.id],
            "answers": tally[row.id, None] + tally[row.id, 1] + tally[row.id, 0],
            "excluded": row.reason or "",
            "flags": "" if row.outcome else "unfinished",
            "outcome": row.outcome or "",
            "checks": tally[row.id, 1] + tally[row.id, 0],
            "checks_failed": tally[row.id, 0],
            "too_fast": hasty[row.id],
            "participant": row.participant or invitation_labels.get(row.invitation_id),
            "browser": row.browser,
            "device": row.device,
            "slot": row.slot,
            "joined_at": _timestamp(row.joined_at),
            "finished_at": _timestamp(row.finished_at),
        }
        for row in people
        if row.outcome != listeners.WITHDRAWN
    ]
    asked = [question.name for question in study.script.questions]
    return pd.DataFrame(
        rows, columns=[*LISTENER_COLUMNS, *asked, *["comment"] * study.script.comment]
    )
