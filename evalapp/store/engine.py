"""One data folder's store: durable, serialised writes, and migrations at start."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DatabaseError, IntegrityError, InterfaceError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from evalapp.errors import StorageError
from evalapp.resources import bundled
from evalapp.store.audio_files import AudioFiles
from evalapp.store.databases import BUSY_SECONDS, Database, database_of

Result = TypeVar("Result")
_Waiting = tuple[Callable[[Connection], Any], Future[Any]]
_Reply = tuple[Callable[[Any], None], object]

_PURGE_WAIT_MS = 50
_PURGE_RETRY_SECONDS = 2


class Store:
    """Created and brought up to date on opening. Safe to share among threads and processes."""

    def __init__(self, folder: Path, database: Database | None = None) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.audio = AudioFiles(self.folder / "audio")
        self.uploads = self.folder / "uploads"
        self._database = database or database_of(self.folder)
        self.is_sqlite = self._database.engine.name == "sqlite"
        # SQLite makes waiting writers poll, so threads queue here instead.
        self._write_lock = threading.Lock()
        self._waiting: deque[_Waiting] = deque()
        self._writer = ThreadPoolExecutor(1, "writer")
        self._purge: threading.Timer | None = None
        try:
            self._migrate()
        finally:
            self.close()  # drops any connection that has foreign keys off

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which never holds up a writer."""
        with self._transaction(*self._database.begin_read) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """The only writer until the block ends, by which time its work is on disk."""
        with self._write_lock, self._transaction(*self._database.begin_write) as connection:
            yield connection

    def write_together(self, work: Callable[[Connection], Result]) -> Result:
        """As `work` in a `write` block, but sharing one commit with whatever else is waiting.

        It may be undone and run again, so it must change nothing but the database.
        """
        outcome: Future[Result] = Future()
        self._waiting.append((work, outcome))
        self._writer.submit(self._write_waiting)
        return outcome.result()

    def purge_log(self) -> None:
        """Empty SQLite's write-ahead log, which would keep a copy of erased rows for a while."""
        if not self.is_sqlite:
            return
        with self._write_lock, self._transaction() as connection:
            # A long reader, such as a backup, keeps the log in use. Answers must not wait for it.
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_PURGE_WAIT_MS}")
            try:
                busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            if busy and not self._purge:
                self._purge = threading.Timer(_PURGE_RETRY_SECONDS, self._purge_again)
                self._purge.daemon = True
                self._purge.start()

    def close(self) -> None:
        if purge := self._purge:
            purge.cancel()
        self._database.engine.dispose()

    def _purge_again(self) -> None:
        self._purge = None
        with suppress(StorageError):
            self.purge_log()

    def _write_waiting(self) -> None:
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not batch:
            return
        try:
            with self.write() as connection:
                replies = _work_through(connection, batch)
        except Exception as error:
            replies = [(outcome.set_exception, error) for _, outcome in batch]
        for send, reply in replies:
            send(reply)

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[Connection]:
        try:
            with self._database.engine.begin() as connection:
                for statement in opening:
                    connection.exec_driver_sql(statement)
                yield connection
        except Exception as error:
            if not _is_outage(error):
                raise
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StorageError(f"{self._database.name}: {cause}.") from error

    def _migrate(self) -> None:
        newest = max(path.name[:4] for path in bundled("migrations").glob("versions/0*.py"))
        with self.read() as connection:
            if inspect(connection).has_table("alembic_version"):
                query = "SELECT version_num FROM alembic_version"
                if connection.exec_driver_sql(query).scalar() == newest:
                    return
        # Alembic takes longer to import than most commands take to run.
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
        with self._transaction(*self._database.begin_migration) as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise StorageError(
                    f"{self.folder} was made by a newer evalapp. Upgrade to open it. ({error})"
                ) from error


def _work_through(connection: Connection, batch: list[_Waiting]) -> list[_Reply]:
    """Work that fails is undone alone. Few do, so each gets a savepoint only on a second try."""
    try:
        return _undoing_on_failure(
            connection,
            lambda _: [(outcome.set_result, work(connection)) for work, outcome in batch],
        )
    except Exception as error:
        if _is_outage(error):
            raise
    replies: list[_Reply] = []
    for work, outcome in batch:
        try:
            replies.append((outcome.set_result, _undoing_on_failure(connection, work)))
        except Exception as error:
            if _is_outage(error):
                raise
            replies.append((outcome.set_exception, error))
    return replies


def _undoing_on_failure(connection: Connection, work: Callable[[Connection], Result]) -> Result:
    connection.exec_driver_sql("SAVEPOINT work")
    try:
        return work(connection)
    except Exception as error:
        if not _is_outage(error):
            connection.exec_driver_sql("ROLLBACK TO work")
        raise


def _is_outage(error: Exception) -> bool:
    """Whether the database failed, rather than the work that was asked of it."""
    failures = (DatabaseError, InterfaceError, PoolTimeoutError)
    return isinstance(error, failures) and not isinstance(error, IntegrityError)
