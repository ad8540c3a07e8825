"""Both threshold searches find the same optimum as an exhaustive search."""

import itertools

import numpy as np
import pytest

from square_ai.mitigation.threshold_search import find_group_thresholds, find_shared_threshold


def search_exhaustively(objectives, rates, max_gap, *, is_shared):
    """Return the best feasible list of threshold indices, or None."""
    group_count, threshold_count = objectives.shape
    group_indices = np.arange(group_count)
    feasible_choices = []
    for choice in itertools.product(range(threshold_count), repeat=group_count):
        if is_shared and len(set(choice)) > 1:
            continue
        if np.ptp(rates[:, group_indices, choice], axis=1).max() <= max_gap + 1e-9:
            feasible_choices.append(list(choice))
    return max(feasible_choices, key=lambda choice: objectives[group_indices, choice].sum(), default=None)


@pytest.mark.parametrize(("search", "is_shared"), [(find_group_thresholds, False), (find_shared_threshold, True)])
@pytest.mark.parametrize("rate_count", [1, 2])
@pytest.mark.parametrize("seed", range(15))
def test_search_matches_exhaustive_search(seed, rate_count, search, is_shared):
    rng = np.random.default_rng(seed)
    group_count, threshold_count = rng.integers(2, 5), rng.integers(2, 8)
    objectives = rng.random((group_count, threshold_count))
    rates = rng.random((rate_count, group_count, threshold_count)).round(1)
    rates[rng.random(rates.shape) < 0.05] = np.nan
    for max_gap in (0, 0.1, 0.3, 1):
        threshold_indices = search(objectives, rates, max_gap)
        actual_choice = None if threshold_indices is None else threshold_indices.tolist()
        assert actual_choice == search_exhaustively(objectives, rates, max_gap, is_shared=is_shared)
