"""Taking a study as its experimenter, apart from real listeners and outside their rules."""

from contextlib import suppress

from evalapp.errors import ListenerError, NoSuchError
from evalapp.services.arrival import Arrival
from evalapp.services.listen import Listening
from evalapp.services.studies import BuiltStudy
from evalapp.store.listeners import PREVIEW


def start_preview(listening: Listening, name: str) -> str:
    """The token of a new preview listener."""
    return listening.join(name, Arrival(), kind=PREVIEW).token


def previewed_study(listening: Listening, name: str, token: str) -> BuiltStudy:
    with suppress(ListenerError):
        place = listening.place(token)
        if place.preview and place.study.script.name == name:
            return place.study
    raise NoSuchError("This preview is over. Start another from the study's Samples tab.")
