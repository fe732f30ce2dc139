"""Rehearsing a study with simulated listeners, through the service that real ones use."""

from collections.abc import Mapping
from random import Random

from conversion.parallel import Progress
from evalapp.protocols.simulated import SimulatedListener
from evalapp.services.arrival import Arrival, Playback
from evalapp.services.listen import Listening
from evalapp.services.steps import describe_step
from evalapp.services.studies import BuiltStudy, load_study
from evalapp.store import listeners
from evalapp.store.engine import Store
from evalapp.study.design import seeded
from evalapp.study.material import Step
from evalapp.study.options import Question

SPEAKER_EFFECT = 0.6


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
        earlier = len(listeners.of_build(connection, study.build_id, listeners.SIMULATED))
    if effects is None:
        systems = study.material.systems
        rising = {s: 2 * index / max(len(systems) - 1, 1) - 1 for index, s in enumerate(systems)}
        effects = dict.fromkeys(study.material.speakers, SPEAKER_EFFECT) | rising
    listening = Listening(store)
    seed = study.script.seed
    for done in range(count):
        listener = SimulatedListener.draw(effects, seed, seeded(seed, "listener", earlier + done))
        place = listening.join(name, Arrival(), kind=listeners.SIMULATED)
        while (step := place.steps[0]).kind != "done":
            playback = Playback(
                response_ms=round(1000 * (1 + sum(clip.seconds for clip in step.clips))),
                plays=[1] * len(step.clips),
            )
            value = _answer(study, step, listener)
            place = listening.answer(place.token, place.step_id, value, playback)
        if progress:
            progress("Simulating listeners", done + 1, count)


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
