"""Choosing a cluster, without importing Dask unless one is chosen."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from conversion.errors import ConversionError


@contextmanager
def on_cluster(scheduler: str | None, inputs: Iterable[Path], claim: Path) -> Iterator[None]:
    """Run the heavy stages through the Dask scheduler at this address, if one is given."""
    if scheduler is None:
        yield
        return
    if not scheduler.rpartition(":")[2].isdecimal():
        raise ConversionError(f"The scheduler's address is '{scheduler}'. Give it as HOST:PORT.")
    try:
        from conversion.cluster import dask_cluster
    except ModuleNotFoundError as error:
        raise ConversionError(
            f"--scheduler needs Dask ({error}). Install evalapp with its 'dask' extra: "
            "pip install '.[dask]'"
        ) from error
    with dask_cluster(scheduler, inputs, claim):
        yield
