"""A listener's way through a study: the steps, what each shows, and what it accepts."""

import math
from dataclasses import replace
from typing import Any

from evalapp.errors import InvalidAnswerError
from evalapp.services.studies import BuiltStudy
from evalapp.study.material import Step
from evalapp.study.texts import paragraphs

READING_SECONDS = 15
ANSWER_SECONDS = 3


def plan_steps(study: BuiltStudy, slot: int) -> list[Step]:
    steps = []
    for name, test in study.tests.items():
        practice, trials = test.plan(study.material, study.script.seed, slot)
        steps.append(Step("page", name, facts={"page": "instructions", "practice": bool(practice)}))
        if practice:
            steps += [*_numbered(practice), Step("page", name, facts={"page": "begin"})]
        steps += _numbered(trials)
    return [*steps, Step("done")]


def _numbered(steps: list[Step]) -> list[Step]:
    return [replace(step, number=n, total=len(steps)) for n, step in enumerate(steps, start=1)]


def expected_minutes(study: BuiltStudy) -> int:
    seconds = sum(
        sum(clip.seconds for clip in step.clips) + ANSWER_SECONDS if step.clips else READING_SECONDS
        for step in plan_steps(study, 0)
    )
    return math.ceil(seconds / 60)


def describe_step(study: BuiltStudy, step: Step) -> dict[str, Any]:
    """All that the browser learns of a step, but for its id and audio addresses."""
    texts = study.texts
    view: dict[str, Any] = {"kind": step.kind, "audio": [], "choices": []}
    if step.test is None:
        return view | {"title": texts("thanks_title"), "text": paragraphs(texts("thanks"))}
    test = study.tests[step.test]
    if step.kind != "page":
        count = texts(f"{step.kind}_count", number=step.number, total=step.total)
        return view | {"count": count} | test.describe(step, texts)
    page = step.facts["page"]
    text = paragraphs(test.instructions if page == "instructions" else texts(page))
    if step.facts.get("practice"):
        text.append(texts("practice_notice"))
    return view | {"title": texts(f"{page}_title"), "text": text, "button": texts("continue")}


def check_answer(study: BuiltStudy, step: Step, value: object) -> object:
    if step.test is None:
        raise InvalidAnswerError("The test is over.")
    if step.kind != "page":
        return study.tests[step.test].check(step, value)
    if value is not None:
        raise InvalidAnswerError("This step takes null.")
    return None
