"""The study file's tables for what surrounds the trials."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from conversion.errors import suggestion
from conversion.validation import Settings
from evalapp.study.keys import Name, Names, Positive, Words

State = Literal["open", "paused", "closed"]


class Question(Settings):
    name: Name
    text: Words
    when: str = "before"
    """`before` or `after` all tests, or the name of the test that it follows."""
    choices: Names = []
    multiple: bool = False
    range: tuple[float, float] | None = None
    required: bool = True
    accept: list[str] | tuple[float, float] | None = None
    """The choices, or the range, that let a listener go on."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.choices and self.range:
            raise ValueError("give 'choices' or 'range', not both")
        if self.multiple and not self.choices:
            raise ValueError("'multiple' needs 'choices'")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("'range' is the lowest number, then the highest")
        if self.accept is not None:
            if not self.accept or bool(self.range) != isinstance(self.accept, tuple):
                raise ValueError("'accept' is a list of the choices, or two numbers for a range")
            if not self.range and (unknown := [c for c in self.accept if c not in self.choices]):
                remedy = suggestion(str(unknown[0]), self.choices)
                raise ValueError(f"'accept' has '{unknown[0]}', which is no choice. {remedy}")
        return self

    def field(self) -> dict[str, Any]:
        shown: dict[str, Any] = {"name": self.name, "label": self.text, "required": self.required}
        if self.range:
            return shown | {"type": "number", "min": self.range[0], "max": self.range[1]}
        if not self.choices:
            return shown | {"type": "text"}
        options = [{"value": choice, "label": choice} for choice in self.choices]
        return shown | {"type": "choices" if self.multiple else "choice", "choices": options}

    def admits(self, answer: Any) -> bool:
        if self.accept is None:
            return True
        if isinstance(self.accept, tuple):
            return answer is not None and self.accept[0] <= answer <= self.accept[1]
        return any(given in self.accept for given in (answer or [] if self.multiple else [answer]))


def _check_link(link: str) -> str:
    if not link.startswith(("https://", "http://")):
        raise ValueError(f"a link starts with https://, unlike '{link}'")
    if "{" in link.replace("{participant}", ""):
        raise ValueError(f"only {{participant}} is filled in, and '{link}' has another placeholder")
    return link


Link = Annotated[str, AfterValidator(_check_link)]


class Recruiting(Settings):
    """Who may join, and what they get at the end. None of it is frozen by answers."""

    state: State | None = None
    quota: Positive | None = None
    invitation_only: bool = False
    participant: Name | None = None
    """The link's parameter that holds a crowd platform's ID."""
    completion_code: Words | None = None
    completion_url: Link | None = None
    screened_out_code: Words | None = None
    screened_out_url: Link | None = None


class Screening(Settings):
    """The rules that exclude listeners at analysis. Without one, nobody is."""

    max_failed_checks: Annotated[int, Field(strict=True, ge=0)] | None = None
    max_too_fast: Annotated[int, Field(strict=True, ge=0)] | None = None
    hidden_reference: bool = False


class SpeakerKeys(Settings):
    label: Words | None = None
    category: Literal["female", "male", "child"] | None = None
