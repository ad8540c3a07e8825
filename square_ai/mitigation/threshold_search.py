"""Searches for the decision thresholds that maximize an objective while no gap between groups exceeds a limit.

Both searches take the same arguments:

- `objectives` has shape (group, threshold). The objective of a choice is the sum over the groups.
- `rates` has shape (rate, group, threshold), with NaN where a rate is undefined. Such a threshold is never chosen.
- `max_gap` limits the highest group's value minus the lowest group's, in every rate.

They return one threshold index for each group, or None if no choice is feasible.
"""

import numpy as np

from square_ai.stats.tolerance import FLOAT_TOLERANCE
from square_ai.summaries import FloatArray, IntArray

_MAX_WINDOW_COUNT = 256
"""The search is exhaustive if no rate has more feasible windows than this. Otherwise it takes an even sample."""


def find_shared_threshold(objectives: FloatArray, rates: FloatArray, max_gap: float) -> IntArray | None:
    """Return the best choice in which all groups have the same threshold."""
    is_feasible = np.ptp(rates, axis=1).max(axis=0) <= max_gap + FLOAT_TOLERANCE
    if not is_feasible.any():
        return None
    best_index = np.where(is_feasible, objectives.sum(axis=0), -np.inf).argmax()
    return np.full(len(objectives), best_index)


def find_group_thresholds(objectives: FloatArray, rates: FloatArray, max_gap: float) -> IntArray | None:
    """Return the best choice in which each group has its own threshold. `rates` must hold one rate or two.

    A choice is feasible if the groups' values of each rate lie in a window of width `max_gap`. Once a window is fixed
    for each rate the groups are independent, so the search is over pairs of windows, not combinations of thresholds.
    """
    first_windows = _build_window_indicators(rates[0], max_gap)
    # A constant second rate constrains nothing.
    second_rate = rates[-1] if len(rates) > 1 else np.zeros_like(objectives)
    second_windows = _build_window_indicators(second_rate, max_gap)
    if len(first_windows) == 0 or len(second_windows) == 0:
        return None

    # The arrays below have shape (first window, second window).
    total_objectives = np.zeros((len(first_windows), len(second_windows)))
    best_indices_by_group = []
    for group_index, group_objectives in enumerate(objectives):
        order = np.argsort(group_objectives, kind="stable")
        # The threshold of rank k gets the weight 4**k, so the exponent of a sum of weights gives its highest rank.
        # One matrix product thus finds the best threshold inside every pair of windows.
        rank_weights = 4.0 ** np.arange(len(order))
        weight_sums = (first_windows[:, group_index, order] * rank_weights) @ second_windows[:, group_index, order].T
        _, binary_exponents = np.frexp(weight_sums)
        best_indices = order[(binary_exponents - 1) // 2]
        best_indices_by_group.append(best_indices)
        total_objectives += np.where(weight_sums > 0, group_objectives[best_indices], -np.inf)

    best_windows = np.unravel_index(total_objectives.argmax(), total_objectives.shape)
    if not np.isfinite(total_objectives[best_windows]):
        return None
    return np.array([best_indices[best_windows] for best_indices in best_indices_by_group])


def _build_window_indicators(rate: FloatArray, width: float) -> FloatArray:
    """Return an array of shape (window, group, threshold) that is 1 where `rate` lies in the window, and 0 elsewhere.

    Each value of `rate` starts a window. Only those in which every group has some threshold are returned.
    """
    window_starts = np.unique(rate[~np.isnan(rate)])[:, np.newaxis, np.newaxis]
    is_inside = (rate >= window_starts) & (rate <= window_starts + width + FLOAT_TOLERANCE)
    is_feasible = np.all(np.any(is_inside, axis=2), axis=1)
    indicators = is_inside[is_feasible]
    sample_size = min(len(indicators), _MAX_WINDOW_COUNT)
    sample_indices = np.linspace(0, len(indicators) - 1, sample_size).round().astype(int)
    return np.asarray(indicators[sample_indices], dtype=float)
