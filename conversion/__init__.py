"""Voice conversion on parallel recordings: train a system, save it, and convert with it.

Names are imported on first use, so importing the package loads nothing numerical.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from conversion.errors import ConversionError, ConversionWarning

if TYPE_CHECKING:
    from conversion.api import convert, sinewaves, train
    from conversion.audio import Audio, read_audio, write_wav
    from conversion.model_file import load, save
    from conversion.scoring import score
    from conversion.settings import SystemSettings
    from conversion.system import System

__all__ = [
    "Audio",
    "ConversionError",
    "ConversionWarning",
    "System",
    "SystemSettings",
    "convert",
    "load",
    "read_audio",
    "save",
    "score",
    "sinewaves",
    "train",
    "write_wav",
]

_HOMES = {
    "Audio": "audio",
    "System": "system",
    "SystemSettings": "settings",
    "convert": "api",
    "load": "model_file",
    "read_audio": "audio",
    "save": "model_file",
    "score": "scoring",
    "sinewaves": "api",
    "train": "api",
    "write_wav": "audio",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'conversion' has no attribute '{name}'")
        return getattr(import_module(f"conversion.{_HOMES[name]}"), name)
