"""What is wrong with a draft, in the form's words. Audio is left to `forecast`, in a worker."""

import threading
from concurrent.futures import Future, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, NamedTuple

from pydantic import ValidationError

from conversion.validation import explain
from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.services.console.draft_paths import path_fault
from evalapp.services.console.form.controls import Control
from evalapp.services.console.form.layout import Group, form_of
from evalapp.services.console.form.offers import Holdings
from evalapp.services.console.workers import Workers
from evalapp.services.study_file import parse_toml
from evalapp.store.engine import Store
from evalapp.study.schema import Study

_WAIT_SECONDS = 0.5
_MOST_UNDER_WAY = 8
_PLAINER = {
    "Input should": "should",
    "a valid integer": "a whole number",
    "a valid number": "a number",
    ", unable to parse string as an integer": "",
    ", unable to parse string as a number": "",
    "greater than or equal to": "at least",
    "less than or equal to": "at most",
    "this key is required": "fill this in",
    "a [corpus] table, with path and pairs": "a corpus and a speaker pair, under Audio",
}


class Problem(NamedTuple):
    message: str
    place: str = ""
    control: str = ""


class Outlook(NamedTuple):
    name: str
    outline: str
    listeners: str


class Review(NamedTuple):
    problems: list[Problem]
    notes: tuple[str, ...] = ()
    minutes: int = 0
    tests: tuple[Outlook, ...] = ()


def problems_in(store: Store, text: str) -> list[Problem]:
    """Those that show without opening any audio."""
    try:
        keys = parse_toml(text)
    except StudyError as error:
        return [Problem(str(error))]
    places = _places(form_of(keys, Holdings({}, [])))
    problems = [
        Problem(fault, place, control.name)
        for control, place in places
        if control.holds_path and (fault := path_fault(store, control.value))
    ]
    if not keys.get("tests"):
        return [*problems, Problem("Add a test.")]
    try:
        Study.model_validate(keys, context=PROTOCOLS)
    except ValidationError as error:
        problems += [_problem(details, places) for details in error.errors()]
    return problems


def _problem(details: Any, places: list[tuple[Control, str]]) -> Problem:
    message = explain(ValidationError.from_exception_data("", [details]))
    for jargon, words in _PLAINER.items():
        message = message.replace(jargon, words)
    for control, place in places:
        if details["loc"][: len(control.path)] == control.path:
            return Problem(message.partition(": ")[2], place, control.name)
    return Problem(message)


def _places(form: Group) -> list[tuple[Control, str]]:
    return [
        (part, f"{group.title} › {part.label}")
        for group in form.groups()
        for part in group.parts
        if isinstance(part, Control) and part.kind != "key"
    ]


class Reviewer:
    """Never holds a thread for long: a page asks again until the worker's answer has come."""

    def __init__(self, store: Store, workers: Workers) -> None:
        self._store, self._workers = store, workers
        self._lock = threading.Lock()
        self._under_way: dict[str, Future[Any]] = {}

    def review(self, text: str) -> Review | None:
        if problems := problems_in(self._store, text):
            return Review(problems)
        with self._lock:
            if text not in self._under_way:
                job = "evalapp.services.console.forecast:forecast"
                self._under_way[text] = self._workers.submit(job, self._store.folder, text)
            future = self._under_way[text]
            if len(self._under_way) > _MOST_UNDER_WAY:
                self._under_way.pop(next(iter(self._under_way))).cancel()
        if not wait([future], _WAIT_SECONDS).done or future.cancelled():
            return None
        with self._lock:
            self._under_way.pop(text, None)
        try:
            review: Review = future.result()
        except BrokenProcessPool:
            return Review([], ("The length could not be worked out just now.",))
        return review
