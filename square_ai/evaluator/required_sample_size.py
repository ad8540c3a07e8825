"""Estimating how many more rows would make an inconclusive fairness verdict conclusive."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from square_ai.evaluator.group_comparison import GroupComparison, RateComparison
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import UNKNOWN, BoolArray, FloatArray

_CANDIDATE_GROUP_SIZES = np.unique(np.geomspace(10, 1e7, 256).round())
_MAX_PAIRS_PER_BATCH = 50_000
"""Rates are tested together in batches of about this many pairs, which limits the memory."""
_SIGNIFICANT_DIGIT_COUNT = 2


@dataclass(frozen=True)
class SampleSizeRequirement:
    group_size: int
    """The row count that every judged group needs."""
    additional_row_count: int
    undersized_indices: list[int]
    """The indices of the judged groups that are smaller than `group_size`."""


class _RateProjection(NamedTuple):
    """The rate and effective size assumed for additional rows. Both arrays have an element per judged group."""

    values: FloatArray
    effective_size_per_row: FloatArray


def estimate_required_sample_size(comparison: GroupComparison) -> SampleSizeRequirement | None:
    """Return the size that every judged group needs for a pass or a fail, if the rates stay as they are.

    Returns None if a rate is undefined for all groups, or if the largest candidate size is not enough.
    """
    min_size = _find_min_conclusive_size(comparison)
    if min_size is None:
        return None
    group_size = _round_up(min_size)
    current_sizes = comparison.outcomes.grouping.group_sizes
    is_undersized = comparison.is_judged & (current_sizes < group_size)
    return SampleSizeRequirement(
        group_size=group_size,
        additional_row_count=int((group_size - current_sizes[is_undersized]).sum()),
        undersized_indices=np.flatnonzero(is_undersized).tolist(),
    )


def _find_min_conclusive_size(comparison: GroupComparison) -> int | None:
    """Bisect `_CANDIDATE_GROUP_SIZES` for the smallest at which some pair fails or all pairs pass."""
    rate_comparisons = comparison.rate_comparisons
    if any(len(rate_comparison.group_indices) == 0 for rate_comparison in rate_comparisons):
        return None
    current_sizes = comparison.outcomes.grouping.group_sizes[comparison.is_judged]
    projections = [_project_rate(rate_comparison, comparison.is_judged) for rate_comparison in rate_comparisons]
    pair_count = len(projections) * len(current_sizes) ** 2
    batch_count = min(1 + pair_count // _MAX_PAIRS_PER_BATCH, len(projections))
    # Each batch has shape (rate, field of `_RateProjection`, group).
    batches = np.array_split(np.array(projections), batch_count)

    def is_conclusive(group_size: float) -> bool:
        """Return True if some pair fails or all pass once each smaller judged group has `group_size` rows."""
        batch_tests = []
        for batch in batches:
            values, effective_size_per_row = batch.swapaxes(0, 1)
            sizes = np.maximum(current_sizes, group_size) * effective_size_per_row
            estimates = GroupEstimates(values, row_count=sizes.astype(np.int64), weight_sum=sizes, effective_size=sizes)
            tests = replace(rate_comparisons[0].tests, group_estimates=estimates, group_count=len(current_sizes))
            batch_tests.append(tests)
        has_failure = any(tests.is_failing.any() for tests in batch_tests)
        return has_failure or all(tests.is_passing.all() for tests in batch_tests)

    if not is_conclusive(_CANDIDATE_GROUP_SIZES[-1]):
        return None
    return int(_CANDIDATE_GROUP_SIZES[bisect_left(_CANDIDATE_GROUP_SIZES, True, key=is_conclusive)])


def _project_rate(rate_comparison: RateComparison, is_judged: BoolArray) -> _RateProjection:
    """Return each judged group's rate and the effective size that one more of its rows adds.

    A group with fewer than `min_group_size` rows or persons gets the pooled values of the tested groups.
    """
    outcomes = rate_comparison.outcomes
    group_sizes = outcomes.grouping.group_sizes[is_judged]
    estimates = rate_comparison.estimates[:UNKNOWN][is_judged]
    has_enough_rows = (estimates.row_count >= outcomes.min_group_size) & (estimates.effective_size > 0)
    is_reliable = has_enough_rows & outcomes.is_compared[is_judged]

    tested_estimates = rate_comparison.tests.group_estimates
    pooled_value = np.average(tested_estimates.value, weights=tested_estimates.weight_sum)
    pooled_size_per_row = tested_estimates.effective_size.sum() / group_sizes.sum()
    size_per_row = estimates.effective_size / np.maximum(group_sizes, 1)
    return _RateProjection(
        values=np.where(is_reliable, estimates.value, pooled_value),
        effective_size_per_row=np.where(is_reliable, size_per_row, pooled_size_per_row),
    )


def _round_up(size: int) -> int:
    """Round `size` up to `_SIGNIFICANT_DIGIT_COUNT` significant digits."""
    step: int = 10 ** max(len(str(size)) - _SIGNIFICANT_DIGIT_COUNT, 0)
    return math.ceil(size / step) * step
