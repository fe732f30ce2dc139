"""Dataclasses as named arrays, which is how caches and model files hold them without pickle."""

import dataclasses
import threading
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from conversion.files import atomic_write

Record = TypeVar("Record")
Arrays = dict[str, NDArray[Any]]

UNREADABLE = (BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError, ZlibError)
"""What `read_arrays` and `from_arrays` raise on damaged or foreign content."""

# numpy reads a header with `ast`, which in Python 3.11 fails now and then if threads overlap in it.
_parsing = threading.Lock()


def to_arrays(record: Any, prefix: str = "") -> Arrays:
    """The fields of a dataclass of arrays, scalars and other such dataclasses, by dotted name."""
    arrays: Arrays = {}
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if dataclasses.is_dataclass(value):
            arrays |= to_arrays(value, f"{prefix}{field.name}.")
        else:
            arrays[prefix + field.name] = np.asarray(value, order="C")
    return arrays


def from_arrays(kind: type[Record], arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> Record:
    values: dict[str, Any] = {}
    for name, hint in typing.get_type_hints(kind).items():
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            values[name] = from_arrays(hint, arrays, f"{prefix}{name}.")
        elif hint in (bool, int, float):
            values[name] = hint(arrays[prefix + name].item())
        else:
            values[name] = arrays[prefix + name]
    return kind(**values)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def read_arrays(path: Path) -> Arrays:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        # numpy parses an array's header before zipfile reaches its checksum.
        if damaged := archive.zip and archive.zip.testzip():
            raise BadZipFile(damaged)
        with _parsing:
            return dict(archive)
