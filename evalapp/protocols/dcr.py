"""Degradation category rating: a sample against a reference with the same words."""

from evalapp.protocols.items import Check, spoken_by
from evalapp.protocols.rating import Rating
from evalapp.study.keys import Count, shown


class Dcr(Rating):
    label = "DCR"
    purpose = "How much is lost from a recording?"

    reference: str = shown("target", "Reference", common=True, offers="voices")
    identical: Count = shown(0, "Identical pairs", "Attention checks that play one clip twice.")

    def voices(self) -> list[str]:
        return [self.reference]

    def checks(self) -> list[Check]:
        null_pair = Check("identical", self.reference, self.scores[-2:])
        return super().checks() + [null_pair] * self.identical

    def played(self) -> str:
        return f"{spoken_by(self.reference)} of a sentence, and then a sample of the same sentence"
