"""A PostgreSQL server of the tests' own, which listens on a socket in its folder alone."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support import unavailable


@contextmanager
def postgres_server():
    """Yields a function that gives the URL of a new, empty database."""
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    initdb = shutil.which("initdb") or shutil.which("initdb", path=debian)
    if not initdb or os.name != "posix":
        unavailable("PostgreSQL's initdb is not on the PATH")
    owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root

    def run(program, *words):
        command = [Path(initdb).with_name(program), "--pgdata", folder, *words]
        subprocess.run(command, user=owner, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def new_database():
        name = f"test{next(numbers)}"
        with psycopg.connect(
            host=folder, user="tests", dbname="postgres", autocommit=True
        ) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return f"postgresql://tests@/{name}?host={folder}"

    numbers = itertools.count()
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-c listen_addresses= -c unix_socket_directories={folder}"
        run("pg_ctl", "start", "--options", options, "--log", f"{folder}/log")
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
