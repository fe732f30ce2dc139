"""A study's statistics, from its stored answers."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from evalapp.report.document import Document, Section
from evalapp.report.tables import comparison_table, objective_table, summary_table
from evalapp.services.responses import read_responses
from evalapp.services.studies import BuiltStudy, load_study
from evalapp.stats.analysis import Analysis
from evalapp.stats.by_type import ANALYSES, sinewave_rates
from evalapp.store import builds, listeners
from evalapp.store.engine import Store


@dataclass(frozen=True)
class Results:
    study: BuiltStudy
    simulated: bool
    rehearsed: bool
    responses: dict[str, pd.DataFrame]
    analyses: dict[str, Analysis]
    breakdowns: dict[str, pd.DataFrame]
    listeners: pd.DataFrame
    objective: pd.DataFrame
    overview: pd.DataFrame


def study_results(store: Store, name: str, *, simulated: bool = False) -> Results:
    """Of the real listeners, or else of the simulated ones. The two never mix."""
    with store.read() as connection:
        study = load_study(connection, name)
        kind = listeners.SIMULATED if simulated else listeners.REAL
        responses, roll = read_responses(connection, study, kind)
        rehearsed = bool(listeners.of_build(connection, study.build_id, listeners.SIMULATED))
        samples = builds.samples(connection, study.build_id)
    analyses, breakdowns = {}, {}
    for test, table in responses.items():
        table["excluded"] = table["listener"].map(roll.set_index("listener")["excluded"])
        scored = table[(table["check"] == "") & (table["excluded"] == "")]
        analyses[test] = ANALYSES[study.tests[test].type](scored)
        if study.tests[test].sinewave_speakers():
            breakdowns[test] = pd.concat(
                sinewave_rates(scored.assign(split=split, value=scored[split]), ["split", "value"])
                for split in ("text_shown", "own_voice", "taught")
            )
    objective = pd.DataFrame(
        [(s.name, s.pair, s.sentence, s.mcd) for s in samples if s.mcd is not None],
        columns=["system", "pair", "sentence", "mcd"],
    ).astype({"mcd": float})
    overview = _overview(study, objective, analyses)
    return Results(
        study, simulated, rehearsed, responses, analyses, breakdowns, roll, objective, overview
    )


def _overview(
    study: BuiltStudy, objective: pd.DataFrame, analyses: Mapping[str, Analysis]
) -> pd.DataFrame:
    columns = {"theta_st": float("nan"), "mcd": objective.groupby("system")["mcd"].mean()}
    for name, (summary, _) in analyses.items():
        if "system" in summary:
            columns[name] = summary.set_index("system")["mean"]
    systems = pd.Index(study.material.systems, name="system")
    return pd.DataFrame(columns, index=systems).reset_index()


def describe(results: Results) -> Document:
    sections = []
    for name, test in results.study.tests.items():
        summary, comparisons = results.analyses[name]
        tables = [summary_table(summary)] if len(summary) else []
        tables += [comparison_table(comparisons)] if len(comparisons) else []
        text = [f"“{test.question}”", *([] if tables else ["No answers yet."])]
        if name in results.breakdowns and tables:
            tables.append(summary_table(results.breakdowns[name]))
            if results.responses[name]["taught"].any():
                text.append("Listeners with taught = 1 were taught the voices first.")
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
        f"{(roll['outcome'] == listeners.FINISHED).sum()} finished."
        + (" Simulated listeners are left out; --simulated shows them." if apart else ""),
        "Simulated listeners: these answers are made up." if results.simulated else "",
        sections,
    )
