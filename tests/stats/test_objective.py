from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evalapp.stats.measured import analyse_measures
from evalapp.stats.objective import compare_across_pairs, compare_systems, summarise


def measures(systems="cab", pairs=4, sentences=9):
    """Each system is 0.3 above the last."""
    rng = np.random.default_rng(0)
    cells = product(systems, (f"s:t{n}" for n in range(pairs)), range(sentences))
    table = pd.DataFrame(cells, columns=["system", "pair", "sentence"])
    level = (
        6 + 0.3 * table["system"].map(systems.index) + rng.normal(size=sentences)[table["sentence"]]
    )
    return table.assign(mcd=level + rng.normal(0, 0.5, len(table)))


def test_intervals_and_tests_are_scipy_s_on_sentence_means():
    table = measures()
    means = table.pivot_table("mcd", "sentence", "system")
    for row in summarise(table, "mcd").itertuples():
        interval = stats.ttest_1samp(means[row.system], 0).confidence_interval()
        assert (row.ci_low, row.ci_high, row.n) == pytest.approx((*interval, 36))
    comparisons = compare_systems(table, "mcd")
    assert list(comparisons["system_a"] + comparisons["system_b"]) == ["ca", "cb", "ab"]
    for row in comparisons.itertuples():
        test = stats.ttest_rel(means[row.system_a], means[row.system_b])
        expected = test.statistic, test.pvalue, test.confidence_interval().low
        assert (row.t, row.p, row.ci_low) == pytest.approx(expected)
    holm = multipletests(comparisons["p"], method="holm")[1]
    assert comparisons["p_holm"].tolist() == pytest.approx(holm)


def test_more_pairs_that_say_the_same_add_no_certainty():
    table = measures(pairs=1)
    repeated = pd.concat(table.assign(pair=pair) for pair in "wxyz")
    assert compare_systems(repeated, "mcd")["p"].tolist() == pytest.approx(
        compare_systems(table, "mcd")["p"].tolist()
    )


def test_only_items_that_both_systems_have_are_compared():
    table = measures("ab", pairs=2)
    table["mcd"] = np.where(table["pair"] == "s:t0", 5, 9) + (table["system"] == "b")
    gaps = table.drop(table.query("system == 'b' and pair == 's:t1'").index)
    assert compare_systems(gaps, "mcd")["difference"].tolist() == [-1]


@pytest.mark.filterwarnings("error")
def test_what_the_data_cannot_support_is_empty_with_the_reason():
    table = measures(sentences=1)
    table.loc[table["system"] == "a", "mcd"] = np.nan
    summary = summarise(table, "mcd")
    assert summary["ci_low"].isna().all()
    assert list(summary["note"][:2]) == ["one sentence, so no interval", "not measured"]
    assert compare_systems(table, "mcd")["significant"].isna().tolist() == [True]
    assert summarise(table[:0], "mcd").empty


def test_a_difference_from_one_pair_alone_does_not_extend_to_others():
    table = measures("ab", sentences=30)
    table.loc[table["system"] == "b", "mcd"] += np.repeat([4, -0.8, -0.8, 0], 30)
    assert compare_systems(table, "mcd").at[0, "significant"]
    [across] = compare_across_pairs(table, "mcd").itertuples()
    assert across.winner_changes
    by_pair = table.pivot_table("mcd", "pair", "system")
    assert across.p == pytest.approx(stats.ttest_rel(by_pair["a"], by_pair["b"]).pvalue, abs=0.02)


def test_correlations_are_scipy_s_and_leave_out_the_target_s_own_mcd():
    table = measures("abcdef").assign(pair_type="", direction="", identified="", feature_mcd=np.nan)
    table = table.assign(theta_st=-table["mcd"], mcd=table["mcd"].where(table["system"] != "a", 0))
    scores = pd.Series([5, 4, 4.5, 3, 3, 1], list("abcdef"))
    found = analyse_measures(table, {"quality": scores, "few": scores[:4]}).correlations
    assert found["systems"].tolist() == [6, 5]
    both = table.groupby("system")["mcd"].mean()[1:], scores[1:]
    expected = *stats.pearsonr(*both), stats.spearmanr(*both).statistic
    assert found.iloc[1, 3:].tolist() == pytest.approx(expected)
