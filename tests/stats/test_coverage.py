"""Quick versions of `benchmarks/coverage.py`. With 500 runs, a share is good to about ±2 points."""

import numpy as np
import pytest

from tests.stats.panels import DESIGNS, Model, false_finding, mean_and_difference, proportion

RUNS = 500


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_hold_the_truth_and_the_plain_one_does_not(design):
    rng = np.random.default_rng(design)
    runs = [
        [*mean_and_difference(rng, design, Model()), proportion(rng, design, Model(), 0.75)]
        for _ in range(RUNS)
    ]
    mean, plain, difference, rate = np.mean(runs, axis=0)
    assert [mean, difference, rate] == pytest.approx([0.95] * 3, abs=0.03)
    assert plain < 0.8


@pytest.mark.parametrize("model", [Model(), Model(shared=1), Model(0, 0)])
def test_a_dozen_equal_systems_are_seldom_told_apart_even_on_few_sentences(model):
    rng = np.random.default_rng(0)
    assert np.mean([false_finding(rng, DESIGNS[2], model, 12) for _ in range(RUNS)]) <= 0.065
