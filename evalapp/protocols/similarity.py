"""Speaker similarity: a sample against the target speaking another sentence."""

from typing import Literal

from evalapp.protocols.items import spoken_by
from evalapp.protocols.other_sentence import OtherSentence
from evalapp.protocols.rating import Rating
from evalapp.study.keys import shown
from evalapp.study.texts import Texts


class Similarity(Rating, OtherSentence):
    label = "Similarity"
    purpose = "Does it sound like the target?"

    reference: str = shown("target", "Reference", common=True, offers="voices")
    scale: Literal[4, 5] = shown(
        5, "Points on the scale", "Four make the Voice Conversion Challenge's same/different scale."
    )

    def voices(self) -> list[str]:
        return [self.reference]

    def default_labels(self, texts: Texts) -> list[str]:
        return texts.labels("similarity_labels" if self.scale == 5 else "similarity_four_labels")

    def played(self) -> str:
        return (
            f"{spoken_by(self.reference)} of a sentence, and then a sample of {self.which_sentence}"
        )
