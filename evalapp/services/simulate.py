"""Rehearsing a study with simulated listeners, through the service that real ones use."""

from collections.abc import Mapping

from conversion.parallel import Progress
from evalapp.protocols.simulated import SimulatedListener
from evalapp.services.listen import Listening, Playback
from evalapp.services.studies import load_study
from evalapp.store import listeners
from evalapp.store.engine import Store
from evalapp.study.design import seeded


def simulate_listeners(
    store: Store,
    name: str,
    count: int,
    *,
    effects: Mapping[str, float] | None = None,
    progress: Progress | None = None,
) -> None:
    """Add `count` listeners. By default the systems' true scores rise from 2 to 4, in order."""
    with store.read() as connection:
        study = load_study(connection, name)
        earlier = len(listeners.of_build(connection, study.build_id, listeners.SIMULATED))
    if effects is None:
        systems = study.material.systems
        effects = {s: 2 * index / max(len(systems) - 1, 1) - 1 for index, s in enumerate(systems)}
    listening = Listening(store)
    seed = study.script.seed
    for done in range(count):
        listener = SimulatedListener.draw(effects, seed, seeded(seed, "listener", earlier + done))
        place = listening.join(name, kind=listeners.SIMULATED)
        while (step := place.steps[0]).kind != "done":
            value = (
                study.tests[step.test].simulate(step, listener)
                if step.test and step.clips
                else None
            )
            playback = Playback(
                response_ms=round(1000 * (1 + sum(clip.seconds for clip in step.clips))),
                plays=[1] * len(step.clips),
            )
            place = listening.answer(place.token, place.step_id, value, playback)
        if progress:
            progress("Simulating listeners", done + 1, count)
