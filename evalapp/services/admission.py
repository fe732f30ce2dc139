"""Who may join a study, and as whom."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from evalapp.errors import NotAdmittedError, StudyError
from evalapp.services.arrival import Arrival
from evalapp.services.itinerary import opening_step, plan_steps
from evalapp.services.studies import BuiltStudy, current_build
from evalapp.store import builds, invitations, listeners, steps
from evalapp.store.engine import Store
from evalapp.store.tables import Record
from evalapp.study.options import State

MOST_INVITATIONS = 100_000
MOST_LABEL_CHARACTERS = 254  # the longest e-mail address


def admit(
    connection: Connection, study: BuiltStudy, state: str, arrival: Arrival, token: str, kind: str
) -> None:
    """Give `token` to a new listener, or to the same one as before."""
    real = kind == listeners.REAL
    identity = _identity(connection, study, arrival) if real else {}
    for column, value in identity.items():
        if known := listeners.find(connection, study.build_id, **{column: value}):
            listeners.add_token(connection, known, token, proven=column == "invitation_id")
            return
    if real and state != "open":
        raise NotAdmittedError(study.texts(state))
    check_room(connection, study, kind)
    listener_id = listeners.add(
        connection,
        build_id=study.build_id,
        kind=kind,
        owns_slot=False,
        position=0,
        last_position=1,
        joined_at=datetime.now(UTC),
        **identity,
        **arrival.equipment(),
    )
    listeners.add_token(connection, listener_id, token, proven=True)
    steps.set_from(connection, listener_id, 0, [opening_step(study)])


def seat(connection: Connection, study: BuiltStudy, listener: Record) -> None:
    """Give a listener their slot and plan. It waits for their first answer, so that joining
    again and again uses up neither the quota nor the design."""
    slot, left_by = vacancy(connection, study, listener.kind)
    if left_by:
        listeners.amend(connection, left_by, held_until=None, owns_slot=False)
    plan = plan_steps(study, slot)
    steps.set_from(connection, listener.id, 0, plan)
    owns_slot = listener.kind == listeners.REAL
    listeners.amend(
        connection, listener.id, slot=slot, owns_slot=owns_slot, last_position=len(plan) - 1
    )


def vacancy(connection: Connection, study: BuiltStudy, kind: str) -> listeners.Vacancy:
    quota = study.script.recruiting.quota if kind == listeners.REAL else None
    if found := listeners.vacancy(connection, study.build_id, kind, datetime.now(UTC), quota):
        return found
    raise NotAdmittedError(study.texts("full"))


def check_room(connection: Connection, study: BuiltStudy, kind: str) -> None:
    if study.script.recruiting.quota:
        vacancy(connection, study, kind)


def hold(study: BuiltStudy, now: datetime) -> datetime:
    return now + timedelta(minutes=study.script.abandoned_after_minutes)


def _identity(connection: Connection, study: BuiltStudy, arrival: Arrival) -> dict[str, object]:
    recruiting = study.script.recruiting
    if arrival.invitation or recruiting.invitation_only:
        invitation = invitations.find(connection, study.script.name, arrival.invitation or "")
        if invitation is None:
            raise NotAdmittedError(study.texts("needs_invitation"))
        return {"invitation_id": invitation}
    if recruiting.participant and not arrival.participant:
        raise NotAdmittedError(study.texts("needs_participant"))
    return {"participant": arrival.participant} if recruiting.participant else {}


def change_state(store: Store, name: str, state: State | None) -> str:
    """Set the study's state, if one is given, and return it."""
    with store.write() as connection:
        build = current_build(connection, name)
        builds.amend(connection, build.id, state=state or build.state)
        return str(state or build.state)


def invite(store: Store, name: str, labels: Sequence[str], count: int) -> dict[str, str]:
    """Codes by label: for `labels` and `count` numbered ones, or with neither, all so far."""
    if long := [label for label in labels if len(label) > MOST_LABEL_CHARACTERS]:
        raise StudyError(
            f"A label can have {MOST_LABEL_CHARACTERS} characters at most. Shorten the one that "
            f"starts '{long[0][:30]}'."
        )
    with store.write() as connection:
        current_build(connection, name)
        earlier = {row.label for row in invitations.of_study(connection, name)}
        if len(earlier) + len(labels) + count > MOST_INVITATIONS:
            raise StudyError(f"A study can have {MOST_INVITATIONS:,} invitations at most.")
        taken = earlier | set(labels)
        numbered = (f"guest-{number}" for number in range(1, len(taken) + count + 1))
        wanted = dict.fromkeys([*labels, *[s for s in numbered if s not in taken][:count]])
        invitations.add(connection, name, [label for label in wanted if label not in earlier])
        rows = invitations.of_study(connection, name)
    return {row.label: row.code for row in rows if row.label in wanted or not wanted}


def personal_link(page: str, code: str) -> str:
    return f"{page}?invitation={code}"
