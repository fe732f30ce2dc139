"""The most probable target codewords that move as far as the source's do (4.1 of the paper)."""

import numpy as np

from conversion.arrays import Floats, Indices

# Outweighs any difference in log probability, and unlike infinity always leaves a path.
_FORBIDDEN = 1e6


def best_path(
    log_mapping: Floats,
    log_transitions: Floats,
    distances_db: Floats,
    source_steps_db: Floats,
    tolerance_db: float,
) -> Indices:
    """A codeword for each row of `log_mapping` (frames, codewords).

    The codewords open to a frame lie together in its row, and the others have −∞.
    A step is allowed if its entry in `distances_db` is within `tolerance_db` of the source's step.
    If no path has only allowed steps, the best of those with the fewest others is taken.
    """
    previous = np.zeros(log_mapping.shape, np.int16)
    states = np.flatnonzero(np.isfinite(log_mapping[0]))
    scores = log_mapping[0, states]
    for n, step_db in enumerate(source_steps_db, 1):
        following = np.flatnonzero(np.isfinite(log_mapping[n]))
        steps = np.s_[states[0] : states[-1] + 1, following[0] : following[-1] + 1]
        forbidden = np.abs(distances_db[steps] - step_db) > tolerance_db
        totals = scores[:, None] + log_transitions[steps] - _FORBIDDEN * forbidden
        previous[n, following] = states[totals.argmax(axis=0)]
        states, scores = following, totals.max(axis=0) + log_mapping[n, following]
    path = np.full(len(log_mapping), states[scores.argmax()])
    for n in range(len(path) - 1, 0, -1):
        path[n - 1] = previous[n, path[n]]
    return path
