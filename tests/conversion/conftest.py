import shutil
from pathlib import Path

import pytest

import conversion
from conversion.corpus import find_sentences

SPEECH = Path(__file__).parents[2] / "demo" / "speech"


@pytest.fixture(scope="session")
def john():
    return list(find_sentences(SPEECH / "john").values())


@pytest.fixture(scope="session")
def linda():
    return list(find_sentences(SPEECH / "ljspeech").values())


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def train_demo(warm_cache):
    """Trains john:ljspeech with the given keys."""

    def train(sentences=5, **keys):
        folders = SPEECH / "john", SPEECH / "ljspeech"
        return conversion.train(*folders, keys, sentences=sentences, cache=warm_cache)

    return train


@pytest.fixture(scope="session")
def trained(train_demo):
    """The default system, at 16 kHz."""
    return train_demo(rate=16_000)


@pytest.fixture
def folders(tmp_path, john, linda):
    """A source's and a target's folder of four sentences, for a test to spoil."""
    for name, files in (("source", john), ("target", linda)):
        (tmp_path / name).mkdir()
        for file in files[:4]:
            shutil.copy(file, tmp_path / name)
    return tmp_path / "source", tmp_path / "target"
