"""Mean opinion score: one sample at a time, on ITU-T P.800's five-point scale."""

from evalapp.protocols.items import MOST_PRACTICE
from evalapp.protocols.rating import Rating


class Mos(Rating):
    label = "MOS"
    purpose = "How do the systems rank in quality?"

    def default_practice(self) -> int:
        """One sample of each system, so that listeners know the range before they rate."""
        return min(len(self.systems), MOST_PRACTICE)

    def played(self) -> str:
        return "one sample"
