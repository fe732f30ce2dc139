"""The methods and their settings, in words. Nothing numerical is imported."""

from typing import NamedTuple

from conversion.choices import Choice
from conversion.errors import ConversionError, suggestion
from conversion.settings import ALIGNMENTS, REGISTRIES, SystemSettings

THESIS_METHODS = (
    *("pls", "dpls", "gmm-d", "gmm-f", "mlgmm-d"),
    *("pf-pls", "gmm-pls", "gmm-dpls", "kpls", "dkpls"),
)
"""Those of Table 7.2, in its order."""

_CHOICES = {**REGISTRIES, "alignment": {k: Choice("", words) for k, words in ALIGNMENTS.items()}}


class Section(NamedTuple):
    title: str
    rows: list[tuple[str, str]]
    """Terms, each with its meaning."""


def catalogue(name: str | None = None) -> list[Section]:
    """Everything in brief, or in full whatever has this `name`: a method, a key or a value."""
    keys = SystemSettings.model_fields
    others = [key for key in keys if key not in _CHOICES]
    if name is None:
        return [*map(_key_section, _CHOICES), Section("Other keys", list(map(_key_row, others)))]
    sections = [_choice_section(key, name) for key, known in _CHOICES.items() if name in known]
    if name in _CHOICES:
        sections.append(_key_section(name, settings=True))
    if name in others:
        sections.append(Section("A key of every system", [_key_row(name)]))
    owners = [
        (f"{key}={value}", _with_default(option.summary, option.default))
        for key, known in _CHOICES.items()
        for value, choice in known.items()
        if (option := choice.options.get(name))
    ]
    if owners:
        sections.append(Section(f"{name}, a setting of", owners))
    if not sections:
        names = dict.fromkeys([*(value for known in _CHOICES.values() for value in known), *keys])
        raise ConversionError(f"No method or setting is called '{name}'. {suggestion(name, names)}")
    return sections


def _key_section(key: str, *, settings: bool = False) -> Section:
    rows = []
    for value, choice in _CHOICES[key].items():
        if settings:
            rows += [(value, choice.summary), *_option_rows(choice, "  ")]
        else:
            own = f" [{', '.join(choice.options)}]" if choice.options else ""
            rows.append((value, choice.summary + own))
    varies = any(
        key in c.defaults | c.fixed for known in REGISTRIES.values() for c in known.values()
    )
    default = (
        f"{SystemSettings.model_fields[key].default}{', unless the method has its own' * varies}"
    )
    return Section(f"{key} (default: {default})", rows)


def _choice_section(key: str, value: str) -> Section:
    choice = _CHOICES[key][value]
    rows = _option_rows(choice)
    if key == "method":
        settings = SystemSettings(method=value)
        parts = [f"{other}={getattr(settings, other)}" for other in _CHOICES if other != key]
        rows.append(("goes with", ", ".join(parts)))
    return Section(f"{key}={value}: {choice.summary}", rows)


def _option_rows(choice: Choice, indent: str = "") -> list[tuple[str, str]]:
    return [
        (indent + name, _with_default(option.summary, option.default))
        for name, option in choice.options.items()
    ]


def _key_row(key: str) -> tuple[str, str]:
    field = SystemSettings.model_fields[key]
    return key, _with_default(field.description or "", field.default)


def _with_default(summary: str, default: object) -> str:
    """A default of None depends on the data, and the summary says how."""
    shown = str(default).lower() if isinstance(default, bool) else default
    return summary if default is None else f"{summary} (default: {shown})"
