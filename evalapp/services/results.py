"""A study's statistics, from its stored answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection

from evalapp.protocols.mushra import HIDDEN_REFERENCE
from evalapp.report.findings import Findings, ObjectiveFindings, TestFindings
from evalapp.services.objective import objective_findings
from evalapp.services.procedure import exclusion_rules, study_procedure
from evalapp.services.responses import Responses, read_responses
from evalapp.services.studies import BuiltStudy, load_study
from evalapp.stats import screening
from evalapp.stats.analyse import analyse
from evalapp.stats.analysis import Analysis
from evalapp.stats.measured import HEADLINES, Measured
from evalapp.store import builds, listeners
from evalapp.store.engine import Store
from evalapp.store.tables import Record


@dataclass(frozen=True)
class Results:
    findings: Findings
    study_file: str
    responses: dict[str, pd.DataFrame]
    objective: Measured
    overview: pd.DataFrame

    @property
    def analyses(self) -> dict[str, Analysis]:
        return {test.name: test.analysis for test in self.findings.tests}


class Stored(NamedTuple):
    """All that results are made from."""

    study: BuiltStudy
    simulated: bool
    responses: Responses
    rehearsed: bool
    build: Record
    samples: Sequence[Record]


def study_results(store: Store, name: str, *, simulated: bool = False) -> Results:
    """Of the real listeners, or else of the simulated ones. The two never mix."""
    with store.read() as connection:
        stored = read_stored(connection, name, simulated=simulated)
    return results_of(stored)


def read_stored(connection: Connection, name: str, *, simulated: bool) -> Stored:
    study = load_study(connection, name)
    rehearsal = listeners.tally(connection, study.build_id, listeners.SIMULATED)
    return Stored(
        study,
        simulated,
        read_responses(connection, study, listeners.SIMULATED if simulated else listeners.REAL),
        not simulated and rehearsal.listeners > 0,
        builds.load(connection, study.build_id),
        builds.samples(connection, study.build_id),
    )


def results_of(stored: Stored) -> Results:
    study, simulated, unscreened, rehearsed, build, samples = stored
    responses, roll, people = _screened(study, unscreened)
    analyses = {test: analyse(table, study.tests[test].family) for test, table in responses.items()}
    scores = {name: each.scores() for name, each in analyses.items() if each.kind != "sinewave"}
    objective = objective_findings(build, samples, study.material, scores)
    tests = [
        TestFindings(
            name,
            analyses[name],
            test.scale_ends(),
            test.question,
            test.shown_labels(),
            test.procedure(study.material),
        )
        for name, test in study.tests.items()
    ]
    findings = Findings(
        study.script.name,
        tests,
        _flagged(roll, analyses),
        simulated,
        study_procedure(study),
        exclusion_rules(study),
        objective,
        ["Simulated listeners are left out; --simulated shows them."] if rehearsed else [],
        {name: row.excluded for name, row in people.items() if row.excluded},
    )
    overview = _overview(study, objective)
    return Results(findings, study.study_file, responses, objective.measured, overview)


def _screened(study: BuiltStudy, stored: Responses) -> Responses:
    """A listener who breaks one of the study's rules is excluded from all its tests."""
    keys, (tests, roll, people) = study.script.screening, stored
    rules = []
    if keys.max_failed_checks is not None:
        rules.append(screening.failed_checks(roll, keys.max_failed_checks))
    if keys.max_too_fast is not None:
        rules.append(screening.answered_too_fast(roll, keys.max_too_fast))
    if keys.hidden_reference:
        mushras = (table for name, table in tests.items() if study.tests[name].family == "mushra")
        rules += (screening.missed_hidden_reference(table, HIDDEN_REFERENCE) for table in mushras)
    roll = roll.assign(excluded=screening.with_reasons(roll["excluded"], roll["listener"], *rules))
    reasons = roll.set_index("listener")["excluded"]
    return Responses(
        {name: t.assign(excluded=t["listener"].map(reasons)) for name, t in tests.items()},
        roll,
        people,
    )


def _flagged(roll: pd.DataFrame, analyses: Mapping[str, Analysis]) -> pd.DataFrame:
    hasty = dict.fromkeys(roll.loc[roll["too_fast"] > 0, "listener"], "faster than the audio")
    raised = (
        {row.listener: f"{row.flags} in {name}" for row in each.listeners.itertuples() if row.flags}
        for name, each in analyses.items()
    )
    return roll.assign(
        flags=screening.with_reasons(roll["flags"], roll["listener"], hasty, *raised)
    )


def _overview(study: BuiltStudy, objective: ObjectiveFindings) -> pd.DataFrame:
    means = {measure: objective.measured.means(measure) for measure in HEADLINES}
    columns = {measure: rows["mean"] for measure, rows in means.items()} | dict(objective.scores)
    if not objective.unmeasured:
        for measure, end in product(means, ("ci_low", "ci_high")):
            columns.setdefault(f"{measure}_{end}", means[measure][end])
    systems = pd.Index(study.material.systems, name="system")
    return pd.DataFrame(columns, index=systems).reset_index()
