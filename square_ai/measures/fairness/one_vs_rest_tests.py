"""Hypothesis tests of each group's rates against those of all other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
from scipy.special import betainc, stdtr

from square_ai.measures.fairness.group_fairness import resolve_available_rates
from square_ai.stats.confidence_intervals import Bound
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import UNKNOWN, FloatArray, GroupedCounts, GroupOutcomes, IntArray
from square_ai.summaries.rate_definitions import ACCURACY, FPR, SELECTION_RATE, TPR, RateDefinition, is_higher_worse


class DisparityDirection(StrEnum):
    """The alternative hypothesis: the group's rate is higher, or lower. The values are suffixes of message codes."""

    HIGHER = auto()
    LOWER = auto()

    def apply_sign(self, differences: FloatArray) -> FloatArray:
        """Return `differences` with the sign that makes a deviation in this direction positive."""
        return differences if self is DisparityDirection.HIGHER else -differences


@dataclass(frozen=True)
class OneVsRestTest:
    """One-sided tests of `rate`, one for each of `group_indices`. The estimates and `p_values` are in that order."""

    outcomes: GroupOutcomes
    rate: RateDefinition
    direction: DisparityDirection
    group_indices: IntArray
    group_estimates: GroupEstimates
    rest_estimates: GroupEstimates
    p_values: FloatArray
    """Under the null hypothesis that the group has the same rate as the other rows."""

    @property
    def disparities(self) -> FloatArray:
        """Each group's difference from the other rows, which is positive in `direction`."""
        return self.direction.apply_sign(self.group_estimates.value - self.rest_estimates.value)

    @property
    def max_disparity(self) -> float:
        """The largest possible disparity: 1 for a rate, and the scale of its variable for a mean."""
        if isinstance(self.rate.event_or_variable, str):
            return self.outcomes.grouped_counts.variable_scalings[self.rate.event_or_variable].scale
        return 1.0

    def compute_disparity_bounds(
        self, bound: Bound, tail: float, selection: IntArray | slice = slice(None)
    ) -> FloatArray:
        """Return the square-and-add `bound` on `disparities[selection]`, at error probability `tail`."""
        group_intervals = self.group_estimates[selection].compute_intervals(tail)
        rest_intervals = self.rest_estimates[selection].compute_intervals(tail)
        group_bound = bound if self.direction is DisparityDirection.HIGHER else bound.opposite
        margins = np.hypot(
            group_intervals.get_margin_of_error(group_bound), rest_intervals.get_margin_of_error(group_bound.opposite)
        )
        return bound.apply_margin(self.disparities[selection], margins)


def run_one_vs_rest_tests(outcomes: GroupOutcomes, pooled_outcomes: GroupOutcomes) -> Iterator[OneVsRestTest]:
    """Yield the tests of the groups in `outcomes`, for each rate and each adverse direction.

    `pooled_outcomes` has all rows as one group. A group is tested only if both it and the other rows have at least
    `min_group_size` rows in the rate's denominator.
    """
    for rate in _select_tested_rates(outcomes.grouped_counts):
        pooled = rate.estimate_by_group(pooled_outcomes)[:1]
        estimates = rate.estimate_by_group(outcomes)[:UNKNOWN]
        smaller_row_counts = np.minimum(estimates.row_count, pooled.row_count - estimates.row_count)
        has_enough_rows = smaller_row_counts >= outcomes.min_group_size
        has_weight_on_both_sides = (estimates.effective_size > 0) & (estimates.weight_sum < pooled.weight_sum)
        group_indices = np.flatnonzero(outcomes.is_compared & has_enough_rows & has_weight_on_both_sides)

        for direction in _list_adverse_directions(rate, outcomes.grouped_counts):
            # A suppressed group is tested at the least adverse end of its range.
            least_adverse_end = Bound.LOWER if direction is DisparityDirection.HIGHER else Bound.UPPER
            group_estimates = estimates[group_indices].fix_at_limit(least_adverse_end)
            yield OneVsRestTest(
                outcomes=outcomes,
                rate=rate,
                direction=direction,
                group_indices=group_indices,
                group_estimates=group_estimates,
                rest_estimates=_estimate_rest(group_estimates, pooled),
                p_values=_compute_p_values(group_estimates, pooled, direction),
            )


def _select_tested_rates(counts: GroupedCounts) -> list[RateDefinition]:
    """Return the rates to test. Of a multiclass task's per-class rates, only those of the favourable class."""
    return [
        rate
        for rate in resolve_available_rates((SELECTION_RATE, TPR, FPR, ACCURACY), counts)
        if rate.target_class_name is None or rate.target_class_index == counts.favorable_class_index
    ]


def _list_adverse_directions(rate: RateDefinition, counts: GroupedCounts) -> list[DisparityDirection]:
    """Return the direction in which `rate` harms a group, or both directions if that is not known."""
    is_higher_adverse = is_higher_worse(rate, counts)
    if is_higher_adverse is None:
        return [DisparityDirection.HIGHER, DisparityDirection.LOWER]
    return [DisparityDirection.HIGHER if is_higher_adverse else DisparityDirection.LOWER]


def _estimate_rest(groups: GroupEstimates, pooled: GroupEstimates) -> GroupEstimates:
    """Return, for each of `groups`, the estimate over the rows of `pooled` that are outside it."""
    weight_sums = pooled.weight_sum - groups.weight_sum
    weight_shares = weight_sums / pooled.weight_sum
    values = (pooled.value * pooled.weight_sum - groups.value * groups.weight_sum) / weight_sums
    if pooled.standard_error is None:
        values, standard_errors = values.clip(0, 1), None
    else:
        # The pooled squared deviations include those of the other rows, so this is never an underestimate.
        standard_errors = pooled.standard_error / weight_shares
    return GroupEstimates(
        value=values,
        row_count=pooled.row_count - groups.row_count,
        weight_sum=weight_sums,
        effective_size=pooled.effective_size * weight_shares,
        standard_error=standard_errors,
    )


def _compute_p_values(groups: GroupEstimates, pooled: GroupEstimates, direction: DisparityDirection) -> FloatArray:
    """Return each group's one-sided p-value against `pooled`: exact binomial for a rate, Student's t for a mean."""
    sizes = groups.effective_size
    if groups.standard_error is None or pooled.standard_error is None:
        # A lower rate is a higher rate of the complementary event.
        rates = groups.value if direction is DisparityDirection.HIGHER else 1 - groups.value
        expected_rate = pooled.value if direction is DisparityDirection.HIGHER else 1 - pooled.value
        event_counts = rates * sizes
        return np.where(event_counts > 0, betainc(event_counts, sizes - event_counts + 1, expected_rate), 1)
    # For a skewed variable, the group's standard error is too small in one direction and the pooled one in the other.
    standard_errors = np.maximum(groups.standard_error, pooled.standard_error * np.sqrt(pooled.effective_size / sizes))
    differences = direction.apply_sign(groups.value - pooled.value)
    t_statistics = np.divide(differences, standard_errors, out=np.zeros(len(sizes)), where=standard_errors > 0)
    return np.asarray(stdtr(np.maximum(sizes - 1, 1), -t_statistics))
