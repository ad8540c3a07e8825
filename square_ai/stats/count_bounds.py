"""Bounds on the cells of a contingency table from its margins, by Buzzigoli and Giusti's shuttle algorithm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from square_ai.stats.array_types import FloatArray, IntArray

_MAX_ITERATION_COUNT = 50
"""The bounds are valid after every iteration, so stopping early can only leave them wider."""


class MarginTotals(NamedTuple):
    cell_group_indices: IntArray
    """For each cell, its column in `totals`, or a negative index if no total includes it."""
    totals: FloatArray
    """Shape (category_count, group_count): the known sums over the cells of each group."""


def propagate_count_bounds(
    cell_sizes: FloatArray, margins: Sequence[MarginTotals], category_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return lower and upper bounds, of shape (category_count, cell_count), on the rows of each cell by category.

    A cell's categories add up to its element of `cell_sizes`, and each category adds up to the totals of `margins`.
    """
    lower = np.zeros((category_count, len(cell_sizes)))
    upper = lower + cell_sizes
    for _ in range(_MAX_ITERATION_COUNT):
        previous_width = (upper - lower).sum()
        for cell_group_indices, totals in margins:
            cell_indices = np.flatnonzero(cell_group_indices >= 0)
            group_indices = cell_group_indices[cell_indices]
            for category, category_totals in enumerate(totals):
                cell_lower, cell_upper = lower[category, cell_indices], upper[category, cell_indices]
                surplus = category_totals[group_indices] - np.bincount(group_indices, cell_lower)[group_indices]
                deficit = np.bincount(group_indices, cell_upper)[group_indices] - category_totals[group_indices]
                lower[category, cell_indices] = np.maximum(cell_lower, cell_upper - deficit)
                upper[category, cell_indices] = np.minimum(cell_upper, cell_lower + surplus)
        surplus, deficit = cell_sizes - lower.sum(axis=0), upper.sum(axis=0) - cell_sizes
        lower, upper = np.maximum(lower, upper - deficit), np.minimum(upper, lower + surplus)
        if (upper - lower).sum() == previous_width:
            break
    return lower, upper
