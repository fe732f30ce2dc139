"""What the category scales share: one sample, perhaps after a reference, gets a score."""

from random import Random
from typing import Any, Self

from conversion.validation import Settings
from evalapp.protocols.base import Row, View, choices
from evalapp.protocols.items import Check, Draw, ItemProtocol, sample_of
from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.keys import PathText, shown
from evalapp.study.material import Material, Sample, Step
from evalapp.study.texts import Texts


class Gold(Settings):
    """A system or a file, and the scores that an attentive listener gives it."""

    audio: PathText = shown(
        ..., "Audio", "A system or an uploaded file.", common=True, offers="audio"
    )
    expect: list[int] = shown(..., "Expected scores", "As in 1, 2.", common=True, min_length=1)


class Rating(ItemProtocol):
    columns = ("system", "sentence", "score", "pair")

    gold: list[Gold] = shown([], "Gold samples")

    @property
    def scores(self) -> range:
        return range(1, len(self.labels) + 1)

    def scale_ends(self) -> tuple[float, float]:
        return self.scores[0], self.scores[-1]

    def gold_audio(self) -> list[str]:
        return [gold.audio for gold in self.gold]

    def checks(self) -> list[Check]:
        return [Check("gold", gold.audio, gold.expect) for gold in self.gold]

    def complete(self, material: Material) -> Self:
        if off := [
            score for gold in self.gold for score in gold.expect if score not in self.scores
        ]:
            raise self._refusal(f"expects {off[0]} of a gold sample, which is not on its scale.")
        return super().complete(material)

    def trial(
        self, draw: Draw, material: Material, rng: Random
    ) -> tuple[list[Sample], dict[str, Any]]:
        other = rng.choice(self.beside(draw.item, material))
        references = [sample_of(voice, other, material) for voice in self.voices()]
        return [*references, sample_of(draw.condition, draw.item, material)], {
            "system": draw.condition
        }

    def describe(self, step: Step, material: Material, texts: Texts) -> View:
        return {
            "question": self.question,
            "audio": [*self.reference_labels(texts), {"label": texts("clip"), "key": "C"}],
            "choices": choices(self.scores, self.labels),
        }

    def rows(self, step: Step, value: Any) -> list[Row]:
        return [{**step.facts, "score": value}]

    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        middle = (len(self.labels) + 1) / 2
        score = round(middle + listener.opinion(step.facts["system"], step.facts["sentence"]))
        return min(max(score, 1), len(self.labels))
