import os
from pathlib import Path

import pytest
from hypothesis import settings

from evalapp.services.console.workers import NICENESS
from evalapp.store.databases import URL_VARIABLE
from tests.postgres import postgres_server
from tests.support import Lab, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.pop(URL_VARIABLE, None)  # the tests must never write to a real site's database
if hasattr(os, "nice"):
    # Or tests that run side by side would starve the console's workers, which give way to others.
    os.nice(max(NICENESS - 1 - os.nice(0), 0))


@pytest.fixture(scope="session")
def shared_data():
    """Real speech and ratings, which are other people's work and so not in the repository."""
    folder = os.environ.get("EVALAPP_TEST_DATA")
    if not folder:
        unavailable("EVALAPP_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def postgres():
    """Call it for the URL of a new, empty database."""
    with postgres_server() as new_database:
        yield new_database


@pytest.fixture(autouse=True)
def database(request, monkeypatch):
    """SQLite, unless a test is marked `on_both_databases`."""
    name = getattr(request, "param", "sqlite")
    if name == "postgresql":
        monkeypatch.setenv(URL_VARIABLE, request.getfixturevalue("postgres")())
    return name


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.close()
