"""Settings that people type: unknown keys are refused, and errors read as sentences."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from conversion.errors import abridged, counted, suggestion

_MOST_FAULTS = 50


class Settings(BaseModel):
    """An immutable table of keys, which suggests the nearest known key for an unknown one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            for key in table:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggestion(key, cls.model_fields)}")
        return table


def explain(error: ValidationError) -> str:
    """One line for each fault, led by its key. Positions in a list count from 1."""
    lines = []
    for fault in error.errors()[:_MOST_FAULTS]:
        key = "".join(
            f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]
        ).lstrip(".")
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            message = "this key is required"
        elif fault["type"] in {"model_type", "dict_type"}:
            message = f"should be a table of keys, not {fault['input']!r}"
        elif fault["type"] != "value_error" and not isinstance(fault["input"], dict | list):
            message += f", not {fault['input']!r}"
        lines.append(abridged(f"{key}: {message}" if key else message, 600))
    if (more := error.error_count() - _MOST_FAULTS) > 0:
        lines.append(f"and {counted(more, 'more fault')}")
    return "\n".join(lines)
