"""A test's statistics as tables for reading."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from evalapp.report.document import Table
from evalapp.report.outcomes import changed_by_exclusion, verdicts, winners
from evalapp.report.rows import labelled, numbered, versus, worth_rows
from evalapp.report.wording import (
    INTERVAL,
    WORDING,
    Wording,
    capital,
    figure,
    joined,
    p_value,
    scope,
)
from evalapp.stats.analysis import Analysis

MOST_COMPARISONS = 45
"""Every two of ten systems. A longer list is for a spreadsheet."""

_Columns = dict[str, Callable[[Any], str]]
_CHECKS = {"gold": "Samples with a known answer", "identical": "A sample against itself"}


def _subject(rows: pd.DataFrame) -> str:
    return "System" if "system" in rows else "Comparison" if "system_a" in rows else "Choice"


def _names(rows: pd.DataFrame) -> list[str]:
    if not numbered(rows):
        return list(rows["label"])
    return [f"{number}. {label}" for number, label in enumerate(rows["label"], start=1)]


def reasons(names: Sequence[str], notes: pd.Series) -> list[str]:
    """Why figures are empty, each reason once."""
    noted = pd.Series(list(names), dtype=object).groupby(notes.to_numpy(object))
    return [
        f"{capital(note)}{'' if len(own) == len(names) else f': {joined(own)}'}."
        for note, own in noted
        if note
    ]


def _estimate_columns(rows: pd.DataFrame, words: Wording) -> _Columns:
    columns: _Columns = {}
    if "share_a" in rows:
        columns = {
            "First": lambda row: words.value(row.share_a),
            "Neither": lambda row: words.value(row.share_equal),
            "Second": lambda row: words.value(row.share_b),
        }
    name = "Rate" if "chance" in rows else "Score" if words.share else "Mean"
    columns[name] = lambda row: words.value(row.mean)
    columns[INTERVAL] = lambda row: words.interval(row.ci_low, row.ci_high)
    if "chance" in rows:
        columns["Chance"] = lambda row: words.value(row.chance)
        columns["p"] = lambda row: p_value(row.p_chance)
    columns["Answers"] = lambda row: f"{row.n:,}"
    if not words.share:
        columns["Listeners"] = lambda row: f"{row.listeners:,}"
    return columns


def estimates_table(analysis: Analysis, rows: pd.DataFrame, by: str = "") -> Table:
    words = WORDING[analysis.kind]
    columns = _estimate_columns(rows, words)
    cells: list[list[str]] = []
    names, heading = [], ""
    for label, row in zip(rows["label"] if by else _names(rows), rows.itertuples(), strict=True):
        if row.group != heading:
            cells.append([capital(heading := row.group)])
        cells.append([label, *(cell(row) for cell in columns.values())])
        names.append(f"{row.label} ({row.group})" if row.group else row.label)
    crossed = " and among sentences" * bool((rows["sentences"] > 1).any())
    notes = [f"Intervals allow for differences among listeners{crossed}."]
    if "share_a" in rows:
        notes.append("The score is the share for the first system, with “neither” counting half.")
    elif "system_a" in rows:
        notes.append("A positive mean favours the first system.")
    elif "chance" in rows:
        notes.append("Each p is against chance, and is not adjusted.")
    return Table(
        f"{capital(words.measure)}{by}, {scope(analysis)}",
        [_subject(rows), *columns],
        cells,
        range(1, len(columns) + 1),
        notes + reasons(names, rows["note"]),
    )


def _differences(
    title: str, rows: pd.DataFrame, words: Wording, more: dict[str, list[str]], note: str
) -> Table | None:
    if not 0 < len(rows) <= MOST_COMPARISONS:
        return None
    columns = {
        "Comparison": versus(rows),
        "Difference": list(map(words.gap, rows["difference"])),
        INTERVAL: list(map(words.gap_interval, rows["ci_low"], rows["ci_high"])),
        "p (Holm)": list(map(p_value, rows["p_holm"])),
        "Verdict": verdicts(rows),
    }
    if winners(rows).isna().all():
        columns, note = dict(list(columns.items())[:2]), ""
    numeric = range(1, min(4, len(columns)))
    columns |= more
    sign = f"Differences are in {words.unit}, and favour the first system when positive."
    return Table(
        title,
        list(columns),
        list(zip(*columns.values(), strict=True)),
        numeric,
        [f"{sign} {note}".strip(), *reasons(versus(rows), rows["note"])],
    )


def comparisons_table(analysis: Analysis) -> Table | None:
    return _differences(
        f"Differences between systems, {scope(analysis)}",
        analysis.comparisons,
        WORDING[analysis.kind],
        {},
        "The p-values are adjusted for the number of comparisons, and the intervals are not.",
    )


def across_pairs_table(analysis: Analysis) -> Table | None:
    rows = analysis.across_pairs
    won = [
        f"{row.pairs_for_a} against {row.pairs_for_b}{': winner changes' * row.winner_changes}"
        for row in rows.itertuples()
    ]
    return _differences(
        "Differences across speaker pairs",
        rows,
        WORDING[analysis.kind],
        {"Pairs won": won},
        "Each speaker pair counts once.",
    )


def worths_table(analysis: Analysis) -> Table:
    rows = worth_rows(analysis)
    return Table(
        "Bradley–Terry worths",
        ["System", "Worth"],
        [
            [name, figure(worth, ".3f")]
            for name, worth in zip(_names(rows), rows["mean"], strict=True)
        ],
        [1],
        ["Worths sum to 1. The odds that one system is preferred to another are their ratio."],
    )


def checks_table(analysis: Analysis) -> Table:
    checks = analysis.checks
    unmarked = ["A share is empty where the answers are not marked as passed or failed."]
    return Table(
        "Attention checks and controls",
        ["Check", "Answers", "Passed"],
        [
            [_CHECKS.get(row.check, capital(row.check)), f"{row.n:,}", figure(row.passed, ".1%")]
            for row in checks.itertuples()
        ],
        [1, 2],
        ["These include the excluded listeners, and enter no score."]
        + unmarked * bool(checks["passed"].isna().any()),
    )


def exclusion_tables(analysis: Analysis) -> list[Table]:
    if analysis.with_excluded is None:
        return []
    words = WORDING[analysis.kind]
    without, everyone = (
        {
            row.label: [words.value(row.mean), words.interval(row.ci_low, row.ci_high) or row.note]
            for row in labelled(estimates.summary).itertuples()
        }
        for estimates in (analysis, analysis.with_excluded)
    )
    tables = [
        Table(
            f"{capital(words.measure)}, without and with the excluded listeners",
            [_subject(analysis.summary), "Without", INTERVAL, "With", INTERVAL],
            [
                [label, *without.get(label, ["", "no answers"]), *everyone[label]]
                for label in without | everyone
            ],
            range(1, 5),
        )
    ]
    if 0 < len(changed := changed_by_exclusion(analysis)) <= MOST_COMPARISONS:
        title = f"Verdicts that depend on the exclusions, {scope(analysis)}"
        tables.append(Table(title, ["Tested", "Without", "With"], changed))
    return tables
