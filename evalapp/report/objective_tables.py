"""A study's objective measures as tables for reading."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from evalapp.report.document import Table
from evalapp.report.findings import ObjectiveFindings, TestFindings
from evalapp.report.outcomes import verdicts
from evalapp.report.rows import versus
from evalapp.report.scores import span
from evalapp.report.tables import MOST_COMPARISONS, reasons
from evalapp.report.wording import INTERVAL, WORDING, capital, figure, p_value
from evalapp.stats.measured import Measured

_MOST_ROWS = 600


class MeasureWording(NamedTuple):
    name: str
    axis: str
    sign: int
    """1 if higher is better, and −1 if lower is."""


MEASURES = {
    "theta_st": MeasureWording("θst", "θst (higher is nearer the target)", 1),
    "mcd": MeasureWording("MCD", "MCD in dB (lower is nearer)", -1),
}
_HEADERS = {"theta_st": "θst", "mcd": "MCD (dB)", "feature_mcd": "Feature MCD"}


def score_wording(test: TestFindings) -> tuple[str, str]:
    """What the test's one figure for each system is, and its format."""
    words = WORDING[test.analysis.kind]
    if "system_a" in test.analysis.summary and len(test.analysis.summary) > 1:
        return "Bradley–Terry worth", ".2f"
    return words.measure, ".1%" if words.share else ".2f"


def _estimates(summary: pd.DataFrame, systems: Sequence[str]) -> list[tuple[str, list[str]]]:
    """The header and the cells of each headline measure that there is, and of its interval."""
    columns = []
    for measure in MEASURES:
        rows = summary[summary["measure"] == measure].set_index("system").reindex(systems)
        spans = [span(row.ci_low, row.ci_high) for row in rows.itertuples()]
        columns += [(_HEADERS[measure], list(map(figure, rows["mean"])))]
        columns += [(INTERVAL, spans)]
    return columns


def _table(title: str, columns: Sequence[tuple[str, Sequence[str]]], notes: list[str]) -> Table:
    """Without its empty columns."""
    headers, cells = zip(*((header, cells) for header, cells in columns if any(cells)), strict=True)
    numeric = [
        n for n, header in enumerate(headers) if n and header not in {"Verdict", "Pairs won"}
    ]
    return Table(title, headers, list(zip(*cells, strict=True)), numeric, notes)


def summary_table(objective: ObjectiveFindings) -> Table:
    measured = objective.measured
    systems = list(measured.samples["system"].unique())
    columns = [("System", systems), *_estimates(measured.summary, systems)]
    notes = ["Intervals are over sentences."] * bool(measured.summary["ci_low"].notna().any())
    if objective.unmeasured:
        features = measured.means("feature_mcd")["mean"].reindex(systems)
        columns.append((_HEADERS["feature_mcd"], list(map(figure, features))))
        notes = ["Feature MCD is in dB, on a method's features before the postfilter."]
    elif measured.means("mcd")["mean"].eq(0).any():
        notes.append(
            "An MCD of 0 is the target's own recording, and is neither plotted nor compared."
        )
    if measured.samples["sentence"].nunique() == 1:
        notes.append("One sentence gives no interval.")
    return _table("Objective measures, for the speaker pairs tested", columns, notes)


def overview_table(objective: ObjectiveFindings, tests: Sequence[TestFindings]) -> Table:
    systems = list(objective.measured.samples["system"].unique())
    means = _estimates(objective.measured.summary, systems)[::2]
    columns, notes = [("System", systems), *means], []
    for test in tests:
        name, form = score_wording(test)
        scores = objective.scores[test.name].reindex(systems)
        columns.append((test.name, [figure(score, form) for score in scores]))
        notes.append(f"“{test.name}” is the {name}.")
    return _table("Objective measures beside the listening scores", columns, notes)


