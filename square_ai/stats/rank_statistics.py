"""The rank statistics behind the area under the ROC curve (AUC).

Every argument holds the row counts, or weights, of one label at each distinct score, in ascending order of score.
"""

import numpy as np

from square_ai.stats.array_types import FloatArray


def compute_placement_values(counts: FloatArray) -> FloatArray:
    """Return, for each score, the share of the rows in `counts` that have a lower score, with ties counted as half.

    These are DeLong's placement values. The AUC is the mean of the negatives' placement values over the positives.
    `counts` must have a positive sum.
    """
    return _count_lower_scores(counts) / float(counts.sum())


def count_concordant_pairs(positives: FloatArray, negatives: FloatArray) -> float:
    """Return the Mann-Whitney U: the number of pairs in which a positive outscores a negative, ties counted as half.

    The AUC is U divided by the number of pairs. Unlike the AUC, U is defined when a label has no rows.
    """
    return float(positives @ _count_lower_scores(negatives))


def _count_lower_scores(counts: FloatArray) -> FloatArray:
    """Return, for each score, the sum of `counts` at lower scores plus half of its own count."""
    return np.asarray(counts.cumsum() - counts / 2)
