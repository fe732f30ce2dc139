"""The report's files: complete, repeatable, and safe for any name."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

from evalapp.report.files import report_files
from evalapp.report.labels import fitted
from evalapp.report.terminal import print_findings
from evalapp.report.wording import WORDING
from evalapp.stats.by_type import KINDS
from tests.report.studies import HOSTILE, NAMES, Page, answers, found, numbered

# Garbage that is collected here may be another test's.
pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")

PLOTS = {
    "mushra": {"means", "distribution", "differences", "speaker_pairs"},
    "ccr": {"means", "distribution", "differences", "worths", "speaker_pairs"},
    "preference": {"preferences", "differences", "worths", "speaker_pairs"},
    "abx": {"rates", "differences", "speaker_pairs"},
    "sinewave": {"rates"},
}


def svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def in_new_process(code):
    return subprocess.run(
        [sys.executable, "-c", f"from tests.report.studies import *\n{code}"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "random"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout


@pytest.mark.parametrize("kind", PLOTS)
def test_each_type_has_its_files_with_the_analysis_figures(kind):
    findings = found(kind, answers(kind, pairs=2), simulated=True)
    files = report_files(findings, folders=True)
    plots = {f"{kind}/{stem}.{form}" for stem in PLOTS[kind] for form in ["svg", "pdf"]}
    assert set(files) == {"report.html", f"{kind}/summary.tex", *plots}
    for name, content in files.items():
        assert content.startswith(b"%PDF") if ".pdf" in name else b"Simulated listeners" in content
    page, latex = Page(files["report.html"]), files[f"{kind}/summary.tex"].decode()
    form = ".2f" if kind in {"mushra", "ccr"} else ".1%"
    for row in findings.tests[0].analysis.summary.itertuples():
        low, high = findings.tests[0].scale or (0, 1)
        low, high = max(row.ci_low, low), min(row.ci_high, high)
        cells = f"{row.mean:{form}} & {low:{form}} to {high:{form}}"
        assert any(cells.replace("-", "−") in " & ".join(each) for each in page.rows)
        assert cells.replace("-", "$-$").replace("%", r"\%") in latex
    links = [v for _, attrs in page.tags for k, v in attrs.items() if k.endswith(("href", "src"))]
    assert all(link.startswith(("#", "data:")) for link in links)


@pytest.mark.parametrize("kind", ["mos", "ccr", "preference", "abx", "sinewave"])
@pytest.mark.parametrize("case", ["nobody", "one answer", "all excluded"])
def test_too_few_answers_still_give_a_report(kind, case, capsys):
    table = answers(kind, pairs=2)
    few = {"nobody": table[:0], "one answer": table[:1], "all excluded": table.assign(excluded="x")}
    findings = found(kind, few[case])
    text = Page(report_files(findings, folders=False)["report.html"]).text
    print_findings(findings)
    reason = {"nobody": "nobody has", "one answer": "one listener", "all excluded": "are excluded"}
    assert reason[case] in text["found"]
    assert reason[case] in " ".join(capsys.readouterr().out.split())
    assert "nan" not in "".join(text.values())


def test_every_type_of_test_has_wording():
    assert set(WORDING) == set(KINDS)


def test_names_stay_text(capsys, caplog):
    findings = found("mos", answers("mos", HOSTILE))
    files = report_files(findings, folders=False)
    print_findings(findings)
    page, printed = Page(files["report.html"]), capsys.readouterr()
    assert "script" not in {tag for tag, _ in page.tags}
    assert set(HOSTILE) <= {row[0] for row in page.rows}
    for name in HOSTILE[1:4]:
        assert name in svg_texts(files["means.svg"])
        assert name in printed.out
    assert "\x1b" not in printed.out
    assert (printed.err, caplog.text) == ("", "")
    latex = files["summary.tex"].decode()
    assert r"\$x\$ 5\% a\_b \& \#1 &" in latex
    assert r"{[}red{]}\textbackslash{}end\{x\} \textasciitilde{}\textasciicircum{} &" in latex


def test_long_names_are_shortened_only_while_they_can_be_told_apart():
    assert {label.count("\n") for label in fitted(["x" * 90 + "a", "x" * 90 + "b"])} == {1}
    names = ["x" * 40 + middle + "x" * 40 for middle in "ab"]
    assert [label.replace("\n", "") for label in fitted(names)] == names


def test_180_systems_are_numbered_in_a_small_report():
    findings = found("mos", answers("mos", numbered(180), listeners=5))
    files = report_files(findings, folders=False)
    assert len(files["report.html"]) < 400_000
    assert "No. 1" in svg_texts(files["differences.svg"])
    assert f"1. {findings.tests[0].analysis.scores().idxmax()} &".encode() in files["summary.tex"]
    assert rb"\begin{longtable}" in files["summary.tex"]


def test_the_bytes_repeat_in_any_process_and_the_terminal_needs_no_matplotlib():
    with mpl.rc_context({"font.size": 20, "text.usetex": True}):
        files = report_files(found("mos", answers("mos", NAMES)), folders=False)
    printed = in_new_process(
        "import hashlib, sys\n"
        "from evalapp.report.terminal import print_findings\n"
        "print_findings(findings := found('mos', answers('mos', NAMES)))\n"
        "assert 'matplotlib' not in sys.modules\n"
        "from evalapp.report.files import report_files\n"
        "files = report_files(findings, folders=False)\n"
        "print(hashlib.sha256(b''.join(files.values())).hexdigest())"
    )
    assert hashlib.sha256(b"".join(files.values())).hexdigest() in printed


def test_a_studys_methods_have_its_question_labels_counts_and_design(lab):
    lab.tones().build(tests='[[tests]]\ntype = "mos"\nquestion = "How natural is it?"')
    lab.run("simulate", "trial-run", "--listeners", 6)
    lab.export("--simulated", report=True)
    methods = Page((lab.folder / "export-0" / "report.html").read_bytes()).text["methods"]
    for expected in [
        "All listeners were simulated",
        "The question was “How natural is it?” Scores were given on a scale from 1 to 5",
        "“Bad”, “Poor”, “Fair”, “Good” and “Excellent”",
        "72 answers from 6 listeners, on 3 systems and 4 sentences",
        "Latin square",
        "clustered by listener and by sentence",
        "Holm's correction",
    ]:
        assert expected in methods
