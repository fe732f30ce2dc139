from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from evalapp.stats.analyse import analyse
from evalapp.stats.by_type import KINDS
from evalapp.stats.speaker_pairs import across_pairs
from tests.stats.test_ratings import panel


def duels(seed, worths=(0.5, 0.3, 0.15, 0.05), count=60):
    rng = np.random.default_rng(seed)
    rows = [
        (n % 12, n // 6, f"m{a}", f"m{b}", "a" if rng.random() < wa / (wa + wb) else "b")
        for (a, wa), (b, wb) in combinations(enumerate(worths), 2)
        for n in range(count)
    ]
    return pd.DataFrame(rows, columns=["listener", "sentence", "system_a", "system_b", "choice"])


def test_worths_match_a_logistic_regression():
    answers = duels(0)
    worths = analyse(answers, "preference").worths.set_index("system")["worth"].sort_index()
    signs = pd.DataFrame(
        {s: 1 * (answers["system_a"] == s) - (answers["system_b"] == s) for s in worths.index}
    )
    fit = sm.Logit(answers["choice"] == "a", signs.iloc[:, 1:]).fit(disp=False)
    expected = np.exp([0, *fit.params])
    assert worths.tolist() == pytest.approx(expected / expected.sum(), abs=1e-6)


def test_worths_stay_finite_for_an_unbeaten_system_and_need_linked_ones():
    unbeaten = analyse(duels(0).assign(choice="a"), "preference")
    assert unbeaten.worths["system"].tolist() == ["m0", "m1", "m2", "m3"]
    assert unbeaten.worths["worth"].min() > 0
    assert "one more tie" in unbeaten.notes[0]
    apart = analyse(duels(0).query("system_a + system_b in ['m0m1', 'm2m3']"), "preference")
    assert apart.worths.empty
    assert "no chain" in apart.notes[0]


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["ccr", "preference"]))
def test_which_system_a_row_calls_a_changes_nothing(seed, kind):
    rng = np.random.default_rng(seed)
    answers = duels(seed)
    turned = answers.rename(columns={"system_a": "system_b", "system_b": "system_a"})
    turned["choice"] = turned["choice"].map({"a": "b", "b": "a"})
    kept = rng.random(len(answers)) < 0.5
    mixed = pd.concat([answers[kept], turned[~kept]]).sort_index()
    if kind == "ccr":
        answers, mixed = (
            t.assign(score=t.pop("choice").map({"a": 2, "b": -2})) for t in (answers, mixed)
        )
    found = analyse(mixed, kind).tables()
    for name, table in analyse(answers, kind).tables().items():
        pd.testing.assert_frame_equal(found[name], table)


def test_a_ccr_pair_is_tested_against_no_preference_as_scipy_does():
    ratings = panel(3, effects=(0.4,))
    answers = ratings.assign(system_a="x", system_b="y", score=ratings["score"] - 3)
    [row] = analyse(answers.drop(columns="system"), "ccr").comparisons.itertuples()
    means = answers.groupby("listener")["score"].mean()
    assert (row.plain_t, row.plain_p) == pytest.approx(
        tuple(stats.ttest_1samp(answers["score"], 0))
    )
    assert (row.paired_t, row.paired_p) == pytest.approx(tuple(stats.ttest_1samp(means, 0)))
    assert row.wilcoxon_p == pytest.approx(stats.wilcoxon(means.round(10)).pvalue)


@settings(max_examples=40)
@given(st.integers(0, 1000), st.floats(0, 1))
def test_a_rate_s_interval_is_inside_its_scale_never_empty_and_agrees_with_its_test(seed, rate):
    answers = panel(seed, effects=(0,))
    answers["correct"] = 1 * (
        answers.pop("score") + np.random.default_rng(seed).random(len(answers)) < 1 + 5 * rate
    )
    [row] = analyse(answers, "abx").summary.itertuples()
    assert 0 <= row.ci_low <= row.mean + 1e-12
    assert row.mean - 1e-12 <= row.ci_high <= 1
    low, high = proportion_confint(answers["correct"].sum(), row.n, method="wilson")
    assert row.ci_high - row.ci_low > high - low
    assert (row.p_chance < 0.05) == (not row.ci_low <= 0.5 <= row.ci_high)
    exact = proportion_confint(answers["correct"].sum(), row.n, method="beta")
    assert (row.ci_plain_low, row.ci_plain_high) == pytest.approx(exact)


def with_pairs(leads):
    parts = [panel(n, effects=(lead, 0)).assign(pair=f"s{n}:t{n}") for n, lead in enumerate(leads)]
    return pd.concat(parts).assign(pair_type="same-gender")


def test_the_test_across_pairs_is_a_t_test_on_their_differences():
    answers = with_pairs([1, 1.2, 0.8, -1.5, 1])
    analysis = analyse(answers, "mos")
    [row] = analysis.across_pairs.itertuples()
    means = answers.pivot_table("score", "pair", "system")
    test = stats.ttest_rel(means["a"], means["b"])
    assert (row.plain_t, row.plain_p) == pytest.approx(tuple(test))
    assert row.ci_low <= test.confidence_interval().low + 1e-9
    assert (row.pairs_for_a, row.pairs_for_b, row.winner_changes) == (4, 1, True)
    by_pair = analysis.breakdown.query("split == 'pair'")
    assert by_pair["mean"].tolist() == pytest.approx(means.stack().tolist())


