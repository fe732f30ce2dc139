import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversion import ConversionError, load, save
from conversion.records import read_arrays, to_arrays, write_arrays


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.npz"
    save(trained, path)
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer evalapp"),
        ({"settings": {"method": "not-yet-invented"}}, "newer evalapp"),
        ({"format": "another program's"}, "not a model"),
        ({"settings": {"method": "mlgmm-d", "rate": 16_000}}, "damaged"),
    ],
)
def test_a_header_that_does_not_fit_is_explained(model, change, message, tmp_path):
    arrays = read_arrays(model)
    header = json.loads(arrays["header"].item()) | change
    write_arrays(tmp_path / "changed", arrays | {"header": json.dumps(header)})
    with pytest.raises(ConversionError, match=message):
        load(tmp_path / "changed")


@pytest.mark.parametrize(
    "write",
    [
        lambda file: None,
        lambda file: file.write(b"some text"),
        lambda file: np.save(file, np.ones(3)),
        lambda file: np.savez(file, weights=np.ones(3)),
        lambda file: np.savez(file, header=np.array([{"needs": "pickle"}])),
    ],
)
def test_a_foreign_file_is_refused(write, tmp_path):
    with (tmp_path / "foreign").open("wb") as file:
        write(file)
    with pytest.raises(ConversionError, match="not a model"):
        load(tmp_path / "foreign")


@given(position=st.integers(-2500, 2500) | st.integers(0, 100_000), cut=st.booleans())
def test_damage_is_reported_or_harmless(model, trained, position, cut):
    content = bytearray(model.read_bytes())
    content[position] ^= 0xFF
    damaged = model.with_name("damaged")
    damaged.write_bytes(content[:position] if cut else content)
    try:
        system = load(damaged)
    except ConversionError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_equal(to_arrays(system.spectrum), to_arrays(trained.spectrum))
