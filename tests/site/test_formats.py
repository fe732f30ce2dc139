"""Files that earlier versions wrote. See the README beside them."""

import io
import json
import shutil
import tarfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import conversion
from evalapp.report.csv_file import csv_bytes
from evalapp.resources import bundled
from evalapp.services.backup_file import pack
from evalapp.services.results import study_results
from evalapp.services.study_file import read_study_file

FORMATS = Path(__file__).parents[1] / "fixtures" / "formats"
TYPES = {"mos", "similarity", "preference", "ccr", "dcr", "abx", "mushra", "sinewave"}
MODELS = ["dkpls", "kernel-ridge", "mlgmm-d", "pf-pls", "pca-codebook", "vq", "gmm-pls", "gmm-f"]


def extract(name, folder):
    with tarfile.open(FORMATS / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def assert_as_recorded(table, path):
    """Columns may have been added since."""
    recorded = pd.read_csv(path)
    now = pd.read_csv(io.BytesIO(csv_bytes(table)))
    pd.testing.assert_frame_equal(now[recorded.columns], recorded, rtol=1e-4, obj=str(path))


def finish(listener):
    while (step := listener.step)["kind"] != "done":
        ticks = [f for f in step["fields"] if f["type"] == "choices"]
        listener.answer({f["name"]: [c["value"] for c in f["choices"]] for f in ticks} or ...)


@pytest.mark.parametrize(
    ("site", "restored", "database"),
    [
        ("site-0001", False, "sqlite"),
        ("site-0001", True, "postgresql"),
        ("site-0004", False, "sqlite"),
        ("site-0004", True, "postgresql"),
    ],
    indirect=["database"],
)
def test_a_site_gives_its_recorded_results_and_goes_on(lab, site, restored):
    folder = extract(site, lab.folder / "old" if restored else lab.folder)
    if restored:
        archive, data = folder / "backup.zip", folder / "data"
        if not archive.exists():  # its version had no backups
            files = {p.relative_to(data).as_posix(): p for p in data.rglob("*.*")}
            pack(archive, files, [], lambda *_: None)
        lab.run("restore", archive)

    results, recorded = study_results(lab.store, "formats"), folder / "recorded"
    assert results.responses.keys() == TYPES
    for test in TYPES:
        assert_as_recorded(results.responses[test], recorded / test / "responses.csv")
        summary = results.analyses[test].tables()["summary"]
        assert_as_recorded(summary, recorded / test / "summary.csv")
    assert_as_recorded(results.findings.listeners, recorded / "listeners.csv")

    keys = json.loads((recorded / "keys.json").read_bytes())
    listener = lab.listener("formats", invitation=keys["invitation"])
    listener.answer()
    listener.token = keys["token"]
    listener.step = listener.call("GET", f"/api/listeners/{listener.token}").json["step"]
    assert listener.step["id"] == keys["step"]
    assert listener.hear().startswith(b"RIFF")
    finish(listener)
    assert listener.step["code"]["value"] == "DONE42"


def holds(parsed, written):
    if isinstance(written, dict):
        return all(holds(parsed[key], value) for key, value in written.items())
    if isinstance(written, list):
        return all(holds(*both) for both in zip(parsed, written, strict=True))
    return parsed == written


def test_a_study_file_keeps_its_meaning_and_builds(lab):
    path = Path(shutil.copy(FORMATS / "study-1.toml", lab.folder))
    study, text = read_study_file(path)
    assert holds(study.model_dump(mode="json", serialize_as_any=True), tomllib.loads(text))
    lab.tones(9).voices(9, {"ann": 200, "bea": 230})
    assert "4 systems × 3 items at 16000 Hz and -26 LUFS" in lab.run("build", path)


def levels_db(path):
    """(12 spans of time, 6 bands), down to 40 dB under the loudest."""
    samples, _ = soundfile.read(path)
    spectra = [np.abs(np.fft.rfft(span, 16000)) ** 2 for span in np.array_split(samples, 12)]
    power = np.add.reduceat(spectra, [0, 250, 500, 1000, 2000, 4000], axis=1)
    return 10 * np.log10(power + power.max() / 10**4)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return extract("models-1", tmp_path_factory.mktemp("models"))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_converts_as_it_did(models, name):
    sentence = bundled("demo") / "speech" / "john" / "s21.ogg"
    system = conversion.load(models / f"{name}.npz")
    [path] = conversion.convert(system, [sentence], models / name, cache=models / "cache")
    recorded = json.loads((models / f"{name}.json").read_bytes())
    assert soundfile.info(path).duration == pytest.approx(recorded["seconds"], abs=0.02)
    assert np.abs(levels_db(path) - recorded["levels_db"]).mean() < 0.3
