"""Joining a study, and answering it step by step. Imports nothing numerical."""

import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple

from pydantic import (
    BaseModel,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from sqlalchemy import Connection

from evalapp.errors import ConflictError, UnknownError
from evalapp.services.steps import check_answer, describe_step, plan_steps
from evalapp.services.studies import BuiltStudy, load_build
from evalapp.store import builds, listeners
from evalapp.store.engine import Store
from evalapp.store.tables import Record
from evalapp.study.material import Step

_Tally = Annotated[int, Field(ge=0, lt=2**31)]


class Playback(BaseModel):
    """What the page reports beside an answer."""

    response_ms: _Tally | None = None
    plays: Annotated[list[_Tally], Field(max_length=64)] | None = None

    @field_validator("*", mode="wrap")
    @classmethod
    def _drop_if_malformed(cls, value: object, check: ValidatorFunctionWrapHandler) -> object:
        # A faulty detail must not cost the answer.
        try:
            return check(round(value) if isinstance(value, float) else value)
        except (ValidationError, ValueError, OverflowError):
            return None


class Place(NamedTuple):
    """Where a listener is: the step to take now, and the one after it, if any."""

    study: BuiltStudy
    token: str
    position: int
    last_position: int
    steps: list[Step]

    @property
    def step_id(self) -> str:
        return _step_id(self.token, self.position)

    def view(self, audio_url: Callable[[str, int], str]) -> dict[str, Any]:
        """The step as the page gets it. `audio_url` takes a step's id and a clip's index."""
        view = describe_step(self.study, self.steps[0])
        for index, clip in enumerate(view["audio"]):
            clip["url"] = audio_url(self.step_id, index)
        upcoming = range(len(self.steps[1].clips) if self.steps[1:] else 0)
        return view | {
            "id": self.step_id,
            "progress": round(self.position / self.last_position, 3),
            "preload": [audio_url(_step_id(self.token, self.position + 1), i) for i in upcoming],
        }


class Listening:
    """The listeners' side of every study in a store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._studies: dict[int, BuiltStudy] = {}

    def study(self, name: str) -> BuiltStudy:
        with self._store.read() as connection:
            return self._named_study(connection, name)

    def join(self, name: str, *, kind: str = listeners.REAL) -> Place:
        token = secrets.token_hex(20)
        with self._store.write() as connection:
            study = self._named_study(connection, name)
            now = datetime.now(UTC)
            slot = listeners.take_slot(connection, study.build_id, kind, now)
            steps = plan_steps(study, slot)
            listeners.add(
                connection,
                token,
                steps,
                build_id=study.build_id,
                kind=kind,
                slot=slot,
                joined_at=now,
                held_until=_hold(study, now) if kind == listeners.REAL else None,
            )
        return Place(study, token, 0, len(steps) - 1, steps[:2])

    def place(self, token: str) -> Place:
        with self._store.read() as connection:
            return self._place(connection, token, _listener(connection, token))

    def answer(self, token: str, step_id: str, value: object, playback: Playback) -> Place:
        """Store an answer once, and return the next step after it is on disk."""
        with self._store.write() as connection:
            listener = _listener(connection, token)
            position = _position(token, step_id, listener.last_position)
            if position > listener.position:
                raise ConflictError("An earlier step has no answer yet.")
            study = self._study(connection, listener.build_id, listener.inputs_digest)
            step, *following = listeners.steps(connection, listener.id, position, 3)
            value = check_answer(study, step, value)
            if position < listener.position:
                if value != listeners.answer_value(connection, listener.id, position):
                    raise ConflictError("This step already has another answer.")
                return self._place(connection, token, listener)
            now = datetime.now(UTC)
            listeners.add_answer(
                connection,
                listener_id=listener.id,
                position=position,
                value=value,
                answered_at=now,
                **vars(playback),
            )
            finished = position + 1 == listener.last_position
            listeners.amend(
                connection,
                listener.id,
                position=position + 1,
                held_until=_hold(study, now) if listener.held_until and not finished else None,
                finished_at=now if finished else None,
            )
        return Place(study, token, position + 1, listener.last_position, following)

    def audio(self, token: str, step_id: str, index: int) -> bytes:
        """A clip of any step up to the next one, which the page loads ahead."""
        with self._store.read() as connection:
            listener = _listener(connection, token)
            reach = min(listener.position + 1, listener.last_position)
            [step] = listeners.steps(connection, listener.id, _position(token, step_id, reach), 1)
        if index >= len(step.clips):
            raise UnknownError("This step has no such clip.")
        return self._store.audio.path(step.clips[index].digest).read_bytes()

    def _place(self, connection: Connection, token: str, listener: Record) -> Place:
        study = self._study(connection, listener.build_id, listener.inputs_digest)
        steps = listeners.steps(connection, listener.id, listener.position, 2)
        return Place(study, token, listener.position, listener.last_position, steps)

    def _named_study(self, connection: Connection, name: str) -> BuiltStudy:
        if found := builds.current(connection, name):
            return self._study(connection, found.id, found.inputs_digest)
        raise UnknownError("There is no such study.")

    def _study(self, connection: Connection, build_id: int, inputs_digest: str) -> BuiltStudy:
        # Another process may rebuild the study while this one serves it.
        study = self._studies.get(build_id)
        if study is None or study.inputs_digest != inputs_digest:
            study = self._studies[build_id] = load_build(connection, build_id)
        return study


def _listener(connection: Connection, token: str) -> Record:
    if listener := listeners.by_token(connection, token):
        return listener
    raise UnknownError("There is no such listener.")


def _hold(study: BuiltStudy, now: datetime) -> datetime:
    return now + timedelta(minutes=study.script.abandoned_after_minutes)


def _step_id(token: str, position: int) -> str:
    # The token's start makes one listener's ids useless to another.
    return f"{token[:8]}-{position}"


def _position(token: str, step_id: str, highest: int) -> int:
    found = re.fullmatch(rf"{token[:8]}-([0-9]{{1,6}})", step_id)
    if not found or int(found[1]) > highest:
        raise UnknownError("This listener has no such step.")
    return int(found[1])
