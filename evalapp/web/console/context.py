"""What the console's routes share."""

from typing import cast

from flask import current_app, request

from evalapp.errors import NoSuchError
from evalapp.services.console.cards import StudyCard, study_card
from evalapp.services.console.workers import Workers
from evalapp.store.engine import Store

MOST_CONSOLE_BYTES = 4 * 1024 * 1024
"""In one request. An upload comes in pieces of this size."""


def store() -> Store:
    return cast(Store, current_app.extensions["store"])


def workers() -> Workers:
    return cast(Workers, current_app.extensions["workers"])


def built_card(name: str) -> StudyCard:
    card = study_card(store(), name)
    if not card.built:
        raise NoSuchError(f"'{name}' is not built yet. Build it from its Overview.")
    return card


def wants_json() -> bool:
    return request.accept_mimetypes.best == "application/json"
