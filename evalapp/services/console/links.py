"""The links that listeners are given."""

import csv
import io
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from evalapp.formulas import guarded
from evalapp.services.admission import personal_link
from evalapp.services.studies import current_build
from evalapp.store import invitations
from evalapp.store.engine import Store

_PLACEHOLDERS = {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}


class Invitation(NamedTuple):
    label: str
    link: str
    used: bool


class Invitations(NamedTuple):
    rows: list[Invitation]
    total: int
    used: int


def public_link(page: str, participant: str | None) -> str:
    """An unknown platform's ID is left empty, as a made-up one would be shared by everybody."""
    return f"{page}?{participant}={_PLACEHOLDERS.get(participant, '')}" if participant else page


def is_loopback(link: str) -> bool:
    host = urlsplit(link).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def list_invitations(store: Store, name: str, page: str, latest: int | None = None) -> Invitations:
    with store.read() as connection:
        used = invitations.used(connection, current_build(connection, name).id)
        rows = invitations.of_study(connection, name, latest)
        total = invitations.count(connection, name)
    listed = [Invitation(row.label, personal_link(page, row.code), row.id in used) for row in rows]
    return Invitations(listed, total, len(used))


def invitation_sheet(store: Store, name: str, page: str) -> bytes:
    """CSV in which no label can run as a spreadsheet formula."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(Invitation._fields)
    for label, link, used in list_invitations(store, name, page).rows:
        writer.writerow([guarded(label), link, int(used)])
    return sheet.getvalue().encode("utf-8-sig")
