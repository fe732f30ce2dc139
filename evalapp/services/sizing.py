"""Advice on the size of a study, in sentences."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from conversion.errors import counted, suggestion
from evalapp.errors import StudyError
from evalapp.services.analyze import analyze_file
from evalapp.stats.by_type import KINDS, PAIR
from evalapp.stats.power import MOST_LISTENERS, StudySize
from evalapp.stats.variances import TYPICAL, Variances, estimate_variances

SENTENCE_COUNTS = (10, 20, 40, 80, 160)
_FRACTIONS = {"preference": 1, "abx": 1, "sinewave": 0.5}
_LARGEST_DIFFERENCE = {"mos": 4, "similarity": 4, "dcr": 4, "ccr": 3, "mushra": 100} | _FRACTIONS
USUAL_POWER = 0.8
_USUAL_LISTENERS = 30
_WORTH_FINDING = {
    **dict.fromkeys(["mos", "similarity", "dcr", "ccr"], (0.5, "a difference of 0.5 points")),
    "mushra": (10, "a difference of 10 points"),
    "preference": (0.3, "a preference of 65% to 35%"),
    "abx": (0.2, "a difference of 20 percentage points"),
    "sinewave": (0.15, "15 percentage points over chance"),
}


def pilot_variances(
    path: Path, kind: str, columns: Mapping[str, str], scale: tuple[float, float] | None
) -> Variances:
    answers = analyze_file(path, kind, columns=columns, scale=scale).tests[0].analysis.answers
    form = KINDS[kind]
    values = form.value(answers).astype(float) * form.lead_per_unit
    group = answers.groupby(list(form.keys)).ngroup()
    found = estimate_variances(values, group, answers["listener"], answers["sentence"])
    if form.keys == ("system",) and group.nunique() < 2:
        raise StudyError(f"{path} has one system. A pilot needs two, to show how differences vary.")
    if found is None or not sum(found):
        raise StudyError(
            f"{path} is too small a pilot. It needs answers that vary, several sentences of a "
            "system from each listener, and several listeners for each sentence."
        )
    if form.keys != ("system",):  # with nothing to subtract, nothing cancels
        return Variances(0, 0, found[0] + found[2], found[1] + found[3], found.noise)
    return found


def advise(
    kind: str,
    *,
    pilot: Variances | None,
    difference: float | None,
    listeners: int | None,
    sentences: int | None,
    systems: int,
    trials: int,
    power: float,
) -> list[str]:
    """The listeners that `difference` needs, the difference that `listeners` find, or the power."""
    if kind not in KINDS:
        raise StudyError(f"'{kind}' is no type of test. {suggestion(kind, KINDS)}")
    variances = pilot or TYPICAL[kind]
    largest = math.inf if pilot and kind not in _FRACTIONS else _LARGEST_DIFFERENCE[kind]
    if difference is not None and not 0 < difference <= largest:
        unit = "a fraction" if kind in _FRACTIONS else "in points"
        raise StudyError(f"For this type a difference is {unit}, of {largest:g} at most.")
    comparisons = 1 if kind == "sinewave" else math.comb(systems, 2)
    # A MUSHRA trial has every system; otherwise the trials are shared out.
    each = trials / (
        comparisons
        if KINDS[kind].keys == PAIR
        else 1
        if kind in {"mushra", "sinewave"}
        else systems
    )
    sds = ", ".join(
        f"{name.replace('_by_', ' × ')} {math.sqrt(variance):.2f}"
        for name, variance in variances._asdict().items()
        if variance
    )
    lines = [
        f"Type {kind}, with {counted(comparisons, 'comparison')} and up to {trials} trials a "
        "listener, two-sided at 5% after Holm's correction.",
        f"Standard deviations, {'from the pilot' if pilot else 'typical'}: {sds}.",
        "",
    ]
    for count in [sentences] if sentences else SENTENCE_COUNTS:
        size = _size(kind, variances, count, min(each, count), comparisons)
        lines.append(
            f"With {count} sentences, {_verdict(size, difference, listeners, power, largest)}."
        )
    return lines


@lru_cache(maxsize=256)
def listeners_advice(kind: str, conditions: int, sentences: int, answers: float) -> str:
    """For a planned test, where a listener gives `answers` for each of the `conditions`."""
    if kind not in _WORTH_FINDING:
        return ""
    difference, words = _WORTH_FINDING[kind]
    paired = KINDS[kind].keys == PAIR
    if conditions < 2 and KINDS[kind].keys == ("system",):
        return "With one system, there is no difference to find."
    too_few = f"Too few sentences ({sentences}) for any number of listeners to find {words}."
    if sentences < 2:
        return f"{too_few} Add sentences."
    comparisons = conditions if paired else math.comb(conditions, 2) or 1
    size = _size(kind, TYPICAL[kind], sentences, min(answers, sentences), comparisons)
    if needed := size.listeners_needed(difference, USUAL_POWER):
        return f"About {needed:,} listeners to find {words}."
    least = replace(size, listeners=_USUAL_LISTENERS).detectable(USUAL_POWER)
    if kind in _FRACTIONS or least > _LARGEST_DIFFERENCE[kind]:
        return f"{too_few} Add sentences."
    return f"{too_few} As it is, {_USUAL_LISTENERS} listeners can find {least:.1f} points."


def _size(
    kind: str, variances: Variances, sentences: int, answers: float, comparisons: int
) -> StudySize:
    means = 2 if KINDS[kind].keys == ("system",) else 1
    return StudySize(variances, 2, sentences, answers, means, comparisons)


def _verdict(
    size: StudySize, difference: float | None, listeners: int | None, power: float, largest: float
) -> str:
    chance = f"with {power:.0%} power"
    if listeners is not None:
        size = replace(size, listeners=listeners)
        if listeners * size.answers < 2:
            raise StudyError("That gives each system under two answers. Add listeners or trials.")
        if difference is None and size.detectable(power) > largest:
            return f"{listeners} listeners find no possible difference {chance}"
        if difference is None:
            return (
                f"{listeners} listeners find a difference of {size.detectable(power):.2f} {chance}"
            )
        return f"{listeners} listeners have {size.power(difference):.0%} power for {difference:g}"
    if difference is None:
        raise StudyError("Give the --difference to find, the --listeners that you have, or both.")
    if needed := size.listeners_needed(difference, power):
        return f"{needed} listeners find a difference of {difference:g} {chance}"
    return f"not even {MOST_LISTENERS:,} listeners find {difference:g} {chance}: add sentences"
