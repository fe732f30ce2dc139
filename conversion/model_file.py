"""Model files: an npz archive of plain arrays with a JSON header, and never a pickle."""

import json
from pathlib import Path

import numpy as np

from conversion.errors import ConversionError
from conversion.features import Parameterisation
from conversion.parts import part_class
from conversion.records import UNREADABLE, Arrays, from_arrays, read_arrays, to_arrays, write_arrays
from conversion.settings import SystemSettings
from conversion.speaker import F0Range
from conversion.system import System, part_names

FORMAT = "evalapp-model"
VERSION = 1


def save(system: System, path: str | Path) -> None:
    """Write `system` to exactly `path`, replacing any file there."""
    settings = system.settings.model_dump() | {"rate": system.rate}
    header = {"format": FORMAT, "version": VERSION, "settings": settings}
    arrays: Arrays = {"header": np.array(json.dumps(header))}
    for field in ("source_f0_range", *part_names(system.settings)):
        arrays |= to_arrays(getattr(system, field), f"{field}.")
    write_arrays(Path(path), arrays)


def load(path: str | Path) -> System:
    """The system in a model file, or a `ConversionError` that says why it cannot be used."""
    try:
        arrays = read_arrays(Path(path))
        header = json.loads(arrays["header"].item())
        if header["format"] != FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION:
            raise _newer(path, f"is in format {header['version']}, and this one reads {VERSION}")
        return _system(_settings(path, header["settings"]), arrays)
    except FileNotFoundError as error:
        raise ConversionError(f"{path} does not exist. Check the path.") from error
    except (OSError, *UNREADABLE) as error:
        raise ConversionError(
            f"{path} is damaged, unreadable, or not a model that `evalapp train` wrote. "
            "Check the path, or train it again."
        ) from error


def _settings(path: str | Path, table: object) -> SystemSettings:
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
