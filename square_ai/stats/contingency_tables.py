"""Tests and measures of association for tables of counts.

They use `scipy.special` because importing `scipy.stats` would slow down every audit's start-up.
"""

import numpy as np
from scipy.special import chdtrc

from square_ai.stats.array_types import IntArray


def compute_chi_squared_p_value(table: IntArray) -> float:
    """Return the p-value of Pearson's test that the two variables of `table` are independent.

    No row or column may sum to 0. The result is 1 if either variable has fewer than two levels.
    """
    row_count, column_count = table.shape
    if min(row_count, column_count) < 2:
        return 1
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = ((table - expected) ** 2 / expected).sum()
    return float(chdtrc((row_count - 1) * (column_count - 1), statistic))


def compute_yates_p_value(*, event_count: int, row_count: int, other_event_count: int, other_row_count: int) -> float:
    """Return the two-sided p-value of Yates's chi-squared test that two samples have the same event rate."""
    total_row_count = row_count + other_row_count
    total_event_count = event_count + other_event_count
    determinant = event_count * other_row_count - other_event_count * row_count
    corrected_determinant = abs(determinant) - total_row_count / 2
    if corrected_determinant <= 0:
        return 1
    margin_product = row_count * other_row_count * total_event_count * (total_row_count - total_event_count)
    return float(chdtrc(1, total_row_count * corrected_determinant**2 / margin_product))


def compute_goodman_kruskal_tau(table: IntArray) -> float:
    """Return the proportional reduction in the error of predicting the column of `table` from its row, from 0 to 1.

    No row may sum to 0, and at least two columns must have counts.
    """
    total = table.sum()
    correct_without_row = (table.sum(axis=0) ** 2).sum() / total
    correct_with_row = ((table**2).sum(axis=1) / table.sum(axis=1)).sum()
    return float((correct_with_row - correct_without_row) / (total - correct_without_row))
