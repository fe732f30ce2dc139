import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event
from sqlalchemy.exc import IntegrityError

from evalapp.errors import StorageError
from evalapp.store import accounts
from evalapp.store.databases import DATABASE_FILE, URL_VARIABLE
from evalapp.store.engine import Store
from evalapp.store.tables import Base
from tests.support import on_both_databases


@on_both_databases
def test_the_migrations_make_exactly_the_declared_tables(lab):
    with lab.store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_writes_are_durable_and_checked(lab):
    with lab.store.write() as connection:
        names = ["journal_mode", "synchronous", "foreign_keys"]
        assert [connection.exec_driver_sql(f"PRAGMA {n}").scalar() for n in names] == ["wal", 2, 1]


@on_both_databases
def test_a_database_from_a_newer_version_is_refused(lab):
    with lab.store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer evalapp"):
        Store(lab.data)


def test_a_damaged_database_is_named(lab):
    lab.data.mkdir()
    (lab.data / DATABASE_FILE).write_text("not a database " * 100)
    assert f"{DATABASE_FILE}: file is not a database" in lab.run("results", "x", fails=True)


@on_both_databases
def test_writes_that_wait_together_share_a_commit_and_fail_alone(lab):
    store, commits = lab.store, []
    event.listen(store._database.engine, "commit", commits.append)

    def add(name):
        def work(connection):
            accounts.add(connection, name, "")
            if name == "refused":
                raise ValueError(name)

        store.write_together(work)

    with ThreadPoolExecutor(5) as pool:
        with store.write():
            first = pool.submit(add, "first")
            wait_until(lambda: first.running() and store._writer._threads and not store._waiting)
            rest = [pool.submit(add, name) for name in ("a", "refused", "first", "b")]
            wait_until(lambda: len(store._waiting) == 4)
        errors = [type(outcome.exception()) for outcome in rest]
    assert errors == [type(None), ValueError, IntegrityError, type(None)]
    assert len(commits) == 3
    with store.read() as connection:
        assert accounts.names(connection) == ["a", "b", "first"]


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


@on_both_databases
def test_a_reader_keeps_its_view_while_others_write(lab):
    with lab.store.read() as connection:
        assert accounts.names(connection) == []
        lab.store.write_together(lambda writer: accounts.add(writer, "new", ""))
        assert accounts.names(connection) == []


def test_erased_rows_leave_the_log_once_a_long_reader_ends(lab, monkeypatch):
    monkeypatch.setattr("evalapp.store.engine._PURGE_RETRY_SECONDS", 0.05)
    log = lab.data / f"{DATABASE_FILE}-wal"
    with lab.store.read() as reader:
        accounts.names(reader)
        lab.store.write_together(lambda writer: accounts.add(writer, "erased", ""))
        purge = threading.Thread(target=lab.store.purge_log)
        purge.start()
        purge.join(10)
        assert not purge.is_alive()
        assert log.stat().st_size
    wait_until(lambda: not log.stat().st_size)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("mysql://me:hunter2@localhost/x", "should look like postgresql://"),
        ("hunter2", "should look like postgresql://"),
        ("postgresql://me:hunter2@/x?host={folder}", "The database 'x': connection"),
    ],
)
def test_a_wrong_database_url_is_explained_without_its_password(lab, monkeypatch, url, message):
    monkeypatch.setenv(URL_VARIABLE, url.format(folder=lab.folder))
    output = lab.run("results", "x", fails=True)
    assert (message in output, "hunter2" in output) == (True, False)
