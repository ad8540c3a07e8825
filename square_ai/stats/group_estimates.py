"""Point estimates of a rate or a mean by group, with the sample sizes that their confidence intervals need."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from square_ai.stats.array_types import FloatArray, IntArray
from square_ai.stats.confidence_intervals import Bound, IntervalEstimates, compute_clopper_pearson_bounds

_UNBOUNDED_LIMIT = 1e100
"""Replaces an infinite confidence bound, so that sums of squared margins stay finite."""
_MAX_FINITE_LIMIT = _UNBOUNDED_LIMIT / 1e10
"""A bound of at least this magnitude derives from `_UNBOUNDED_LIMIT`."""
_MIN_SIZE_FOR_VARIANCE = 1.5
"""An effective size up to this amounts to a single observation, which gives no estimate of the variance."""


@dataclass(frozen=True)
class GroupEstimates:
    """A rate, its odds, or a mean. All arrays have shape (..., group_count)."""

    value: FloatArray
    """NaN where the denominator is 0."""
    row_count: IntArray
    """The unweighted number of rows in the denominator."""
    weight_sum: FloatArray
    effective_size: FloatArray
    """The number of independent, equally weighted rows that would give the same precision."""
    event_count: IntArray | None = None
    """The unweighted number of rows in a rate's numerator; None for a mean."""
    standard_error: FloatArray | None = None
    """The standard error of a mean; None for a rate."""
    is_odds: bool = False
    value_range: tuple[float, float] | None = None
    """The minimum and maximum of a bounded mean, to which its interval is clipped."""
    rate_limits: tuple[FloatArray, FloatArray] | None = None
    """The lowest and the highest rate that each group can have, if some rates are known only as ranges."""

    def __getitem__(self, index: Any) -> Self:
        """Apply the NumPy `index` to every array."""
        return type(self)(
            value=self.value[index],
            row_count=self.row_count[index],
            weight_sum=self.weight_sum[index],
            effective_size=self.effective_size[index],
            event_count=None if self.event_count is None else self.event_count[index],
            standard_error=None if self.standard_error is None else self.standard_error[index],
            is_odds=self.is_odds,
            value_range=self.value_range,
            rate_limits=None if self.rate_limits is None else (self.rate_limits[0][index], self.rate_limits[1][index]),
        )

    def fix_at_limit(self, bound: Bound) -> Self:
        """Return the estimates with each rate at the end `bound` of its range. It does not apply to odds."""
        if self.rate_limits is None:
            return self
        min_rates, max_rates = self.rate_limits
        return replace(self, value=min_rates if bound is Bound.LOWER else max_rates, rate_limits=None)

    @classmethod
    def from_event_sums(cls, event_sums: tuple[FloatArray, ...], non_event_sums: tuple[FloatArray, ...]) -> Self:
        """Return the weighted rate of an event.

        Each argument holds three arrays, over the rows with and without the event respectively: the row counts, the
        sums of the weights, and the sums of the squared weights.
        """
        event_count, event_weight, event_squared_weight = event_sums
        non_event_count, non_event_weight, non_event_squared_weight = non_event_sums
        row_count = event_count + non_event_count
        weight_sum = event_weight + non_event_weight
        squared_weight_sum = event_squared_weight + non_event_squared_weight
        with np.errstate(divide="ignore", invalid="ignore"):
            rate = event_weight / weight_sum
            squared_residual_sum = event_squared_weight * (1 - rate) ** 2 + non_event_squared_weight * rate**2
            kish_size_per_weight = weight_sum / squared_weight_sum
            linearized_size_per_weight = rate * (1 - rate) / squared_residual_sum * weight_sum
            # Kish's size is too large if the weights correlate with the event, as after sampling on the label.
            weighted_size = np.fmin(kish_size_per_weight, linearized_size_per_weight) * weight_sum
        has_unit_weights = (row_count == weight_sum) & (row_count == squared_weight_sum)
        return cls(
            value=rate,
            row_count=row_count.astype(np.int64),
            weight_sum=weight_sum,
            effective_size=np.where(has_unit_weights, row_count, np.nan_to_num(weighted_size)),
            event_count=event_count.astype(np.int64),
        )

    def to_odds(self) -> Self:
        """Return the estimates of rate / (1 - rate), with NaN where the rate is 1."""
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = np.where(self.value < 1, self.value / (1 - self.value), np.nan)
        return replace(self, value=odds, is_odds=True)

    def compute_intervals(self, tail: float) -> IntervalEstimates:
        """Return the estimates with bounds that each exclude the true value with probability `tail`.

        A mean gets Student's t interval. A rate or its odds gets the Clopper-Pearson interval at the effective size.
        An infinite bound is returned as a very large number, which `make_finite_interval` recognizes.
        """
        if self.standard_error is not None:
            return self._compute_t_intervals(self.standard_error, tail)
        if self.rate_limits is not None:
            return self._compute_range_intervals(*self.rate_limits, tail)
        rate = self.value / (1 + self.value) if self.is_odds else self.value
        with np.errstate(invalid="ignore"):
            intervals = IntervalEstimates.from_counts(rate * self.effective_size, self.effective_size, tail)
        lower_bound, upper_bound = intervals.lower_bound, intervals.upper_bound
        if self.is_odds:
            lower_bound, upper_bound = _to_finite_odds(lower_bound), _to_finite_odds(upper_bound)
        return IntervalEstimates(self.value, lower_bound, upper_bound)

    def _compute_range_intervals(self, min_rates: FloatArray, max_rates: FloatArray, tail: float) -> IntervalEstimates:
        """Return intervals from the lower confidence bound of `min_rates` to the upper one of `max_rates`."""
        with np.errstate(invalid="ignore"):
            lower_bound, _ = compute_clopper_pearson_bounds(min_rates * self.effective_size, self.effective_size, tail)
            _, upper_bound = compute_clopper_pearson_bounds(max_rates * self.effective_size, self.effective_size, tail)
        if self.is_odds:
            lower_bound, upper_bound = _to_finite_odds(lower_bound), _to_finite_odds(upper_bound)
            min_rates, max_rates = _to_finite_odds(min_rates), _to_finite_odds(max_rates)
        return IntervalEstimates(self.value, lower_bound, upper_bound, value_limits=(min_rates, max_rates))

    def _compute_t_intervals(self, standard_error: FloatArray, tail: float) -> IntervalEstimates:
        degrees_of_freedom = np.maximum(self.effective_size - 1, 1)
        margin = stdtrit(degrees_of_freedom, 1 - tail) * standard_error
        margin = np.where(self.effective_size > _MIN_SIZE_FOR_VARIANCE, margin, _UNBOUNDED_LIMIT)
        minimum, maximum = self.value_range or (-np.inf, np.inf)
        return IntervalEstimates(
            self.value,
            lower_bound=np.maximum(self.value - margin, minimum),
            upper_bound=np.minimum(self.value + margin, maximum),
        )


def _to_finite_odds(rate: FloatArray) -> FloatArray:
    """Return rate / (1 - rate), with `_UNBOUNDED_LIMIT` where `rate` is 1."""
    return rate / np.maximum(1 - rate, 1 / _UNBOUNDED_LIMIT)


def make_finite_interval(lower_bound: float, upper_bound: float) -> tuple[float, float] | None:
    """Return the two bounds as Python floats, or None if the interval is unbounded."""
    is_bounded = max(-lower_bound, upper_bound) < _MAX_FINITE_LIMIT
    return (float(lower_bound), float(upper_bound)) if is_bounded else None
