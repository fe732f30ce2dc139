"""The study file's tables for what surrounds the trials."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from conversion.errors import suggestion
from conversion.validation import Settings
from evalapp.study.keys import Name, Names, Positive, Words, shown

State = Literal["open", "paused", "closed"]
Category = Literal["female", "male", "child"]


class Question(Settings):
    name: Name = shown(..., "Name", "Its column in the export.", common=True)
    text: Words = shown(..., "Question", common=True)
    when: str = shown(
        "before", "When", "Before or after all tests, or after one of them.", offers="moments"
    )
    choices: Names = shown(
        [],
        "Choices",
        "One on each line. With no choices and no range, the answer is text.",
        common=True,
        lines=True,
    )
    multiple: bool = shown(False, "Allow several choices")
    range: tuple[float, float] | None = shown(
        None, "Range", "For a number: the lowest and the highest, as in 0, 120."
    )
    required: bool = shown(True, "Required")
    accept: list[str] | tuple[float, float] | None = shown(
        None,
        "Accepted answers",
        "The choices, or the range, that let a listener go on.",
        offers="choices",
    )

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

    state: State | None = shown(
        None, "State when rebuilt", "Open, pause and close it on the Overview instead."
    )
    quota: Positive | None = shown(None, "Quota", "The most listeners, finished or under way.")
    invitation_only: bool = shown(False, "Invitation only", "Admits only personal links.")
    participant: Name | None = shown(
        None,
        "Crowd ID parameter",
        "The part of the link with the platform's ID, as in PROLIFIC_PID.",
    )
    completion_code: Words | None = shown(None, "Completion code")
    completion_url: Link | None = shown(None, "Completion link", "{participant} becomes their ID.")
    screened_out_code: Words | None = shown(None, "Code if screened out")
    screened_out_url: Link | None = shown(None, "Link if screened out")


class Screening(Settings):
    """The rules that exclude listeners at analysis. Without one, nobody is."""

    max_failed_checks: Annotated[int, Field(strict=True, ge=0)] | None = shown(
        None, "Most failed attention checks"
    )
    max_too_fast: Annotated[int, Field(strict=True, ge=0)] | None = shown(
        None, "Most answers given too fast"
    )
    hidden_reference: bool = shown(False, "Exclude by MUSHRA's hidden reference")


class SpeakerKeys(Settings):
    label: Words | None = shown(None, "Label", common=True)
    category: Category | None = shown(None, "Category", common=True)
