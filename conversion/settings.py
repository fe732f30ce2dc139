"""A system's keys, as a study file or `--set` gives them. Nothing numerical is imported."""

from collections.abc import Collection
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, create_model, model_validator

from conversion.errors import suggestion
from conversion.mappers import APERIODICITY, METHODS, VOICING
from conversion.prosody import F0_METHODS
from conversion.validation import Settings

DEFAULT_METHOD = "dkpls"
MIN_WORKING_RATE = 16_000
MAX_WORKING_RATE = 48_000

POSTFILTERS = {"gv": "postfilter:GlobalVariance", "none": "postfilter:Unfiltered"}


def _one_of(known: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in known:
            raise ValueError(f"unknown value '{value}'. {suggestion(value, known)}")
        return value

    return AfterValidator(check)


class SystemSettings(Settings):
    """What makes up a system. The method's own settings are further keys beside these."""

    model_config = ConfigDict(extra="allow")

    method: Annotated[str, _one_of(METHODS)] = DEFAULT_METHOD
    aperiodicity: Annotated[str, _one_of(APERIODICITY)] = METHODS[DEFAULT_METHOD].aperiodicity
    voicing: Annotated[str, _one_of(VOICING)] = METHODS[DEFAULT_METHOD].voicing
    f0: Annotated[str, _one_of(F0_METHODS)] = "log-mv"
    postfilter: Annotated[str, _one_of(POSTFILTERS)] = "gv"
    alignment: Annotated[str, _one_of(["dtw"])] = "dtw"
    f0_tracker: Annotated[str, _one_of(["dio", "harvest"])] = "dio"
    rate: Annotated[int, Field(ge=MIN_WORKING_RATE, le=MAX_WORKING_RATE)] | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The method's own settings, defaults included."""
        return dict(self.model_extra or {})

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        """The method decides which keys are known, and fills in its defaults."""
        if not isinstance(table, dict):
            return table
        name = table.get("method", DEFAULT_METHOD)
        if not isinstance(name, str) or name not in METHODS:
            return table
        method = METHODS[name]
        known = [*cls.model_fields, *method.options]
        for key in table:
            if key not in known:
                raise ValueError(f"unknown key '{key}' for {name}. {suggestion(key, known)}")
        own = {key: value for key, value in table.items() if key in method.options}
        options = _options_model(name).model_validate(own).model_dump()
        return {"aperiodicity": method.aperiodicity, "voicing": method.voicing} | table | options


@cache
def _options_model(method: str) -> type[Settings]:
    fields: dict[str, Any] = dict(METHODS[method].options)
    return create_model(method, __base__=Settings, **fields)
