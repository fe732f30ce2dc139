"""Degradation category rating: a sample against a reference with the same words."""

from evalapp.protocols.items import Check, spoken_by
from evalapp.protocols.rating import Rating
from evalapp.study.keys import Count


class Dcr(Rating):
    reference: str = "target"
    identical: Count = 0

    def voices(self) -> list[str]:
        return [self.reference]

    def checks(self) -> list[Check]:
        null_pair = Check("identical", self.reference, self.scores[-2:])
        return super().checks() + [null_pair] * self.identical

    def played(self) -> str:
        return f"{spoken_by(self.reference)} of a sentence, and then a sample of the same sentence"
