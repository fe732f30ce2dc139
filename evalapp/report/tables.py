"""The statistics' rows as tables for reading."""

from typing import Any

import pandas as pd

from evalapp.report.document import Document, Section, Table, figure, interval, p_value
from evalapp.report.findings import Findings


def summary_table(summary: pd.DataFrame) -> Table:
    keys = list(summary.columns[: summary.columns.get_loc("n")])
    if keys == ["system"]:
        summary = summary.sort_values("mean", ascending=False, kind="stable")
    names = summary[keys].astype(str).agg(", ".join, axis=1)
    rows = [
        [
            name,
            figure(row.mean),
            interval(row.ci_low, row.ci_high),
            interval(row.ci_plain_low, row.ci_plain_high),
            str(row.n),
            str(row.listeners),
        ]
        for name, row in zip(names, summary.itertuples(), strict=True)
    ]
    notes = {f"{name}: {note}." for name, note in zip(names, summary["note"], strict=True) if note}
    return Table(
        [
            ", ".join(keys).capitalize(),
            "Mean",
            "95% interval",
            "Plain interval",
            "Answers",
            "Listeners",
        ],
        rows,
        numeric=range(1, 6),
        caption=" ".join(
            [
                "The 95% interval allows for differences among listeners and sentences. The plain "
                "one does not, and is only for comparing with published work.",
                *sorted(notes),
            ]
        ),
    )


def comparison_table(comparisons: pd.DataFrame) -> Table:
    rows = [
        [
            f"{row.system_a} − {row.system_b}",
            figure(row.difference, "+.2f"),
            interval(row.ci_low, row.ci_high, "+.2f"),
            p_value(row.p_holm),
            _verdict(row),
        ]
        for row in comparisons.itertuples()
    ]
    return Table(
        ["Comparison", "Difference", "95% interval", "p (Holm)", "Verdict"],
        rows,
        numeric=range(1, 4),
        caption="Verdicts hold for the speakers tested. Finding no difference does not show that "
        "there is none.",
    )


def _verdict(row: Any) -> str:
    if pd.isna(row.significant):
        return "cannot be tested"
    if not row.significant:
        return "no difference found"
    return f"{row.system_a if row.difference > 0 else row.system_b} is better"


def objective_table(overview: pd.DataFrame) -> Table:
    measured = overview.dropna(subset="mcd").sort_values("mcd")
    return Table(
        ["System", "MCD (dB)"],
        [[row.system, figure(row.mcd)] for row in measured.itertuples()],
        numeric=[1],
        caption="Mel-cepstral distortion from the target, before the postfilter. Lower is closer.",
    )


def describe(findings: Findings) -> Document:
    sections = [
        Section(
            t.name,
            [],
            [summary_table(t.analysis.summary), comparison_table(t.analysis.comparisons)]
            if len(t.analysis.summary)
            else [],
        )
        for t in findings.tests
    ]
    return Document(
        findings.title, "", "Simulated listeners" if findings.simulated else "", sections
    )
