"""What a report says, and in what order."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from conversion.errors import counted
from evalapp.report import charts, sentences, tables
from evalapp.report.document import Document, Part, Table, TestSection
from evalapp.report.findings import Findings, TestFindings
from evalapp.report.methods import excluded_by_hand, methods
from evalapp.report.objective import objective_parts
from evalapp.report.outcomes import winners
from evalapp.report.rows import MOST_LABELLED, main_rows, numbered, pair_rows
from evalapp.report.wording import CUT_NOTE, MOST_NAMED, SIMULATED, WORDING, capital, joined

_MOST_ROWS = 600


def describe(findings: Findings) -> Document:
    findings = replace(findings, tests=list(map(_within_scale, findings.tests)))
    lead = list(findings.notes)
    if any((winners(test.analysis.comparisons) == 0).any() for test in findings.tests):
        lead.append(
            "Finding no difference does not show that there is none. The interval shows how "
            "large one could still be."
        )
    warning = f"{SIMULATED}: these results are a rehearsal, and say nothing about the systems."
    return Document(
        findings.title,
        warning if findings.simulated else "",
        lead,
        [_section(test) for test in findings.tests],
        _listeners(findings),
        objective_parts(findings),
        methods(findings),
    )


def _within_scale(test: TestFindings) -> TestFindings:
    """The true mean is on the scale, so an interval cut at its ends holds it just as often."""
    if test.scale is None:
        return test
    analysis, (low, high) = test.analysis, test.scale
    everyone = analysis.with_excluded
    shown = [analysis.summary, analysis.breakdown, *([everyone.summary] if everyone else [])]
    if not any(((rows["ci_low"] < low) | (rows["ci_high"] > high)).any() for rows in shown):
        return test

    def cut(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(
            ci_low=rows["ci_low"].clip(low), ci_high=rows["ci_high"].clip(None, high)
        )

    analysis = replace(
        analysis,
        summary=cut(analysis.summary),
        breakdown=cut(analysis.breakdown),
        with_excluded=everyone and everyone._replace(summary=cut(everyone.summary)),
        notes=[*analysis.notes, CUT_NOTE],
    )
    return replace(test, analysis=analysis)


def _section(test: TestFindings) -> TestSection:
    analysis = test.analysis
    rows, kind = main_rows(analysis), capital(WORDING[analysis.kind].test)
    summary, comparisons = (
        tables.estimates_table(analysis, rows),
        tables.comparisons_table(analysis),
    )
    summary = summary.head(_MOST_ROWS, "summary.csv")
    parts = [Part(text=["There are no answers to score."])]
    if len(rows):
        parts = list(_results(test, rows, summary, comparisons))
    if len(analysis.checks):
        parts.append(Part(tables=[tables.checks_table(analysis)]))
    if exclusion := tables.exclusion_tables(analysis):
        effect = sentences.effect_of_exclusion(analysis)
        exclusion = [table.head(_MOST_ROWS, "summary_with_excluded.csv") for table in exclusion]
        parts.append(Part("With the excluded listeners", [effect], tables=exclusion))
    if analysis.notes:
        parts.append(Part("Notes", analysis.notes))
    title = kind if test.name == analysis.kind else f"{test.name}: {WORDING[analysis.kind].test}"
    found = sentences.found(analysis)
    return TestSection(
        test.name,
        title,
        found,
        summary,
        comparisons,
        len(analysis.comparisons),
        analysis.notes,
        parts,
    )


def _results(
    test: TestFindings, rows: pd.DataFrame, summary: Table, comparisons: Table | None
) -> Iterator[Part]:
    analysis = test.analysis
    text, plots = [], []
    if len(rows) <= _MOST_ROWS:
        plots.append(charts.estimates_chart(test, rows))
        if not WORDING[analysis.kind].share:
            plots.append(charts.distribution_chart(test, rows))
    if numbered(rows):
        text.append("Where a plot has too many rows to name, its table explains the numbers.")
    yield Part(text=text, charts=plots, tables=[summary])
    if len(analysis.comparisons):
        plots, listed = [], [comparisons] if comparisons else []
        if winners(analysis.comparisons).notna().any():
            plots.append(charts.differences_chart(analysis))
        if len(analysis.worths):
            plots.append(charts.worths_chart(analysis))
            listed.append(tables.worths_table(analysis))
        text = [] if comparisons else [sentences.comparisons_elsewhere(len(analysis.comparisons))]
        yield Part("Differences between systems", text, plots, listed)
    if len(by_pair := pair_rows(analysis)):
        yield _speaker_pairs(test, by_pair)
    yield Part("Reliability", sentences.reliability(analysis))


def _speaker_pairs(test: TestFindings, rows: pd.DataFrame) -> Part:
    analysis = test.analysis
    text, listed = sentences.across_pairs(analysis), []
    if len(rows) <= _MOST_ROWS:
        listed.append(tables.estimates_table(analysis, rows, " by speaker pair"))
    else:
        text.append("Each pair's results are in breakdown.csv.")
    if len(analysis.across_pairs) > tables.MOST_COMPARISONS:
        text.append("Each comparison's test is in across_pairs.csv.")
    elif across := tables.across_pairs_table(analysis):
        listed.append(across)
    plots = [charts.estimates_chart(test, rows, "speaker_pairs")] * (len(rows) <= MOST_LABELLED)
    return Part("Speaker pairs", text, plots, listed)


def _listeners(findings: Findings) -> Part:
    roll = findings.panel
    if roll.empty:
        return Part("Listeners", ["Nobody has taken part yet."])
    excluded = roll[roll["excluded"] != ""]
    flagged = roll[(roll["excluded"] == "") & (roll["flags"] != "")]
    text = [f"{counted(len(roll), 'listener')} took part."]
    listed = []
    for rows, column, what in (excluded, "excluded", "excluded"), (flagged, "flags", "flagged"):
        if rows.empty:
            text.append(f"Nobody was {what}.")
            continue
        kept = ", and still counted" * (what == "flagged")
        names = (f"{name} ({why})" for name, why in rows[["listener", column]].to_numpy())
        text.append(f"{capital(what)}{kept}: {joined(names)}.")
        cells = rows[["listener", "answers", column]].astype(str).to_numpy().tolist()
        table = Table(f"{capital(what)} listeners", ["Listener", "Answers", "Reason"], cells, [1])
        listed.append(table.head(_MOST_ROWS, "listeners.csv"))
    if len(excluded) > MOST_NAMED:
        text += excluded_by_hand(findings)
    return Part("Listeners", [" ".join(text)], tables=listed)
