"""Exact dynamic time warping with forced end points (3.2.1)."""

import math
from typing import NamedTuple

import numpy as np

from conversion.arrays import Floats, Indices, squared_distances

DIAGONAL_WEIGHT = math.sqrt(2)
"""ζ of (3.1), which weights the local distance of a diagonal step."""

_BLOCK_ROWS = 64


class Warp(NamedTuple):
    path: Indices
    """(steps, 2): a row of each sequence, from the first two to the last two."""
    cost: float


def dtw(first: Floats, second: Floats) -> Warp:
    """The cheapest path between two sequences (n, d) and (m, d), by Euclidean distance.

    Less its row's cumulative distance, the cost of (3.1) is a running minimum along the row.
    Rows go in blocks, so only two bytes for each cell outlive a block.
    """
    rows, columns = len(first), len(second)
    from_left = np.zeros((rows, columns), dtype=bool)
    from_diagonal = np.zeros((rows, columns), dtype=bool)
    # Column 0 stands before the first cell, and is open only to the step that starts the path.
    cost = np.r_[0, np.full(columns, np.inf)]
    for start in range(0, rows, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        distance = np.sqrt(squared_distances(first[block], second))
        along = np.cumsum(distance, axis=1)
        down = distance - along
        diagonal = DIAGONAL_WEIGHT * distance - along
        best = np.empty_like(distance)
        above, above_left = cost[1:], cost[:-1]
        for down_row, diagonal_row, best_row, along_row in zip(
            down, diagonal, best, along, strict=True
        ):
            down_row += above
            diagonal_row += above_left
            np.minimum.accumulate(np.minimum(down_row, diagonal_row), out=best_row)
            np.add(best_row, along_row, out=above)
            cost[0] = np.inf
        from_left[block] = best < np.minimum(down, diagonal)
        from_diagonal[block] = diagonal <= down

    row, column = rows - 1, columns - 1
    steps = [(row, column)]
    while row or column:
        if from_left[row, column]:
            column -= 1
        else:
            row, column = row - 1, column - from_diagonal.item(row, column)
        steps.append((row, column))
    return Warp(np.array(steps[::-1]), float(cost[-1]))