def _differences(title: str, table: pd.DataFrame, note: str, file: str) -> Iterator[Table]:
    for measure, rows in table.groupby("measure", sort=False):
        words, shown = MEASURES[measure], rows[:MOST_COMPARISONS]
        better = shown.assign(difference=words.sign * shown["difference"])
        columns = [
            ("Comparison", versus(shown)),
            ("Difference", list(map(figure, shown["difference"]))),
            (INTERVAL, [span(row.ci_low, row.ci_high) for row in shown.itertuples()]),
            ("p (Holm)", list(map(p_value, shown["p_holm"]))),
            ("Verdict", verdicts(better) if shown["p"].notna().any() else []),
        ]
        if "pairs" in shown:
            wins = shown[["pairs_a_higher", "pairs_b_higher"][:: words.sign]].to_numpy()
            won = [f"{a} against {b}{': winner changes' * bool(a and b)}" for a, b in wins]
            columns.append(("Pairs won", won))
        side = "positive" if words.sign > 0 else "negative"
        notes = [f"A {side} difference favours the first system. {note}"]
        notes += [f"All {len(rows)} comparisons are in {file}."] * (len(rows) > len(shown))
        yield _table(
            title.format(words.name), columns, notes + reasons(versus(shown), shown["note"])
        )


def comparison_tables(measured: Measured) -> Iterator[Table]:
    title = "Differences in {}, for the speaker pairs tested"
    note = "The tests are paired t-tests over sentences. The intervals have no Holm correction."
    return _differences(title, measured.comparisons, note, "objective_comparisons.csv")


def pair_tables(measured: Measured) -> Iterator[Table]:
    by_pair = measured.breakdown[measured.breakdown["split"] == "pair"]
    by_pair = by_pair[by_pair["measure"].isin(list(MEASURES))]
    if by_pair["value"].nunique() < 2:
        return
    cells: list[Sequence[str]] = []
    for pair, rows in by_pair.groupby("value"):
        systems = list(rows["system"].unique())
        columns = [("System", systems), *_estimates(rows, systems)]
        cells += [[f"Pair {pair}"], *zip(*(column for _, column in columns), strict=True)]
    headers = [header for header, _ in columns]
    table = Table("Objective measures by speaker pair", headers, cells, range(1, len(headers)))
    yield table.head(_MOST_ROWS, "objective_breakdown.csv")
    title, note = "Differences in {} across speaker pairs", "Each speaker pair counts once."
    yield from _differences(title, measured.across_pairs, note, "objective_across_pairs.csv")


def identification_table(objective: ObjectiveFindings) -> Iterator[Table]:
    rates, breakdown = objective.measured.identification, objective.measured.breakdown
    if rates.empty:
        return
    theta = pd.concat([objective.measured.summary.assign(split="all", value="all"), breakdown])
    theta = theta.loc[theta["measure"] == "theta_st", ["split", "value", "system", "mean"]]
    speakers = len(objective.model_sentences)
    cells: list[list[str]] = []
    shown: list[set[str]] = []
    samples = objective.measured.samples
    for (split, value), rows in rates.merge(theta).groupby(["split", "value"], sort=False):
        pairs = set(samples["pair"] if split == "all" else samples["pair"][samples[split] == value])
        # A type that has the same pairs as a wider one would only repeat its rows.
        if split == "pair" or (split == "pair_type" and _is_one_direction(samples, pairs)):
            continue
        if pairs in shown:
            cells[0] = [f"All pairs ({value})"]
            continue
        shown.append(pairs)
        cells.append([capital(f"{value} pairs")])
        for row in rows.itertuples():
            shares = [row.source_or_target, row.all_speakers][: 1 + (speakers > 2)]
            percents = (figure(share, ".1%") for share in shares)
            cells.append([row.system, figure(row.mean), *percents, f"{row.n:,}"])
    headers = ["System", "θst", "Of 2", *[f"Of {speakers}"] * (speakers > 2), "Samples"]
    note = (
        "The share of samples identified as the target, with a choice of the source or the target"
    )
    note += f", and of all {speakers} speakers in the study's pairs." if speakers > 2 else "."
    table = Table(
        "Identification rates by type of pair", headers, cells, range(1, len(headers)), [note]
    )
    yield table.head(_MOST_ROWS, "objective_identification.csv")


def _is_one_direction(samples: pd.DataFrame, pairs: set[str]) -> bool:
    return samples["direction"][samples["pair"].isin(pairs)].nunique() == 1
