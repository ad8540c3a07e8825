"""Confidence bounds on the ratio of two rates."""

import numpy as np

from square_ai.stats.array_types import FloatArray
from square_ai.stats.confidence_intervals import IntervalEstimates


def compute_pairwise_ratio_lower_bounds(rates: IntervalEstimates) -> FloatArray:
    """Return the lower bound on `rates[i] / rates[j]` for all pairs of groups, in shape (group_count, group_count).

    It is the `scale` at which `compute_pairwise_difference_bounds` gives a lower bound of 0 (Donner and Zou, 2012).
    """
    numerator_terms = rates.lower_bound * (2 * rates.value - rates.lower_bound)
    denominator_terms = rates.upper_bound * (2 * rates.value - rates.upper_bound)
    products = np.outer(rates.value, rates.value)
    roots = np.sqrt(np.maximum(products**2 - np.outer(numerator_terms, denominator_terms), 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.nan_to_num(numerator_terms[:, np.newaxis] / (products + roots)))
