import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from conversion.dtw import dtw


def cheapest_cost(distance):
    cost = np.full(np.add(distance.shape, 1), np.inf)
    cost[0, 0] = 0
    for (i, j), local in np.ndenumerate(distance):
        straight = min(cost[i, j + 1], cost[i + 1, j]) + local
        cost[i + 1, j + 1] = min(straight, cost[i, j] + np.sqrt(2) * local)
    return cost[-1, -1]


@given(st.integers(1, 140), st.integers(1, 20), st.integers(0, 99), st.booleans())
def test_the_path_is_the_cheapest_one(rows, columns, seed, ties):
    rng = np.random.default_rng(seed)
    first, second = (rng.normal(size=(n, 2)).round(0 if ties else 9) for n in (rows, columns))
    distance = cdist(first, second)

    path, cost = dtw(first, second)

    steps = np.diff(path, axis=0, prepend=[[-1, -1]])
    assert {tuple(step) for step in steps} <= {(0, 1), (1, 0), (1, 1)}
    assert path[[0, -1]].tolist() == [[0, 0], [rows - 1, columns - 1]]
    assert cost == pytest.approx(cheapest_cost(distance))
    assert cost == pytest.approx(distance[tuple(path.T)] @ np.linalg.norm(steps, axis=1))


def test_a_known_warp_is_recovered():
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(50, 3))
    warp = np.repeat(np.arange(50), rng.integers(1, 4, 50))
    assert dtw(frames, frames[warp]).path[:, 0].tolist() == warp.tolist()
