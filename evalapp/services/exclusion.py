"""Excluding a listener by hand, which marks them and deletes nothing."""

from sqlalchemy import Connection

from evalapp.errors import NoSuchError, StudyError
from evalapp.services.studies import current_build
from evalapp.store import listeners
from evalapp.store.engine import Store
from evalapp.store.tables import Record

MOST_REASON_CHARACTERS = 300


def find_listener(connection: Connection, name: str, listener: str) -> Record:
    """By the name that the export gives them."""
    kind = listeners.SIMULATED if listener.startswith(listeners.SIMULATED) else listeners.REAL
    people = listeners.by_name(connection, current_build(connection, name).id, kind)
    if listener not in people:
        # No near name is offered, since it would be another person's.
        remedy = "Use a name from its list of listeners, such as L001."
        raise NoSuchError(f"'{name}' has no listener '{listener}', or they withdrew. {remedy}")
    return people[listener]


def exclude_listener(store: Store, name: str, listener: str, reason: str) -> None:
    """From all of the study's tests. A later reason replaces an earlier one."""
    reason = " ".join(reason.encode(errors="replace").decode().replace("\0", " ").split())
    if not reason:
        raise StudyError(f"Give a reason for excluding {listener}. The report will state it.")
    if len(reason) > MOST_REASON_CHARACTERS:
        raise StudyError(f"Shorten the reason to at most {MOST_REASON_CHARACTERS} characters.")
    with store.write() as connection:
        listeners.amend(connection, find_listener(connection, name, listener).id, excluded=reason)


def undo_exclusion(store: Store, name: str, listener: str) -> None:
    with store.write() as connection:
        found = find_listener(connection, name, listener)
        if not found.excluded:
            raise StudyError(f"{listener} was not excluded by hand, so there is nothing to undo.")
        listeners.amend(connection, found.id, excluded=None)
