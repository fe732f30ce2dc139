"""Listening tests and evaluation for voice conversion."""

from importlib import import_module
from typing import TYPE_CHECKING

from evalapp.errors import StudyError

__all__ = ["StudyError", "analyze", "compare"]

if TYPE_CHECKING:
    from evalapp.services.analyze import analyze
    from evalapp.services.compare import compare
else:

    def __getattr__(name):
        # On first use, so that the site and `--help` load nothing numerical.
        if name not in ("analyze", "compare"):
            raise AttributeError(f"module 'evalapp' has no attribute '{name}'")
        return getattr(import_module(f"evalapp.services.{name}"), name)
