"""How the results came about, in paragraphs for a paper."""

from collections.abc import Iterator

import pandas as pd

from conversion.errors import counted
from evalapp.report.findings import Findings, TestFindings
from evalapp.report.objective import objective_methods
from evalapp.report.outcomes import winners
from evalapp.report.wording import (
    CONFIDENCE,
    CUT_NOTE,
    FOR_THE_SPEAKERS,
    WORDING,
    figure,
    joined,
    scope,
)
from evalapp.stats.analysis import ALPHA, Analysis


def methods(findings: Findings) -> list[str]:
    """One paragraph for one test. Several tests have one each, between those that they share."""
    analyses = [test.analysis for test in findings.tests if len(test.analysis.summary)]
    paragraphs = [
        " ".join(_panel(findings)),
        *(" ".join(_test(test, named=len(findings.tests) > 1)) for test in findings.tests),
        " ".join(_statistics(analyses)),
        " ".join(objective_methods(findings.objective)),
    ]
    paragraphs = [paragraph for paragraph in paragraphs if paragraph]
    return paragraphs if len(findings.tests) > 1 else [" ".join(paragraphs)]


def excluded_by_hand(findings: Findings) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for listener, reason in findings.by_hand.items():
        names.setdefault(reason, []).append(listener)
    if names:
        each = "; ".join(f"{joined(own, most=len(own))} (“{why}”)" for why, own in names.items())
        count = counted(len(findings.by_hand), "listener")
        yield f"The experimenter excluded {count} by hand, from all tests: {each}."


def _panel(findings: Findings) -> Iterator[str]:
    total, excluded = len(findings.panel), (findings.panel["excluded"] != "").sum()
    if findings.simulated:
        yield "All listeners were simulated, so these results say nothing about the systems."
    if total:
        yield f"The panel had {counted(total, 'listener')}."
    yield from findings.procedure
    if findings.rules:
        rules = joined(findings.rules, "or", len(findings.rules))
        yield f"Listeners were excluded if they {rules}."
    yield from excluded_by_hand(findings)
    if excluded:
        yield f"Excluding {excluded:,} left {counted(total - excluded, 'listener')}."
    elif total:
        yield "No listener was excluded from this analysis."
    roll = findings.panel
    if unfinished := ((roll.get("outcome") == "") & (roll["excluded"] == "")).sum():
        yield f"Of these, {unfinished:,} did not finish, and counted with what they answered."


def _test(test: TestFindings, *, named: bool) -> Iterator[str]:
    analysis, answers = test.analysis, test.analysis.answers
    kind = WORDING[analysis.kind].test
    article = "an" if kind.startswith("ABX") else "a"
    yield f"{f'The test “{test.name}”' if named else 'The test'} was {article} {kind}."
    yield from test.procedure
    if test.question:
        yield f"The question was “{test.question}”{'' if test.question[-1] in '.?!？。' else '.'}"
    labels = joined((f"“{label}”" for label in test.labels), most=len(test.labels))
    if test.scale:
        low, high = (figure(end, "g") for end in test.scale)
        # Of ratings from elsewhere, only the scale that they were checked against is known.
        given = "given" if test.question else "read"
        labels = labels and f", labelled {labels}"
        yield f"Scores were {given} on a scale from {low} to {high}{labels}."
    elif labels:
        yield f"The answers were labelled {labels}."
    if analysis.kind == "ccr":
        yield "In the results, a positive score favours the system that is named first."
    if len(answers):
        keys = [key for key in ("system", "system_a", "system_b", "speaker") if key in answers]
        subjects = len(set().union(*(answers[key].unique() for key in keys)))
        sentences = answers["sentence"].nunique()
        yield (
            f"The analysis used {counted(len(answers), 'answer')} from "
            f"{counted(answers['listener'].nunique(), 'listener')}, on "
            f"{counted(subjects, 'speaker' if analysis.kind == 'sinewave' else 'system')}"
            f"{f' and {sentences:,} sentences' if sentences > 1 else ''}."
        )
        if sentences == 1:
            yield "With no sentences to tell apart, its errors were clustered by listener only."


def _statistics(analyses: list[Analysis]) -> Iterator[str]:
    kinds = {analysis.kind for analysis in analyses}
    if not any(analysis.summary["ci_low"].notna().any() for analysis in analyses):
        return
    crossed = any(analysis.answers["sentence"].nunique() > 1 for analysis in analyses)
    yield (
        f"The {CONFIDENCE} confidence intervals used standard errors clustered by listener"
        f"{' and by sentence' * crossed}, with conservative Satterthwaite degrees of freedom."
    )
    if any(CUT_NOTE in analysis.notes for analysis in analyses):
        yield "Intervals of means were truncated at the ends of the scale."
    if any(WORDING[kind].share for kind in kinds):
        yield "Proportions had Wilson intervals, at the effective sample size that this gave."
    if kinds & {"preference", "ccr"}:
        yield "Systems heard in pairs were tested against no preference."
    if any(analysis.summary.get("share_equal", pd.Series()).any() for analysis in analyses):
        yield "An answer of no preference counted half for each system."
    if any(len(analysis.comparisons) for analysis in analyses):
        yield (
            "Differences between systems were tested with two-sided t-tests that match the "
            f"intervals, with Holm's correction over each test's comparisons (α = {ALPHA})."
        )
    if kinds & {"abx", "sinewave"}:
        yield (
            "Identification rates were compared with the guessing rate by two-sided clustered "
            f"score tests, without correction (α = {ALPHA})."
        )
    if any(len(analysis.worths) for analysis in analyses):
        yield "Bradley–Terry worths were fitted by maximum likelihood, a tie counting half a win."
    scopes = set(map(scope, analyses))
    yield f"These results hold {scopes.pop() if len(scopes) == 1 else FOR_THE_SPEAKERS}."
    if any(len(a.across_pairs) and winners(a.across_pairs).notna().any() for a in analyses):
        yield (
            "Whether a difference extends to other speakers was tested with a t-test on the "
            "speaker pairs' mean differences, allowing for their shared listeners and sentences, "
            "and also with Holm's correction."
        )
