"""Sampling training sets of a fixed size, from as balanced as the groups allow to highly skewed."""

import numpy as np

from square_ai.summaries import UNKNOWN, FloatArray, IntArray

_TARGET_MINORITY_LABEL_ROWS = 200
_MIN_TARGET_ROWS = 2000
_MAX_TARGET_ROWS = 10_000
_MIN_DEFAULT_ROWS = 200
_PRIORITY_NOISE = 0.25
"""The standard deviation of the noise on the groups' log sizes, which are scaled to a range of at most 1."""


def count_group_rows(group_codes: IntArray) -> IntArray:
    """Return the number of rows with each code from 0, ignoring UNKNOWN."""
    return np.bincount(group_codes[group_codes != UNKNOWN])


def compute_default_draw_rows(group_sizes: IntArray, labels: IntArray) -> int:
    """Return the size of a draw when `draw_rows` is not set.

    The target size includes enough rows of the minority label. It is reduced until half of the groups can provide an
    equal share and the largest can fill a draw alone, and never exceeds half of all rows.
    """
    sorted_sizes = np.sort(group_sizes[group_sizes > 0])
    minority_label_ratio = min(labels.mean(), 1 - labels.mean())
    target_rows = np.clip(_TARGET_MINORITY_LABEL_ROWS / minority_label_ratio, _MIN_TARGET_ROWS, _MAX_TARGET_ROWS)
    median_size = sorted_sizes[(len(sorted_sizes) - 1) // 2]
    feasible_rows = min(target_rows, len(sorted_sizes) * median_size, sorted_sizes[-1])
    return int(min(max(feasible_rows, _MIN_DEFAULT_ROWS), sorted_sizes.sum() // 2))


def allocate_rows(row_count: int, shares: FloatArray, capacities: IntArray) -> IntArray:
    """Split `row_count` into integers in proportion to `shares`. The excess over a capacity goes to the others."""
    is_full = capacities == 0
    while True:
        open_shares = np.where(is_full, 0, shares)
        remaining_rows = row_count - capacities[is_full].sum()
        quotas = np.where(is_full, capacities, open_shares * remaining_rows / (open_shares.sum() or 1))
        is_over_capacity = quotas > capacities
        if not is_over_capacity.any():
            break
        is_full |= is_over_capacity
    # The rows that rounding down leaves go to the groups with the largest remainders.
    allocation = quotas.astype(np.int64)
    by_descending_remainder = np.argsort(allocation - quotas, kind="stable")
    allocation[by_descending_remainder[: row_count - allocation.sum()]] += 1
    return allocation


def draw_skewed_sizes(group_sizes: IntArray, row_count: int, skew: float, rng: np.random.Generator) -> IntArray:
    """Return random sizes that sum to `row_count` and do not exceed `group_sizes`.

    At a `skew` of 0 the shares are equal, and at 1 the group with the lowest share probably gets no row. Small groups
    tend to get the low shares, so that the draws resemble the user's training set.
    """
    is_nonempty = group_sizes > 0
    log_sizes = np.log(group_sizes[is_nonempty])
    priorities = log_sizes / max(np.ptp(log_sizes), np.log(2)) + rng.normal(0, _PRIORITY_NOISE, len(log_sizes))
    # Squaring `skew` puts half of the draws at ratios below about 10:1, as in most real data.
    exponents = skew**2 * (priorities - priorities.max()) / np.ptp(priorities)
    shares = np.zeros(len(group_sizes))
    shares[is_nonempty] = (4.0 * row_count) ** exponents
    return allocate_rows(row_count, shares, capacities=group_sizes)


def sample_group_rows(group_codes: IntArray, sample_sizes: IntArray, rng: np.random.Generator) -> IntArray:
    """Return shuffled row indices, `sample_sizes[code]` for each group. A row repeats only if its group runs out."""
    shuffled_indices = rng.permutation(np.flatnonzero(group_codes != UNKNOWN))
    grouped_indices = shuffled_indices[np.argsort(group_codes[shuffled_indices], kind="stable")]
    indices_by_group = np.split(grouped_indices, np.cumsum(count_group_rows(group_codes))[:-1])
    samples = [np.resize(indices, size) for indices, size in zip(indices_by_group, sample_sizes, strict=True)]
    return rng.permutation(np.concatenate(samples))
