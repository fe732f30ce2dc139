"""What the tests of systems share: conditions meet items in the balanced design."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any, ClassVar, NamedTuple, Self

from conversion.errors import counted, listing
from evalapp.protocols.base import Protocol, Seat, View
from evalapp.study.design import Design, presentation_order, seeded, shuffled
from evalapp.study.keys import Count, Names, Words, shown
from evalapp.study.material import FILE, Item, Material, Sample, Step, page, recording
from evalapp.study.texts import Texts

ANSWER_SECONDS = 3
DEFAULT_SECONDS = 600
MOST_PRACTICE = 10
ROLES = ("source", "target")


class Draw(NamedTuple):
    """What one trial is made from. `swap` counterbalances the order of two clips."""

    condition: Any
    item: Item
    swap: bool


class Check(NamedTuple):
    """An attention check or a control. `expect` holds the answers that pass it."""

    kind: str
    condition: Any
    expect: Sequence[object] = ()


class ItemProtocol(Protocol):
    checks_per_order: ClassVar[int] = 1
    """How many checks in a row play their clips in one order."""

    systems: Names = shown(
        [], "Systems", "With none ticked, all but the references.", common=True, offers="systems"
    )
    practice: Count | None = shown(None, "Practice trials", "Unscored, at the start.")
    labels: list[Words] = shown(
        [], "Scale labels", "One on each line, in the scale's order.", lines=True
    )

    def conditions(self) -> Sequence[Any]:
        return self.systems

    def checks(self) -> list[Check]:
        return []

    def voices(self) -> list[str]:
        """What the test plays beside its systems: other systems, or the source and the target."""
        return []

    def gold_audio(self) -> list[str]:
        return []

    @abstractmethod
    def trial(
        self, draw: Draw, material: Material, rng: Random
    ) -> tuple[list[Sample], dict[str, Any]]:
        """The samples in the order of playing, and the facts."""

    def check_facts(self, check: Check, facts: dict[str, Any]) -> dict[str, Any]:
        return {"check": check.kind, "expect": list(check.expect)}

    def suits(self, system: str, material: Material) -> bool:
        """Whether `system` is among the default ones."""
        return system not in self.voices()

    def default_labels(self, texts: Texts) -> list[str]:
        return texts.labels(f"{self.family}_labels")

    def default_practice(self) -> int:
        return min(len(self.conditions()), 2)

    def resolve(self, material: Material, texts: Texts) -> Self:
        if not material.systems:
            raise self._refusal("needs systems to play. Add a [systems] table.")
        self._require(self.systems, material.systems, "system")
        self._check_voices(material)
        systems = self.systems or [s for s in material.systems if self.suits(s, material)]
        if not systems:
            raise self._refusal("has no system to play beside its references. Add one.")
        labels = self.default_labels(texts)
        if self.labels and len(self.labels) != len(labels):
            raise self._refusal(f"needs {len(labels)} labels, in this order: {labels}.")
        test = super().resolve(material, texts)._with(systems=systems, labels=self.labels or labels)
        test = test.complete(material)
        conditions = test.conditions()
        played, _ = test.trial(Draw(conditions[0], material.items[0], False), material, Random(0))
        fitting = int(DEFAULT_SECONDS / (len(played) * material.mean_seconds + ANSWER_SECONDS))
        return test._with(
            trials=test._fit_trials(
                len(conditions) * len(material.items), len(conditions), fitting
            ),
            practice=test.default_practice() if self.practice is None else self.practice,
        )

    def complete(self, material: Material) -> Self:
        """Fill in the type's own defaults, once `systems` is known."""
        return self

    def _check_voices(self, material: Material) -> None:
        pair, sentence = material.items[0]
        recorded = all(recording(name, sentence) in material.clips for name in pair.split(":"))
        roles = ROLES if recorded else ()
        for voice in self.voices():
            if voice in ROLES and voice not in [*material.systems, *roles]:
                raise self._refusal(
                    f"plays the {voice} speaker's own recordings. Add a [corpus] with pairs, or "
                    f"put them in a folder system called '{voice}'."
                )
        named = [name for name in self.gold_audio() if "." not in name]
        self._require([*self.voices(), *named], [*material.systems, *roles], "system")

    def needs(self, material: Material) -> Iterable[Sample]:
        for name in self.gold_audio():
            yield from (sample_of(name, item, material) for item in material.items)
        for name in (voice for voice in self.voices() if voice not in material.systems):
            for item in material.items:
                yield from (
                    sample_of(name, other, material) for other in self.beside(item, material)
                )

    def beside(self, item: Item, material: Material) -> list[Item]:
        """The items that the `voices` may speak in a trial of `item`."""
        return [item]

    def reference_labels(self, texts: Texts) -> list[View]:
        return [{"label": texts("reference"), "key": "R"} for _ in self.voices()]

    def design(self, material: Material) -> Design:
        rows = material.items_by_sentence
        return Design(len(self.conditions()), len(rows[0]), len(rows), self.trials or 0)

    def plan(self, seat: Seat) -> list[Step]:
        material, design = seat.material, self.design(seat.material)
        layout, rng = seeded(seat.seed, self.name), seeded(seat.seed, self.name, seat.slot)
        conditions = shuffled(self.conditions(), layout)
        rows = shuffled(material.items_by_sentence, layout)
        draws = [
            Draw(conditions[cell.condition], rows[cell.sentence][cell.pair], swap)
            for cell, swap in zip(design.cells(seat.slot), design.sides(seat.slot), strict=True)
        ]
        draws = presentation_order(draws, lambda draw: draw.item.sentence, rng)
        # Checks, and then practice, take sentences that the trials lack, or else have last.
        first = {draw.item.sentence: place for place, draw in reversed(list(enumerate(draws)))}
        spare = sorted(shuffled(rows, rng), key=lambda row: -first.get(row[0].sentence, len(draws)))

        def extra(condition: Any, index: int) -> Draw:
            item = rng.choice(spare[index % len(spare)])
            return Draw(condition, item, bool((index // self.checks_per_order + seat.slot) % 2))

        trials = [self._step("trial", draw, material, rng) for draw in draws]
        checks = self.checks()
        for index, check in enumerate(checks):
            step = self._step("trial", extra(check.condition, index), material, rng)
            facts = {**step.facts, **self.check_facts(check, dict(step.facts))}
            trials.insert(rng.randint(1, len(trials)), replace(step, facts=facts))
        order = shuffled(conditions, rng)
        practice = [
            self._step("practice", extra(order[n % len(order)], len(checks) + n), material, rng)
            for n in range(self.practice or 0)
        ]
        return [*practice, page("begin", self.name), *trials] if practice else trials

    def _step(self, kind: str, draw: Draw, material: Material, rng: Random) -> Step:
        samples, facts = self.trial(draw, material, rng)
        clips = tuple(material.clips[sample] for sample in samples)
        return Step(kind, self.name, clips, facts | draw.item._asdict())

    def outline(self, material: Material) -> str:
        design = self.design(material)
        each = f"{counted(design.trials, 'trial')} a listener"
        if design.round_listeners == 1:
            return f"{each}, which is all that there are"
        return (
            f"{each}; every {design.round_listeners} listeners take all "
            f"{design.cell_count} equally often"
        )

    @abstractmethod
    def played(self) -> str:
        """Completes "In each trial, listeners heard …"."""

    def shown_labels(self) -> Sequence[str]:
        return self.labels

    def procedure(self, material: Material) -> list[str]:
        rows = material.items_by_sentence
        pairs = list(dict.fromkeys(item.pair for item in material.items if item.pair))
        spoken = (
            f" from {counted(len(pairs), 'speaker pair')} ({listing(pairs, 16)})" if pairs else ""
        )
        extras = {
            "unscored practice trial": self.practice,
            "unscored attention check": len(self.checks()),
        }
        further = " and ".join(counted(count, what) for what, count in extras.items() if count)
        return [
            f"In each trial, listeners heard {self.played()}.",
            f"The material was {counted(len(rows), 'sentence')}{spoken}.",
            f"Each listener was given {counted(self.trials or 0, 'trial')}, by a cyclic Latin "
            f"square and in random order{f', with {further}' if further else ''}.",
        ]


def spoken_by(voice: str) -> str:
    return f"the {voice} speaker's recording" if voice in ROLES else f"the version by {voice}"


def sample_of(name: str, item: Item, material: Material) -> Sample:
    """`name` is a system, a role in the item's pair, or a file."""
    if name in material.systems:
        return Sample(name, item)
    if name in ROLES:
        return recording(item.pair.split(":")[ROLES.index(name)], item.sentence)
    return Sample(name, origin=FILE)


def is_copy(system: str, voice: str, material: Material) -> bool:
    """Whether `system` is the very recordings of `voice`."""
    return all(
        material.clips[Sample(system, item)].digest
        == material.clips[sample_of(voice, item, material)].digest
        for item in material.items
    )
