import pytest

from evalapp.errors import StudyError
from evalapp.ratings import read_ratings


@pytest.fixture
def read(tmp_path):
    def read(text, kind="mos", name="ratings.csv", **options):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_ratings(path, kind, **options)

    return read


@pytest.fixture
def refusal(read):
    def refusal(*args, **options):
        with pytest.raises(StudyError) as caught:
            read(*args, **options)
        return str(caught.value)

    return refusal
