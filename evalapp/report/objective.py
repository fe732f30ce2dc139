"""What a report says of the objective measures, and in what order."""

from collections.abc import Iterator

import pandas as pd

from conversion.errors import counted
from evalapp.report import objective_tables as tables
from evalapp.report.charts import Chart, Points, Scatter
from evalapp.report.document import Part
from evalapp.report.findings import Findings, ObjectiveFindings, TestFindings
from evalapp.report.objective_tables import MEASURES
from evalapp.report.rows import MOST_LABELLED
from evalapp.report.wording import INTERVAL, capital, figure, joined, p_value
from evalapp.stats.analysis import ALPHA
from evalapp.stats.measured import FEWEST_CORRELATED, Measured, comparable

SPEAKER_PAIRS = "Speaker pairs"
AGAINST_SCORES = "Against the listening scores"

_MEANING = (
    "θst is above 0 where a speaker identification system takes the audio for the target rather "
    "than the source; smoothed speech can outscore the target's own. MCD is the distance from the "
    "target's spectrum, so lower is closer."
)
_MARGIN = 0.1


def objective_parts(findings: Findings) -> list[Part]:
    """The first is the summary."""
    objective = findings.objective
    if objective is None:
        return []
    measured = objective.measured
    reasons = [*filter(None, [objective.unmeasured]), *_reasons(measured.samples)]
    if measured.summary.empty:
        return [Part(text=reasons)]
    known = [measure for measure in MEASURES if len(measured.means(measure))]
    plots = [chart for measure in known for chart in _means_chart(measured, measure)]
    summary = tables.summary_table(objective)
    parts = [
        Part("", [_MEANING] * bool(known) + reasons, plots, [summary]),
        Part("Differences between systems", tables=list(tables.comparison_tables(measured))),
        _against_listeners(objective, findings),
        Part("Speaker identification", tables=list(tables.identification_table(objective))),
        Part(SPEAKER_PAIRS, tables=list(tables.pair_tables(measured))),
    ]
    return [part for part in parts if part.tables or part.charts]


def objective_methods(objective: ObjectiveFindings | None) -> Iterator[str]:
    if objective is None or objective.unmeasured or objective.measured.summary.empty:
        return
    measured = objective.measured
    if len(measured.means("mcd")):
        yield (
            "Mel-cepstral distortion (MCD) from the target's recording was measured on the "
            f"finished audio at 16 kHz, over 0–{objective.mcd_band_hz / 1000:.3g} kHz, from "
            "order-24 mel-cepstra of WORLD's envelope without the energy term, after dynamic time "
            "warping of the frames within 20 dB of the mean power."
        )
    if len(measured.means("theta_st")):
        fewest, most = (end(objective.model_sentences.values()) for end in (min, max))
        count = f"{fewest} to " * (fewest < most) + counted(most, "vocoded sentence")
        yield (
            "θst was the log-likelihood ratio per frame of speech between the target's and the "
            "source's speaker models: diagonal Gaussian mixtures of up to 128 components on 19 "
            f"MFCCs and their deltas, each trained on up to three minutes from {count} outside "
            "the test set."
        )
    if measured.summary["ci_low"].notna().any():
        yield "Their intervals were Student's, over sentences, after averaging over speaker pairs."
    if measured.comparisons["p"].notna().any():
        yield (
            "Systems were compared on each measure by paired t-tests over sentences, with Holm's "
            f"correction (α = {ALPHA})."
        )


def _reasons(samples: pd.DataFrame) -> Iterator[str]:
    for note, rows in samples[samples["note"] != ""].groupby("note"):
        systems = joined(rows["system"].unique())
        yield f"For {counted(len(rows), 'sample')} of {systems}: {note}."


def _limits(rows: pd.DataFrame, *included: float) -> tuple[float, float]:
    ends = pd.concat(
        [rows["mean"], rows["ci_low"], rows["ci_high"], pd.Series(included, dtype=float)]
    )
    margin = _MARGIN * max(ends.max() - ends.min(), 1)
    return ends.min() - margin, ends.max() + margin


def _means_chart(measured: Measured, measure: str) -> Iterator[Chart]:
    words, rows = MEASURES[measure], comparable(measured.means(measure), measure)
    if 0 < len(rows) <= MOST_LABELLED:
        rows = rows.sort_values("mean", ascending=words.sign < 0, kind="stable")
        zero = [0.0] if measure == "theta_st" else []
        yield Points(
            f"objective_{measure}",
            f"Mean {words.name}, with its {INTERVAL} over sentences.",
            rows.assign(label=rows.index, group=""),
            words.axis,
            f"Lines: {INTERVAL}s",
            _limits(rows, *zero),
            neutral=zero[0] if zero else None,
        )


def _against_listeners(objective: ObjectiveFindings, findings: Findings) -> Part:
    tests = [test for test in findings.tests if len(objective.scores.get(test.name, ()))]
    if not tests or objective.unmeasured:
        return Part()
    plots = [
        chart for t in tests for measure in MEASURES for chart in _scatter(objective, t, measure)
    ]
    text = ["Each point is a system. Only listeners can tell how a system sounds."]
    if objective.measured.correlations.empty:
        text.append(
            f"A correlation needs at least {FEWEST_CORRELATED} systems, with scores that differ."
        )
    overview = tables.overview_table(objective, tests)
    title = AGAINST_SCORES + " (simulated)" * findings.simulated
    return Part(title, [" ".join(text)] * bool(plots), plots, [overview])


def _scatter(objective: ObjectiveFindings, test: TestFindings, measure: str) -> Iterator[Chart]:
    words, analysis = MEASURES[measure], test.analysis
    rows = comparable(objective.measured.means(measure), measure)
    rows = rows.assign(score=objective.scores[test.name].reindex(rows.index)).dropna(subset="score")
    if len(rows) < 2:
        return
    limits = (
        analysis.summary.set_index("system") if "system" in analysis.summary else pd.DataFrame()
    )
    limits = limits.reindex(index=rows.index, columns=["ci_low", "ci_high"])
    name, form = tables.score_wording(test)
    caption = f"{capital(name)} in “{test.name}” against {words.name}."
    correlations = objective.measured.correlations
    for row in correlations.itertuples():
        if (row.test, row.measure) == (test.name, measure):
            caption += (
                f" Over {row.systems} systems, Pearson's r is {figure(row.pearson_r)} "
                f"(p{'' if row.pearson_p < 0.001 else ' = '}{p_value(row.pearson_p)}), and "
                f"Spearman's ρ is {figure(row.spearman_rho)}."
            )
    yield Scatter(
        f"{test.name}/against_{measure}",
        caption,
        rows.assign(label=rows.index, score_low=limits["ci_low"], score_high=limits["ci_high"]),
        words.axis,
        capital(name),
        percent=form.endswith("%"),
    )
