"""Preference: which of two systems is better, by any question."""

from typing import Any

from evalapp.protocols.base import Row
from evalapp.protocols.paired import Paired
from evalapp.study.keys import shown
from evalapp.study.material import Step
from evalapp.study.texts import Texts


class Preference(Paired):
    label = "Preference"
    purpose = "Which of two systems is better?"
    columns = ("sentence", "system_a", "system_b", "choice", "pair", "first_played")

    no_preference: bool = shown(False, "Offer “no preference”", common=True)

    def leanings(self) -> dict[Any, int]:
        return {"A": -1, "equal": 0, "B": 1} if self.no_preference else {"A": -1, "B": 1}

    def default_labels(self, texts: Texts) -> list[str]:
        return super().default_labels(texts)[:: 1 if self.no_preference else 2]

    def rows(self, step: Step, value: Any) -> list[Row]:
        return [
            {**step.facts, "choice": {1: "a", 0: "equal", -1: "b"}[self.for_a(step.facts, value)]}
        ]
