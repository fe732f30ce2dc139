import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evalapp.stats.by_type import KINDS
from evalapp.stats.wilcoxon import wilcoxon_p

analyse_ratings = KINDS["mos"].estimates


def panel(seed, listeners=14, sentences=9, effects=(0, 0.3, 0.5), keep=0.7):
    """Simulated ratings, in which listeners and sentences also favour some systems."""
    rng = np.random.default_rng(seed)
    shape = listeners, sentences, len(effects)
    score = 3 + np.array(effects) + rng.normal(0, 0.7, shape)
    for axes, sd in [((1, 0, 0), 0.5), ((0, 1, 0), 0.3), ((1, 0, 1), 0.4), ((0, 1, 1), 0.3)]:
        score += rng.normal(0, sd, np.where(axes, shape, 1))
    index = pd.MultiIndex.from_product(
        [range(listeners), range(sentences), list("abc"[: len(effects)])],
        names=["listener", "sentence", "system"],
    )
    ratings = pd.DataFrame({"score": score.ravel().round().clip(1, 5)}, index).reset_index()
    return ratings[rng.random(len(ratings)) < keep]


def reference_margin(ratings, predictors):
    """For the last coefficient, from statsmodels' variances."""
    model = sm.OLS(ratings["score"].to_numpy(), predictors)
    v0 = model.fit(cov_type="HC2").cov_params()[-1, -1]
    terms = []
    for column in ["listener", "sentence"]:
        groups, names = pd.factorize(ratings[column])
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False})
        terms.append((fit.cov_params()[-1, -1] * len(names) / (len(names) - 1), len(names) - 1))
    floor = min(df for _, df in terms)

    def satterthwaite(*factors):
        parts = [
            (v0 + f * (v - v0), df) for (v, df), f in zip(terms, factors, strict=True) if v > v0
        ]
        parts.append(((1 - len(parts)) * v0, len(ratings) - predictors.shape[1]))
        return sum(v for v, _ in parts) ** 2 / sum(v**2 / df for v, df in parts)

    variance = v0 + sum(max(v - v0, 0) for v, _ in terms)
    df = max(min(satterthwaite(1, 1), satterthwaite(4, 1), satterthwaite(1, 4)), floor)
    return stats.t.ppf(0.975, df) * np.sqrt(variance)


@settings(max_examples=25)
@given(st.integers(0, 1000))
def test_intervals_match_statsmodels_and_scipy(seed):
    ratings = panel(seed, effects=(0, 0.3))
    summary, comparisons = analyse_ratings(ratings)
    for row in summary.itertuples():
        own = ratings[ratings["system"] == row.system]
        assert row.ci_high - row.mean == pytest.approx(
            reference_margin(own, np.ones((len(own), 1)))
        )
        plain = stats.ttest_1samp(own["score"], 0).confidence_interval()
        assert (row.ci_plain_low, row.ci_plain_high) == pytest.approx(plain)
        assert (row.sd, row.median) == pytest.approx((own["score"].std(), own["score"].median()))
    [row] = comparisons.itertuples()
    predictors = np.c_[np.ones(len(ratings)), ratings["system"] == "a"]
    assert row.ci_high - row.difference == pytest.approx(reference_margin(ratings, predictors))
    assert (row.p < 0.05) == (row.ci_low > 0 or row.ci_high < 0)


def test_the_customary_tests_match_scipy():
    ratings = panel(1, listeners=25)
    comparisons = analyse_ratings(ratings).comparisons
    means = ratings.pivot_table("score", "listener", "system")
    for row in comparisons.itertuples():
        a, b = (ratings["score"][ratings["system"] == s] for s in (row.system_a, row.system_b))
        assert row.difference == pytest.approx(a.mean() - b.mean())
        welch = stats.ttest_ind(a, b, equal_var=False)
        assert (row.welch_t, row.welch_p, row.welch_df) == pytest.approx((*welch, welch.df))
        pooled = stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))
        assert row.cohen_d == pytest.approx(pooled)
        a, b = means[row.system_a], means[row.system_b]
        assert (row.paired_t, row.paired_p) == pytest.approx(tuple(stats.ttest_rel(a, b)))
        assert row.wilcoxon_p == pytest.approx(stats.wilcoxon((a - b).round(10)).pvalue)
    assert comparisons["p_holm"].tolist() == pytest.approx(
        multipletests(comparisons["p"], method="holm")[1]
    )


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([2, 5, 9, 13, 14, 30, 50, 51, 80]), st.booleans())
def test_wilcoxon_matches_scipy_exact_and_approximate(seed, count, ties):
    rng = np.random.default_rng(seed)
    rows = rng.normal(0.4, 1.5, (2, count)).round(0 if ties else 9)
    rows[:, 0] = 1
    rows[1, count // 2 + 1 :] = np.nan
    expected = [stats.wilcoxon(row[np.isfinite(row)]).pvalue for row in rows]
    assert wilcoxon_p(rows) == pytest.approx(expected)


def test_real_ratings_get_a_wider_interval_than_the_plain_one(shared_data):
    ratings = pd.read_csv(shared_data / "ratings" / "vcc2020_english_mos.csv")
    summary = analyse_ratings(ratings).summary
    ratio = (summary["ci_high"] - summary["mean"]) / (summary["ci_plain_high"] - summary["mean"])
    assert len(ratio) == 33
    assert 1.6 < ratio.median() < 2.3


@pytest.mark.parametrize(
    ("ratings", "reason"),
    [(panel(0, listeners=1), "one listener"), (panel(0).assign(score=3), "do not vary")],
)
def test_a_figure_without_support_is_empty_with_its_reason(ratings, reason):
    analysis = analyse_ratings(ratings)
    for table in analysis:
        assert table["ci_low"].isna().all()
        assert table["note"].str.contains(reason).all()
    assert analysis.comparisons["significant"].isna().all()


def test_one_sentence_is_clustered_by_listener():
    [row] = analyse_ratings(panel(0, sentences=1, effects=(0,))).summary.itertuples()
    assert row.ci_low == pytest.approx(row.ci_plain_low)
    assert "by listener" in row.note
