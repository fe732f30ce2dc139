"""The spectral methods on made-up frames, where the right answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import convolve1d
from scipy.signal import firwin
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import NearestNeighbors

from conversion import SystemSettings
from conversion._native import pysptk
from conversion.features import Features, Parameterisation
from conversion.mappers.posteriors import smoothed_posteriors
from conversion.mappers.sizes import (
    CLUSTERS,
    DIAGONAL_MIXTURES,
    FULL_MIXTURES,
    SOURCE_MIXTURES,
    TRAJECTORY_MIXTURES,
)
from conversion.mappers.smoothers import ExactSmoother, ParticleSmoother
from conversion.parts import AlignedSentence, TrainingSet, aligned_rows, part_class
from conversion.postfilter import FormantEmphasis
from conversion.settings import Scheme

FRAMES, ORDER, NOISE = 300, 4, 0.05
SLOPES = np.random.default_rng(0).normal(size=(2, ORDER, ORDER))


def utterance(mcep):
    ones = np.ones(len(mcep))
    return Features(mcep, ones, 100 * ones, np.zeros((len(mcep), 5)), 80 * len(mcep))


def source_frames(rng):
    """Two sounds, which take turns."""
    return (
        rng.normal(0, 0.2, (FRAMES, ORDER)) + np.where(np.arange(FRAMES) % 60 < 30, 1, -1)[:, None]
    )


def two_maps(x):
    return np.where(x.sum(axis=1, keepdims=True) > 0, x @ SLOPES[0], x @ SLOPES[1] + 1)


def two_scales(x):
    return np.where(x.sum(axis=1, keepdims=True) > 0, 2 * x, 1 - x)


def one_map(x):
    return x @ SLOPES[0] + 1


def late(mapping):
    return lambda x: mapping(np.vstack([x[:1], x[:-1]]))


def corpus(mapping, noise=lambda x: NOISE):
    rng, frames, sentences = np.random.default_rng(1), np.arange(FRAMES), []
    for _ in range(10):
        x = source_frames(rng)
        y = mapping(x) + noise(x) * rng.normal(size=x.shape)
        sentences.append(AlignedSentence(utterance(x), utterance(y), frames, frames))
    return TrainingSet(sentences, -40, -40, Parameterisation(16_000), Scheme())


def fit(data, method, **keys):
    settings = SystemSettings(method=method, **keys)
    return part_class(settings.choice("method").part).fit(data, **settings.options("method"))


@pytest.fixture
def source():
    return utterance(source_frames(np.random.default_rng(2)))


def test_lmr_is_least_squares(source):
    data = corpus(two_maps)
    expected = LinearRegression().fit(*aligned_rows(data.sentences, lambda u: u.mcep))
    np.testing.assert_allclose(fit(data, "lmr").predict(source), expected.predict(source.mcep))


TWO_GAUSSIANS = {"mixtures": 2, "smooth_posteriors": False}


@pytest.mark.parametrize(
    ("method", "keys", "within_reach", "beyond_reach"),
    [
        ("pls", {}, one_map, late(one_map)),
        ("dpls", {}, late(one_map), two_maps),
        ("gmm-d", TWO_GAUSSIANS, two_scales, two_maps),
        ("gmm-f", TWO_GAUSSIANS, two_maps, late(two_maps)),
        ("source-gmm", TWO_GAUSSIANS, two_maps, late(two_maps)),
        ("gmm-pls", TWO_GAUSSIANS, two_maps, late(two_maps)),
        ("gmm-dpls", TWO_GAUSSIANS, late(two_maps), late(late(two_maps))),
        ("kpls", {}, two_maps, late(two_maps)),
        ("dkpls", {}, late(two_maps), late(late(two_maps))),
        ("cpls", {"clusters": 2}, two_maps, late(two_maps)),
        ("crm", {"clusters": 2}, two_maps, late(two_maps)),
        ("pf-pls", {"clusters": 2}, two_maps, late(two_maps)),
    ],
)
def test_a_method_learns_the_mappings_of_its_model_and_no_others(
    method, keys, within_reach, beyond_reach, source
):
    within, beyond = (
        np.abs(fit(corpus(mapping), method, **keys).predict(source) - mapping(source.mcep)).mean()
        for mapping in (within_reach, beyond_reach)
    )
    assert within < NOISE / 2 < 2 * NOISE < beyond


def test_each_cluster_knows_its_own_error(source):
    def noise(x):
        return np.where(x.sum(axis=1, keepdims=True) > 0, 0.1, 0.3)

    variances = fit(corpus(two_maps, noise), "cpls", clusters=2).error_variances(source)
    np.testing.assert_allclose(variances / noise(source.mcep) ** 2, 1, atol=0.15)


def test_frame_selection_takes_the_targets_nearest_frames(source):
    data = corpus(two_maps)
    _, real = aligned_rows(data.sentences, lambda u: u.mcep)
    converted = fit(data, "gmm-f").predict(source)
    expected = real[NearestNeighbors().fit(real).kneighbors(converted, 1)[1][:, 0]]
    np.testing.assert_array_equal(fit(data, "frame-selection").predict(source), expected)


def test_vq_weights_the_targets_codewords_by_their_counts(source):
    def four_in_five(x):
        return np.ones_like(x) * ((x.sum(axis=1) > 0) & (np.arange(FRAMES) % 60 < 24))[:, None]

    converted = fit(corpus(four_in_five, lambda x: 1e-3), "vq", codewords=2).predict(source)
    np.testing.assert_allclose(converted[:, 0], 0.8 * (source.mcep.sum(axis=1) > 0), atol=1e-3)


def test_posteriors_are_smoothed_by_the_papers_filter_without_delay():
    posteriors = np.random.default_rng(0).dirichlet([0.1] * 3, 40)
    smooth = smoothed_posteriors(posteriors)
    expected = convolve1d(posteriors, firwin(11, 0.1, fs=1), axis=0)
    np.testing.assert_allclose(smooth[5:-5], expected[5:-5], atol=1e-12)
    np.testing.assert_allclose(smooth.sum(axis=1), 1)
    np.testing.assert_allclose(smoothed_posteriors(posteriors[:1]), posteriors[:1])


@pytest.mark.parametrize("method", ["source-gmm", "gmm-d", "gmm-f", "gmm-pls", "gmm-dpls"])
def test_smoothing_changes_only_frames_near_a_change_of_gaussian(method, source):
    data = corpus(two_maps)
    plain, smooth = (
        fit(data, method, mixtures=2, smooth_posteriors=on).predict(source) for on in (False, True)
    )
    change = np.abs(smooth - plain).max(axis=1)
    assert change[6:24].max() < 1e-6 < 0.1 < change[30]


def test_pf_pls_approaches_the_exact_optimum_as_particles_grow(source):
    data = corpus(one_map, lambda x: 0.3)
    mapper = fit(data, "pf-pls")
    best = ExactSmoother.fit(data, mapper=mapper).smooth(source, mapper)
    smoother = ParticleSmoother.fit(data, mapper=mapper, particles=150, error_power=2)
    errors = [
        np.abs(replace(smoother, particles=count).smooth(source, mapper) - best).mean()
        for count in (10, 100, 1000)
    ]
    assert errors[2] < errors[1] / 5 < errors[0] / 25
    assert SystemSettings(method="pf-pls").smoother == "particles"


def test_the_smoother_learns_the_targets_steps_and_the_mappers_error(source):
    data = corpus(one_map)
    mapper = fit(data, "lmr")
    cost = ExactSmoother.fit(data, mapper=mapper).cost(source, mapper)
    np.testing.assert_allclose(cost.steps[1:], np.diff(one_map(source.mcep), axis=0), atol=0.05)
    np.testing.assert_allclose(cost.variances, NOISE**2, rtol=0.1)
    np.testing.assert_allclose(cost.step_variances, 2 * NOISE**2, rtol=0.1)


def test_default_sizes_are_the_thesis_counts():
    sizes = DIAGONAL_MIXTURES, FULL_MIXTURES, TRAJECTORY_MIXTURES, SOURCE_MIXTURES, CLUSTERS
    counts = [(size.at(2750), size.at(11_000)) for size in sizes]
    assert counts == [(16, 64), (2, 4), (32, 128), (4, 8), (5, 10)]


def test_formant_emphasis_is_the_postfilter_on_mlsa_coefficients():
    mcep, alpha, beta = np.random.default_rng(0).normal(size=25), 0.42, 0.4
    b = pysptk.mc2b(mcep, alpha)
    b[1] -= beta * alpha * b[2]
    b[2:] *= 1 + beta
    filtered = FormantEmphasis(beta).apply(mcep[None, 1:])
    np.testing.assert_allclose(filtered[0], pysptk.b2mc(b, alpha)[1:])
