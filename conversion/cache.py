"""Finished work on disk, named by everything that it was made from."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from conversion.audio import Audio, read_audio, write_wav
from conversion.cache_versions import version_name
from conversion.errors import ConversionError
from conversion.records import UNREADABLE, Record, from_arrays, read_arrays, to_arrays, write_arrays


def key_of(*inputs: object) -> str:
    """A name for what this code makes from `inputs`, whose reprs must describe them whole."""
    return hashlib.sha256(repr((version_name(), inputs)).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """Records kept under `folder`; with no folder, nothing is kept. Damage is made again."""

    folder: str | Path | None

    def record(self, kind: type[Record], key: str, make: Callable[[], Record]) -> Record:
        path = _entry(self.folder, kind.__name__.lower(), f"{key}.npz") if self.folder else None
        if path:
            with suppress(OSError, *UNREADABLE):
                return from_arrays(kind, read_arrays(path))
        arrays = to_arrays(make())
        if path:
            with suppress(FileNotFoundError):  # an unclaimed cache may be cleared at any time
                write_arrays(path, arrays)
        # A fresh record gets a stored one's memory layout, and so rounds the same way in BLAS.
        return from_arrays(kind, arrays)


def cached_wav(folder: Path, key: str, make: Callable[[], Audio]) -> Path:
    """The WAV file for `key` in the cache at `folder`, made if it is missing or damaged."""
    path = _entry(folder, "audio", f"{key}.wav")
    try:
        read_audio(path)
    except ConversionError:
        write_wav(path, make())
    return path


def _entry(folder: str | Path, kind: str, name: str) -> Path:
    return Path(folder, version_name(), kind, name)
