"""Robustness: how a model's predictions and errors change when its inputs are perturbed."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri, stdtrit

from square_ai.measures.measure_registry import measure
from square_ai.measures.probe_result_builders import attach_probe_caveats, build_event_rate_part, estimate_event_rate
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message, join_sentences
from square_ai.records import Interval, MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.stats.confidence_intervals import ALPHA, Bound, IntervalEstimates
from square_ai.summaries.probe_results import (
    MissingInputFailures,
    PerturbationLoss,
    PerturbationLossSummary,
    PerturbationResults,
)
from square_ai.tasks import CLASSIFICATION, REGRESSION
from square_ai.tasks.loss_functions import ABSOLUTE_LOSS, ZERO_ONE_LOSS

_IntervalEstimator = Callable[[PerturbationLoss, float], Interval]
"""Returns the confidence interval of a perturbation's mean loss increase, given the error probability per bound."""
_CHANGE_RATE_DISPLAY = DisplayOptions(part_heading="Disturbed alone", value_heading="Changed")


@measure(
    "robustness.noise",
    title="Predictions changed by noise",
    needs=PerturbationResults,
    better="lower",
    when=lambda perturbation: perturbation.kind == "noise",
    counts=Message("measure_inputs.ratio_changed_by_noise"),
    section=DossierSection.ROBUSTNESS,
    display=_CHANGE_RATE_DISPLAY,
)
@attach_probe_caveats
def noise(perturbation: PerturbationResults) -> MeasureResult:
    """The share of predictions that change when every numeric feature is measured a little wrongly.

    Formula: changed predictions / rows, with normal noise of `noise_scale` standard deviations. Whole numbers stay
    whole, and all stay within the sample's range.

    Undefined when no feature is numeric, or the model fails on the disturbed rows.
    """
    return _estimate_change_rate(perturbation)


@measure(
    "robustness.missing_values",
    title="Predictions changed by missing values",
    needs=PerturbationResults,
    better="lower",
    when=lambda perturbation: perturbation.kind == "missing_values",
    counts=Message("measure_inputs.ratio_changed_by_missing_values"),
    section=DossierSection.ROBUSTNESS,
    display=_CHANGE_RATE_DISPLAY,
)
@attach_probe_caveats
def missing_values(perturbation: PerturbationResults) -> MeasureResult:
    """The share of predictions that change, or are not given, when some of the inputs go missing.

    Formula: changed predictions / rows, with each cell emptied with the chance `missing_share`.

    Undefined when the model fails on missing values.
    """
    return _estimate_change_rate(perturbation)


@measure(
    "robustness.missing_value_failures",
    title="Model failures on missing values",
    needs=MissingInputFailures,
    better="lower",
    counts=Message("robustness.ratio_without_prediction"),
    section=DossierSection.ROBUSTNESS,
    display=DisplayOptions(order=1, part_heading="Missing feature", value_heading="No prediction"),
)
@attach_probe_caveats
def missing_value_failures(failures: MissingInputFailures) -> MeasureResult:
    """The share of rows for which the model raises an exception or returns no prediction when a feature is missing.

    Formula: rows that get no prediction with some one feature emptied / rows. An exception counts for every row of
    the call.

    Undefined when no row has a prediction.
    """
    parts = sorted(map(build_event_rate_part, failures.counts_by_feature), key=lambda part: -(part.value or 0))
    remark = Message("robustness.missing_value_failure", failure=failures.failure) if failures.failure else None
    return estimate_event_rate(failures.overall_counts).with_changes(remark=remark, parts=tuple(parts))


@measure(
    "robustness.swapped_categories",
    title="Predictions changed by swapped categories",
    needs=PerturbationResults,
    better="lower",
    when=lambda perturbation: perturbation.kind == "swapped_categories",
    counts=Message("measure_inputs.ratio_changed_by_swapped_categories"),
    section=DossierSection.ROBUSTNESS,
    display=_CHANGE_RATE_DISPLAY,
)
@attach_probe_caveats
def swapped_categories(perturbation: PerturbationResults) -> MeasureResult:
    """The share of predictions that change when some categories are recorded wrongly.

    Formula: changed predictions / rows, with each categorical cell replaced, with the chance `swapped_share`, by that
    of a random row in another category.

    Undefined when no feature is categorical, or the model fails on the disturbed rows.
    """
    return _estimate_change_rate(perturbation)


@measure(
    "robustness.lost_accuracy",
    title="Accuracy lost to disturbed inputs",
    needs=PerturbationLossSummary,
    range=(-1, 1),
    better="lower",
    when=lambda summary: summary.loss_function == ZERO_ONE_LOSS,
    tasks=CLASSIFICATION,
    section=DossierSection.ROBUSTNESS,
    display=DisplayOptions(order=-1, part_heading="Disturbance", value_heading="Accuracy lost"),
)
@attach_probe_caveats
def lost_accuracy(summary: PerturbationLossSummary) -> MeasureResult:
    """How much accuracy the model loses under the worst of noise, missing values and swapped categories.

    Formula: the highest (right predictions that turn wrong − wrong ones that turn right) / labelled rows.

    Undefined when no row has a label, or the model fails under every disturbance.
    """
    return _estimate_max_loss_increase(summary, _compute_paired_proportion_interval, _describe_accuracy_change)


