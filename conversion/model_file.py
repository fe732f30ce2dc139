"""Model files: an npz archive of plain arrays with a JSON header, and never a pickle."""

import json
from pathlib import Path
from tokenize import TokenError

import numpy as np

from conversion.errors import ConversionError
from conversion.features import Parameterisation
from conversion.model_check import check_numbers, check_sizes, content_digest, try_out
from conversion.parts import part_class
from conversion.records import UNREADABLE, Arrays, from_arrays, read_arrays, to_arrays, write_arrays
from conversion.settings import SystemSettings
from conversion.speaker import F0Range
from conversion.system import System, part_names

FORMAT = "evalapp-model"
VERSION = 1

# numpy parses an array's header as Python, and a part fails in its own way on a misfit.
_FAULTS = (*UNREADABLE, OSError, SyntaxError, TokenError, ArithmeticError, LookupError)


def save(system: System, path: str | Path) -> None:
    """Write `system` to exactly `path`, replacing any file there."""
    settings = system.settings.model_dump() | {"rate": system.rate}
    arrays: Arrays = {}
    for field in ("source_f0_range", *part_names(system.settings)):
        arrays |= to_arrays(getattr(system, field), f"{field}.")
    header = {"format": FORMAT, "version": VERSION, "settings": settings}
    header["digest"] = content_digest(settings, arrays)
    write_arrays(Path(path), {"header": np.array(json.dumps(header)), **arrays})


def load(path: str | Path) -> System:
    """The system in a model file, or a `ConversionError` that says why it cannot be used."""
    try:
        check_sizes(Path(path))
        arrays = read_arrays(Path(path))
        header = json.loads(arrays.pop("header").item())
        if header["format"] != FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION:
            raise _newer(path, f"is in format {header['version']}, and this one reads {VERSION}")
        settings = _settings(path, header["settings"])
        if "digest" in header and header["digest"] != content_digest(header["settings"], arrays):
            raise ValueError("changed since it was written")
        check_numbers(arrays)
        system = _system(settings, arrays)
        try_out(system)
        return system
    except FileNotFoundError as error:
        raise ConversionError(f"{path} does not exist. Check the path.") from error
    except _FAULTS as error:
        raise ConversionError(
            f"{path} is damaged, unreadable, or not a model that `evalapp train` wrote. "
            "Check the path, or train it again."
        ) from error


def _settings(path: str | Path, table: object) -> SystemSettings:
    if not isinstance(table, dict):
        raise TypeError("the settings are no table")
    try:
        return SystemSettings.model_validate(table)
    except ValueError as error:
        raise _newer(path, "has a method or setting that this one lacks") from error


def _newer(path: str | Path, reason: str) -> ConversionError:
    return ConversionError(f"{path} is from a newer evalapp: it {reason}. Upgrade evalapp.")


def _system(settings: SystemSettings, arrays: Arrays) -> System:
    if settings.rate is None:
        raise ValueError("no working rate")
    parts = {
        role: from_arrays(part_class(name), arrays, f"{role}.")
        for role, name in part_names(settings).items()
    }
    form = Parameterisation(settings.rate, settings.f0_tracker)
    return System(settings, form, from_arrays(F0Range, arrays, "source_f0_range."), **parts)
