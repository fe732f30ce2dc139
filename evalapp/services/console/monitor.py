"""How far a study's listeners have come, and how evenly their answers cover its design."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from math import ceil
from typing import NamedTuple

from sqlalchemy import Connection

from evalapp.protocols.base import Protocol
from evalapp.protocols.items import ItemProtocol
from evalapp.protocols.sinewave import Sinewave
from evalapp.services.studies import BuiltStudy
from evalapp.store import listeners, tallies
from evalapp.store.engine import Store
from evalapp.store.tables import Record
from evalapp.store.tallies import Cell
from evalapp.study.material import Item, Material

SHADES = 4
_MOST_PATCHES = 1200  # in one map; past that, neighbouring items share a patch
_FEWEST_COLUMNS = 20
_LISTENERS_A_QUERY = 500

_Positions = dict[tuple[int, datetime], int]
"""By id and time of joining, since a deleted listener's id is given out again."""


class Turnout(NamedTuple):
    joined: int
    under_way: int
    idle: int
    finished: int
    screened_out: int


class Patch(NamedTuple):
    label: str
    answers: int
    shade: int


class Strip(NamedTuple):
    label: str
    patches: list[Patch]
    least: int
    most: int


class Coverage(NamedTuple):
    test: Protocol
    strips: list[Strip]
    item_count: int
    items_a_patch: int
    answers: int
    least: int
    most: int


class Monitor:
    """Remembers its counts, so that a refresh reads only the answers given since the last."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._counted: dict[int, tuple[_Positions, Counter[Cell]]] = {}

    def look(self, study: BuiltStudy) -> tuple[Turnout, list[Coverage]]:
        with self._store.read() as connection:
            roll = tallies.roll(connection, study.build_id)
            counts = self._count(connection, study.build_id, roll)
        tests = study.tests.values()
        return _turnout(roll), [_coverage(test, study.material, counts) for test in tests]

    def _count(
        self, connection: Connection, build_id: int, roll: Sequence[Record]
    ) -> Counter[Cell]:
        now = {
            (row.id, row.joined_at): row.position
            for row in roll
            if not row.excluded and row.outcome != listeners.SCREENED_OUT
        }
        before, counts = self._counted.get(build_id, ({}, Counter()))
        if any(now.get(listener, -1) < position for listener, position in before.items()):
            before, counts = {}, Counter()
        moved: dict[int, list[int]] = {}
        for listener, position in now.items():
            if position > (first := before.get(listener, 0)):
                moved.setdefault(first, []).append(listener[0])
        counts = counts.copy()  # another thread may be reading the last ones
        for first, ids in moved.items():
            for at in range(0, len(ids), _LISTENERS_A_QUERY):
                counts.update(tallies.cells(connection, ids[at : at + _LISTENERS_A_QUERY], first))
        self._counted[build_id] = now, counts
        return counts


def _turnout(roll: Sequence[Record]) -> Turnout:
    roll = [row for row in roll if row.position]  # anyone can join, and costs nothing by it
    now, outcomes = datetime.now(UTC), Counter(row.outcome for row in roll)
    active = sum(not row.outcome and bool(row.held_until) and row.held_until > now for row in roll)
    ended = outcomes[listeners.FINISHED], outcomes[listeners.SCREENED_OUT]
    return Turnout(len(roll), active, outcomes[None] - active, *ended)


def _design(test: Protocol, material: Material) -> tuple[list[tuple[str, ...]], list[Item]]:
    if isinstance(test, Sinewave):
        return [(name,) for name in test.speakers], [Item("", s) for s in test.sentences]
    assert isinstance(test, ItemProtocol)
    conditions = [(c,) if isinstance(c, str) else tuple(c or ()) for c in test.conditions()]
    return conditions, material.items


def _coverage(test: Protocol, material: Material, counts: Counter[Cell]) -> Coverage:
    conditions, items = _design(test, material)
    grid = [[counts[Cell(test.name, each, *item)] for item in items] for each in conditions]
    least, most = min(map(min, grid)), max(map(max, grid))
    width = ceil(len(items) / max(_MOST_PATCHES // len(grid), _FEWEST_COLUMNS))
    names = [" ".join(item).strip() for item in items]

    def patch(row: list[int], at: int) -> Patch:
        answers = min(row[at : at + width])
        label = " to ".join(dict.fromkeys([names[at], names[at : at + width][-1]]))
        return Patch(label, answers, ceil(SHADES * answers / max(most, 1)))

    strips = [
        Strip(
            " vs ".join(condition) or "All systems",
            [patch(row, at) for at in range(0, len(items), width)],
            min(row),
            max(row),
        )
        for condition, row in zip(conditions, grid, strict=True)
    ]
    return Coverage(test, strips, len(items), width, sum(map(sum, grid)), least, most)
