"""The audio that a study has to offer, and the steps that listeners take through it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

SYSTEM, SPEAKER, FILE, GENERATED = "system", "speaker", "file", "generated"
SINEWAVE = "sinewave"


class Item(NamedTuple):
    """A sentence, and the `source:target` pair that speaks it (empty if the study has none)."""

    pair: str = ""
    sentence: str = ""


class Sample(NamedTuple):
    """Audio, by how it is made.

    `origin` says what `name` is: a system, a corpus speaker, a file's path, or a generator with its
    arguments. `effect` is `sinewave`, a low-pass cutoff in Hz, or empty.
    """

    name: str
    item: Item = Item()
    origin: str = SYSTEM
    effect: str = ""


def recording(speaker: str, sentence: str, effect: str = "") -> Sample:
    return Sample(speaker, Item("", sentence), SPEAKER, effect)


class Clip(NamedTuple):
    """Stored audio, by the SHA-256 of its file."""

    digest: str
    seconds: float


class Speaker(NamedTuple):
    label: str
    category: str
    f0_hz: float


@dataclass(frozen=True)
class Material:
    clips: Mapping[Sample, Clip]
    rate: int
    speakers: Mapping[str, Speaker]
    prompts: Mapping[str, str]

    @cached_property
    def _samples(self) -> list[Sample]:
        return [sample for sample in self.clips if sample.origin == SYSTEM and not sample.effect]

    @cached_property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(sample.name for sample in self._samples))

    @cached_property
    def items(self) -> list[Item]:
        return list(dict.fromkeys(sample.item for sample in self._samples))

    @cached_property
    def items_by_sentence(self) -> list[list[Item]]:
        """A row for each sentence, with the pairs that speak it. All rows are equally long."""
        rows: dict[str, list[Item]] = {}
        for item in self.items:
            rows.setdefault(item.sentence, []).append(item)
        return list(rows.values())

    @cached_property
    def mean_seconds(self) -> float:
        return fmean(self.clips[sample].seconds for sample in self._samples)

    def pair_type(self, pair: str) -> str:
        """`same-gender` or `cross-gender`, or empty if the speakers' categories do not tell."""
        speakers = [self.speakers.get(name) for name in pair.split(":")]
        categories = {speaker.category if speaker else "" for speaker in speakers}
        if len(speakers) != 2 or not categories <= {"female", "male"}:
            return ""
        return "same-gender" if len(categories) == 1 else "cross-gender"

    def shared_sentences(self, speakers: list[str]) -> list[str]:
        """Those that every one of `speakers` has recorded."""
        own = (s.item.sentence for s in self.clips if s == recording(speakers[0], s.item.sentence))
        return [s for s in own if all(recording(other, s) in self.clips for other in speakers)]


@dataclass(frozen=True)
class Step:
    """One screen of a listener's plan. `facts` are for the analysis, and never leave the server."""

    kind: str
    test: str | None = None
    clips: tuple[Clip, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    number: int = 0
    total: int = 0


def page(name: str, test: str | None = None, **facts: object) -> Step:
    """A step that is only read: the texts `<name>_title` and `<name>`."""
    return Step("page", test, facts={"page": name, **facts})
