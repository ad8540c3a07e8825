"""Functional correctness of a regression. An error is the prediction minus the label."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from square_ai.measures.disparity import compute_pooled_rate
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DisplayOptions
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.tolerance import FLOAT_TOLERANCE
from square_ai.summaries import POSITIVE, FloatArray, GroupedCounts
from square_ai.summaries.group_outcomes import RegressionResiduals
from square_ai.summaries.grouped_counts import CONSTANT_VARIABLE, SumColumn
from square_ai.summaries.rate_definitions import MAE, MEAN_ERROR, OneVsRestCodes, compute_weighted_sum_variance

_MAX_LOG_MARGIN = 50
"""Caps a margin of error on the log scale, so that its exponential cannot overflow."""


@measure(
    "correctness.mae",
    title="Mean absolute error",
    needs=RegressionResiduals,
    range=(0, None),
    better="lower",
    display=DisplayOptions(headline=True),
)
def mae(residuals: RegressionResiduals) -> MeasureResult:
    """How far a prediction is from its label on average, in the label's units.

    Formula: the mean of |prediction − label|.

    Undefined when no row has both.
    """
    return _with_log_scale_interval(compute_pooled_rate(residuals.outcomes, MAE))


@measure(
    "correctness.rmse", title="Root mean squared error", needs=RegressionResiduals, range=(0, None), better="lower"
)
def rmse(residuals: RegressionResiduals) -> MeasureResult:
    """The typical size of an error, in which large ones count for more.

    Formula: √(the mean of (prediction − label)²).

    Undefined when no row has both.
    """
    mse_definition = replace(MAE, kind="mse", event_or_variable="squared_error")
    mse = _with_log_scale_interval(compute_pooled_rate(residuals.outcomes, mse_definition))
    if mse.value is None:
        return mse
    interval = tuple(map(math.sqrt, mse.interval)) if mse.interval else None
    return MeasureResult(value=math.sqrt(mse.value), interval=interval)


@measure("correctness.mean_error", title="Mean error", needs=RegressionResiduals, range=(None, None), better=None)
def mean_error(residuals: RegressionResiduals) -> MeasureResult:
    """Whether the predictions run high or low, in the label's units.

    Formula: the mean of prediction − label.

    Undefined when no row has both.
    """
    return compute_pooled_rate(residuals.outcomes, MEAN_ERROR)


@measure(
    "correctness.r2",
    title="Variance explained (R²)",
    needs=RegressionResiduals,
    range=(None, 1),
    risk_grading="zero_is_chance",
)
def r2(residuals: RegressionResiduals) -> MeasureResult:
    """How much better the predictions are than always giving the mean label. 0 is no better, and 1 is perfect.

    Formula: 1 − Σ (prediction − label)² / Σ (label − mean label)², with limits by the delta method on the log scale.

    Undefined when the labels are all the same.
    """
    outcomes = residuals.outcomes
    counts = outcomes.grouped_counts
    has_label_and_prediction = MAE.denominator_filter(OneVsRestCodes(outcomes.entries.codes, POSITIVE))
    sums, _unknown_group_sums = outcomes.sum_entries(has_label_and_prediction)
    if not sums[SumColumn.WEIGHT]:
        return undefined(MAE.undefined_reason)

    mean_label, mean_squared_label, mse = (
        sums[counts.get_first_moment_index(variable)] / sums[SumColumn.WEIGHT]
        for variable in ("label", "squared_label", "squared_error")
    )
    label_variance = mean_squared_label - mean_label**2
    if label_variance <= FLOAT_TOLERANCE * mean_squared_label:
        return undefined(Message("correctness.constant_labels"))
    if not mse:
        return MeasureResult(value=1, interval=(1, 1))

    unexplained_share = mse / label_variance
    # The influence of a row on log(unexplained_share), as a linear combination of the summed variables.
    influence_coefficients = {
        "squared_error": 1 / mse,
        "squared_label": -1 / label_variance,
        "label": 2 * mean_label / label_variance,
        CONSTANT_VARIABLE: -(mean_label**2) / label_variance,
    }
    log_margin = _compute_delta_method_margin(sums, counts, influence_coefficients)
    if log_margin is None:
        return MeasureResult(value=1 - unexplained_share)
    factor = np.exp(log_margin)
    interval = 1 - unexplained_share * factor, 1 - unexplained_share / factor
    return MeasureResult(value=1 - unexplained_share, interval=interval)


def _compute_delta_method_margin(
    sums: FloatArray, counts: GroupedCounts, influence_coefficients: dict[str, float]
) -> float | None:
    """Return the 95% margin of error of a statistic with the given influence function, over the rows in `sums`.

    Return None if there is less than one degree of freedom. The mean label and the statistic take one each.
    """
    weight_sum = sums[SumColumn.WEIGHT]
    effective_size = weight_sum**2 / sums[SumColumn.SQUARED_WEIGHT]
    degrees_of_freedom = effective_size - 2
    if degrees_of_freedom < 1:
        return None
    sum_variance = compute_weighted_sum_variance(sums, counts, influence_coefficients)
    standard_error = np.sqrt(sum_variance * effective_size / degrees_of_freedom) / weight_sum
    return float(stdtrit(degrees_of_freedom, 1 - ALPHA / 2) * standard_error)


def _with_log_scale_interval(mean: MeasureResult) -> MeasureResult:
    """Return `mean` with an interval that is symmetric on the log scale, since error magnitudes are right-skewed."""
    if not mean.value or not mean.interval:
        return mean
    _, upper_bound = mean.interval
    log_margin = min((upper_bound - mean.value) / mean.value, _MAX_LOG_MARGIN)
    factor = math.exp(log_margin)
    return MeasureResult(value=mean.value, interval=(mean.value / factor, mean.value * factor))
