import pytest

from tests.console.experimenter import Experimenter


@pytest.fixture
def console(lab):
    """Signed in, on the lab's data folder."""
    experimenter = Experimenter(lab).sign_in()
    yield experimenter
    experimenter.client.application.extensions["workers"].close()
