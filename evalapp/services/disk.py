"""Telling when a database's fault is a full disk's."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalapp.errors import StorageError

_LEAST_FREE_BYTES = 2**20


@contextmanager
def explaining_full_disk(data: Path) -> Iterator[None]:
    """SQLite says only 'disk I/O error' when it has no room for its index of the log."""
    try:
        yield
    except StorageError as error:
        if not data.exists() or shutil.disk_usage(data).free >= _LEAST_FREE_BYTES:
            raise
        raise StorageError(
            f"{error} The disk that holds {data} is full. Free some space, and run this again."
        ) from error