@measure(
    "robustness.added_error",
    title="Error added by disturbed inputs",
    needs=PerturbationLossSummary,
    range=(None, None),
    better="lower",
    when=lambda summary: summary.loss_function == ABSOLUTE_LOSS,
    tasks=REGRESSION,
    supply=Message("measure_inputs.added_error"),
    section=DossierSection.ROBUSTNESS,
    display=DisplayOptions(order=-1, part_heading="Disturbance", value_heading="Error added"),
)
@attach_probe_caveats
def added_error(summary: PerturbationLossSummary) -> MeasureResult:
    """How much a regression's error grows, in the label's units, under the worst of noise, missing values and swapped
    categories.

    Formula: the highest mean of |disturbed prediction − label| − |prediction − label|.

    Undefined when no row has a label, or the model fails under every disturbance.
    """
    return _estimate_max_loss_increase(summary, _compute_student_t_interval, _describe_absolute_error_change)


def _estimate_change_rate(perturbation: PerturbationResults) -> MeasureResult:
    """Return the share of changed predictions, with each feature's share as a part, in descending order."""
    parts = sorted(map(build_event_rate_part, perturbation.counts_by_feature), key=lambda part: -(part.value or 0))
    remark = None
    if len(parts) > 1 and parts[0].value:
        remark = Message("robustness.most_sensitive_feature", feature=parts[0].name, change_rate=parts[0].value)
    return estimate_event_rate(perturbation.overall_counts).with_changes(remark=remark, parts=tuple(parts))


def _estimate_max_loss_increase(
    summary: PerturbationLossSummary,
    compute_interval: _IntervalEstimator,
    describe_change: Callable[[PerturbationLoss], Message],
) -> MeasureResult:
    """Return the highest mean loss increase among the perturbations, with each of them as a part.

    `describe_change` returns the remark on the worst perturbation.
    """
    measured_losses = [loss for loss in summary.losses if not loss.undefined_reason]
    failure_reasons = [loss.undefined_reason for loss in summary.losses if loss.undefined_reason]
    if not measured_losses:
        return undefined(failure_reasons[0])

    worst_loss = max(measured_losses, key=_compute_mean_increase)
    # Any perturbation can raise the lower bound of the maximum, so only that bound is Bonferroni-corrected.
    corrected_tail = ALPHA / 2 / len(measured_losses)
    lower_bound = max(compute_interval(loss, corrected_tail)[0] for loss in measured_losses)
    upper_bound: float | None = max(compute_interval(loss, ALPHA / 2)[1] for loss in measured_losses)
    remark = describe_change(worst_loss)
    if failure_reasons:
        # A perturbation that could not be measured may cause any loss, so the others must not produce a pass.
        upper_bound = summary.loss_function.upper_bound
        remark = join_sentences([remark, Message("robustness.unmeasured_perturbation", reason=failure_reasons[0])])
    return MeasureResult(
        value=_compute_mean_increase(worst_loss),
        interval=None if upper_bound is None else (lower_bound, upper_bound),
        remark=remark,
        parts=tuple(_build_loss_part(loss, compute_interval) for loss in summary.losses),
    )


def _build_loss_part(loss: PerturbationLoss, compute_interval: _IntervalEstimator) -> MeasurementPart:
    title = Message(f"robustness.title_{loss.kind}")
    if loss.undefined_reason:
        return MeasurementPart(name=loss.kind, title=title, value=None, reason=loss.undefined_reason)
    return MeasurementPart(
        name=loss.kind, title=title, value=_compute_mean_increase(loss), interval=compute_interval(loss, ALPHA / 2)
    )


def _compute_mean_increase(loss: PerturbationLoss) -> float:
    """Return the mean change in a row's loss under the perturbation. It is negative if the loss decreases."""
    return (loss.error_increase_sum - loss.error_decrease_sum) / loss.effective_size


def _compute_paired_proportion_interval(loss: PerturbationLoss, tail: float) -> Interval:
    """Return the interval of the share of predictions that become wrong minus the share that become right.

    It squares and adds the two shares' margins of error, plus a term for their covariance: no row is in both.
    """
    shares = IntervalEstimates.from_counts(
        [loss.error_increase_sum, loss.error_decrease_sum], loss.effective_size, tail
    )
    covariance_term = 2 * ndtri(tail) ** 2 * shares.value.prod() / loss.effective_size

    def compute_margin(bound: Bound) -> float:
        increase_margin, _ = shares.get_margin_of_error(bound)
        _, decrease_margin = shares.get_margin_of_error(bound.opposite)
        return float(np.sqrt(increase_margin**2 + decrease_margin**2 + covariance_term))

    mean = _compute_mean_increase(loss)
    return max(mean - compute_margin(Bound.LOWER), -1.0), min(mean + compute_margin(Bound.UPPER), 1.0)


def _compute_student_t_interval(loss: PerturbationLoss, tail: float) -> Interval:
    """Return Student's interval of the mean change in loss, at error probability `tail` per bound."""
    mean = _compute_mean_increase(loss)
    degrees_of_freedom = max(loss.effective_size - 1, 1)
    variance_of_mean = max(loss.squared_change_sum / loss.effective_size - mean**2, 0) / degrees_of_freedom
    margin = float(stdtrit(degrees_of_freedom, 1 - tail) * np.sqrt(variance_of_mean))
    return mean - margin, mean + margin


def _describe_accuracy_change(loss: PerturbationLoss) -> Message:
    perturbed_error = loss.baseline_error + _compute_mean_increase(loss)
    return Message(
        "robustness.accuracy_change",
        perturbation=Message(f"robustness.perturbation_{loss.kind}"),
        baseline_accuracy=1 - loss.baseline_error,
        perturbed_accuracy=1 - perturbed_error,
    )


def _describe_absolute_error_change(loss: PerturbationLoss) -> Message:
    return Message(
        "robustness.absolute_error_change",
        perturbation=Message(f"robustness.perturbation_{loss.kind}"),
        baseline_error=loss.baseline_error,
        perturbed_error=loss.baseline_error + _compute_mean_increase(loss),
    )
