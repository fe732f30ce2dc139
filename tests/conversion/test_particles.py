from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import gennorm

from conversion.particles import SequenceCost, cheapest_path, exact_sequence, particle_sequence


def problem(frames, seed=0):
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, 0.2, (frames, 3))
    converted = steps.cumsum(axis=0) + rng.normal(0, 0.3, steps.shape)
    return SequenceCost(converted, rng.uniform(0.1, 0.5, steps.shape), steps, np.r_[0.02, 0.1, 0.5])


@given(st.integers(1, 20), st.integers(0, 99))
def test_the_exact_sequence_equals_a_dense_solve(frames, seed):
    cost = problem(frames, seed)
    window = np.vstack([np.eye(frames), np.diff(np.eye(frames), axis=0)])
    for d, sequence in enumerate(exact_sequence(cost).T):
        weights = np.r_[cost.variances[:, d], np.full(frames - 1, cost.step_variances[d])] ** -0.5
        wanted = np.r_[cost.converted[:, d], cost.steps[1:, d]]
        dense = np.linalg.lstsq(window * weights[:, None], wanted * weights)[0]
        np.testing.assert_allclose(sequence, dense, atol=1e-8)


@given(st.integers(1, 12), st.integers(2, 30), st.integers(0, 99), st.sampled_from([1, 12]))
def test_viterbi_finds_the_path_that_trying_every_pair_finds(frames, particles, seed, decimals):
    rng = np.random.default_rng(seed)
    grid = np.sort(rng.normal(0, 3, (frames, 3, particles)).round(decimals))  # some coincide
    steps = rng.normal(size=(frames, 3, 1))

    def misfit(points):
        return 4 * np.sin(3 * points)

    costs = misfit(grid[0])
    for n in range(1, frames):
        jumps = (grid[n] - steps[n])[:, :, None] - grid[n - 1][:, None]
        costs = (costs[:, None] + jumps**2 / 2).min(axis=2) + misfit(grid[n])

    path = cheapest_path(grid, misfit(grid), steps)

    jumps = np.diff(path, axis=0) - steps[1:, :, 0]
    found = misfit(path).sum(axis=0) + (jumps**2).sum(axis=0) / 2
    np.testing.assert_allclose(found, costs.min(axis=1), atol=1e-6)


def test_more_particles_come_closer_to_the_exact_optimum():
    cost = problem(200)
    best = exact_sequence(cost)
    found = [particle_sequence(cost, particles) for particles in (10, 100, 1000)]
    excess = np.array([cost(sequence) / cost(best) - 1 for sequence in found])
    assert (excess > 0).all()
    assert (excess[1:] < excess[:-1] / 10).all()
    np.testing.assert_allclose(found[-1], best, atol=0.05)


def test_long_audio_shows_no_seam_between_its_pieces():
    cost = problem(2001)
    np.testing.assert_allclose(particle_sequence(cost, 300), exact_sequence(cost), atol=0.1)


@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_the_likelihood_has_the_errors_variance_at_any_power(power):
    cost = replace(problem(5), power=power)
    np.testing.assert_allclose(gennorm(power, scale=cost.scales).var(), cost.variances)


def test_a_power_of_one_passes_over_a_wild_frame():
    zeros = np.zeros((41, 1))
    cost = SequenceCost(4.0 * (np.arange(41) == 20)[:, None], zeros + 1, zeros, np.r_[0.25])
    squared, absolute = (particle_sequence(replace(cost, power=p), 500).max() for p in (2, 1))
    assert absolute < squared / 2
