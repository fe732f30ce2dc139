"""Listening tests and evaluation for voice conversion."""

from typing import TYPE_CHECKING

from evalapp.errors import StudyError

__all__ = ["StudyError", "analyze"]

if TYPE_CHECKING:
    from evalapp.services.analyze import analyze
else:

    def __getattr__(name):
        # On first use, so that the site and `--help` load nothing numerical.
        if name != "analyze":
            raise AttributeError(f"module 'evalapp' has no attribute '{name}'")
        from evalapp.services.analyze import analyze

        return analyze
