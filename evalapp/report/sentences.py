"""What a test found, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from conversion.errors import counted
from evalapp.report.outcomes import against_chance, changed_by_exclusion, winners
from evalapp.report.rows import main_rows, ranking, versus
from evalapp.report.wording import (
    INTERVAL,
    MOST_NAMED,
    WORDING,
    Wording,
    capital,
    figure,
    joined,
    p_value,
    scope,
)
from evalapp.stats.analysis import Analysis
from evalapp.stats.listeners import FEWEST_ANSWERS
from evalapp.stats.speaker_pairs import FEWEST_PAIRS_TESTED

_MOST_SPELLED_OUT = 3


def found(analysis: Analysis) -> list[str]:
    if analysis.summary.empty:
        if analysis.with_excluded:
            return ["There are no results: all who answered are excluded."]
        return ["There are no results yet: nobody has answered."]
    levels = _rates if "chance" in analysis.summary else _levels
    sentences = [*levels(analysis), *_differences(analysis), *changing_winners(analysis)]
    if len(across := analysis.across_pairs) and across["reverses"].any():
        sentences.append(
            f"The overall difference in {joined(versus(across[across['reverses']]))} is reversed "
            "within every speaker pair, since the answers are unevenly spread over the pairs. Go "
            "by the pairs' own results."
        )
    if changed_by_exclusion(analysis):
        sentences.append(effect_of_exclusion(analysis))
    return sentences


def _evidence(row: Any, words: Wording) -> str:
    interval = words.interval(row.ci_low, row.ci_high)
    return f"{INTERVAL} {interval}" if interval else row.note


def _estimate(row: Any, words: Wording) -> str:
    return f"{words.value(row.mean)} ({_evidence(row, words)})"


def _levels(analysis: Analysis) -> Iterator[str]:
    words, rows = WORDING[analysis.kind], main_rows(analysis)
    first, *_ = listed = list(rows.itertuples())
    if len(analysis.worths):
        worths = analysis.worths.round(6)
        best = worths[worths["worth"] == worths["worth"].max()]
        yield (
            f"The highest Bradley–Terry worth of the {len(worths)} systems was "
            f"{figure(best['worth'].iloc[0])}, for {joined(best['system'])}."
            + " Worths count wins and losses, whatever their size."
            * (analysis.kind == "ccr")
        )
    elif "share_a" in rows and len(rows) <= _MOST_SPELLED_OUT:
        for row in listed:
            ties = f", and neither in {words.value(row.share_equal)}" if row.share_equal else ""
            yield (
                f"Listeners chose {row.system_a} in {words.value(row.share_a)} of trials, "
                f"{row.system_b} in {words.value(row.share_b)}{ties}."
            )
    elif "system" in rows and len(rows) <= 2:
        each = joined(f"{_estimate(row, words)} for {row.label}" for row in listed)
        yield f"The {words.measure} was {each}."
    elif "system" in rows:

        def level(end: Any) -> str:
            tied = rows.loc[rows["mean"] == end.mean, "label"]
            value = _estimate(end, words) if len(tied) == 1 else words.value(end.mean)
            return f"{value}, for {joined(tied)}"

        lowest = f" The lowest was {level(listed[-1])}." if listed[-1].mean < first.mean else ""
        yield f"The highest {words.measure} of the {len(rows)} systems was {level(first)}.{lowest}"


def _rates(analysis: Analysis) -> Iterator[str]:
    words, rows = WORDING[analysis.kind], main_rows(analysis)
    abx = analysis.kind == "abx"
    # Cross-gender pairs are far easier, so a rate over both types would mislead.
    if abx and "split" in rows and rows.dropna(subset="split")["n"].sum() == len(analysis.answers):
        rows = rows.dropna(subset="split")
    what = "the target was chosen" if abx else "the speaker was identified"
    for group, part in rows.groupby("group", sort=False):
        opening = capital(f"{'in ' * abx}{group}, {scope(analysis)}" if group else scope(analysis))
        if len(part) > MOST_NAMED:
            counts = pd.Series(map(against_chance, part.itertuples())).value_counts()
            tally = "; ".join(f"{verdict}: {count}" for verdict, count in counts.items())
            yield (
                f"{opening}, the {len(part)} rates at which {what} ran from "
                f"{words.value(part['mean'].min())} to {words.value(part['mean'].max())} ({tally})."
            )
        else:
            rates = joined(
                f"{words.value(row.mean)} of trials with {row.label} ({_evidence(row, words)}; "
                f"guessing gives {words.value(row.chance)}; {against_chance(row)})"
                for row in part.itertuples()
            )
            yield f"{opening}, {what} in {rates}."
    taught = analysis.answers.get("taught", pd.Series()).eq(1).fillna(False)
    if taught.any():
        pupils = analysis.answers.loc[taught, "listener"].nunique()
        yield (
            f"Listeners were taught the voices ({pupils} of "
            f"{analysis.answers['listener'].nunique()}), so their answers do not show how well "
            "people recognise voices that they already know."
        )


def _differences(analysis: Analysis) -> Iterator[str]:
    comparisons = analysis.comparisons.assign(winner=winners(analysis.comparisons))
    tested = comparisons.dropna(subset="winner")
    words = WORDING[analysis.kind]
    pooled = analysis.kind == "abx" and main_rows(analysis)["group"].nunique() > 1
    opening = capital(scope(analysis)) + ", taken together" * pooled
    if len(comparisons) <= _MOST_SPELLED_OUT:
        yield from (f"{opening}, {_comparison(row, words)}." for row in tested.itertuples())
    elif len(tested):
        differing = (tested["winner"] != 0).sum()
        of = f"of the {counted(len(tested), 'comparison')} between systems"
        how_many = "each" if differing == len(tested) else f"{differing:,}"
        if differing:
            yield f"{opening}, a difference was found in {how_many} {of}."
            yield from _leader(analysis, tested)
        else:
            yield f"{opening}, no difference was found in any {of}."
    for note, rows in comparisons[comparisons["winner"].isna()].groupby("note"):
        yield f"There is no verdict on {joined(versus(rows))}: {note}."


def _comparison(row: Any, words: Wording) -> str:
    a, b, gap, low, high = row.system_a, row.system_b, row.difference, row.ci_low, row.ci_high
    if gap < 0:
        a, b, gap, low, high = b, a, -gap, -high, -low
    p = p_value(row.p_holm)
    evidence = (
        f"{INTERVAL} {words.gap_interval(low, high)}; "
        f"adjusted p {f'< {p[1:]}' if p.startswith('<') else f'= {p}'}"
    )
    size = f"{words.gap(gap)} {words.unit}"
    if row.winner:
        return f"{a} {words.beats} {b}, by {size} ({evidence})"
    return f"no difference was found between {a} and {b} (a gap of {size}; {evidence})"


def _leader(analysis: Analysis, tested: pd.DataFrame) -> Iterator[str]:
    if analysis.scores().empty:  # comparisons that do not link the systems rank none of them
        return
    best, *others = ranking(analysis)
    as_a, as_b = (tested[tested[key] == best] for key in ("system_a", "system_b"))
    leads = pd.concat(
        [as_a.set_index("system_b")["winner"], -as_b.set_index("system_a")["winner"]]
    ).reindex(others)
    beaten, unresolved = leads.index[leads > 0], leads.index[leads == 0]
    clauses = []
    if len(beaten):
        whom = "every other system" if len(beaten) == len(others) else joined(beaten)
        if MOST_NAMED < len(beaten) < len(others):
            whom = f"{len(beaten)} of the other {len(others)} systems"
        clauses.append(f"{best} {WORDING[analysis.kind].beats} {whom}")
    if len(stronger := leads.index[leads < 0]):
        clauses += [
            f"{rival} {WORDING[analysis.kind].beats} {best}" for rival in stronger[:MOST_NAMED]
        ]
    if len(unresolved):
        rivals = joined(unresolved, "or")
        clauses.append(f"no difference was found between {best} and {rivals}")
    if clauses:
        yield f"{capital(scope(analysis))}, {'; '.join(clauses)}."


def comparisons_elsewhere(count: int) -> str:
    return f"The exported comparisons.csv has all {count:,} comparisons."


def changing_winners(analysis: Analysis) -> list[str]:
    across = analysis.across_pairs
    if across.empty or not across["winner_changes"].any():
        return []
    changing = versus(across[across["winner_changes"]])
    which = joined(changing)
    if len(changing) > MOST_NAMED:
        which = f"{len(changing):,} of the {len(across):,} comparisons"
    return [f"The winner changes from one speaker pair to another in {which}."]


def across_pairs(analysis: Analysis) -> list[str]:
    across = analysis.across_pairs
    if across.empty:
        return []
    changes = changing_winners(analysis) or ["No winner changes from one speaker pair to another."]
    tested = winners(across).dropna()
    if tested.empty:
        few = across["pairs"].max() < FEWEST_PAIRS_TESTED
        why = (
            f"it needs {FEWEST_PAIRS_TESTED} or more"
            if few
            else across["note"].max().partition(", so")[0]
        )
        return [
            *changes,
            f"There is no test across speaker pairs ({why}), so these results support no "
            "claim about other speakers.",
        ]
    outcome = "no difference"
    if differing := (tested != 0).sum():
        outcome = f"a difference in {differing:,} of {counted(len(tested), 'comparison')}"
    return [
        *changes,
        f"The test across speaker pairs found {outcome}. Only a difference found by that test "
        "supports a claim about other speakers.",
    ]


def effect_of_exclusion(analysis: Analysis) -> str:
    changed = [name for name, _, _ in changed_by_exclusion(analysis)]
    effect = f"{counted(len(changed), 'verdict')}: {joined(changed)}" if changed else "no verdict"
    return f"Putting the excluded answers back changes {effect}."


def reliability(analysis: Analysis) -> list[str]:
    agreement, split_half = (analysis.reliability[key] for key in ("agreement", "split_half"))
    sentences = [
        f"Listener agreement cannot be given: it needs two or more listeners and "
        f"conditions, and {FEWEST_ANSWERS} or more answers from a listener that are not all alike."
        if pd.isna(agreement)
        else f"Listener agreement was {figure(agreement)}: the median correlation between a "
        "listener's answers and the other listeners' means."
    ]
    if analysis.kind != "sinewave":
        sentences.append(
            "Split-half reliability cannot be given: it needs three or more systems that differ "
            "in score, and four or more listeners."
            if pd.isna(split_half)
            else f"The split-half reliability of the ranking was {figure(split_half)}, where 1 "
            "means that any two halves of the panel put the systems in one order."
        )
    return sentences
