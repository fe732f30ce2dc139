"""Copying a whole database to an SQLite file and back, whichever database the site runs on."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    Connection,
    Table,
    Text,
    bindparam,
    cast,
    delete,
    func,
    insert,
    literal,
    select,
)

from evalapp.errors import StorageError
from evalapp.resources import bundled
from evalapp.store.databases import DATABASE_FILE, sqlite_in
from evalapp.store.engine import Store
from evalapp.store.tables import AttemptRow, Base, PassRow, SecretRow

_LEFT_OUT = [row.__tablename__ for row in (PassRow, AttemptRow, SecretRow)]
"""Console sessions and sign-in links, failed sign-ins, and the key that signs cookies."""

_TABLES = [table for table in Base.metadata.sorted_tables if table.name not in _LEFT_OUT]
_BATCH_ROWS = 2000


def file_store(folder: Path) -> closing[Store]:
    """The SQLite file in `folder`, brought up to date, even where the site runs on PostgreSQL."""
    return closing(Store(folder, sqlite_in(folder.resolve())))


def snapshot(store: Store, folder: Path) -> None:
    """Write one moment of `store` to a new SQLite file in `folder`. No writer waits for it."""
    if not store.is_sqlite:
        with file_store(folder) as copy:
            with copy.write() as target, store.read() as source:
                _copy_rows(source, target)
            copy.purge_log()  # closing would too, but would say nothing of a full disk
        return
    try:
        with closing(sqlite3.connect(folder / DATABASE_FILE, isolation_level=None)) as file:
            with store.read() as source:
                driver: Any = source.connection.driver_connection
                driver.backup(file)  # in one step, or each new answer would restart it
            file.execute("PRAGMA journal_mode = DELETE")
            file.execute("PRAGMA secure_delete = ON")
            for name in _LEFT_OUT:
                file.execute(f"DELETE FROM {name}")
    except sqlite3.Error as error:
        raise StorageError(f"{error}.") from error


def sound_revision(path: Path) -> str:
    """The revision of an SQLite file, or a `ValueError` that says how it is unsound."""
    try:
        with closing(sqlite3.connect(path)) as file:
            if file.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise ValueError("its database fails the integrity check")
            if file.execute("PRAGMA foreign_key_check").fetchone():
                raise ValueError("its database refers to rows that it lacks")
            return str(file.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])
    except sqlite3.Error as error:
        raise ValueError(f"its database cannot be read ({error})") from error


def is_known(revision: str) -> bool:
    return revision in {path.name[:4] for path in bundled("migrations").glob("versions/0*.py")}


def is_vacant(connection: Connection) -> bool:
    return not any(connection.scalar(select(literal(1)).select_from(t).limit(1)) for t in _TABLES)


def fill(source: Connection, target: Connection) -> None:
    """Give a vacant database every row of another."""
    target.execute(delete(PassRow))  # a link for making the first account must not outlive this
    _copy_rows(source, target)
    if target.dialect.name == "postgresql":
        for table in _TABLES:
            if (column := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, column.name)
                following = func.coalesce(func.max(column), 0) + 1
                target.execute(select(func.setval(sequence, following, False)))


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in _TABLES:
        # JSON goes as text, which is quicker, and keeps SQL's NULL apart from JSON's null.
        columns = [cast(c, Text) if isinstance(c.type, JSON) else c for c in table.columns]
        query = select(*columns).order_by(*table.primary_key)
        adding = insert(table).values(_json_from_text(table, target))
        names = table.columns.keys()
        with source.execute(query, execution_options={"yield_per": _BATCH_ROWS}) as rows:
            for batch in rows.partitions():
                target.execute(adding, [dict(zip(names, row, strict=True)) for row in batch])


def _json_from_text(table: Table, target: Connection) -> dict[str, Any]:
    texts = {c.name: bindparam(c.name, type_=Text) for c in table.c if isinstance(c.type, JSON)}
    if target.dialect.name == "sqlite":
        return texts
    return {name: cast(text, JSON) for name, text in texts.items()}
