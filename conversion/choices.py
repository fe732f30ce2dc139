"""The entries of the registries of parts. They name their classes, so numpy stays unloaded."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from conversion.errors import suggestion

Count = Annotated[int, Field(ge=1, le=1000)]
Width = Annotated[float, Field(ge=0.1, le=1000)]


class Option(NamedTuple):
    """A system's key that goes to one part, as a keyword of its `fit`."""

    type: Any
    default: Any
    summary: str


@dataclass(frozen=True)
class Choice:
    part: str
    """`module:Class`, within this package."""
    summary: str
    options: Mapping[str, Option] = field(default_factory=dict)
    defaults: dict[str, str] = field(default_factory=dict)
    """For a spectral method: the other parts that go with it, unless a system names its own."""
    fixed: dict[str, str] = field(default_factory=dict)
    """Those that it leaves no choice of, because it does not use the vocoder."""


def one_of(known: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in known:
            raise ValueError(f"unknown value '{value}'. {suggestion(value, known)}")
        return value

    return AfterValidator(check)
