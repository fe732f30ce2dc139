import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import Lab, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real speech and ratings, which are other people's work and so not in the repository."""
    folder = os.environ.get("EVALAPP_TEST_DATA")
    if not folder:
        unavailable("EVALAPP_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.close()
