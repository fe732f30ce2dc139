import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import euclidean_distances

from conversion.features import Features
from conversion.mappers.kernel_ridge import Laplacian, Regression, _ridge, _Rows
from conversion.parts import AlignedSentence


def utterance(mcep):
    frames = len(mcep)
    return Features(mcep, np.ones(frames), np.full(frames, 120.0), np.zeros((frames, 5)), frames)


def test_with_every_frame_a_centre_it_is_scikit_learns_kernel_ridge():
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(60, 3)), rng.normal(size=(60, 2)), rng.uniform(0.5, 2, 60)
    unseen = rng.normal(size=(9, 3))
    terms = Laplacian(np.eye(3), x)
    penalty = np.eye(64)
    penalty[:60, :60] = terms.kernel(x)

    def kernel(rows):
        return np.exp(-euclidean_distances(rows, x)) + rows @ x.T + 1

    reference = KernelRidge(kernel="precomputed").fit(kernel(x), y, weights).predict(kernel(unseen))
    ours = terms(unseen) @ _ridge(terms, _Rows(x, y, weights), penalty)
    np.testing.assert_allclose(ours, reference, atol=2e-3)


def test_it_learns_a_curved_map_that_depends_on_context():
    rng = np.random.default_rng(1)

    def sentence():
        x = np.sin(np.outer(np.arange(300), rng.uniform(0.03, 0.12, 2)) + rng.uniform(0, 6, 2))
        y = np.column_stack([np.abs(x[:, 0]), x[np.maximum(np.arange(300) - 8, 0), 1]])
        return AlignedSentence(utterance(x), utterance(y), np.arange(300), np.arange(300))

    *train, held_out = (sentence() for _ in range(21))
    learnt = Regression.learn(train, lambda target: target.mcep, centres=300)
    errors = learnt.predict(held_out.source) - held_out.target.mcep
    assert (errors.std(axis=0) < 0.15 * held_out.target.mcep.std(axis=0)).all()
