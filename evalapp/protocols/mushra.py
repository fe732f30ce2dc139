"""MUSHRA (ITU-R BS.1534): all systems of an item at once, with a hidden reference and anchors."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from evalapp.protocols.base import Row, View, lettered
from evalapp.protocols.items import Draw, ItemProtocol, is_copy, sample_of, spoken_by
from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.design import shuffled
from evalapp.study.keys import distinct, shown
from evalapp.study.material import Item, Material, Sample, Step
from evalapp.study.texts import Texts

HIDDEN_REFERENCE = "reference"
MOST_CLIPS = 12
STANDARD_ANCHORS_HZ = (3500, 7000)
# An anchor nearer the top of the band than this could not be told from the reference.
_HIGHEST_ANCHOR_SHARE = 0.4
_POINTS_PER_CATEGORY = 15


class Mushra(ItemProtocol):
    label = "MUSHRA"
    purpose = "Fine differences, side by side"
    columns = ("system", "sentence", "score", "pair", "slider")
    plays_whole_clips = False

    reference: str = shown("target", "Reference", common=True, offers="voices")
    anchors: Annotated[list[Annotated[int, Field(ge=200)]], AfterValidator(distinct)] | None = (
        shown(
            None,
            "Anchors",
            "Low-pass cutoffs in Hz. By default, 3500, and 7000 if the rate allows.",
        )
    )

    def conditions(self) -> Sequence[None]:
        return [None]

    def voices(self) -> list[str]:
        return [self.reference]

    def suits(self, system: str, material: Material) -> bool:
        return not is_copy(system, self.reference, material)

    def complete(self, material: Material) -> Self:
        highest = round(_HIGHEST_ANCHOR_SHARE * material.rate)
        standard = [hz for hz in STANDARD_ANCHORS_HZ if hz <= highest] or [material.rate // 4]
        anchors = standard if self.anchors is None else self.anchors
        if any(hz >= 0.47 * material.rate for hz in anchors):
            raise self._refusal(f"has audio at {material.rate} Hz, so its anchors must be lower.")
        systems = [system for system in self.systems if self.suits(system, material)]
        test = self._with(anchors=anchors, systems=systems)
        count = len(systems) + 1 + len(anchors)
        if len(test._rated(material.items[0], material)) < count:
            raise self._refusal(
                "has a system with the name of its reference or an anchor. Rename it."
            )
        if count > MOST_CLIPS:
            raise self._refusal(
                f"would have {count} clips on a page, and {MOST_CLIPS} is the most that listeners "
                "can compare. Choose 'systems', or use a MOS test."
            )
        return test

    def _rated(self, item: Item, material: Material) -> dict[str, Sample]:
        reference = sample_of(self.reference, item, material)
        return {
            HIDDEN_REFERENCE: reference,
            **{system: Sample(system, item) for system in self.systems},
            **{f"anchor-{hz}": reference._replace(effect=str(hz)) for hz in self.anchors or ()},
        }

    def needs(self, material: Material) -> Iterable[Sample]:
        return (
            sample for item in material.items for sample in self._rated(item, material).values()
        )

    def trial(
        self, draw: Draw, material: Material, rng: Random
    ) -> tuple[list[Sample], dict[str, Any]]:
        rated = self._rated(draw.item, material)
        order = shuffled(rated, rng)
        return [rated[HIDDEN_REFERENCE], *(rated[name] for name in order)], {"systems": order}

    def describe(self, step: Step, material: Material, texts: Texts) -> View:
        clips = lettered(texts, len(step.facts["systems"]))
        slider = {"type": "slider", "min": 0, "max": 100, "required": True}
        return {
            "question": self.question,
            "audio": self.reference_labels(texts) + clips,
            "fields": [slider | {"name": clip["key"], "label": clip["label"]} for clip in clips],
            "scale": self.labels,
            "button": texts("continue"),
        }

    def rows(self, step: Step, value: Any) -> list[Row]:
        return [
            {**step.facts, "system": system, "score": value[slider], "slider": slider}
            for system, slider in zip(step.facts["systems"], sorted(value), strict=True)
        ]

    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        def score(system: str) -> int:
            if system == HIDDEN_REFERENCE:
                return 100 - int(listener.rng.expovariate(0.6))
            middle = 55 if system in self.systems else 20
            return round(
                middle + _POINTS_PER_CATEGORY * listener.opinion(system, step.facts["sentence"])
            )

        scores = (min(max(score(system), 0), 100) for system in step.facts["systems"])
        return {chr(ord("A") + n): value for n, value in enumerate(scores)}

    def scale_ends(self) -> tuple[float, float]:
        return 0, 100

    def played(self) -> str:
        cutoffs = " and ".join(f"{hz / 1000:g} kHz" for hz in self.anchors or ())
        anchors = f" and copies of it low-passed at {cutoffs}" if cutoffs else ""
        return (
            f"{spoken_by(self.reference)} as the reference, and switched freely among all the "
            f"systems, a hidden copy of the reference{anchors}"
        )