def test_three_pairs_get_no_test_and_one_gets_no_breakdown():
    [row] = analyse(with_pairs([1, 1.5, 2]), "mos").across_pairs.itertuples()
    assert (row.winner_changes, np.isnan(row.p), "fewer than 4" in row.note) == (False, True, True)
    single = analyse(with_pairs([1]), "mos")
    assert single.across_pairs.empty
    assert set(single.breakdown["split"]) == {"pair_type"}


def test_constant_and_contrary_listeners_are_flagged_and_still_counted():
    ratings = panel(0, listeners=20, effects=(-1.3, 0, 1.3))
    ratings.loc[ratings["listener"] == 0, "score"] = 3
    ratings.loc[ratings["listener"] == 1, "score"] = 6 - ratings["score"]
    analysis = analyse(ratings, "mos")
    listeners = analysis.listeners.set_index("listener")
    assert listeners.query("flags != ''")["flags"].to_dict() == {
        0: "constant answers",
        1: "low agreement",
    }
    assert analysis.summary["n"].sum() == len(ratings)
    own, rest = ratings.query("listener == 5"), ratings.query("listener != 5")
    others = own["system"].map(rest.groupby("system")["score"].mean())
    assert listeners.loc[5, "agreement"] == pytest.approx(stats.pearsonr(own["score"], others)[0])


def test_always_pressing_one_side_is_flagged_and_always_choosing_one_system_is_not():
    answers = duels(0, (1, 1), 240)
    answers["first_played"] = np.where(answers.index // 12 % 2, "m0", "m1")
    answers.loc[answers["listener"] == 0, "choice"] = "a"
    answers.loc[answers["listener"] == 1, "choice"] = answers["first_played"].map(
        {"m0": "a", "m1": "b"}
    )
    flags = analyse(answers, "preference").listeners["flags"]
    assert flags.tolist()[:2] == ["", "constant answers"]


@pytest.mark.parametrize("spread", [0.1, 0.3, 1])
def test_split_half_reliability_is_near_its_closed_form(spread):
    rng = np.random.default_rng(0)
    truth, listeners = rng.normal(0, spread, 300), 20
    scores = pd.DataFrame(truth + rng.normal(0, 1, (listeners, len(truth))))
    ratings = scores.stack().rename_axis(["listener", "system"]).reset_index(name="score")
    reliability = analyse(ratings.assign(sentence=""), "mos").reliability["split_half"]
    assert reliability == pytest.approx(truth.var() / (truth.var() + 1 / listeners), abs=0.08)


def test_systems_with_different_listeners_and_sentences_still_compare():
    first, second = panel(1, effects=(1,)), panel(2, effects=(-1,))
    second = second.assign(
        system="b", listener=second["listener"] + 99, sentence=second["sentence"] + 99
    )
    [row] = analyse(pd.concat([first, second]), "mos").comparisons.itertuples()
    assert row.significant
    assert np.isnan(row.paired_p)


@pytest.mark.parametrize("pair_sd", [0, 0.3])
def test_the_test_across_pairs_seldom_tells_equal_systems_apart(pair_sd):
    rng, form = np.random.default_rng(0), KINDS["mos"]
    cells = pd.MultiIndex.from_product([range(20), range(2), range(8)]).to_frame(index=False)
    listener, system, sentence = cells.to_numpy().T
    pair = (listener + system + sentence) % 8
    answers = pd.DataFrame(
        {"listener": listener, "system": system, "sentence": sentence, "pair": pair}
    )
    found = []
    for _ in range(200):
        sources = [(listener, 0.26), (sentence, 0.29), (pair, pair_sd)]
        score = sum(rng.normal(0, sd, (20, 2))[ids, system] for ids, sd in sources)
        answers["score"] = score + rng.normal(0, 0.64, len(score))
        found.append(across_pairs(answers, form, form.compare(form.groups(answers))))
    found = pd.concat(found)
    assert found["significant"].mean() <= 0.065
    assert pair_sd or (found["plain_p"] < 0.05).mean() > 0.15


def test_a_pooled_result_that_every_pair_contradicts_is_marked():
    parts = [
        panel(n, effects=(level, level + 0.7)).assign(pair=n) for n, level in enumerate([1, -2])
    ]
    uneven = [
        part[(part["system"] == s) | (part["listener"] < 2)]
        for part, s in zip(parts, "ab", strict=True)
    ]
    assert analyse(pd.concat(uneven), "mos").across_pairs["reverses"].tolist() == [True]
    assert analyse(pd.concat(parts), "mos").across_pairs["reverses"].tolist() == [False]


def test_single_excluded_answers_and_self_comparisons_are_counted_in_notes():
    answers = duels(0).assign(excluded="")
    answers.loc[:2, "excluded"] = "glitch"
    answers.loc[10:13, "system_b"] = "m0"
    analysis = analyse(answers, "preference")
    assert set(analysis.listeners["excluded"]) == {""}
    assert [note[-2] for note in analysis.notes] == ["4", "3"]
    assert len(analysis.answers) == len(answers) - 7


def test_never_against_always_is_a_difference():
    answers = panel(0, effects=(0, 0))
    [row] = analyse(
        answers.assign(correct=1 * (answers["system"] == "a")), "abx"
    ).comparisons.itertuples()
    assert (row.difference, row.significant) == (1, True)
