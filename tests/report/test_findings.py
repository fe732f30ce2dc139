"""What the report says agrees with the analysis."""

import re

import numpy as np
import pandas as pd
import pytest

from evalapp.report import charts
from evalapp.report.outline import describe
from evalapp.report.rows import main_rows
from evalapp.report.terminal import print_findings
from evalapp.stats.by_type import KINDS
from tests.report.studies import NAMES, answers, found, numbered


def said(findings):
    return " ".join(describe(findings).tests[0].found)


def all_text(findings):
    document = describe(findings)
    parts = [*document.tests[0].parts, document.listeners]
    tables = [table for part in parts for table in part.tables]
    return " ".join(
        [
            *document.lead,
            *document.methods,
            *document.tests[0].found,
            *(text for part in parts for text in part.text),
            *(chart.caption for chart in document.tests[0].charts),
            *(note for table in tables for note in table.notes),
            *(cell for table in tables for row in table.rows for cell in row),
        ]
    )


def test_a_verdict_names_the_winner_its_lead_and_its_limits():
    findings = found("mos", answers("mos", NAMES[:2], pairs=2))
    [row] = findings.tests[0].analysis.comparisons.itertuples()
    assert (
        f"For the speaker pairs tested, plover was rated higher than kestrel, by "
        f"{-row.difference:.2f} points (95% interval {-row.ci_high:.2f} to {-row.ci_low:.2f}; "
        "adjusted p < 0.001)."
    ) in said(findings)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("systems", [2, 5])
def test_no_difference_found_is_never_called_equal(kind, systems):
    text = all_text(found(kind, answers(kind, numbered(systems), spread=0, pairs=4)))
    assert kind == "sinewave" or "no difference was found" in text
    assert not re.search(r"\b(equal|equivalent|same(?!-gender)|nan|None)\b", text)


def test_many_comparisons_are_counted_and_the_leader_is_placed():
    findings = found("mos", answers("mos", numbered(33)))
    analysis = findings.tests[0].analysis
    best, compared = analysis.scores().idxmax(), analysis.comparisons
    own = compared[(compared["system_a"] == best) | (compared["system_b"] == best)]
    assert f"in {compared['significant'].sum()} of the 528 comparisons" in said(findings)
    beaten = own["significant"].sum()
    assert f"{best} was rated higher than {beaten} of the other 32" in said(findings)


@pytest.mark.parametrize("kind", ["mos", "preference"])
def test_the_matrix_has_each_verdict_both_ways_round(kind):
    analysis = found(kind, answers(kind, numbered(6), spread=0.6)).tests[0].analysis
    matrix = charts.differences_chart(analysis)
    assert matrix.systems[0] == analysis.scores().idxmax()
    assert set(analysis.comparisons["significant"]) == {True, False}
    for row in analysis.comparisons.itertuples():
        a, b = map(matrix.systems.index, (row.system_a, row.system_b))
        expected = np.sign(row.difference) if row.significant else 0
        assert matrix.winners[a, b] == -matrix.winners[b, a] == expected


@pytest.mark.parametrize(
    ("kind", "column", "scores"),
    [("mos", "2", [2]), ("ccr", "−3", [-3]), ("mushra", "80 to 100", range(80, 101))],
)
def test_distributions_count_each_rows_own_answers(kind, column, scores):
    table = answers(kind)
    [test] = found(kind, table).tests
    chart = charts.distribution_chart(test, main_rows(test.analysis))
    keys = list(KINDS[kind].keys)
    expected = table.assign(hit=table["score"].isin(scores)).groupby(keys)["hit"].mean()
    assert chart.shares[column].tolist() == pytest.approx(
        expected[chart.rows.set_index(keys).index].tolist()
    )
    assert chart.shares.sum(axis=1).tolist() == pytest.approx([1] * 3)


def test_preferences_give_all_three_shares():
    table = answers("preference", NAMES[:2], spread=0.3)
    a, tie, b = (f"{(table['choice'] == each).mean():.1%}" for each in ["a", "equal", "b"])
    findings = found("preference", table)
    assert f"kestrel in {a} of trials, plover in {b}, and neither in {tie}" in said(findings)
    assert describe(findings).tests[0].summary.rows[0][:4] == ["kestrel vs plover", a, tie, b]


def test_abx_is_headlined_for_each_type_of_pair():
    table = answers("abx", NAMES[:1], listeners=30, pairs=2, spread=0)
    table.loc[table["pair_type"] == "cross-gender", "correct"] = 1
    rate = table.loc[table["pair_type"] == "same-gender", "correct"].mean()
    cross, within = describe(found("abx", table)).tests[0].found
    assert re.match("In cross-gender pairs, for the speaker pairs tested.* 100.0% .*above", cross)
    assert re.match(f"In same-gender pairs.* {rate:.1%} .*no difference from chance found", within)


