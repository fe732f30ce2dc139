"""Mean opinion score: one sample at a time, on ITU-T P.800's five-point scale."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from conversion.errors import suggestion
from evalapp.errors import InvalidAnswerError, StudyError
from evalapp.protocols.base import Protocol
from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.design import Design, presentation_order, seeded, shuffled
from evalapp.study.material import Material, Sample, Step
from evalapp.study.schema import Count, Names
from evalapp.study.texts import Texts

if TYPE_CHECKING:
    import pandas as pd

    from evalapp.stats.analysis import Analysis

SCALE = range(1, 6)
ANSWER_SECONDS = 3
DEFAULT_SECONDS = 600
MOST_TRIALS = 2000
MOST_PRACTICE = 10


class Mos(Protocol):
    systems: Names = []
    trials: int = Field(0, strict=True, ge=1, le=MOST_TRIALS)
    practice: Count | None = Field(None, le=100)
    labels: list[str] = []

    def resolve(self, material: Material, texts: Texts) -> Self:
        systems = self.systems or material.systems
        if unknown := [system for system in systems if system not in material.systems]:
            raise StudyError(
                f"Test '{self.name}' has no system '{unknown[0]}' to play. "
                f"{suggestion(unknown[0], material.systems)}"
            )
        samples = len(systems) * len(material.items)
        if self.trials > samples:
            raise StudyError(
                f"Test '{self.name}' asks for {self.trials} trials, but has only {samples} "
                "samples. Lower 'trials', or add sentences."
            )
        labels = self.labels or texts.labels("mos_labels")
        if len(labels) != len(SCALE):
            raise StudyError(f"Test '{self.name}' needs {len(SCALE)} labels, the worst first.")
        fitting = int(DEFAULT_SECONDS / (material.mean_seconds + ANSWER_SECONDS))
        practice = min(len(systems), MOST_PRACTICE) if self.practice is None else self.practice
        return self.model_copy(
            update={
                "systems": systems,
                "trials": self.trials
                or min(samples, fitting - fitting % len(systems) or fitting)
                or 1,
                "practice": practice,
                "labels": labels,
                "question": self.question or texts("mos_question"),
                "instructions": self.instructions or texts("mos_instructions"),
            }
        )

    def _design(self, material: Material) -> Design:
        rows = material.items_by_sentence
        return Design(len(self.systems), len(rows[0]), len(rows), self.trials)

    def plan(self, material: Material, seed: int, slot: int) -> tuple[list[Step], list[Step]]:
        layout = seeded(seed, self.name)
        systems = shuffled(self.systems, layout)
        rows = shuffled(material.items_by_sentence, layout)
        rng = seeded(seed, self.name, slot)
        samples = [
            Sample(systems[cell.condition], rows[cell.sentence][cell.pair])
            for cell in self._design(material).cells(slot)
        ]
        trials = presentation_order(samples, lambda sample: sample.item.sentence, rng)
        # Practise on sentences that the trials lack, or else on those that come last.
        first_heard = {s.item.sentence: -place for place, s in reversed(list(enumerate(trials)))}
        spare = sorted(
            shuffled(rows, rng), key=lambda row: first_heard.get(row[0].sentence, -len(trials))
        )
        order = shuffled(systems, rng)
        practice = [
            Sample(order[index % len(order)], rng.choice(spare[index % len(spare)]))
            for index in range(self.practice or 0)
        ]
        return (
            [self._step("practice", sample, material) for sample in practice],
            [self._step("trial", sample, material) for sample in trials],
        )

    def _step(self, kind: str, sample: Sample, material: Material) -> Step:
        facts = {"system": sample.system, **sample.item._asdict()}
        return Step(kind, self.name, (material.clips[sample],), facts)

    def describe(self, step: Step, texts: Texts) -> dict[str, Any]:
        return {
            "question": self.question,
            "audio": [{"label": texts("clip")}],
            "choices": [
                {"value": value, "label": label}
                for value, label in zip(SCALE, self.labels, strict=True)
            ],
        }

    def check(self, step: Step, value: object) -> object:
        if isinstance(value, bool) or not isinstance(value, int | float) or value not in SCALE:
            raise InvalidAnswerError(f"The answer must be one of {list(SCALE)}.")
        return int(value)

    def columns(self) -> list[str]:
        return ["system", "sentence", "score", "pair"]

    def rows(self, step: Step, value: Any) -> list[dict[str, object]]:
        return [{**step.facts, "score": value}]

    def analyse(self, responses: "pd.DataFrame") -> "Analysis":
        from evalapp.stats.ratings import analyse_ratings

        return analyse_ratings(responses, self.systems)

    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        opinion = listener.opinion(step.facts["system"], step.facts["sentence"])
        return min(max(round(3 + opinion), SCALE[0]), SCALE[-1])

    def outline(self, material: Material) -> str:
        design = self._design(material)
        if design.round_listeners == 1:
            return f"{self.trials} trials a listener, which is every sample"
        return (
            f"{self.trials} trials a listener; every {design.round_listeners} listeners hear all "
            f"{design.cell_count} samples equally often"
        )
