"""What differs between SQLite and PostgreSQL. Either has one durable writer at a time."""

import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from evalapp.errors import StorageError

DATABASE_FILE = "evalapp.sqlite3"
URL_VARIABLE = "EVALAPP_DATABASE_URL"
BUSY_SECONDS = 20

_WRITER_LOCK = int.from_bytes(b"evalapp")


@dataclass(frozen=True)
class Database:
    name: str
    """For messages, so without any password."""
    engine: Engine
    begin_read: tuple[str, ...]
    begin_write: tuple[str, ...]
    begin_migration: tuple[str, ...]


def database_of(folder: Path) -> Database:
    url = os.environ.get(URL_VARIABLE)
    return _postgresql(url) if url else sqlite_in(folder)


def may_exist(folder: Path) -> bool:
    return (folder / DATABASE_FILE).exists() or bool(os.environ.get(URL_VARIABLE))


def sqlite_in(folder: Path) -> Database:
    path = folder / DATABASE_FILE
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # The driver's own transactions begin too late.
        connect_args={"isolation_level": None, "timeout": BUSY_SECONDS},
        pool_size=32,
        max_overflow=-1,
        pool_use_lifo=True,
    )
    event.listen(engine, "connect", _configure_sqlite)
    write = ("BEGIN IMMEDIATE",)
    # A migration rebuilds a table by dropping it, which foreign keys would refuse or cascade.
    return Database(str(path), engine, ("BEGIN",), write, ("PRAGMA foreign_keys = OFF", *write))


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA temp_store = MEMORY")


def _postgresql(text: str) -> Database:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in {"postgres", "postgresql"}:
        raise StorageError(
            f"{URL_VARIABLE} should look like postgresql://user:password@host/database. "
            "Correct it, or unset it to use SQLite in the data folder."
        )
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
            pool_size=8,
            max_overflow=4,
            pool_use_lifo=True,
        )
    except ImportError as error:
        raise StorageError(
            f"{URL_VARIABLE} is set, and PostgreSQL's driver is missing. Install evalapp with "
            "its extra 'postgres', as in: pip install '.[postgres]'"
        ) from error
    event.listen(engine, "connect", _configure_postgresql)
    # A writer that hangs, on another machine perhaps, is cut off rather than waited for.
    write = (
        "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), "
        f"pg_advisory_xact_lock({_WRITER_LOCK})",
    )
    read = ("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",)
    return Database(f"The database '{url.database}'", engine, read, write, write)


def _configure_postgresql(connection: Any, _: object) -> None:
    connection.execute(
        f"SET lock_timeout = '{BUSY_SECONDS}s'; SET synchronous_commit = on; "
        # A writer must see what the one before it wrote while it waited for the lock.
        "SET default_transaction_isolation = 'read committed'"
    )
    connection.commit()
