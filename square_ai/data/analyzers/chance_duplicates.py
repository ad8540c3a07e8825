"""Estimates, on the row sample, the share of duplicate rows that independent draws would give."""

import numpy as np

from square_ai.data.analyzers.column_roles import DatasetColumns
from square_ai.data.analyzers.feature_binning import SampledValues
from square_ai.data.analyzers.feature_sample import compute_sample_size, draw_values
from square_ai.stats.array_types import FloatArray, IntArray

_MIN_CONTEXT_SIZE = 10
"""The distinct rows that a context needs. In a smaller one, copies would pass for a dependence between columns."""
_Z_SCORE = 3


def estimate_chance_duplicate_share(columns: DatasetColumns) -> float:
    """Return an upper estimate of the share of the rows that would repeat an earlier one by chance.

    Outcomes that are classes are omitted, so that the result does not depend on those of a suppressed group. That can
    only raise the estimate.
    """
    dataset, settings = columns.dataset, columns.dataset.settings
    class_outcome_names = columns.outcome_names - {settings.score}
    if columns.label_column and not columns.has_class_label:
        class_outcome_names -= {settings.label, settings.prediction}
    sampled_columns = [
        column
        for name, column in sorted(columns.by_name.items())
        if name not in class_outcome_names and column.parse_options.column_type not in ("empty", "nested")
    ]
    sample_size = compute_sample_size(columns, len(sampled_columns))
    column_values = draw_values(columns, sampled_columns, sample_size, settings.parameters.sample_seed)
    if not column_values:
        return 1
    codes = [_encode_values(values) for values in column_values.values()]
    expected_copy_counts = np.maximum(dataset.used_row_count * _estimate_row_probabilities(codes), np.finfo(float).tiny)
    # Of the λ expected copies of a row, 1 − exp(−λ) are first occurrences.
    share = max(float(np.mean(1 + np.expm1(-expected_copy_counts) / expected_copy_counts)), 0)
    return min(share + _Z_SCORE * float(np.sqrt(share * (1 - share) / len(expected_copy_counts))), 1)


def _estimate_row_probabilities(codes: list[IntArray]) -> FloatArray:
    """Return for each sampled row the probability that another draw equals it, given the `codes` of each column.

    It is a product over the columns, by ascending cardinality. A column that the previous ones determine is skipped.
    Each factor is the greater of the value's frequency overall and in the row's context: the other rows that agree
    with it in the previous columns, as far as `_MIN_CONTEXT_SIZE` allows. So correlated columns do not count twice.
    """
    codes = sorted(codes, key=lambda column_codes: column_codes.max())
    row_count = len(codes[0])
    _, row_codes = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    copy_counts = _count_equal(row_codes)
    probabilities = np.ones(row_count)
    prefixes = contexts = np.zeros(row_count, np.int64)
    for column_codes in codes:
        longer_prefixes = _combine_codes(prefixes, column_codes)
        if longer_prefixes.max() == prefixes.max():
            continue
        prefixes = longer_prefixes
        frequencies = (_count_equal(column_codes) - 1) / (row_count - 1)
        narrower_contexts = _combine_codes(contexts, column_codes)
        other_row_counts = np.maximum(_count_equal(contexts) - copy_counts, 1)
        context_frequencies = (_count_equal(narrower_contexts) - copy_counts) / other_row_counts
        # A value that is rare in the sample has an unreliable frequency, so it gets at least the average one.
        probabilities *= np.maximum(np.maximum(frequencies, frequencies.mean()), context_frequencies)
        distinct_row_counts = np.bincount(narrower_contexts, weights=1 / copy_counts).round()[narrower_contexts]
        contexts = _combine_codes(contexts, np.where(distinct_row_counts >= _MIN_CONTEXT_SIZE, column_codes + 1, 0))
    return probabilities


def _encode_values(values: SampledValues) -> IntArray:
    """Return a code for each of `values`: 0 if it is missing, and else its rank among the distinct values."""
    _, codes = np.unique(values.data, return_inverse=True)
    return np.where(np.ma.getmaskarray(values), 0, codes + 1)


def _combine_codes(left: IntArray, right: IntArray) -> IntArray:
    """Return consecutive codes from 0 for the distinct pairs of `left` and `right`."""
    _, codes = np.unique(left * (right.max() + 1) + right, return_inverse=True)
    return codes


def _count_equal(codes: IntArray) -> IntArray:
    """Return how often each element of `codes` occurs in it."""
    return np.bincount(codes)[codes]
