"""The verdict on a single value: exact for a count of the data, and by its confidence interval for the model."""

import math

from square_ai.evaluator.measure_runner import MeasurementContext
from square_ai.evaluator.measurement_statements import describe_measurement
from square_ai.evaluator.verdict_result import VerdictResult, make_not_assessed_result
from square_ai.messages import Message
from square_ai.records import Criterion, Interval, Verdict
from square_ai.settings import CriterionLimits, Settings
from square_ai.stats.tolerance import FLOAT_TOLERANCE
from square_ai.summaries import UNKNOWN, Confusion, GroupOutcomes, Scores
from square_ai.summaries.group_outcomes import GroupOutcomesView, RegressionResiduals, SubgroupOutcomes
from square_ai.summaries.probe_results import (
    FeatureSurveyResults,
    NearestNeighborPairs,
    PerturbationLossSummary,
    ProxyDetectionResults,
)
from square_ai.summaries.probe_summary import ProbeSummary

_MIN_REPORTED_ROW_FACTOR = 1.1
_MAX_FEASIBLE_ROW_FACTOR = 1000


def judge_measurement(context: MeasurementContext, criterion: Criterion, settings: Settings) -> VerdictResult:
    """Return the verdict on the value of `context`, or "not_assessed" if it is undefined."""
    value = context.measurement.value
    if value is None:
        return make_not_assessed_result(context.measurement.reason)
    beyond_chance = context.measurement.beyond_chance if criterion.warning else None
    is_violation = violates_limits(value if beyond_chance is None else beyond_chance, criterion)
    statement, groups = describe_measurement(context, criterion, settings)
    if context.measure.of_model:
        verdict, notes = _judge_estimate(value, context, criterion, settings.min_group)
        return VerdictResult(verdict, statement, violates_criterion=is_violation, notes=tuple(notes))
    if is_violation:
        return VerdictResult("fail", statement, violates_criterion=True, affected_groups=groups)
    return VerdictResult("pass", statement)


def violates_limits(value: float, limits: CriterionLimits) -> bool:
    """Return True if `value` is outside `limits`. Within `FLOAT_TOLERANCE` of a limit, it counts as equal to it."""
    return _is_too_low(value, limits) or _is_too_high(value, limits)


def _is_too_low(value: float, limits: CriterionLimits) -> bool:
    if limits.above is not None:
        return value <= limits.above + FLOAT_TOLERANCE
    return limits.min is not None and value < limits.min - FLOAT_TOLERANCE


def _is_too_high(value: float, limits: CriterionLimits) -> bool:
    return limits.max is not None and value > limits.max + FLOAT_TOLERANCE


def _judge_estimate(
    value: float, context: MeasurementContext, limits: CriterionLimits, min_row_count: int
) -> tuple[Verdict, list[Message]]:
    """Return the verdict on the estimate `value` of the model's behavior, and the notes that qualify it.

    It fails if its whole interval violates `limits`. It passes if the whole interval meets them and no warning applies.
    It is inconclusive, before either test, without an interval, with fewer than `min_row_count` rows, or if a probe
    requires independent rows and the data set has an independence warning.
    """
    interval, summary = context.measurement.interval, context.summary
    if interval is None:
        mismatch_warning = summary.model_mismatch_warning if isinstance(summary, ProbeSummary) else None
        return "inconclusive", [mismatch_warning or Message("findings.no_interval")]
    if _count_supporting_rows(context) < min_row_count:
        return "inconclusive", [Message("findings.insufficient_rows", min_row_count=min_row_count)]
    # One person's rows would be each other's nearest neighbors, and would be in both splits of a proxy classifier.
    independence_warning = context.dataset.validity_warnings.independence_warning
    if independence_warning and isinstance(summary, NearestNeighborPairs | ProxyDetectionResults):
        return "inconclusive", [independence_warning]

    lower_bound, upper_bound = interval
    warnings = _list_coverage_warnings(context)
    if _is_too_low(upper_bound, limits) or _is_too_high(lower_bound, limits):
        return "fail", warnings
    if warnings:
        return "inconclusive", warnings
    if _is_too_low(lower_bound, limits) or _is_too_high(upper_bound, limits):
        return "inconclusive", [_describe_row_factor(_estimate_row_factor(value, interval, limits))]
    return "pass", []


def _count_supporting_rows(context: MeasurementContext) -> float:
    """Return the row count that `min_group` applies to, or infinity if the measurement has none."""
    summary, denominator = context.summary, context.measurement.denominator
    if isinstance(summary, RegressionResiduals):
        return int(summary.outcomes.table[:, :UNKNOWN, :UNKNOWN].sum())
    # The denominator of the subgroup search counts comparisons, each of which has enough rows.
    if denominator is not None and not isinstance(summary, SubgroupOutcomes):
        return denominator
    # A value that is no simple ratio depends on the rows of every label.
    return summary.minority_label_count if isinstance(summary, Confusion | Scores) else math.inf


def _list_coverage_warnings(context: MeasurementContext) -> list[Message]:
    """Return the warnings on what the measurement of `context` does not cover. Any of them prevents a pass."""
    summary, validity = context.summary, context.dataset.validity_warnings
    warnings: list[Message | None] = [context.measurement.partial]
    if isinstance(summary, ProbeSummary):
        warnings += summary.coverage_warnings
        if isinstance(summary, PerturbationLossSummary):
            warnings.append(validity.label_warning)
        if not isinstance(summary, FeatureSurveyResults | ProxyDetectionResults):
            warnings.append(validity.prediction_warning)
    else:
        if context.measure.needs_label:
            warnings.append(validity.label_warning)
        if isinstance(summary, GroupOutcomesView):
            summary = summary.outcomes
        if isinstance(summary, GroupOutcomes):
            warnings.append(validity.prediction_warning if summary.has_predictions else validity.score_warning)
            warnings += validity.list_group_warnings(summary)
        else:
            warnings.append(validity.score_warning if isinstance(summary, Scores) else validity.prediction_warning)
    return [warning for warning in warnings if warning]


def _estimate_row_factor(value: float, interval: Interval, limits: CriterionLimits) -> float:
    """Return the factor by which the row count must grow for `interval` to exclude the limit nearest to `value`."""
    nearest_limit = min(
        (limit for limit in (limits.min, limits.above, limits.max) if limit is not None),
        key=lambda limit: abs(limit - value),
    )
    lower_bound, upper_bound = interval
    margin_of_error = value - lower_bound if nearest_limit < value else upper_bound - value
    # The margin of error is inversely proportional to the square root of the row count.
    return (margin_of_error / max(abs(nearest_limit - value), FLOAT_TOLERANCE)) ** 2


def _describe_row_factor(row_factor: float) -> Message:
    """Return the note that `row_factor` times the rows are needed or, if infeasible, that the value is on the limit."""
    if 1 <= row_factor < _MAX_FEASIBLE_ROW_FACTOR:
        return Message("findings.interval_spans_limit", row_factor=max(row_factor, _MIN_REPORTED_ROW_FACTOR))
    return Message("findings.estimate_on_limit")
