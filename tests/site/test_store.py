import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evalapp.errors import StorageError
from evalapp.store.databases import DATABASE_FILE
from evalapp.store.engine import Store
from evalapp.store.tables import Base


def test_the_migrations_make_exactly_the_declared_tables(lab):
    with lab.store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_writes_are_durable_and_checked(lab):
    with lab.store.write() as connection:
        names = ["journal_mode", "synchronous", "foreign_keys"]
        assert [connection.exec_driver_sql(f"PRAGMA {n}").scalar() for n in names] == ["wal", 2, 1]


def test_a_database_from_a_newer_version_is_refused(lab):
    with lab.store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer evalapp"):
        Store(lab.data)


def test_a_damaged_database_is_named(lab):
    lab.data.mkdir()
    (lab.data / DATABASE_FILE).write_text("not a database " * 100)
    assert f"{DATABASE_FILE}: file is not a database" in lab.run("results", "x", fails=True)
