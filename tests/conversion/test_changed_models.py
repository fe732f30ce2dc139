"""A model file that another program has changed is refused, or converts to sound audio."""

import io
import json
from contextlib import suppress
from random import Random
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

import conversion
from conversion import Audio, ConversionError, load, model_check, read_audio
from conversion.records import read_arrays, write_arrays
from tests.conversion.test_systems import ENTRIES

CHANGES = {
    "NaN": lambda a: a * np.nan,
    "a row fewer": lambda a: np.atleast_1d(a)[:-1],
    "a column fewer": lambda a: np.atleast_1d(a)[..., :-1],
    "no rows": lambda a: np.atleast_1d(a)[:0],
    "another axis": lambda a: np.stack([a, a]),
    "text": lambda a: a.astype("U8"),
    "complex": lambda a: a + 1j,
    "zero": lambda a: a * 0,
    "negative": lambda a: a * -1,
    "huge": lambda a: a * 10**9,
}


@pytest.fixture
def saved(train_demo, tmp_path):
    """A model's arrays. Without a digest, as the first models were written, unless asked."""

    def saved(digest=False, **keys):
        conversion.save(train_demo(2, rate=16_000, **keys), tmp_path / "model")
        arrays = read_arrays(tmp_path / "model")
        header = json.loads(arrays["header"].item())
        if not digest:
            del header["digest"]
        return arrays | {"header": np.array(json.dumps(header))}

    return saved


@pytest.fixture
def loaded(tmp_path):
    def loaded(arrays):
        write_arrays(tmp_path / "changed", arrays)
        return load(tmp_path / "changed")

    return loaded


@pytest.mark.parametrize("keys", ENTRIES, ids=str)
def test_any_change_to_any_part_is_refused_or_converts(keys, saved, loaded, john):
    arrays, rng = saved(**keys), Random(str(keys))
    samples, rate = read_audio(john[-1])
    speech = Audio(samples[4000:12_000], rate)
    role = [*keys][-1].replace("method", "spectrum")
    names = [name for name in arrays if name.startswith(role)] or ["source_f0_range.floor_hz"]
    loaded(arrays)
    for change in rng.sample(list(CHANGES.values()), 3):
        name = rng.choice(names)
        with suppress(ConversionError):
            output = loaded(arrays | {name: change(arrays[name])}).convert(speech)
            assert np.isfinite(output.samples).all() and 0.1 < output.seconds < 1.5


@pytest.mark.parametrize(
    ("keys", "name", "change"),
    [
        ({}, "source_f0_range.floor_hz", "NaN"),
        ({}, "source_f0_range.floor_hz", "zero"),
        ({}, "voicing.regression.weights", "NaN"),
        ({}, "extension.mean", "a row fewer"),
        ({}, "spectrum.weights", "complex"),
        ({}, "f0.target.mean", "huge"),
        ({"duration": "global"}, "duration.stretch", "huge"),
        ({"method": "pf-pls"}, "smoother.particles", "huge"),
        ({"method": "pf-pls"}, "spectrum.variances", "a row fewer"),
        ({"method": "vq"}, "spectrum.mapped", "a row fewer"),
        ({"method": "pca-codebook"}, "spectrum.transitions", "a column fewer"),
        ({"digest": True}, "spectrum.weights", "negative"),
    ],
)
def test_a_misfit_is_refused_on_loading(saved, loaded, keys, name, change):
    arrays = saved(**keys)
    with pytest.raises(ConversionError, match="changed is damaged"):
        loaded(arrays | {name: CHANGES[change](arrays[name])})


@pytest.mark.parametrize(
    "header",
    [7, ["{}"] * 2, "[]", "null", "[" * 9999, '{"format": "evalapp-model", "version": ""}'],
)
def test_a_header_of_another_type_is_refused(loaded, header):
    with pytest.raises(ConversionError, match="not a model"):
        loaded({"header": np.array(header)})


def declaring(shape, descr="<f8"):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": descr, "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


PACKED = {
    "huge shape": (declaring((10**6, 10**6)), ZIP_DEFLATED, "damaged"),
    "huge and empty": (declaring((10**15,), "S0"), ZIP_DEFLATED, "damaged"),
    "open bracket": (declaring((1,)).replace(b")", b"("), ZIP_DEFLATED, "damaged"),
    "no array": (b"text", ZIP_DEFLATED, "damaged"),
    "another packing": (declaring((0,)), ZIP_BZIP2, "damaged"),
    "bomb": (declaring((10**6,)) + bytes(8 * 10**6), ZIP_DEFLATED, "over 5 MB"),
}


@pytest.mark.parametrize("case", PACKED)
def test_nothing_is_unpacked_on_its_own_word(saved, tmp_path, case, monkeypatch):
    content, packing, message = PACKED[case]
    monkeypatch.setattr(model_check, "MOST_BYTES", 5_000_000)
    write_arrays(tmp_path / "model", saved())
    with ZipFile(tmp_path / "model", "a") as archive:
        archive.writestr("more.npy", content, packing)
    with pytest.raises(ConversionError, match=message):
        load(tmp_path / "model")
