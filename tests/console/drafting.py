"""Drafts of uploaded tones, and their builds."""

import shutil
import time

from evalapp.services.console.cards import study_card
from evalapp.store import drafts
from tests.support import SYSTEMS

UPLOADED = "\n".join(f'{system} = {{ folder = "tones/{system}" }}' for system in SYSTEMS)


def save_draft(lab, name="trial-run", systems=UPLOADED, **options):
    if not (lab.store.uploads / "tones").exists():
        lab.tones()
        for system in SYSTEMS:
            shutil.copytree(lab.folder / system, lab.store.uploads / "tones" / system)
    text = lab.study(name=name, systems=systems, **options).read_text()
    with lab.store.write() as connection:
        drafts.save(connection, name, text)
    return text


def wait_for(lab, condition=lambda card: card.status != "building", name="trial-run"):
    deadline = time.monotonic() + 120
    while not condition(card := study_card(lab.store, name)):
        assert time.monotonic() < deadline, card
        time.sleep(0.02)
    return card
