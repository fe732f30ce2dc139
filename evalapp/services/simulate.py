"""Rehearsing a study with simulated listeners, by the rules that real ones' answers follow.

A listener's answers are worked out first and then stored in one short transaction, so that real
listeners hardly ever wait for the database, and a rehearsal that stops leaves nobody half done.
"""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

from sqlalchemy import Connection

from conversion.parallel import Progress
from evalapp.errors import StudyError
from evalapp.protocols.simulated import SimulatedListener
from evalapp.services.admission import vacancy
from evalapp.services.arrival import Playback
from evalapp.services.itinerary import Turn, plan_steps, turn_after
from evalapp.services.listen import accepted, answer_row, steps_after
from evalapp.services.steps import describe_step
from evalapp.services.studies import BuiltStudy, current_build, load_study
from evalapp.store import listeners, steps
from evalapp.store.engine import Store
from evalapp.study.design import seeded
from evalapp.study.material import Step
from evalapp.study.options import Question

SPEAKER_EFFECT = 0.6


class _Sitting(NamedTuple):
    """One listener's whole way through the study. Every step but the last has an answer."""

    slot: int
    plan: list[Step]
    answers: list[tuple[object, Playback]]
    last_turn: Turn


def simulate_listeners(
    store: Store,
    name: str,
    count: int,
    *,
    effects: Mapping[str, float] | None = None,
    progress: Progress | None = None,
) -> None:
    """Add `count` attentive listeners. `effects` are by system, or for sinewaves by speaker.

    By default the systems' true scores rise from 2 to 4 on a five-point scale, in order.
    """
    with store.read() as connection:
        study = load_study(connection, name)
        slot = _next_slot(connection, study)
    if effects is None:
        systems = study.material.systems
        rising = {s: 2 * index / max(len(systems) - 1, 1) - 1 for index, s in enumerate(systems)}
        effects = dict.fromkeys(study.material.speakers, SPEAKER_EFFECT) | rising
    seed, done = study.script.seed, 0
    while done < count:
        listener = SimulatedListener.draw(effects, seed, seeded(seed, "listener", slot))
        sitting = _sit(study, slot, listener)
        with store.write() as connection:
            if current_build(connection, name).id != study.build_id:
                raise StudyError(f"'{name}' was rebuilt during the rehearsal. Rehearse it again.")
            slot = _next_slot(connection, study)
            if slot == sitting.slot:  # or another rehearsal has taken it meanwhile
                _save(connection, study, sitting)
                slot, done = slot + 1, done + 1
        if progress:
            progress("Simulating listeners", done, count)


def _next_slot(connection: Connection, study: BuiltStudy) -> int:
    return vacancy(connection, study, listeners.SIMULATED).slot


def _sit(study: BuiltStudy, slot: int, listener: SimulatedListener) -> _Sitting:
    plan, turn = plan_steps(study, slot), Turn()
    answers: list[tuple[object, Playback]] = []
    expected: list[bool] = []
    while (step := plan[len(answers)]).kind != "done":
        value = accepted(study, step, _answer(study, step, listener))
        playback = Playback(
            response_ms=round(1000 * (1 + sum(clip.seconds for clip in step.clips))),
            plays=[1] * len(step.clips),
        )
        answers.append((value, playback))
        expected.append(value in step.facts.get("expect", ()))
        turn = turn_after(study, slot, step, value, lambda count: sum(expected[-count:]))
        if turn.outcome or turn.steps:
            plan[len(answers) :] = steps_after(turn, plan[len(answers) :])
    return _Sitting(slot, plan, answers, turn)


def _save(connection: Connection, study: BuiltStudy, sitting: _Sitting) -> None:
    now, token = datetime.now(UTC), secrets.token_hex(20)
    listener_id = listeners.add(
        connection,
        build_id=study.build_id,
        kind=listeners.SIMULATED,
        slot=sitting.slot,
        owns_slot=False,
        position=len(sitting.answers),
        last_position=len(sitting.plan) - 1,
        outcome=sitting.last_turn.outcome or listeners.FINISHED,
        reason=sitting.last_turn.reason,
        joined_at=now,
        finished_at=now,
    )
    listeners.add_token(connection, listener_id, token, proven=True)
    steps.set_from(connection, listener_id, 0, sitting.plan)
    listener = listeners.by_token(connection, token)
    assert listener
    rows = [answer_row(listener, at, *answer, now) for at, answer in enumerate(sitting.answers)]
    steps.add_answers(connection, rows)


def _answer(study: BuiltStudy, step: Step, listener: SimulatedListener) -> object:
    view = describe_step(study, step)
    if "expect" in step.facts:
        return listener.rng.choice(step.facts["expect"])
    if step.test and (view["choices"] or view["fields"]):
        return study.tests[step.test].simulate(step, listener)
    if step.kind == "questions":
        asked = (q for q in study.script.questions if q.when == step.facts["when"])
        return {question.name: _eligible_answer(question, listener.rng) for question in asked}
    return "agree" if step.kind == "consent" else None


def _eligible_answer(question: Question, rng: Random) -> object:
    if question.range:
        low, high = question.accept if isinstance(question.accept, tuple) else question.range
        return min(max((low + high) / 2, question.range[0]), question.range[1])
    if not question.choices:
        return "simulated"
    choice = rng.choice(question.accept or question.choices)
    return [choice] if question.multiple else choice
