"""Durable, serialised writes to SQLite, and migrations at start."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, IntegrityError

from evalapp.errors import StorageError
from evalapp.resources import bundled
from evalapp.store.audio_files import AudioFiles

DATABASE_FILE = "evalapp.sqlite3"
BUSY_SECONDS = 20


class Store:
    """One data folder, created and brought up to date on opening. Safe to share among threads."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.audio = AudioFiles(self.folder / "audio")
        self.uploads = self.folder / "uploads"
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.folder / DATABASE_FILE)),
            # The driver's own transactions begin too late; `_transaction` begins them.
            connect_args={"isolation_level": None, "timeout": BUSY_SECONDS},
            pool_size=32,
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite makes waiting writers poll, so threads queue here instead.
        self._write_lock = threading.Lock()
        try:
            self._migrate()
        finally:
            self._engine.dispose()  # drops the connection that has foreign keys off

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which never holds up a writer."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """The only writer until the block ends, by which time its work is on disk."""
        with self._write_lock, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def purge_log(self) -> None:
        """Empty the write-ahead log, which would keep a copy of erased rows for a while."""
        with self._write_lock, self._transaction("PRAGMA wal_checkpoint(TRUNCATE)"):
            pass

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                for statement in opening:
                    connection.exec_driver_sql(statement)
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise StorageError(f"{self.folder / DATABASE_FILE}: {error.orig}.") from error

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
        # A migration rebuilds a table by dropping it, which foreign keys would refuse or cascade.
        with self._transaction("PRAGMA foreign_keys = OFF", "BEGIN IMMEDIATE") as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise StorageError(
                    f"{self.folder} was made by a newer evalapp. Upgrade to open it. ({error})"
                ) from error


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
