"""Testing a fairness criterion on every ordered pair of groups, for one rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from square_ai.settings import CriterionLimits
from square_ai.stats.confidence_intervals import (
    ALPHA,
    Bound,
    IntervalEstimates,
    compute_bonferroni_tail,
    compute_pairwise_difference_bounds,
)
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.stats.tolerance import FLOAT_TOLERANCE
from square_ai.summaries import BoolArray, FloatArray

NEGLIGIBLE_GAP = 0.005
"""`max_ratio` does not apply to two rates that differ by at most this."""
_MIN_MARGIN_OF_ERROR = 1e-12


def find_limit_violations(
    higher: IntervalEstimates, lower: IntervalEstimates, bound: Bound | None, limits: CriterionLimits
) -> BoolArray:
    """Return a matrix that is True where `higher[i]` exceeds `lower[j]` by more than `limits` allow.

    The gap and the ratios are taken at their confidence `bound`, or at the point estimates if it is None. `max_ratio`
    applies both to the rates and to their complements.
    """
    gaps = compute_pairwise_difference_bounds(higher, lower, bound) - FLOAT_TOLERANCE
    is_violation = gaps > (np.inf if limits.max is None else limits.max)
    if limits.max_ratio is not None:
        rate_excess = compute_pairwise_difference_bounds(higher, lower, bound, limits.max_ratio)
        complement_excess = compute_pairwise_difference_bounds(
            lower.complement, higher.complement, bound, limits.max_ratio
        )
        exceeds_ratio = np.maximum(rate_excess, complement_excess.swapaxes(-1, -2)) > FLOAT_TOLERANCE
        is_violation |= exceeds_ratio & (gaps > NEGLIGIBLE_GAP)
    return is_violation


@dataclass(frozen=True)
class PairwiseTests:
    """The tests of `limits` on all pairs of groups.

    Each property is a matrix of shape (..., group, group), whose element [i, j] tests whether group i has the higher
    rate and group j the lower. Leading axes stack several rates.
    """

    group_estimates: GroupEstimates
    """Every group must have a defined value."""
    limits: CriterionLimits
    min_group_size: int
    group_count: int
    """The number of groups to correct for, which includes those that are compared and not tested here."""
    rate_count: int = 1
    """The number of rates of the fairness notion, which is corrected for too."""

    @cached_property
    def _corrected_intervals(self) -> IntervalEstimates:
        return self.group_estimates.compute_intervals(compute_bonferroni_tail(self.group_count, self.rate_count))

    @cached_property
    def has_enough_rows(self) -> BoolArray:
        """True where the denominators of both rates are at least `min_group_size`."""
        is_large_enough = self.group_estimates.row_count >= self.min_group_size
        return is_large_enough[..., np.newaxis] & is_large_enough[..., np.newaxis, :]

    @cached_property
    def differences(self) -> FloatArray:
        """The differences of the point estimates, with -inf on the diagonal."""
        return compute_pairwise_difference_bounds(self._corrected_intervals, self._corrected_intervals, None)

    @cached_property
    def ratios(self) -> FloatArray:
        """The ratio of the rates or the inverse ratio of their complements, whichever is larger. For one rate only."""
        rates = self._corrected_intervals.value
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.fmax(np.divide.outer(rates, rates), np.divide.outer(1 - rates, 1 - rates).T)

    @cached_property
    def difference_lower_bounds(self) -> FloatArray:
        """The Bonferroni-corrected lower confidence bounds of `differences`."""
        return compute_pairwise_difference_bounds(self._corrected_intervals, self._corrected_intervals, Bound.LOWER)

    @cached_property
    def standardized_differences(self) -> FloatArray:
        """`differences` in units of their margin of error, with 0 on the diagonal."""
        gaps = np.where(np.isfinite(self.differences), self.differences, 0)
        return gaps / np.maximum(gaps - self.difference_lower_bounds, _MIN_MARGIN_OF_ERROR)

    @cached_property
    def violates_criterion(self) -> BoolArray:
        """True where the point estimates violate `limits`."""
        return find_limit_violations(self._corrected_intervals, self._corrected_intervals, None, self.limits)

    @cached_property
    def is_failing(self) -> BoolArray:
        """True where both groups have enough rows and even the corrected lower bound violates `limits`."""
        intervals = self._corrected_intervals
        return self.has_enough_rows & find_limit_violations(intervals, intervals, Bound.LOWER, self.limits)

    @cached_property
    def is_passing(self) -> BoolArray:
        """True where both groups have enough rows and the uncorrected upper bound meets `limits` in both orders."""
        intervals = self.group_estimates.compute_intervals(ALPHA)
        may_violate = find_limit_violations(intervals, intervals, Bound.UPPER, self.limits)
        return self.has_enough_rows & ~may_violate & ~may_violate.swapaxes(-1, -2)

    def is_robust_to_rows(self, unassigned: GroupEstimates) -> bool:
        """Return True if every pair would pass wherever the rows of the single group `unassigned` belong.

        In the worst case, those with the event join the higher group and the others join the lower.
        """
        estimates = self.group_estimates
        sizes = estimates.effective_size
        event_counts = estimates.value * sizes
        unassigned_rate = np.nan_to_num(unassigned.value)
        unassigned_sizes = unassigned.weight_sum * sizes / estimates.weight_sum
        added_events = unassigned_rate * unassigned_sizes
        added_non_events = (1 - unassigned_rate) * unassigned_sizes
        higher = IntervalEstimates.from_counts(event_counts + added_events, sizes + added_events, ALPHA)
        lower = IntervalEstimates.from_counts(event_counts, sizes + added_non_events, ALPHA)
        return not find_limit_violations(higher, lower, Bound.UPPER, self.limits).any()
