"""The best sequence under the cost of (4.31), by particle filter and Viterbi, or exactly."""

from dataclasses import dataclass
from math import gamma

import numpy as np
from scipy.linalg import solveh_banded
from scipy.optimize import isotonic_regression

from conversion.arrays import Floats, Indices

_PIECE_FRAMES = 1000
_MARGIN_FRAMES = 50
_LEAST_GAP = 1e-9


@dataclass(frozen=True)
class SequenceCost:
    """Each dimension's distance from the converted frames, and from the steps expected of it.

    The first is raised to `power`, which is p. The second is squared: q = 2.
    """

    converted: Floats
    """(frames, d)"""
    variances: Floats
    """(frames, d): of the conversion's error."""
    steps: Floats
    """(frames, d): the change expected from the frame before."""
    step_variances: Floats
    """(d,)"""
    power: float = 2.0

    @property
    def scales(self) -> Floats:
        """α of (4.34) to the power −1/p, for a density with those `variances`."""
        return np.sqrt(self.variances * gamma(1 / self.power) / gamma(3 / self.power))

    def __call__(self, sequence: Floats) -> float:
        misfit = np.abs((sequence - self.converted) / self.scales) ** self.power
        jumps = (np.diff(sequence, axis=0) - self.steps[1:]) ** 2 / (2 * self.step_variances)
        return float(misfit.sum() + jumps.sum())


def exact_sequence(cost: SequenceCost) -> Floats:
    """The minimum for p = 2, which is a tridiagonal system in each dimension."""
    banded = np.zeros((2, *cost.converted.shape))
    banded[0] = cost.step_variances / cost.variances
    pull = banded[0] * cost.converted
    banded[0, 1:] += 1
    banded[0, :-1] += 1
    banded[1] = -1
    pull[1:] += cost.steps[1:]
    pull[:-1] -= cost.steps[1:]
    bands = banded[: len(pull)].transpose(2, 0, 1)
    solved = [solveh_banded(b, side, lower=True) for b, side in zip(bands, pull.T, strict=True)]
    return np.column_stack(solved)


def particle_sequence(cost: SequenceCost, particles: int) -> Floats:
    """The cheapest path through a bootstrap filter's particles.

    Long audio goes through in pieces, with margins over which the path forgets their ends.
    """
    # In these units a jump costs half its square in every dimension.
    unit = np.sqrt(cost.step_variances)
    tracks = cost.converted / unit, cost.scales / unit, cost.steps / unit
    rng, pieces = np.random.default_rng(0), []
    for start in range(0, len(cost.converted), _PIECE_FRAMES):
        first = max(start - _MARGIN_FRAMES, 0)
        frames = slice(first, start + _PIECE_FRAMES + _MARGIN_FRAMES)
        converted, scales, steps = (track[frames, :, None] for track in tracks)
        grid, misfits = _bootstrap_filter(converted, scales, steps, cost.power, particles, rng)
        pieces.append(cheapest_path(grid, misfits, steps)[start - first :][:_PIECE_FRAMES])
    return np.vstack(pieces) * unit


def cheapest_path(grid: Floats, misfits: Floats, steps: Floats) -> Floats:
    """Viterbi through `grid` (frames, d, particles), sorted on its last axis, as (frames, d).

    A particle costs its entry in `misfits`, and a jump half its squared distance from `steps`.
    """
    frames, dimensions, particles = grid.shape
    origins = np.empty((frames, dimensions * particles), np.int32)
    costs = misfits[0]
    for frame in range(1, frames):
        wanted = grid[frame] - steps[frame]
        best = _cheapest_origins(grid[frame - 1], costs, wanted)
        costs = costs.take(best) + (wanted - grid[frame - 1].take(best)) ** 2 / 2 + misfits[frame]
        origins[frame] = best.ravel()
    chosen = costs.argmin(axis=1) + particles * np.arange(dimensions)
    path = np.empty((frames, dimensions))
    for frame in reversed(range(frames)):
        path[frame], chosen = grid[frame].take(chosen), origins[frame, chosen]
    return path


def _cheapest_origins(points: Floats, costs: Floats, wanted: Floats) -> Indices:
    """For each of `wanted`, the flat index of its row's least cost + (wanted − point)² / 2.

    This takes linear time where trying every pair takes quadratic. The answer is where the lower
    convex hull of cost + point² / 2 has the slope `wanted`, and the hull's slopes are the
    isotonic regression of the slopes between neighbours.
    """
    gaps = np.maximum(points[:, 1:] - points[:, :-1], _LEAST_GAP)
    slopes = (costs[:, 1:] - costs[:, :-1]) / gaps + points[:, :-1] + gaps / 2
    # Rows are set further apart than any hull's slopes reach, so one regression serves them all.
    rows = np.arange(len(points))[:, None]
    apart = rows * (2 * max(np.abs(slopes).max(), np.abs(wanted).max()) + 1)
    hull = isotonic_regression((slopes + apart).ravel(), weights=gaps.ravel()).x
    best: Indices = np.searchsorted(hull, wanted + apart) + rows
    return best


def _bootstrap_filter(
    converted: Floats,
    scales: Floats,
    steps: Floats,
    power: float,
    particles: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Each frame's sorted particles and their misfits (4.34), both (frames, d, particles)."""
    grid = rng.standard_normal((*converted.shape[:2], particles))
    misfits = np.empty_like(grid)
    grid[0] = converted[0] + scales[0] * grid[0]
    grid[1:] += steps[1:]
    for frame, points in enumerate(grid):
        if frame:
            points += _resampled(grid[frame - 1], misfits[frame - 1], rng.random())
        points.sort()
        misfits[frame] = np.abs((points - converted[frame]) / scales[frame]) ** power
    return grid, misfits


def _resampled(points: Floats, misfits: Floats, phase: float) -> Floats:
    """Systematic resampling within each row."""
    shares = np.exp(misfits.min(axis=1, keepdims=True) - misfits).cumsum(axis=1)
    copies = (shares / shares[:, -1:] * points.shape[1] + phase).astype(np.intp)
    copies[:, 1:] -= copies[:, :-1].copy()
    return np.repeat(points, copies.ravel()).reshape(points.shape)
