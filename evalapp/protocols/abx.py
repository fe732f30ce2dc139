"""ABX speaker identity: is the converted X nearer the real source, or the real target?"""

from random import Random
from typing import Any, Self

from evalapp.protocols.base import Row, View, choices, lettered
from evalapp.protocols.items import Check, Draw, is_copy, sample_of
from evalapp.protocols.other_sentence import OtherSentence
from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.keys import Count, shown
from evalapp.study.material import Material, Sample, Step
from evalapp.study.texts import Texts

SIDES = ("A", "B")


class Abx(OtherSentence):
    label = "ABX"
    purpose = "Nearer the target than the source?"
    columns = ("system", "sentence", "correct", "pair", "first_played", "answer")
    # X's speaker alternates, so alternating the order too would keep the right answer on one side.
    checks_per_order = 2

    source: str = shown("source", "Source speaker", common=True, offers="voices")
    target: str = shown("target", "Target speaker", common=True, offers="voices")
    natural_x: Count = shown(0, "Natural X trials", "Controls in which X is a real speaker.")

    def voices(self) -> list[str]:
        return [self.source, self.target]

    def gold_audio(self) -> list[str]:
        return self.voices() if self.natural_x else []

    def complete(self, material: Material) -> Self:
        if self.source == self.target:
            raise self._refusal("needs different speakers as 'source' and 'target'.")
        return super().complete(material)

    def suits(self, system: str, material: Material) -> bool:
        return not any(is_copy(system, voice, material) for voice in self.voices())

    def checks(self) -> list[Check]:
        return [
            Check("natural-x", (self.target, self.source)[n % 2]) for n in range(self.natural_x)
        ]

    def check_facts(self, check: Check, facts: dict[str, Any]) -> dict[str, Any]:
        role = "target" if check.condition == self.target else "source"
        return {"check": check.kind, "expect": [_side_of(role, facts)]}

    def trial(
        self, draw: Draw, material: Material, rng: Random
    ) -> tuple[list[Sample], dict[str, Any]]:
        other = rng.choice(self.beside(draw.item, material))
        order = self.voices()[:: -1 if draw.swap else 1]
        samples = [sample_of(voice, other, material) for voice in order]
        facts = {"system": draw.condition, "first_played": "target" if draw.swap else "source"}
        return [*samples, sample_of(draw.condition, draw.item, material)], facts

    def describe(self, step: Step, material: Material, texts: Texts) -> View:
        return {
            "question": self.question,
            "audio": [*lettered(texts, 2), {"label": texts("letter_x"), "key": "X"}],
            "choices": choices(SIDES, self.labels),
        }

    def rows(self, step: Step, value: Any) -> list[Row]:
        right = step.facts.get("expect", [_side_of("target", step.facts)])
        return [{**step.facts, "correct": int(value in right), "answer": value}]

    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        convinced = listener.opinion(step.facts["system"], step.facts["sentence"]) > 0
        return _side_of("target" if convinced else "source", step.facts)

    def played(self) -> str:
        return (
            "the real source and target speakers (A and B, in counterbalanced order), and then a "
            f"sample (X) of {self.which_sentence}"
        )


def _side_of(role: str, facts: Any) -> str:
    return SIDES[facts["first_played"] != role]
