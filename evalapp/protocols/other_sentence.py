"""References that may speak another sentence than the sample."""

from typing import Self

from evalapp.protocols.items import ItemProtocol, sample_of
from evalapp.study.keys import Names, shown
from evalapp.study.material import SPEAKER, Item, Material

MOST_REFERENCE_SENTENCES = 8


class OtherSentence(ItemProtocol):
    """A test whose references may speak another sentence, so that timing gives nothing away."""

    same_sentence: bool = shown(False, "References speak the same sentence")
    reference_sentences: Names = shown(
        [], "Reference sentences", "Ids. By default, some that are not tested."
    )

    def complete(self, material: Material) -> Self:
        if self.same_sentence or not self.voices():
            return self
        played = [sample_of(v, item, material) for v in self.voices() for item in material.items]
        spare = []
        if all(sample.origin == SPEAKER for sample in played):
            shared = material.shared_sentences(list({sample.name: 0 for sample in played}))
            self._require(self.reference_sentences, shared, "sentence")
            tested = {item.sentence for item in material.items}
            spare = [s for s in shared if s not in tested][:MOST_REFERENCE_SENTENCES]
        elif self.reference_sentences:
            raise self._refusal("can take 'reference_sentences' only from a corpus.")
        test = self._with(reference_sentences=self.reference_sentences or spare)
        if not all(test.beside(item, material) for item in material.items):
            raise self._refusal(
                "needs, for each tested sentence, another one for its references. Add sentences "
                "or 'reference_sentences', or set same_sentence = true."
            )
        return test

    @property
    def which_sentence(self) -> str:
        return "the same sentence" if self.same_sentence else "another sentence"

    def beside(self, item: Item, material: Material) -> list[Item]:
        if self.same_sentence:
            return [item]
        others = [Item(item.pair, sentence) for sentence in self.reference_sentences]
        return [o for o in others or material.items if o.pair == item.pair and o != item]