def test_sinewave_rates_are_split_and_say_when_voices_were_taught():
    table = answers("sinewave")
    sentences = describe(found("sinewave", table)).tests[0].found
    for opening, split in [("With the text", "text_shown"), ("With the listener", "own_voice")]:
        own = table[(table[split] == 1) & (table["alternatives"] == 3)]
        rate = (own["speaker"] == own["answer"]).mean()
        [sentence] = (each for each in sentences if each.startswith(opening))
        assert f"{rate:.1%} of trials with 3 alternatives" in sentence
        assert "guessing gives 33.3%" in sentence
    assert "taught the voices (12 of 12)" in sentences[-1]
    assert "taught" not in said(found("sinewave", table.assign(taught=0)))


def test_a_winner_that_changes_between_pairs_is_flagged():
    table = answers("mos", NAMES[:2], pairs=4)
    assert "winner changes" not in said(found("mos", table))
    assert "test across speaker pairs found a difference in 1 of 1" in all_text(found("mos", table))
    table.loc[table["pair"] == "source0:target0", "score"] = 6 - table["score"]
    assert "from one speaker pair to another in kestrel vs plover" in said(found("mos", table))
    assert "1 against 3: winner changes" in all_text(found("mos", table))


def test_exclusions_are_named_with_the_verdicts_that_they_change():
    table = answers("mos", NAMES[:2]).assign(excluded="")
    table.loc[table["listener"] == "L3", "excluded"] = "failed 2 of 2 attention checks"
    text = all_text(found("mos", table, rules=["failed more than 1 of the attention checks"]))
    assert "Excluded: L3 (failed 2 of 2 attention checks)" in text
    assert "excluded if they failed more than 1 of the attention checks. Excluding 1 left" in text
    assert "back changes no verdict" in text
    contrary = table.assign(
        listener="X" + table["listener"], score=6 - table["score"], excluded="x"
    )
    findings = found("mos", pd.concat([table, contrary]))
    assert "back changes 1 verdict: kestrel vs plover" in said(findings)
    assert "kestrel vs plover favours plover no difference found" in all_text(findings)


def test_flagged_listeners_and_checks_are_reported():
    table = answers("mos").assign(check="")
    table.loc[table["listener"] == "L5", "score"] = 3
    gold = table.head(4).assign(check="gold", passed=[1, 1, 1, 0])
    text = all_text(found("mos", pd.concat([table, gold])))
    assert "Flagged, and still counted: L5 (constant answers)" in text
    assert "Samples with a known answer 4 75.0%" in text


def test_systems_that_no_comparison_links_have_no_leader():
    table = pd.concat(answers("preference", [f"a{n}", f"b{n}"]) for n in range(4))
    findings = found("preference", table)
    assert "was preferred to" not in said(findings)
    assert "no chain of comparisons" in all_text(findings)


def test_hundreds_of_compared_pairs_are_shown_by_their_worths():
    [test] = describe(found("ccr", answers("ccr", numbered(36), listeners=3, sentences=1))).tests
    assert {chart.stem for chart in test.charts} == {"differences", "worths"}
    assert "summary.csv has all" in test.summary.notes[0]


def test_an_empty_figure_has_its_reason():
    text = all_text(found("mos", answers("mos", listeners=1)))
    assert "One listener, so no interval." in text
    assert "There is no verdict on kestrel vs plover" in text
    assert "Split-half reliability cannot be given" in text
    assert "t-test" not in text


def test_methods_for_outside_ratings_claim_only_what_the_file_shows():
    [paragraph] = describe(found("mos", answers("mos", sentences=1))).methods
    assert "36 answers from 12 listeners, on 3 systems." in paragraph
    assert not re.search("question|labelled|browser|Latin|by sentence", paragraph)


@pytest.mark.parametrize(("systems", "lines"), [(3, 45), (33, 70), (180, 50)])
def test_the_terminal_is_short_and_fits_80_columns(systems, lines, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    findings = found("mos", answers("mos", numbered(systems), listeners=5))
    print_findings(findings)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    assert len(printed.splitlines()) < lines
    assert ("comparisons.csv" in printed) == (systems > 3)
    scores = findings.tests[0].analysis.scores()
    assert re.search(rf"{scores.idxmax()} +{scores.max():.2f} ", printed)
