"""The one importer of pyworld and pysptk.

Both import `pkg_resources`, which current setuptools lacks and older setuptools warns about.
A stand-in is present for the length of the import only.
"""

import importlib.metadata
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

__all__ = ["pysptk", "pyworld"]


@contextmanager
def _stand_in() -> Iterator[None]:
    module = ModuleType("pkg_resources")
    vars(module)["get_distribution"] = importlib.metadata.distribution
    installed = sys.modules.setdefault("pkg_resources", module) is module
    try:
        yield
    finally:
        if installed:
            del sys.modules["pkg_resources"]


with _stand_in():
    import pysptk
    import pyworld
