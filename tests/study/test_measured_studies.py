import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from conversion.scoring import score
from evalapp.resources import bundled
from evalapp.services.results import study_results
from evalapp.store.databases import DATABASE_FILE
from tests.support import Lab, tone, write

RECORDED = 'before = { recording = "source" }\nwanted = { recording = "target" }\n'
VOICES = {"ann": 200, "dan": 104, "eli": 140}


def corpus(lab, keys="pairs = ['dan:ann']\ntest = 2"):
    return lab.voices(4, VOICES) + keys


def measured(lab):
    return study_results(lab.store, "trial-run").objective


@pytest.mark.filterwarnings("ignore:.*likely mismatch")  # a buzz is the same backwards
def test_every_kind_of_system_is_measured_alike(lab):
    top = corpus(lab, "pairs = ['dan:ann', 'dan:eli']")
    speakers, outputs = lab.folder / "corpus", lab.folder / "outputs"
    for pair in "dan-ann", "dan-eli":
        shutil.copytree(speakers / "eli", outputs / pair, ignore=lambda *_: ["s01.wav", "s02.wav"])
    lab.build(
        top, systems=RECORDED + 'ours = { method = "mlgmm-d" }\ntheirs = { folder = "outputs" }'
    )
    read = lab.export()
    samples, overview = read("objective"), read("overview").set_index("system")
    assert samples[["theta_st", "mcd"]].notna().all(axis=None)
    assert set(samples.dropna(subset="feature_mcd")["system"]) == {"ours"}
    assert overview.at["before", "theta_st"] < 0 < overview.at["wanted", "theta_st"]
    assert (
        overview.at["wanted", "mcd"]
        == 0
        < overview.at["ours", "mcd"]
        < overview.at["before", "mcd"]
    )
    assert overview.at["ours", "mcd_ci_low"] < overview.at["ours", "mcd"]

    alone = score(outputs / "dan-ann", speakers / "ann", speakers / "dan")
    same = samples.query("system == 'theirs' and pair == 'dan:ann'")
    for measure in "mcd", "theta_st":
        assert same[measure].mean() == pytest.approx(alone.mean(measure))
    rates = read("objective_identification").query("system == 'theirs'").set_index("value")
    assert rates.loc[["male-to-female", "male-to-male"], "all_speakers"].tolist() == [0, 1]
    assert study_results(lab.store, "trial-run").findings.objective.mcd_band_hz == 8000
    assert "Differences in θst" in lab.run("results", "trial-run")


def test_speaker_models_follow_the_untested_sentences_alone(lab):
    top = corpus(lab)
    lab.build(top, systems=RECORDED)
    first = measured(lab).samples["theta_st"]
    assert "is up to date" in lab.build(top, systems=RECORDED)
    write(lab.folder / "corpus" / "ann" / "s04.wav", tone(900))
    lab.build(top, systems=RECORDED)
    assert measured(lab).samples["theta_st"][0] == first[0]
    (lab.folder / "corpus" / "ann" / "s01.wav").write_text("not audio")
    output = lab.build(top, systems=RECORDED)
    assert "has new measures" in output
    assert "s01.wav: is empty, damaged" in output
    assert measured(lab).samples["theta_st"][0] != first[0]


def test_what_cannot_be_measured_is_explained_and_stops_nothing(lab):
    top = corpus(lab, "pairs = ['dan:ann']\ntest = 4")
    write(lab.folder / "corpus" / "ann" / "s04.wav", tone(300, 61, rate=4000), 4000)
    lab.build(top, systems='before = { recording = "source" }')
    samples = measured(lab).samples
    assert samples["theta_st"].isna().all()
    assert samples["mcd"].isna().tolist() == [False, False, False, True]
    printed = " ".join(lab.run("results", "trial-run").split())
    assert "'dan' has no other sentence to train a speaker model" in printed
    assert "over 60 s cannot be aligned" in printed


def test_a_study_without_a_corpus_says_so_and_loads_no_vocoder(lab):
    arguments = ["build", lab.tones(1).study(), "--data", lab.data]
    program = [sys.executable, "-X", "importtime", "-m", "evalapp", *arguments]
    imported = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    assert "soundfile" in imported
    assert "pyworld" not in imported
    assert "They need a [corpus]" in " ".join(lab.run("results", "trial-run").split())


def as_first_version(new, old):
    """A copy of a data folder, with its rows in the tables of migration 0001."""
    shutil.copytree(new / "audio", old / "audio")
    config, engine = Config(), create_engine(f"sqlite:///{old / DATABASE_FILE}")
    config.set_main_option("script_location", str(bundled("migrations")))
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, "0001")
    engine.dispose()
    with closing(sqlite3.connect(old / DATABASE_FILE)) as database, database:
        database.execute("ATTACH ? AS new", [str(new / DATABASE_FILE)])
        for table in "builds", "samples", "listeners", "tokens", "steps", "answers":
            names = (row[1] for row in database.execute(f"PRAGMA main.table_info({table})"))
            columns = ", ".join("feature_mcd" if name == "mcd" else f'"{name}"' for name in names)
            database.execute(f"INSERT INTO main.{table} SELECT {columns} FROM new.{table}")


def test_a_first_version_database_keeps_its_answers_and_gains_the_measures(lab, monkeypatch):
    lab.build(corpus(lab), systems=RECORDED + 'ours = { method = "mlgmm-d" }')
    listener = lab.listener()
    for _ in listener.trials():
        listener.answer()
    expected = study_results(lab.store, "trial-run")
    with closing(Lab(lab.folder / "old")) as old:
        as_first_version(lab.data, old.data)
        migrated = measured(old).samples
        assert (
            migrated["feature_mcd"].tolist()
            == expected.objective.samples["feature_mcd"].dropna().tolist()
        )
        assert migrated["mcd"].isna().all()
        assert "Feature MCD" in old.run("results", "trial-run")
        # Converting again with newer code could change what the listeners heard.
        monkeypatch.delattr("evalapp.services.samples.make_samples")
        assert "has new measures" in old.run("build", lab.folder / "study.toml")
        rebuilt = study_results(old.store, "trial-run")
    pd.testing.assert_frame_equal(rebuilt.objective.samples, expected.objective.samples)
    pd.testing.assert_frame_equal(rebuilt.responses["mos"], expected.responses["mos"])
    assert len(rebuilt.responses["mos"]) == 6
