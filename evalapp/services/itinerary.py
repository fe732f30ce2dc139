"""A listener's way through a study: the steps fixed by their slot, and turns that answers cause."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from evalapp.protocols.base import Protocol, Seat
from evalapp.protocols.items import ANSWER_SECONDS
from evalapp.services.studies import BuiltStudy
from evalapp.store.listeners import FINISHED, SCREENED_OUT, WITHDRAWN
from evalapp.study.design import seeded, williams_order
from evalapp.study.material import SPEAKER, SYSTEM, Step, page

READING_SECONDS = 15


class Turn(NamedTuple):
    """Steps to put in next, or an early end with its reason."""

    steps: Sequence[Step] = ()
    outcome: str | None = None
    reason: str | None = None
    explanation: str | None = None
    """The key of a text for the listener."""


def ending(outcome: str, explanation: str | None = None) -> Step:
    return Step("done", facts={"outcome": outcome, "explanation": explanation})


def plan_steps(
    study: BuiltStudy,
    slot: int,
    plan: Callable[[Protocol, Seat], list[Step]] = lambda test, seat: test.plan(seat),
) -> list[Step]:
    """A step that can cause a turn is always followed by one without audio, or the page would
    have loaded that audio ahead, under an address that the turn gives to another clip."""
    script = study.script
    seat = Seat(study.material, script.seed, slot)
    steps = [Step("consent")] if script.consent else []
    steps += _questions(study, "before")
    if script.sound_check:
        speech = (c for s, c in study.material.clips.items() if s.origin in {SYSTEM, SPEAKER})
        steps.append(Step("volume", clips=(next(speech),)))
    for name, check in study.hearing.items():
        steps += check.steps(study.material, seeded(script.seed, name, slot))
    tests = list(study.tests.values())
    if script.order == "counterbalanced" and len(tests) > 1:
        steps = steps or [page("parts")]  # the first step is shown before the slot is known
        tests = [tests[index] for index in williams_order(len(tests), slot)]
    for number, test in enumerate(tests, start=1):
        own = _paced(study, plan(test, seat))
        practice = own[0].kind == "practice"
        opening = page("instructions", test.name, practice=practice)
        steps += [replace(opening, number=number, total=len(tests)), *own]
        steps += _questions(study, test.name)
    steps += _questions(study, "after")
    return [*steps, *([Step("comment")] if script.comment else []), ending(FINISHED)]


@lru_cache(maxsize=32)
def opening_step(study: BuiltStudy) -> Step:
    """The first step, which is the same in every slot."""
    return plan_steps(study, 0)[0]


def _questions(study: BuiltStudy, when: str) -> list[Step]:
    asked = any(question.when == when for question in study.script.questions)
    return [Step("questions", facts={"when": when})] if asked else []


def _paced(study: BuiltStudy, steps: Sequence[Step]) -> list[Step]:
    """One test's steps, numbered within their kinds and with breaks among the trials."""
    totals = Counter(step.kind for step in steps)
    numbers: Counter[str] = Counter()
    every = study.script.break_every
    paced = []
    for step in steps:
        if every and step.kind == "trial" and numbers["trial"] and numbers["trial"] % every == 0:
            paced.append(page("break"))
        numbers[step.kind] += 1
        counted = step.kind in {"trial", "practice"}
        paced.append(
            replace(step, number=numbers[step.kind], total=totals[step.kind]) if counted else step
        )
    return paced


def turn_after(
    study: BuiltStudy, slot: int, step: Step, value: Any, passes: Callable[[int], int]
) -> Turn:
    """`passes(n)` is how many of the last n steps, this one included, got an expected answer."""
    if step.kind == "consent" and value != "agree":
        return Turn(outcome=WITHDRAWN)
    if step.kind == "questions":
        for question in study.script.questions:
            if question.name in value and not question.admits(value[question.name]):
                return Turn(outcome=SCREENED_OUT, reason=f"not eligible by '{question.name}'")
    if step.kind == "hearing" and step.number == step.total:
        check, attempt = study.hearing[step.facts["check"]], step.facts["attempt"]
        if passes(check.trials) >= check.pass_mark:
            return Turn()
        if attempt == check.attempts:
            return Turn(outcome=SCREENED_OUT, reason=f"failed the {check.name} check")
        rng = seeded(study.script.seed, check.name, slot, attempt)
        return Turn(check.steps(study.material, rng, attempt + 1))
    if step.test and isinstance(value, dict):
        seat = Seat(study.material, study.script.seed, slot)
        following = study.tests[step.test].follow_up(step, value, seat)
        # Skipping a study's only test is not finishing it.
        if len(study.tests) == 1 and [each.kind for each in following] == ["page"]:
            return Turn((), SCREENED_OUT, "could not take the test", following[0].facts["page"])
        return Turn(_paced(study, following))
    return Turn()


@lru_cache(maxsize=32)  # it plans a whole listener, and every visit to the page asks
def expected_minutes(study: BuiltStudy) -> int:
    seconds = sum(
        sum(clip.seconds for clip in step.clips) + ANSWER_SECONDS if step.clips else READING_SECONDS
        for step in plan_steps(study, 0, lambda test, seat: test.typical_plan(seat))
    )
    return math.ceil(seconds / 60)
