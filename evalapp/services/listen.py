"""Joining a study, and answering it step by step. Imports nothing numerical."""

import re
import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection

from evalapp.errors import (
    ConflictError,
    InvalidAnswerError,
    NotAdmittedError,
    RebuiltError,
    UnknownError,
)
from evalapp.protocols.base import View
from evalapp.services.admission import admit, check_room, hold, seat
from evalapp.services.arrival import Arrival, Playback
from evalapp.services.console.snapshots import forget_results
from evalapp.services.itinerary import Turn, ending, turn_after
from evalapp.services.steps import describe_step
from evalapp.services.studies import BuiltStudy, load_build
from evalapp.store import builds, listeners, steps
from evalapp.store.engine import Store
from evalapp.store.tables import Record
from evalapp.study.answers import accept
from evalapp.study.material import Step


class Place(NamedTuple):
    """Where a listener is: the step to take now, and the one after it, if any."""

    study: BuiltStudy
    token: str
    position: int
    last_position: int
    steps: list[Step]
    participant: str | None = None
    can_withdraw: bool = False
    preview: bool = False

    @property
    def step_id(self) -> str:
        return _step_id(self.token, self.position)

    def view(self, audio_url: Callable[[str, int], str]) -> View:
        """The step as the page gets it. `audio_url` takes a step's id and a clip's index."""
        view = describe_step(self.study, self.steps[0], self.participant)
        if self.preview and (redirect := view.pop("redirect", None)):
            view["text"].append(f"A real listener now goes on to {redirect['url']}")
        for index, clip in enumerate(view["audio"]):
            clip["url"] = audio_url(self.step_id, index)
        upcoming = range(len(self.steps[1].clips) if self.steps[1:] else 0)
        return view | {
            "id": self.step_id,
            "progress": round(self.position / self.last_position, 3),
            "preload": [audio_url(_step_id(self.token, self.position + 1), i) for i in upcoming],
            "can_withdraw": self.can_withdraw,
        }


class Listening:
    """The listeners' side of every study in a store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._studies: dict[int, BuiltStudy] = {}

    def study(self, name: str) -> tuple[BuiltStudy, str]:
        """The study and its state."""
        with self._store.read() as connection:
            return self._named_study(connection, name)

    def join(self, name: str, arrival: Arrival, *, kind: str = listeners.REAL) -> Place:
        token = secrets.token_hex(20)

        def enter(connection: Connection) -> Place:
            admit(connection, *self._named_study(connection, name), arrival, token, kind)
            return self._place(connection, token)

        return self._store.write_together(enter)

    def place(self, token: str) -> Place:
        with self._store.read() as connection:
            return self._place(connection, token)

    def answer(self, token: str, step_id: str, value: object, playback: Playback) -> Place:
        """Store an answer once, and return the next step after it is on disk."""
        place = self._store.write_together(
            lambda connection: self._answer(connection, token, step_id, value, playback)
        )
        return self._after_erasing(place.study, token) if not place.steps else place

    def withdraw(self, token: str) -> Place:
        """Erase all that is stored of the listener."""
        with self._store.write() as connection:
            listener, study = self._listener(connection, token, even_if_closed=True)
            if not _can_withdraw(study, listener):
                raise ConflictError("This listener cannot withdraw here. Ask the experimenter.")
            listeners.erase(connection, listener)
        return self._after_erasing(study, token)

    def audio(self, token: str, step_id: str, index: int) -> bytes:
        """A clip of any step up to the next one, which the page loads ahead."""
        with self._store.read() as connection:
            listener, _ = self._listener(connection, token)
            position = _position(token, step_id, min(listener.position + 1, listener.last_position))
            found = steps.between(connection, listener.id, position, position)
        if not found or index >= len(found[0].clips):
            raise UnknownError("This step has no such clip.")
        return self._store.audio.path(found[0].clips[index].digest).read_bytes()

    def _answer(
        self, connection: Connection, token: str, step_id: str, value: object, playback: Playback
    ) -> Place:
        """The listener's next place, which has no steps if the answer has erased them."""
        listener, study = self._listener(connection, token)
        if listener.slot is None:
            seat(connection, study, listener)  # undone if the answer is refused
            listener, _ = self._listener(connection, token)
        position = _position(token, step_id, listener.last_position)
        if position > listener.position:
            raise ConflictError("An earlier step has no answer yet.")
        step, *following = steps.between(connection, listener.id, position, position + 2)
        if not following:
            raise InvalidAnswerError("The test is over.")
        value = accepted(study, step, value)
        if position < listener.position:
            [earlier] = steps.answers_between(connection, listener.id, position, position)
            # Comparing with another token's answer would let it be read by trial and error.
            if (earlier.token_id, earlier.value) != (listener.token_id, value):
                raise ConflictError("This step already has another answer.")
            return self._place(connection, token)
        turn = _record(connection, study, listener, step, value, playback)
        if turn.outcome == listeners.WITHDRAWN:
            listeners.erase(connection, listener)
            return _place_of(study, token, listener, [])
        if turn.steps or turn.outcome:
            return self._place(connection, token)
        return _place_of(study, token, listener, following)._replace(position=position + 1)

    def _after_erasing(self, study: BuiltStudy, token: str) -> Place:
        self._store.purge_log()
        forget_results(self._store, study.script.name)
        return Place(study, token, 1, 1, [ending(listeners.WITHDRAWN)])

    def _place(self, connection: Connection, token: str) -> Place:
        listener, study = self._listener(connection, token)
        if listener.slot is None:
            check_room(connection, study, listener.kind)
        ahead = steps.between(connection, listener.id, listener.position, listener.position + 1)
        return _place_of(study, token, listener, ahead)

    def _listener(
        self, connection: Connection, token: str, *, even_if_closed: bool = False
    ) -> tuple[Record, BuiltStudy]:
        listener = listeners.by_token(connection, token)
        if listener is None:
            raise UnknownError("There is no such listener.")
        if listener.replaced_at:
            raise RebuiltError("The study has changed since this listener joined.")
        study = self._study(connection, listener.build_id, listener.inputs_digest)
        stopped = listener.state == "closed" and listener.kind == listeners.REAL
        if stopped and not listener.outcome and not even_if_closed:
            raise NotAdmittedError(study.texts("closed"))
        return listener, study

    def _named_study(self, connection: Connection, name: str) -> tuple[BuiltStudy, str]:
        # PostgreSQL cannot even be asked about a name with a NUL.
        if name.isprintable() and (found := builds.current(connection, name)):
            return self._study(connection, found.id, found.inputs_digest), found.state
        raise UnknownError("There is no such study.")

    def _study(self, connection: Connection, build_id: int, inputs_digest: str) -> BuiltStudy:
        # Another process may rebuild the study while this one serves it.
        study = self._studies.get(build_id)
        if study is None or study.inputs_digest != inputs_digest:
            study = self._studies[build_id] = load_build(connection, build_id)
        return study


