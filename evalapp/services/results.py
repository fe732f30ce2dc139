"""A study's answers as tables, with their statistics."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from evalapp.report.document import Document, Section
from evalapp.report.tables import comparison_table, objective_table, summary_table
from evalapp.services.studies import BuiltStudy, load_study
from evalapp.stats.analysis import Analysis
from evalapp.store import builds, listeners
from evalapp.store.engine import Store
from evalapp.store.tables import Record

_DETAILS = ["position", "answered_at", "response_ms", "plays", "check", "excluded", "audio"]
_LISTENER_COLUMNS = ["listener", "answers", "excluded", "flags", "slot", "joined_at", "finished_at"]


@dataclass(frozen=True)
class Results:
    study: BuiltStudy
    simulated: bool
    rehearsed: bool
    responses: dict[str, pd.DataFrame]
    analyses: dict[str, Analysis]
    listeners: pd.DataFrame
    objective: pd.DataFrame
    overview: pd.DataFrame


def study_results(store: Store, name: str, *, simulated: bool = False) -> Results:
    """Of the real listeners, or else of the simulated ones. The two never mix."""
    kind = listeners.SIMULATED if simulated else listeners.REAL
    with store.read() as connection:
        study = load_study(connection, name)
        people = listeners.of_build(connection, study.build_id, kind)
        answers = list(listeners.answers(connection, study.build_id, kind))
        rehearsed = bool(listeners.of_build(connection, study.build_id, listeners.SIMULATED))
        samples = builds.samples(connection, study.build_id)
    prefix = "simulated-" if simulated else "L"
    names = {row.id: f"{prefix}{number:03}" for number, row in enumerate(people, start=1)}
    responses = _responses(study, answers, names)
    analyses = {test: study.tests[test].analyse(table) for test, table in responses.items()}
    counts = Counter(answer.listener_id for answer in answers)
    roll = [
        {
            "listener": names[row.id],
            "answers": counts[row.id],
            "flags": "" if row.finished_at else "unfinished",
            "slot": row.slot,
            "joined_at": _timestamp(row.joined_at),
            "finished_at": _timestamp(row.finished_at),
        }
        for row in people
    ]
    objective = pd.DataFrame(
        [(s.system, s.pair, s.sentence, s.mcd) for s in samples if s.mcd is not None],
        columns=["system", "pair", "sentence", "mcd"],
    ).astype({"mcd": float})
    return Results(
        study,
        simulated,
        rehearsed,
        responses,
        analyses,
        pd.DataFrame(roll, columns=_LISTENER_COLUMNS),
        objective,
        _overview(study, objective, analyses),
    )


def _timestamp(time: datetime | None) -> str:
    return time.isoformat(timespec="milliseconds") if time else ""


def _responses(
    study: BuiltStudy, answers: Iterable[Record], names: Mapping[int, str]
) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict[str, object]]] = {test: [] for test in study.tests}
    for answer in answers:
        step = listeners.step_of(answer)
        details = {
            "listener": names[answer.listener_id],
            "position": step.number,
            "answered_at": _timestamp(answer.answered_at),
            "response_ms": answer.response_ms,
            "plays": " ".join(map(str, answer.plays or ())),
            "audio": " ".join(clip.digest for clip in step.clips),
        }
        rows[answer.test] += (
            details | row for row in study.tests[answer.test].rows(step, answer.value)
        )
    return {
        name: pd.DataFrame(rows[name], columns=["listener", *test.columns(), *_DETAILS])
        for name, test in study.tests.items()
    }


def _overview(
    study: BuiltStudy, objective: pd.DataFrame, analyses: Mapping[str, Analysis]
) -> pd.DataFrame:
    columns = {"theta_st": float("nan"), "mcd": objective.groupby("system")["mcd"].mean()}
    columns |= {name: each.summary.set_index("system")["mean"] for name, each in analyses.items()}
    return pd.DataFrame(
        columns, index=pd.Index(study.material.systems, name="system")
    ).reset_index()


def describe(results: Results) -> Document:
    sections = []
    for name, test in results.study.tests.items():
        summary, comparisons = results.analyses[name]
        tables = [summary_table(summary)] if len(summary) else []
        tables += [comparison_table(comparisons)] if len(comparisons) else []
        text = [f"“{test.question}”", *([] if tables else ["No answers yet."])]
        sections.append(
            Section(name if name == test.type else f"{name} ({test.type})", text, tables)
        )
    if len(results.objective):
        sections.append(Section("Objective measures", tables=[objective_table(results.overview)]))
    roll = results.listeners
    apart = results.rehearsed and not results.simulated
    return Document(
        results.study.script.name,
        f"Listeners: {len(roll)} joined, {(roll['answers'] > 0).sum()} answered, "
        f"{(roll['finished_at'] != '').sum()} finished."
        + (" Simulated listeners are left out; --simulated shows them." if apart else ""),
        "Simulated listeners: these answers are made up." if results.simulated else "",
        sections,
    )
