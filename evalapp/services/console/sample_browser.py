"""A study's samples an item at a time, for the experimenter. Imports nothing numerical."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from conversion.errors import suggestion
from evalapp.errors import NoSuchError
from evalapp.services.studies import current_build
from evalapp.store import builds, samples
from evalapp.store.engine import Store
from evalapp.store.tables import Record
from evalapp.study.material import SINEWAVE, SPEAKER, SYSTEM, Item

ALL_SPEAKERS = "*"
"""In place of a pair: every speaker's recording and sinewave."""


class Shown(NamedTuple):
    title: str
    detail: str
    sample: Record


class ItemView(NamedTuple):
    item: Item
    text: str | None
    shown: list[Shown]
    pairs: list[str]
    sentences: list[str]
    previous: Item | None
    next: Item | None
    rate: int

    @property
    def seconds(self) -> float:
        return max(float(each.sample.seconds) for each in self.shown)


def view_item(store: Store, name: str, pair: str | None, sentence: str | None) -> ItemView:
    """By default the first pair, and its first sentence unless it has the one asked for."""
    with store.read() as connection:
        build = builds.load(connection, current_build(connection, name).id)
        items = samples.items(connection, build.id, SYSTEM)
        if samples.has(connection, build.id, effect=SINEWAVE):
            spoken = sorted(samples.items(connection, build.id, SPEAKER))
            items += [item._replace(pair=ALL_SPEAKERS) for item in spoken]
        pairs = list(dict.fromkeys(item.pair for item in items))
        pair = pair or pairs[0]
        if pair not in pairs:
            raise NoSuchError(f"'{name}' has no pair '{pair}'. {suggestion(pair, pairs)}")
        sentences = [item.sentence for item in items if item.pair == pair]
        item = Item(pair, sentence if sentence in sentences else sentences[0])
        shown = _shown(connection, build.id, item)
    at = items.index(item)
    before, after = (items[n] if 0 <= n < len(items) else None for n in (at - 1, at + 1))
    text = build.prompts.get(item.sentence)
    return ItemView(item, text, shown, pairs, sentences, before, after, build.rate)


def sample_file(store: Store, name: str, digest: str) -> Path:
    """The audio that listeners get, if it is one of this study's samples."""
    with store.read() as connection:
        if not samples.has(connection, current_build(connection, name).id, digest=digest):
            raise NoSuchError(f"'{name}' has no such sample. Reload the page.")
    if not store.audio.path(digest).exists():
        raise NoSuchError("This sample's audio is missing. Build the study again to restore it.")
    return store.audio.path(digest)


def console_cache(store: Store, name: str) -> Path:
    return store.folder / "cache" / "console" / name


def _shown(connection: Connection, build_id: int, item: Item) -> list[Shown]:
    recordings = samples.of_item(connection, build_id, SPEAKER, item._replace(pair=""))
    if item.pair == ALL_SPEAKERS:
        return _named(sorted(recordings, key=lambda row: (row.name, row.effect)), "Recording")
    references = [
        Shown(role, _effect(row) or f"Recording of {speaker}", row)
        for role, speaker in zip(["Source", "Target"], item.pair.split(":"), strict=False)
        for row in recordings
        if row.name == speaker and row.effect != SINEWAVE
    ]
    return references + _named(samples.of_item(connection, build_id, SYSTEM, item), "")


def _named(rows: Sequence[Record], plain: str) -> list[Shown]:
    return [Shown(row.name, _effect(row) or plain, row) for row in rows]


def _effect(row: Record) -> str:
    if row.effect == SINEWAVE:
        return "Sinewave"
    return f"Low-passed at {row.effect} Hz" if row.effect else ""
