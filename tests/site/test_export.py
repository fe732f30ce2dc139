import pandas as pd
import pytest

from evalapp.report.csv_file import csv_bytes
from tests.support import SYSTEMS, identify


def test_the_export_has_what_was_heard_and_answered(lab):
    lab.tones().build()
    given = []
    for number in ["L001", "L002"]:
        listener = lab.listener()
        for _ in listener.trials():
            system, sentence = identify(listener.hear())
            given.append([number, system, sentence, SYSTEMS.index(system) + 1 + len(given) % 3])
            listener.answer(given[-1][-1])
    read = lab.export()
    given = pd.DataFrame(given, columns=["listener", "system", "sentence", "score"])
    assert read("mos/responses")[given.columns].values.tolist() == given.values.tolist()
    means = given.groupby("system")["score"].mean().tolist()
    assert read("mos/summary")["mean"].tolist() == read("overview")["mos"].tolist() == means
    assert read("listeners")["answers"].tolist() == [12, 12]
    assert f"{means[0]:.2f}" in lab.run("results", "trial-run")


def test_before_any_answer_the_same_files_have_the_same_columns(lab):
    lab.tones().build()
    empty = lab.export()
    lab.listener().skip_to("done")
    full = lab.export()
    for table in ["mos/responses", "mos/summary", "mos/comparisons", "listeners"]:
        assert empty(table).empty
        assert list(empty(table)) == list(full(table))
    assert list(empty("overview")) == ["system", "theta_st", "mcd", "mos"]


def test_simulated_listeners_are_apart_labelled_and_use_no_slots(lab):
    lab.tones().build()
    lab.run("simulate", "trial-run", "--listeners", 30)
    lab.listener().answer()
    assert lab.export()("mos/responses").empty
    assert lab.export()("listeners")["slot"].tolist() == [0]
    summary = lab.export("--simulated")("mos/summary")
    assert summary["simulated"].all()
    assert summary["mean"].diff().dropna().tolist() == pytest.approx([1, 1], abs=0.3)
    assert "Simulated listeners" in lab.run("results", "trial-run", "--simulated")


def test_an_edited_study_file_is_not_overwritten(lab):
    lab.tones().build()
    edited = lab.study("# an idea for next time").read_text()
    for _ in range(2):
        assert "study.built.toml" in lab.run("export", "trial-run", "--out", lab.folder)
    assert (lab.folder / "study.toml").read_text() == edited


def test_an_export_replaces_only_an_earlier_one_of_the_same_listeners(lab):
    out = lab.tones().folder / "out"
    lab.build()
    lab.listener().skip_to("done")
    lab.run("export", "trial-run", "--out", out)
    lab.build('title = "Retitled"')
    lab.run("export", "trial-run", "--out", out)
    assert "Retitled" in (out / "study.toml").read_text()
    assert "real listeners" in lab.run(
        "export", "trial-run", "--out", out, "--simulated", fails=True
    )
    lab.build(name="other")
    assert "'trial-run'" in lab.run("export", "other", "--out", out, fails=True)


def test_names_stay_text_in_every_output(lab):
    lab.tones().build(systems='"=1+1 <b>[red]" = { folder = "plover" }')
    lab.listener().skip_to("done")
    assert lab.export(report=True)("mos/summary")["system"].tolist() == ["'=1+1 <b>[red]"]
    assert "=1+1 &lt;b&gt;[red]" in (lab.folder / "export-0" / "report.html").read_text("utf-8")
    assert "=1+1 <b>[red]" in lab.run("results", "trial-run")


def test_csv_keeps_numbers_and_marks_accents_for_excel():
    table = pd.DataFrame({"text": ["-x", "é"], "score": [-3, 2]})
    assert csv_bytes(table) == "\ufefftext,score\r\n'-x,-3\r\né,2\r\n".encode()


def test_a_wrong_name_or_folder_gets_the_remedy(lab):
    assert "evalapp build" in lab.run("results", "trial-run", fails=True)
    lab.tones().build()
    assert "Did you mean 'trial-run'" in lab.run("results", "trail-run", fails=True)
