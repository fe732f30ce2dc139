"""Exact dynamic time warping (3.2.1)."""

import math
from typing import NamedTuple

import numpy as np

from conversion.arrays import Floats, Indices, squared_distances

DIAGONAL_WEIGHT = math.sqrt(2)
"""ζ of (3.1), which weights the local distance of a diagonal step."""

_BLOCK_ROWS = 64


class Warp(NamedTuple):
    path: Indices
    """(steps, 2): a row of each sequence, from the first two to the end."""
    cost: float


def dtw(first: Floats, second: Floats, *, forced_end: bool = True) -> Warp:
    """The cheapest path between two sequences (n, d) and (m, d), by Euclidean distance.

    Less its row's cumulative distance, the cost of (3.1) is a running minimum along the row.
    Rows go in blocks, so only two bytes for each cell outlive a block.
    Without `forced_end`, the path may stop as soon as either sequence does (P3).
    """
    rows, columns = len(first), len(second)
    from_left = np.zeros((rows, columns), dtype=bool)
    from_diagonal = np.zeros((rows, columns), dtype=bool)
    # Column 0 stands before the first cell, and is open only to the step that starts the path.
    cost = np.r_[0, np.full(columns, np.inf)]
    last_column = np.empty(rows)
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
        last_column[block] = best[:, -1] + along[:, -1]

    row, column = (rows - 1, columns - 1) if forced_end else _free_end(cost[1:], last_column)
    total = cost[column + 1] if row == rows - 1 else last_column[row]
    steps = [(row, column)]
    while row or column:
        if from_left[row, column]:
            column -= 1
        else:
            row, column = row - 1, column - from_diagonal.item(row, column)
        steps.append((row, column))
    return Warp(np.array(steps[::-1]), float(total))


def _free_end(last_row: Floats, last_column: Floats) -> tuple[int, int]:
    """The cheapest cell of either edge for the length of its shortest path, so none is favoured."""
    rows, columns = len(last_column), len(last_row)
    heights = np.r_[np.full(columns, rows), 1 : rows + 1]
    widths = np.r_[1 : columns + 1, np.full(rows, columns)]
    lengths = np.abs(heights - widths) + DIAGONAL_WEIGHT * np.minimum(heights, widths)
    end = np.argmin(np.r_[last_row, last_column] / lengths)
    return int(heights[end]) - 1, int(widths[end]) - 1
