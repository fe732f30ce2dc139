"""Seeded k-means.

scikit-learn's takes longer to import than a model takes to train, and its sums depend on the
number of threads.
"""

import numpy as np

from conversion.arrays import Floats, Indices

_ITERATIONS = 10
_POINTS_PER_CENTRE = 20


def kmeans(points: Floats, count: int) -> Floats:
    """Up to `count` distinct centres (centres, d) for `points` (n, d), by Lloyd's algorithm."""
    sample = np.random.default_rng(0).permutation(len(points))[: count * _POINTS_PER_CENTRE]
    points = points[sample]
    centres = points[:count]
    for _ in range(_ITERATIONS):
        labels = nearest(points, centres)
        sizes = np.bincount(labels)
        sums = np.column_stack([np.bincount(labels, weights=values) for values in points.T])
        centres = sums[sizes > 0] / sizes[sizes > 0, None]
    return centres


def nearest(points: Floats, centres: Floats) -> Indices:
    """The index of the centre closest to each point."""
    closeness = points @ centres.T
    closeness -= (centres**2).sum(axis=1) / 2
    labels: Indices = closeness.argmax(axis=1)
    return labels
