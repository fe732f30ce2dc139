"""What preference and CCR tests share: two systems on one item, in counterbalanced order."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import combinations
from random import Random
from typing import Annotated, Any, Self

from pydantic import BeforeValidator

from conversion.validation import Settings
from evalapp.protocols.base import View, choices, lettered
from evalapp.protocols.items import Check, Draw, is_copy, sample_of, spoken_by
from evalapp.protocols.other_sentence import OtherSentence
from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.keys import Count, PathText, shown
from evalapp.study.material import Material, Sample, Step
from evalapp.study.texts import Texts

SECOND_CLIP_BIAS = 0.2
"""Simulated listeners favour what they heard last, which the counterbalancing must cancel."""


class GoldPair(Settings):
    """Two systems or files, of which an attentive listener prefers the first."""

    better: PathText = shown(
        ..., "Better", "A system or an uploaded file.", common=True, offers="audio"
    )
    worse: PathText = shown(..., "Worse", common=True, offers="audio")


def _require_pairs(pairs: object) -> object:
    if isinstance(pairs, list) and not all(
        isinstance(p, list | tuple) and len(p) == 2 for p in pairs
    ):
        raise ValueError('write each pair in its own brackets, as in [["a", "b"], ["a", "c"]]')
    return pairs


class Paired(OtherSentence):
    compare: Annotated[list[tuple[str, str]], BeforeValidator(_require_pairs)] = shown(
        [], "Pairs to compare", "With none ticked, all pairs.", offers="system pairs"
    )
    reference: str | None = shown(
        None, "Reference", "Played first, for questions of identity.", offers="voices"
    )
    same_sentence: bool = shown(True, "References speak the same sentence")
    gold: list[GoldPair] = shown([], "Gold pairs")
    identical: Count = shown(0, "Identical pairs", "Attention checks that play one clip twice.")

    @abstractmethod
    def leanings(self) -> dict[Any, int]:
        """Each answer, and how far it favours the clip that was played second."""

    def conditions(self) -> Sequence[tuple[str, str]]:
        return self.compare

    def voices(self) -> list[str]:
        return [self.reference] if self.reference else []

    def gold_audio(self) -> list[str]:
        return [audio for gold in self.gold for audio in (gold.better, gold.worse)]

    def suits(self, system: str, material: Material) -> bool:
        if self.compare:
            return any(system in pair for pair in self.compare)
        return not (self.same_sentence and any(is_copy(system, v, material) for v in self.voices()))

    def resolve(self, material: Material, texts: Texts) -> Self:
        named = [system for pair in self.compare for system in pair]
        self._require(named, self.systems or material.systems, "system")
        if self.reference and not self.question:
            return self._with(question=texts(f"{self.family}_reference_question")).resolve(
                material, texts
            )
        return super().resolve(material, texts)

    def complete(self, material: Material) -> Self:
        compare = self.compare or list(combinations(self.systems, 2))
        if not compare:
            raise self._refusal("needs two systems to compare.")
        if len({frozenset(pair) for pair in compare if pair[0] != pair[1]}) < len(compare):
            raise self._refusal("lists a pair twice in 'compare', or a system against itself.")
        if any(gold.better == gold.worse for gold in self.gold):
            raise self._refusal("has a gold pair whose 'better' and 'worse' are the same.")
        if self.identical and 0 not in self.leanings().values():
            raise self._refusal("needs no_preference = true for identical pairs to have an answer.")
        return super().complete(material)._with(compare=compare)

    def checks(self) -> list[Check]:
        same = (self.systems[n % len(self.systems)] for n in range(self.identical))
        return [
            *(Check("gold", (gold.better, gold.worse)) for gold in self.gold),
            *(Check("identical", (system, system)) for system in same),
        ]

    def check_facts(self, check: Check, facts: dict[str, Any]) -> dict[str, Any]:
        leanings = self.leanings()
        if check.kind == "identical":
            # On a fine scale, attentive listeners hear small differences that are not there.
            slack = max(leanings.values()) // 3
            expect = [value for value, leaning in leanings.items() if abs(leaning) <= slack]
        else:
            expect = [value for value in leanings if self.for_a(facts, value) > 0]
        return {"check": check.kind, "expect": expect}

    def trial(
        self, draw: Draw, material: Material, rng: Random
    ) -> tuple[list[Sample], dict[str, Any]]:
        other = rng.choice(self.beside(draw.item, material))
        a, b = draw.condition
        order = (b, a) if draw.swap else (a, b)
        samples = [sample_of(voice, other, material) for voice in self.voices()]
        samples += [sample_of(system, draw.item, material) for system in order]
        return samples, {"system_a": a, "system_b": b, "first_played": order[0]}

    def for_a(self, facts: Any, value: Any) -> int:
        """How far an answer favours `system_a`, with the order of playing undone."""
        return self.leanings()[value] * (-1 if facts["first_played"] == facts["system_a"] else 1)

    def describe(self, step: Step, material: Material, texts: Texts) -> View:
        return {
            "question": self.question,
            "audio": self.reference_labels(texts) + lettered(texts, 2),
            "choices": choices(self.leanings(), self.labels),
        }

    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        a, b = (
            listener.opinion(step.facts[s], step.facts["sentence"])
            for s in ("system_a", "system_b")
        )
        felt = (
            b - a if step.facts["first_played"] == step.facts["system_a"] else a - b
        ) + SECOND_CLIP_BIAS
        leanings = self.leanings()
        return min(leanings, key=lambda value: abs(leanings[value] - felt))

    def played(self) -> str:
        two = "two systems' samples of one sentence, in counterbalanced order"
        if not self.reference:
            return two
        return f"{two}, after {spoken_by(self.reference)} of {self.which_sentence}"
