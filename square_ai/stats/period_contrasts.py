"""Contrasts between the start and the end of a time series of independent estimates."""

from typing import NamedTuple

import numpy as np

from square_ai.stats.array_types import FloatArray
from square_ai.stats.confidence_intervals import IntervalEstimates


class PeriodContrast(NamedTuple):
    """The coefficients that give each series' level at its start and its end. Both have shape (series, periods)."""

    start: FloatArray
    end: FloatArray


def build_last_period_contrast(weights: FloatArray) -> PeriodContrast:
    """Return the contrast of the last period with the weighted mean of the earlier ones.

    `weights` has shape (series, periods), and is 0 where a period is omitted. Each series needs two periods.
    """
    is_last = np.arange(weights.shape[1]) == _get_used_times(weights)[1]
    earlier_weights = np.where(is_last, 0, weights)
    return PeriodContrast(start=earlier_weights / earlier_weights.sum(axis=1, keepdims=True), end=is_last * 1.0)


def build_trend_contrast(weights: FloatArray) -> PeriodContrast:
    """Return the contrast of the weighted least-squares line's values at the last and the first period.

    `weights` is as for `build_last_period_contrast`.
    """
    times = np.arange(weights.shape[1])
    shares = weights / weights.sum(axis=1, keepdims=True)
    mean_times = (shares * times).sum(axis=1, keepdims=True)
    centered_times = times - mean_times
    slope_coefficients = shares * centered_times / (shares * centered_times**2).sum(axis=1, keepdims=True)
    first_times, last_times = _get_used_times(weights)
    return PeriodContrast(
        start=shares + (first_times - mean_times) * slope_coefficients,
        end=shares + (last_times - mean_times) * slope_coefficients,
    )


def combine_estimates(coefficients: FloatArray, estimates: IntervalEstimates) -> IntervalEstimates:
    """Return Σ `coefficients` · `estimates` over the last axis, with bounds by squaring and adding the margins."""
    shifts_at_lower = coefficients * (estimates.lower_bound - estimates.value)
    shifts_at_upper = coefficients * (estimates.upper_bound - estimates.value)
    value = (coefficients * estimates.value).sum(axis=-1)
    return IntervalEstimates(
        value,
        lower_bound=value - np.linalg.norm(np.minimum(shifts_at_lower, shifts_at_upper), axis=-1),
        upper_bound=value + np.linalg.norm(np.maximum(shifts_at_lower, shifts_at_upper), axis=-1),
    )


def _get_used_times(weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the indices of each series' first and last period with a positive weight, with shape (series, 1)."""
    times = np.where(weights > 0, np.arange(weights.shape[1]), np.nan)
    return np.nanmin(times, axis=1, keepdims=True), np.nanmax(times, axis=1, keepdims=True)
