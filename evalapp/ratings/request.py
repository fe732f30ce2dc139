"""What is asked of a table: the roles of a type of test, their headers, and the scale."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from conversion.errors import suggestion
from evalapp.errors import StudyError

Scale = tuple[float, float]

_RATING = ("listener", "system", "sentence", "score")
_PAIRED = ("listener", "sentence", "system_a", "system_b")
# A type's columns, the one that holds the answer, and its usual scale.
_KINDS: dict[str, tuple[tuple[str, ...], str, Scale | None]] = {
    **dict.fromkeys(["mos", "similarity", "dcr"], (_RATING, "score", (1, 5))),
    "mushra": (_RATING, "score", (0, 100)),
    "ccr": ((*_PAIRED, "score"), "score", (-3, 3)),
    "preference": ((*_PAIRED, "choice"), "choice", None),
    "abx": (("listener", "system", "sentence", "correct"), "correct", None),
    "sinewave": (
        ("listener", "sentence", "speaker", "answer", "alternatives", "text_shown"),
        "answer",
        None,
    ),
}
OPTIONAL = (
    *("pair", "pair_type", "check", "excluded", "first_played", "own_voice", "taught"),
    *("simulated", "passed", "response_ms", "audio_ms"),
)
# The columns of a type that a file may lack: what then fills them, and what the user is told.
ASSUMED = {
    "sentence": (
        "",
        "No sentences are named, so the intervals allow only for differences between listeners.",
    ),
    "text_shown": (0, "There is no text_shown column, so the text counts as never shown."),
}


@dataclass(frozen=True)
class Request:
    kind: str
    own: tuple[str, ...]
    """The type's columns."""
    answer: str
    headers: Mapping[str, str]
    """The user's choices, by role."""
    scale: Scale | None

    @classmethod
    def checked(cls, kind: str, headers: Mapping[str, str] | None, scale: Scale | None) -> Self:
        if kind not in _KINDS:
            raise StudyError(f"'{kind}' is no type of test. {suggestion(kind, _KINDS)}")
        own, answer, usual = _KINDS[kind]
        request = cls(kind, own, answer, headers or {}, usual if scale is None else scale)
        for role, header in request.headers.items():
            if role not in request.roles:
                raise StudyError(
                    f"'{role}' is no role in the type '{kind}'. {suggestion(role, request.roles)}"
                )
            if header == "" and role in request.needed:
                raise StudyError(f"The {role} cannot be left out. Use --column {role}=HEADER.")
        if scale is not None:
            low, high = scale
            if usual is None:
                raise StudyError(f"The type '{kind}' has no scores. Leave out --scale.")
            if not -math.inf < low < high < math.inf:
                raise StudyError(f"{low:g} to {high:g} is no scale. Use --scale LOW HIGH.")
            if kind == "ccr" and low != -high:
                raise StudyError(
                    f"A CCR scale has 0, for no difference, in its middle. Subtract "
                    f"{(low + high) / 2:g} from the scores, and from both ends of --scale."
                )
        return request

    @property
    def roles(self) -> tuple[str, ...]:
        return self.own + OPTIONAL

    @property
    def needed(self) -> list[str]:
        return [role for role in self.own if role not in ASSUMED]
