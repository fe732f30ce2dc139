"""The balanced design: which condition, pair and sentence each listener meets, and in what order.

All listeners share one endless sequence of cells, and slot s takes the s-th run of `trials` cells.
The sequence goes through every cell once before it repeats any, so however many listeners have
come, no cell has been heard twice more than another.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, TypeVar

Trial = TypeVar("Trial")


class Cell(NamedTuple):
    """Indices of a condition (such as a system), a speaker pair and a sentence."""

    condition: int
    pair: int
    sentence: int


@dataclass(frozen=True)
class Design:
    """A cyclic Latin square of conditions and pairs against sentences."""

    conditions: int
    pairs: int
    sentences: int
    trials: int

    @property
    def cell_count(self) -> int:
        return self.conditions * self.pairs * self.sentences

    @property
    def round_listeners(self) -> int:
        """The fewest listeners with whom every cell is heard equally often."""
        return self.cell_count // math.gcd(self.cell_count, self.trials)

    def cells(self, slot: int) -> list[Cell]:
        """A slot's cells: conditions equally often (±1), and as many sentences as can be."""
        first = slot % self.round_listeners * self.trials
        return [self._cell(index) for index in range(first, first + self.trials)]

    def sides(self, slot: int) -> list[bool]:
        """For each of a slot's cells, whether its two clips swap places.

        Each condition alternates through its cells, taken pair by pair, so that no speaker pair
        keeps to one side. The start flips after every two listeners, and the next round is the
        mirror image.
        """
        mirror, turn = divmod(slot, self.round_listeners)
        cells = self.cells(slot)
        visits: Counter[int] = Counter()
        sides = [False] * len(cells)
        for index in sorted(range(len(cells)), key=lambda index: cells[index].pair):
            condition = cells[index].condition
            earlier = (turn * self.trials + self.conditions - 1 - condition) // self.conditions
            sides[index] = bool((earlier + visits[condition] + condition + turn // 2 + mirror) % 2)
            visits[condition] += 1
        return sides

    def _cell(self, index: int) -> Cell:
        # A row is a condition with a pair. Rows and sentences advance together, which walks one
        # diagonal of their table; then the sentence shifts, onto a diagonal not yet walked.
        rows = self.conditions * self.pairs
        diagonal = index // math.lcm(rows, self.sentences)
        if rows == 2 and self.trials > self.sentences:
            # Any shift of sentences would cost a long plan a sentence or repeat a cell.
            row, sentence = (index + diagonal * (1 - self.sentences % 2)) % 2, index
        else:
            row, sentence = index % rows, index + self._shift(diagonal, rows)
        pair = row + row // math.lcm(self.conditions, self.pairs)
        return Cell(row % self.conditions, pair % self.pairs, sentence % self.sentences)

    def _shift(self, diagonal: int, rows: int) -> int:
        diagonals = math.gcd(rows, self.sentences)
        if diagonals == 1:
            return 0
        if self.trials <= self.sentences:
            return diagonal  # skip a sentence, so that a short plan has none twice
        if self.trials < 2 * self.sentences:
            return -diagonal  # repeat one, so that a longer plan misses none
        return diagonal % diagonals  # return to the start, so that a full plan repeats no cell


def williams_order(count: int, slot: int) -> list[int]:
    """An order of `count` tests. Over slots, each takes each place and follows each other alike."""
    zigzag = [(place + 1) // 2 * (1 if place % 2 else -1) for place in range(count)]
    order = [(entry + slot) % count for entry in zigzag]
    return order[::-1] if count % 2 and slot // count % 2 else order


def seeded(*parts: object) -> Random:
    """A generator that depends only on `parts`, in every process and Python version."""
    return Random(repr(parts))


def shuffled(entries: Iterable[Trial], rng: Random) -> list[Trial]:
    order = list(entries)
    rng.shuffle(order)
    return order


def presentation_order(
    trials: Iterable[Trial], sentence_of: Callable[[Trial], Hashable], rng: Random
) -> list[Trial]:
    """`trials` shuffled in passes, so that no sentence returns while an unheard one remains."""
    passes: dict[int, list[Trial]] = {}
    heard: Counter[Hashable] = Counter()
    for trial in shuffled(trials, rng):
        passes.setdefault(heard[sentence_of(trial)], []).append(trial)
        heard[sentence_of(trial)] += 1
    order: list[Trial] = []
    for members in passes.values():
        rng.shuffle(members)
        if order and sentence_of(order[-1]) == sentence_of(members[0]):
            members.reverse()
        order += members
    return order
