"""The audio that a study has to offer, and the steps that listeners take through it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple


class Item(NamedTuple):
    """A sentence, and the `source:target` pair that speaks it (empty if the study has none)."""

    pair: str
    sentence: str


class Sample(NamedTuple):
    system: str
    item: Item


class Clip(NamedTuple):
    """Stored audio, by the SHA-256 of its file."""

    digest: str
    seconds: float


@dataclass(frozen=True)
class Material:
    clips: Mapping[Sample, Clip]

    @cached_property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(sample.system for sample in self.clips))

    @cached_property
    def items(self) -> list[Item]:
        return list(dict.fromkeys(sample.item for sample in self.clips))

    @cached_property
    def items_by_sentence(self) -> list[list[Item]]:
        """A row for each sentence, with the pairs that speak it. All rows are equally long."""
        rows: dict[str, list[Item]] = {}
        for item in self.items:
            rows.setdefault(item.sentence, []).append(item)
        return list(rows.values())

    @cached_property
    def mean_seconds(self) -> float:
        return fmean(clip.seconds for clip in self.clips.values())


@dataclass(frozen=True)
class Step:
    """One screen of a listener's plan. `facts` are for the analysis, and never leave the server."""

    kind: str
    test: str | None = None
    clips: tuple[Clip, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    number: int = 0
    total: int = 0
