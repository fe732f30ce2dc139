"""Finished work on disk, named by everything that it was made from."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from conversion._native import pyworld
from conversion.audio import Audio, read_audio, write_wav
from conversion.errors import ConversionError
from conversion.records import UNREADABLE, Record, from_arrays, read_arrays, to_arrays, write_arrays


def key_of(*inputs: object) -> str:
    """A name for what this code makes from `inputs`, whose reprs must describe them whole."""
    return hashlib.sha256(repr((_code_version(), inputs)).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """Records kept under `folder`; with no folder, nothing is kept. Damage is made again."""

    folder: str | Path | None

    def record(self, kind: type[Record], key: str, make: Callable[[], Record]) -> Record:
        path = Path(self.folder, kind.__name__.lower(), f"{key}.npz") if self.folder else None
        if path:
            with suppress(OSError, *UNREADABLE):
                return from_arrays(kind, read_arrays(path))
        arrays = to_arrays(make())
        if path:
            write_arrays(path, arrays)
        # A fresh record gets a stored one's memory layout, and so rounds the same way in BLAS.
        return from_arrays(kind, arrays)


def cached_wav(folder: Path, key: str, make: Callable[[], Audio]) -> Path:
    """The WAV file for `key` in the cache at `folder`, made if it is missing or damaged."""
    path = Path(folder, "audio", f"{key}.wav")
    try:
        read_audio(path)
    except ConversionError:
        write_wav(path, make())
    return path


@cache
def _code_version() -> str:
    """Changes with this package's source and its libraries, so no entry outlives its code."""
    versions = [library.__version__ for library in (np, pyworld, soundfile, soxr)]
    digest = hashlib.sha256(repr(versions).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
