"""What a browser tells of itself on joining, and of its playback with each answer."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidatorFunctionWrapHandler, field_validator
from ua_parser import parse_user_agent

_Tally = Annotated[int, Field(ge=0, lt=2**31)]
_MOST_AGENT_CHARACTERS = 400


class _Optional(BaseModel):
    @field_validator("*", mode="wrap")
    @classmethod
    def _drop_if_malformed(cls, value: object, check: ValidatorFunctionWrapHandler) -> object:
        # A faulty detail must not cost the answer.
        try:
            return check(round(value) if isinstance(value, float) else value)
        except (ValueError, OverflowError):
            return None


class Playback(_Optional):
    response_ms: _Tally | None = None
    plays: Annotated[list[_Tally], Field(max_length=200)] | None = None
    faults: Annotated[list[Literal["load", "interrupted"]], Field(max_length=50)] | None = None


class Arrival(_Optional):
    # A placeholder that the platform failed to fill, such as {{%PROLIFIC_PID%}}, is no ID.
    participant: Annotated[str, Field(pattern=r"^[\w.@+=:-]{1,128}$")] | None = None
    invitation: Annotated[str, Field(pattern=r"^\w{1,64}$")] | None = None
    touch: bool | None = None
    user_agent: str | None = None

    def equipment(self) -> dict[str, str | None]:
        """The browser and the class of device: enough to explain a fault, too little to track."""
        agent = (self.user_agent or "")[:_MOST_AGENT_CHARACTERS]
        found = parse_user_agent(agent) if agent else None
        if found is None:
            return {"browser": None, "device": None}
        device = "desktop"
        # An iPad calls itself a Macintosh.
        if re.search("iPad|Android(?!.*Mobile)", agent) or (self.touch and "Macintosh" in agent):
            device = "tablet"
        elif "Mobi" in agent:
            device = "phone"
        return {"browser": f"{found.family} {found.major or ''}".strip()[:60], "device": device}
