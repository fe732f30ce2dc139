import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture

from conversion.gmm import JointGmm, fit_mixture
from conversion.kmeans import kmeans, nearest
from conversion.trajectory import most_likely_trajectory, with_deltas


@pytest.fixture
def clusters():
    rng = np.random.default_rng(0)
    shapes = [(1500, [[1, 0.8], [0, 0.5]], -2), (500, [[0.6, -0.4], [0, 1]], 2)]
    return np.vstack([rng.normal(size=(n, 2)) @ shape + mean for n, shape, mean in shapes])


def test_em_agrees_with_scikit_learn(clusters):
    ours = fit_mixture(clusters[:, None], 2)
    theirs = GaussianMixture(2, tol=1e-6, random_state=0).fit(clusters)
    mine, other = np.argsort(ours.weights), np.argsort(theirs.weights_)
    np.testing.assert_allclose(ours.weights[mine], theirs.weights_[other], atol=0.005)
    np.testing.assert_allclose(ours.means[mine, 0], theirs.means_[other], atol=0.02)
    np.testing.assert_allclose(ours.covariances[mine, 0], theirs.covariances_[other], atol=0.03)


def test_posteriors_follow_bayes_rule(clusters):
    gmm = JointGmm.fit(clusters, np.sin(clusters), 3, full=True)
    mixture = gmm.source
    parts = zip(mixture.weights, mixture.means[:, 0], mixture.covariances[:, 0], strict=True)
    joint = np.column_stack([w * multivariate_normal(m, c).pdf(clusters) for w, m, c in parts])
    expected = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(gmm.posteriors(clusters), expected, atol=1e-9)


@pytest.mark.parametrize("full", [True, False])
def test_one_gaussian_is_least_squares_on_all_dimensions_or_on_each(full):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 3))
    y = x @ rng.normal(size=(3, 3)) + rng.normal(1, 1, x.shape)
    inputs = [x if full else x[:, [d]] for d in range(3)]
    expected = np.transpose(
        [LinearRegression().fit(i, y[:, d]).predict(i) for d, i in enumerate(inputs)]
    )

    gmm = JointGmm.fit(x, y, 1, full=full)

    np.testing.assert_allclose(gmm.regress(x, gmm.posteriors(x)), expected, atol=0.02)
    np.testing.assert_allclose(gmm.variances[0], (y - expected).var(axis=0), rtol=0.02)


@given(st.integers(1, 30), st.integers(1, 40), st.integers(0, 99))
def test_kmeans_gives_distinct_centres_however_few_points_differ(points, count, seed):
    values = np.random.default_rng(seed).integers(0, 3, (points, 2)).astype(float)
    centres = kmeans(values, count)
    labels = nearest(values, centres)
    assert len(np.unique(centres, axis=0)) == len(centres) <= count
    distances = np.linalg.norm(values[:, None] - centres, axis=2)
    np.testing.assert_allclose(distances[np.arange(points), labels], distances.min(axis=1))


@given(st.integers(2, 20), st.integers(0, 99))
def test_the_trajectory_equals_a_dense_solve(frames, seed):
    rng = np.random.default_rng(seed)
    means, variances = rng.normal(size=(frames, 4)), rng.uniform(0.01, 2, (frames, 4))
    padded = np.pad(np.eye(frames), ((1, 1), (0, 0)), mode="edge")
    window = np.vstack([np.eye(frames), (padded[2:] - padded[:-2]) / 2])

    trajectory = most_likely_trajectory(means, variances)

    for d in range(2):
        weights = variances[:, d::2].T.ravel() ** -0.5
        wanted = means[:, d::2].T.ravel()
        dense = np.linalg.lstsq(window * weights[:, None], wanted * weights)[0]
        np.testing.assert_allclose(trajectory[:, d], dense, atol=1e-8)
        np.testing.assert_allclose(
            with_deltas(trajectory)[:, d::2].T.ravel(), window @ dense, atol=1e-8
        )
