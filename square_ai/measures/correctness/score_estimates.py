"""Confidence intervals for the means and calibration errors that are computed from scores."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from square_ai.records import Interval
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.tolerance import FLOAT_TOLERANCE
from square_ai.summaries import FloatArray


class ScalarEstimate(NamedTuple):
    """A point estimate with its confidence bounds."""

    value: float
    lower_bound: float
    upper_bound: float

    @property
    def interval(self) -> Interval:
        return self.lower_bound, self.upper_bound


class CalibrationBins(NamedTuple):
    """The non-empty score bins of one population. Each array has shape (bin_count,)."""

    positive_rates: FloatArray
    mean_scores: FloatArray
    weight_sums: FloatArray
    effective_sizes: FloatArray


def estimate_bounded_mean(values: FloatArray, row_counts: FloatArray, max_value: float = 1) -> ScalarEstimate:
    """Return the mean of `values`, which lie in [0, `max_value`] and occur `row_counts` times, with 95% bounds.

    The sample variance misses rare extreme values that were not sampled, so each bound adds one row at its own extreme.
    This is Gaffke's bound, approximated by a beta distribution with the same moments. For values of 0 and 1 it equals
    the Clopper-Pearson bound.
    """
    row_count = float(row_counts.sum())
    scaled_sum = float((values * row_counts).sum()) / max_value
    scaled_square_sum = (values**2 * row_counts).sum() / max_value**2

    def compute_quantile(added_value: int, probability: float) -> float:
        """Return a quantile of the scaled mean after adding one row with `added_value`, which is 0 or 1."""
        mean = (scaled_sum + added_value) / (row_count + 1)
        variance = ((scaled_square_sum + added_value) / (row_count + 1) - mean**2) / (row_count + 2)
        if variance < 1e-18 or mean > 1 - FLOAT_TOLERANCE:  # A point mass, up to rounding error.
            return mean
        concentration = mean * (1 - mean) / variance - 1
        return float(betaincinv(mean * concentration, (1 - mean) * concentration, probability))

    scaled_mean = scaled_sum / row_count
    return ScalarEstimate(
        value=max_value * scaled_mean,
        lower_bound=max_value * min(compute_quantile(0, ALPHA / 2), scaled_mean),
        upper_bound=max_value * max(compute_quantile(1, 1 - ALPHA / 2), scaled_mean),
    )


def estimate_calibration_error(bins: CalibrationBins, tail: float = ALPHA / 2) -> ScalarEstimate:
    """Return the weighted mean of |positive rate − mean score| over `bins`, at error probability `tail` per bound."""
    error = float(np.average(np.abs(bins.positive_rates - bins.mean_scores), weights=bins.weight_sums))
    # Laplace smoothing keeps the variance positive in a bin that has only one label.
    smoothed_rates = (bins.positive_rates * bins.effective_sizes + 1) / (bins.effective_sizes + 2)
    standard_errors = np.sqrt(smoothed_rates * (1 - smoothed_rates) / bins.effective_sizes)
    noise_scales = bins.weight_sums / bins.weight_sums.sum() * standard_errors
    # Each bin's absolute sampling error is half-normal. The margin is an upper quantile of their sum.
    noise_mean = np.sqrt(2 / np.pi) * noise_scales.sum()
    noise_deviation = np.sqrt((1 - 2 / np.pi) * noise_scales @ noise_scales)
    margin = float(noise_mean + ndtri(1 - tail) * noise_deviation)
    return ScalarEstimate(error, max(error - margin, 0), min(error + margin, 1))
