from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression

from conversion.kernel import Kernel
from conversion.pls import Moments, cross_validated_pls, held_out_gains, least_squares, simpls


def problem(seed, responses, rows=80, predictors=8):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, predictors)) * rng.uniform(0.5, 3, predictors) + 2
    return x, x @ rng.normal(size=(predictors, responses)) + rng.normal(5, 1, (rows, responses))


@given(st.integers(0, 99), st.integers(1, 8))
def test_one_response_agrees_with_scikit_learn(seed, components):
    x, y = problem(seed, 1)
    expected = PLSRegression(components, scale=False).fit(x, y).predict(x)
    np.testing.assert_allclose(simpls(Moments.of(x, y), components)(x), expected, atol=1e-6)


@given(st.integers(0, 99), st.integers(1, 5))
def test_all_components_give_least_squares_even_on_repeated_predictors(seed, responses):
    x, y = problem(seed, responses)
    twice = np.hstack([x, x])
    expected = LinearRegression().fit(x, y).predict(x)
    np.testing.assert_allclose(simpls(Moments.of(twice, y), 16)(twice), expected, atol=1e-6)
    np.testing.assert_allclose(least_squares(Moments.of(twice, y))(twice), expected, atol=1e-6)


def test_gains_from_moments_equal_those_from_predicting():
    x, y = problem(0, 3)
    held_out = Moments.of(x[60:], y[60:])
    errors = [((simpls(Moments.of(x[:60], y[:60]), n)(x) - y)[60:] ** 2).sum() for n in range(7)]
    gains = list(islice(held_out_gains(Moments.of(x, y) - held_out, held_out), 6))
    assert gains == pytest.approx(-np.diff(errors))


@pytest.mark.parametrize("sentences", [1, 2, 12])
def test_cross_validation_is_not_fooled_by_repeated_frames(sentences):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(1120, 2))
    x = hidden @ rng.normal(size=(2, 100)) + rng.normal(size=(1120, 100))
    y = hidden + rng.normal(size=hidden.shape)
    runs = np.split(np.repeat(np.arange(120), 5), sentences)

    model = cross_validated_pls(runs, lambda run: (x[run], y[run]))

    assert ((model(x) - y)[120:] ** 2).mean() < 1.2  # the noise is 1; least squares gives over 5


def test_a_constant_response_is_predicted_as_that_constant():
    x, _ = problem(0, 1)
    model = cross_validated_pls([x], lambda rows: (rows, np.ones((len(rows), 1))))
    np.testing.assert_allclose(model(x + 1), 1)


def test_the_reduced_kernel_keeps_the_geometry_of_the_thesis_kernel():
    frames = np.random.default_rng(0).normal(size=(300, 2))
    kernel = Kernel.fit(frames, 60, 10.0)
    full = np.exp(-((frames[:, None] - kernel.centres) ** 2).sum(axis=2) / 10)
    full -= full.mean(axis=0)
    full -= full.mean(axis=1, keepdims=True)

    reduced = kernel(frames)

    assert reduced.shape[1] < 30
    np.testing.assert_allclose(reduced @ reduced.T, full @ full.T, atol=1e-3)