def accepted(study: BuiltStudy, step: Step, value: object) -> object:
    """The answer as it is stored, if it is one that the step allows."""
    return accept(describe_step(study, step), value)


def steps_after(turn: Turn, planned: Sequence[Step]) -> list[Step]:
    """What follows an answer, in place of the steps that were `planned` to."""
    return [*turn.steps, *([ending(turn.outcome, turn.explanation)] if turn.outcome else planned)]


def answer_row(
    listener: Record, position: int, value: object, playback: Playback, now: datetime
) -> dict[str, object]:
    whose = {"listener_id": listener.id, "token_id": listener.token_id}
    return whose | {"position": position, "value": value, "answered_at": now} | vars(playback)


def _record(
    connection: Connection,
    study: BuiltStudy,
    listener: Record,
    step: Step,
    value: object,
    playback: Playback,
) -> Turn:
    """Add the answer to the listener's current step, and move them on."""
    now, position, last = datetime.now(UTC), listener.position, listener.last_position
    steps.add_answers(connection, [answer_row(listener, position, value, playback, now)])

    def passes(count: int) -> int:
        latest = steps.answers_between(connection, listener.id, position - count + 1, position)
        return sum(steps.passed(answer) == 1 for answer in latest)

    turn = turn_after(study, listener.slot, step, value, passes)
    if turn.outcome or turn.steps:
        rest = steps_after(turn, steps.between(connection, listener.id, position + 1, last))
        steps.set_from(connection, listener.id, position + 1, rest)
        last = position + len(rest)
    outcome = turn.outcome or (listeners.FINISHED if position + 1 == last else None)
    held_until = {None: hold(study, now), listeners.FINISHED: None}.get(outcome, listeners.LONG_AGO)
    listeners.amend(
        connection,
        listener.id,
        position=position + 1,
        last_position=last,
        held_until=held_until if listener.owns_slot else None,
        outcome=outcome,
        reason=turn.reason,
        finished_at=now if outcome else None,
    )
    return turn


def _place_of(study: BuiltStudy, token: str, listener: Record, ahead: list[Step]) -> Place:
    return Place(
        study,
        token,
        listener.position,
        listener.last_position,
        ahead,
        listener.participant,
        _can_withdraw(study, listener),
        listener.kind == listeners.PREVIEW,
    )


def _can_withdraw(study: BuiltStudy, listener: Record) -> bool:
    return study.script.offers_withdrawal and bool(listener.proven)


def _step_id(token: str, position: int) -> str:
    # The token's start makes one listener's ids useless to another.
    return f"{token[:8]}-{position}"


def _position(token: str, step_id: str, highest: int) -> int:
    found = re.fullmatch(r"(\w+)-([0-9]{1,6})", step_id)
    if not found or found[1] != token[:8] or int(found[2]) > highest:
        raise UnknownError("This listener has no such step.")
    return int(found[2])
