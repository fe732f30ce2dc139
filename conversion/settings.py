"""A system's keys, as a study file or `--set` gives them. Nothing numerical is imported."""

from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, create_model, model_validator

from conversion.choices import Choice, one_of
from conversion.errors import suggestion
from conversion.mappers import APERIODICITY, METHODS, POSTFILTERS, SMOOTHERS, VOICING
from conversion.prosody import DURATIONS, F0_METHODS
from conversion.validation import Settings

DEFAULT_METHOD = "kernel-ridge"
MIN_WORKING_RATE = 16_000
MAX_WORKING_RATE = 48_000

REGISTRIES = {
    "method": METHODS,
    "smoother": SMOOTHERS,
    "postfilter": POSTFILTERS,
    "aperiodicity": APERIODICITY,
    "voicing": VOICING,
    "f0": F0_METHODS,
    "duration": DURATIONS,
}
"""By the key that chooses from each."""

ALIGNMENTS = {
    "dtw": "Dynamic time warping, after a linear conversion",
    "linear": "Even stretching of one sentence to the other",
    "labels": "Dynamic time warping through the phone boundaries of both speakers' labels",
}


class Scheme(NamedTuple):
    """How training frames are paired, with the switches of P3's Table 2."""

    alignment: str = "dtw"
    trim_silence: bool = True
    forced_ends: bool = True
    drop_pairs: bool = True


class SystemSettings(Settings):
    """What makes up a system. The chosen parts' own settings are further keys beside these."""

    model_config = ConfigDict(extra="allow")

    method: Annotated[str, one_of(METHODS)] = DEFAULT_METHOD
    smoother: Annotated[str, one_of(SMOOTHERS)] = "none"
    postfilter: Annotated[str, one_of(POSTFILTERS)] = "gv"
    aperiodicity: Annotated[str, one_of(APERIODICITY)] = "gmm-f"
    voicing: Annotated[str, one_of(VOICING)] = "copy"
    f0: Annotated[str, one_of(F0_METHODS)] = "log-mv"
    duration: Annotated[str, one_of(DURATIONS)] = "copy"
    alignment: Annotated[str, one_of(ALIGNMENTS)] = "dtw"
    trim_silence: bool = Field(True, description="Trim silence before aligning")
    forced_ends: bool = Field(True, description="Pair the last frames (dtw only)")
    drop_pairs: bool = Field(True, description="Drop pairs with silence or mismatched voicing")
    f0_tracker: Annotated[str, one_of(["dio", "harvest"])] = Field(
        "dio", description="dio, or the slower harvest"
    )
    rate: Annotated[int, Field(ge=MIN_WORKING_RATE, le=MAX_WORKING_RATE)] | None = Field(
        None, description="The working rate in Hz; by default, the recordings' lowest"
    )

    @property
    def scheme(self) -> Scheme:
        return Scheme(*(getattr(self, key) for key in Scheme._fields))

    def choice(self, key: str) -> Choice:
        return REGISTRIES[key][getattr(self, key)]

    def options(self, key: str) -> dict[str, Any]:
        """The own settings of the part that `key` chooses, defaults included."""
        return {name: getattr(self, name) for name in self.choice(key).options}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        """The chosen parts decide which keys are known, and fill in their defaults."""
        if not isinstance(table, dict):
            return table
        chosen = {key: cls.model_fields[key].default for key in REGISTRIES}
        for key, registry in REGISTRIES.items():
            name = chosen[key] = table.get(key, chosen[key])
            if not isinstance(name, str) or name not in registry:
                return table
            chosen |= {**registry[name].defaults, **registry[name].fixed}
            for other, value in registry[name].fixed.items():
                if table.get(other, value) != value:
                    raise ValueError(f"{name} makes its own audio, and takes no '{other}'")
        own = _options_model(tuple(chosen.items()))
        known = [*cls.model_fields, *own.model_fields]
        for key in table:
            if key not in known:
                advice = _needed_for(key) or suggestion(key, known)
                raise ValueError(f"unknown key '{key}' for {chosen['method']}. {advice}")
        given = {key: value for key, value in table.items() if key in own.model_fields}
        return chosen | table | own.model_validate(given).model_dump()


def _needed_for(option: str) -> str:
    """Which choices have `option` as their own key, if any do."""
    for key, registry in REGISTRIES.items():
        if names := [name for name, choice in registry.items() if option in choice.options]:
            return f"It needs {key} to be {' or '.join(names)}."
    return ""


@cache
def _options_model(chosen: tuple[tuple[str, str], ...]) -> type[Settings]:
    fields: dict[str, Any] = {
        name: (option.type, option.default)
        for key, choice in chosen
        for name, option in REGISTRIES[key][choice].options.items()
    }
    return create_model("Options", __base__=Settings, **fields)
