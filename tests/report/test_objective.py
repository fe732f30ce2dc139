from itertools import product

import numpy as np
import pandas as pd

from evalapp.report.files import report_files
from evalapp.report.findings import Findings, ObjectiveFindings
from evalapp.report.outline import describe
from evalapp.stats.measured import analyse_measures
from tests.report.studies import HOSTILE, NAMES, Page, answers, found

PAIRS = {"a:b": "male-to-female", "b:a": "female-to-male", "a:c": "male-to-male"}


def with_measures(systems, kind="mos", sentences=5):
    """Later systems are better, by every measure."""
    cells = product(systems, PAIRS, range(sentences))
    table = pd.DataFrame(cells, columns=["system", "pair", "sentence"])
    merit = table["system"].map(systems.index) + np.random.default_rng(0).normal(0, 0.4, len(table))
    table = table.assign(
        pair_type=np.where(table["pair"] == "a:c", "same-gender", "cross-gender"),
        direction=table["pair"].map(PAIRS),
        theta_st=2 * merit - 2,
        mcd=9 - merit / 10,
        feature_mcd=np.nan,
        identified="b",
        note="",
    )
    heard = found(kind, answers(kind, systems))
    scores = {kind: heard.tests[0].analysis.scores()}
    objective = ObjectiveFindings(
        analyse_measures(table, scores), scores, dict.fromkeys("abc", 20), 7200, ""
    )
    return Findings(heard.title, heard.tests, heard.listeners, objective=objective)


def tables_of(findings):
    return {table.title: table for part in describe(findings).objective for table in part.tables}


def test_a_higher_theta_and_a_lower_mcd_win():
    tables = tables_of(with_measures(NAMES, "preference"))
    for name in "θst", "MCD":
        rows = tables[f"Differences in {name}, for the speaker pairs tested"].rows
        assert [row[-1] for row in rows] == ["favours plover", "favours wagtail", "favours wagtail"]
        assert tables[f"Differences in {name} across speaker pairs"].rows[0][-1] == "0 against 3"
    headings = [
        row[0] for row in tables["Identification rates by type of pair"].rows if len(row) == 1
    ]
    assert headings == [
        f"{name} pairs"
        for name in ("All", "Cross-gender", "Female-to-male", "Male-to-female", "Male-to-male")
    ]


def test_one_sentence_gives_no_verdict():
    tables = tables_of(with_measures(NAMES, sentences=1))
    differences = tables["Differences in MCD, for the speaker pairs tested"]
    assert list(differences.headers) == ["Comparison", "Difference"]
    assert "One sentence" in differences.notes[-1]


def test_the_report_plots_the_scores_against_the_measures_and_keeps_names_as_text():
    files = report_files(with_measures(HOSTILE), folders=True)
    page = Page(files["report.html"])
    assert {"mos/against_theta_st.pdf", "mos/against_mcd.svg", "objective.tex"} <= set(files)
    assert "Over 6 systems, Pearson's r is −0.9" in page.text["objective"]
    assert HOSTILE[0] in page.text["objective"]
    assert "script" not in {tag for tag, _ in page.tags}
    assert "from 20 vocoded sentences outside the test set" in page.text["methods"]
    assert "over 0–7.2 kHz" in page.text["methods"]
    assert rb"$\theta$st" in files["objective.tex"]


def test_the_targets_own_recordings_do_not_weaken_the_mcd_comparisons():
    samples = with_measures(NAMES).objective.measured.samples
    own = samples[samples["system"] == NAMES[0]].assign(system="recorded", mcd=0.0)
    alone, beside = (analyse_measures(t, {}) for t in (samples, pd.concat([samples, own])))
    for table in "comparisons", "across_pairs":
        expected, given = (
            getattr(each, table).query("measure == 'mcd'").reset_index(drop=True)
            for each in (alone, beside)
        )
        pd.testing.assert_frame_equal(given, expected)
    assert "recorded" in set(beside.comparisons.query("measure == 'theta_st'")["system_b"])
