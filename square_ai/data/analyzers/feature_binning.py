"""Discretizes sampled values into a few bins, so that distributions can be compared in contingency tables."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from square_ai.stats.array_types import BoolArray, IntArray

SampledValues: TypeAlias = "np.ma.MaskedArray[Any, Any]"
"""Floats for numbers and dates, or integer hashes for categories. Missing values are masked."""

MISSING_BIN = 0
RARE_BIN = 1
"""The bin of all rare categories. For numbers, it is the lowest ordinary bin."""

_DECILES = np.arange(1, 10) / 10
_MIN_TIED_SHARE = 0.1
_MIN_CATEGORY_SHARE = 0.01
_MIN_CATEGORY_ROW_COUNT = 5


def is_numeric(values: SampledValues) -> bool:
    return bool(values.dtype.kind == "f")


def assign_bins(*samples: SampledValues) -> list[IntArray]:
    """Return the bin index of each value in each of `samples`, which must be all numeric or all categorical.

    The samples share their bins: the deciles of the pooled numbers, or one bin for each frequent category.
    """
    bin_arrays = _assign_numeric_bins(samples) if is_numeric(samples[0]) else _assign_category_bins(samples)
    return [
        np.where(np.ma.getmaskarray(sample), MISSING_BIN, bin_indices)
        for sample, bin_indices in zip(samples, bin_arrays, strict=True)
    ]


def split_by_gini_impurity(values: SampledValues, is_positive: BoolArray) -> BoolArray:
    """Return a mask of the `values` above the threshold that minimizes the Gini impurity of `is_positive`.

    The mask is False for missing values, and everywhere if there are fewer than two distinct values.
    """
    is_present = ~np.ma.getmaskarray(values)
    distinct_values, value_indices, counts = np.unique(values.data[is_present], return_inverse=True, return_counts=True)
    if len(distinct_values) < 2:
        return np.zeros(len(values), bool)
    cumulative_counts = counts.cumsum()
    cumulative_positives = np.bincount(value_indices, weights=is_positive[is_present]).cumsum()
    counts_below, positives_below = cumulative_counts[:-1], cumulative_positives[:-1]
    counts_above, positives_above = cumulative_counts[-1] - counts_below, cumulative_positives[-1] - positives_below
    # The weighted impurity of a split is a constant minus twice this.
    purity = positives_below**2 / counts_below + positives_above**2 / counts_above
    return np.asarray(is_present & (values.data > distinct_values[purity.argmax()]))


def build_contingency_table(row_indices: IntArray, column_indices: IntArray) -> IntArray:
    """Count each pair of `row_indices` and `column_indices`, and drop the rows and columns that are all zero."""
    table = np.zeros((row_indices.max(initial=0) + 1, column_indices.max(initial=0) + 1), np.int64)
    np.add.at(table, (row_indices, column_indices), 1)
    return table[table.any(axis=1)][:, table.any(axis=0)]


def _assign_numeric_bins(samples: Sequence[SampledValues]) -> list[IntArray]:
    """Return bin indices from 1 upward, with the pooled deciles as inclusive upper edges."""
    pooled_values = np.concatenate([sample.compressed() for sample in samples])
    edges = tied_edges = np.empty(0)
    if len(pooled_values):
        edges = np.unique(np.quantile(pooled_values, _DECILES, method="lower"))
        # An edge that many values equal gets a separate bin. Otherwise a column of mostly zeros would have one bin.
        tied_shares = (pooled_values[:, np.newaxis] == edges).mean(axis=0)
        tied_edges = edges[tied_shares >= _MIN_TIED_SHARE]
    return [
        MISSING_BIN + 1 + np.searchsorted(edges, sample.data) + np.searchsorted(tied_edges, sample.data, side="right")
        for sample in samples
    ]


def _assign_category_bins(samples: Sequence[SampledValues]) -> list[IntArray]:
    """Return a distinct index above `RARE_BIN` for each category that is frequent in any sample, else `RARE_BIN`."""
    categories = np.unique(np.concatenate([_find_frequent_categories(sample) for sample in samples]))
    return [
        np.where(np.isin(sample.data, categories), RARE_BIN + 1 + np.searchsorted(categories, sample.data), RARE_BIN)
        for sample in samples
    ]


def _find_frequent_categories(sample: SampledValues) -> IntArray:
    categories, counts = np.unique(sample.compressed(), return_counts=True)
    min_count = max(_MIN_CATEGORY_ROW_COUNT, _MIN_CATEGORY_SHARE * len(sample))
    return np.asarray(categories[counts >= min_count])
