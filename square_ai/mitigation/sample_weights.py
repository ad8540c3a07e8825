"""Capped row weights that give groups equal totals as far as the cap allows."""

import numpy as np

from square_ai.summaries import FloatArray, IntArray

MAX_WEIGHT = 10.0
"""The cap, for weights with the mean 1. The effective sample size is then at least the row count divided by it."""


def compute_capped_weights(group_sizes: IntArray, max_weight: float = MAX_WEIGHT) -> FloatArray:
    """Return each group's row weight: at most `max_weight`, with the mean 1 over the rows.

    All groups under the cap have the same total weight. `group_sizes` must be positive, and `max_weight` above 1.
    """
    is_capped = np.zeros(len(group_sizes), dtype=bool)
    # Capping a group raises the others' totals, which can take a further group over the cap.
    while True:
        remaining_weight = group_sizes.sum() - (max_weight * group_sizes[is_capped]).sum()
        weights: FloatArray = remaining_weight / np.count_nonzero(~is_capped) / group_sizes
        exceeds_cap = (weights > max_weight) & ~is_capped
        if not exceeds_cap.any():
            return np.where(is_capped, max_weight, weights)
        is_capped |= exceeds_cap


def compute_effective_size(group_sizes: IntArray, weights: FloatArray) -> float:
    """Return Kish's effective sample size when each row of a group has that group's element of `weights`."""
    return float((group_sizes @ weights) ** 2 / (group_sizes @ weights**2))
