"""Comparison category rating: the second clip against the first, from −3 to 3."""

from typing import Any

from evalapp.protocols.base import Row
from evalapp.protocols.paired import Paired
from evalapp.study.material import Step


class Ccr(Paired):
    label = "CCR"
    purpose = "How much better is one than another?"
    columns = ("sentence", "system_a", "system_b", "score", "pair", "first_played")

    def leanings(self) -> dict[Any, int]:
        return {score: score for score in range(-3, 4)}

    def rows(self, step: Step, value: Any) -> list[Row]:
        return [{**step.facts, "score": self.for_a(step.facts, value)}]

    def scale_ends(self) -> tuple[float, float]:
        return -3, 3
