"""Constant model outputs, which give every group the same rates and so are no evidence of fairness."""

from square_ai.evaluator.measure_runner import MeasurementContext
from square_ai.evaluator.verdict_result import VerdictResult, make_not_assessed_result
from square_ai.messages import Message
from square_ai.records.measure_metadata import DossierSection
from square_ai.settings import Settings
from square_ai.summaries import UNKNOWN, GroupOutcomes
from square_ai.summaries.grouped_counts import CONSTANT_VARIABLE
from square_ai.summaries.probe_results import FeatureSurveyResults, ProxyDetectionResults

_RELATIVE_VARIANCE_TOLERANCE = 1e-11
"""A variance under this fraction of the mean square is rounding error."""


def discard_vacuous_verdict(result: VerdictResult, context: MeasurementContext, settings: Settings) -> VerdictResult:
    """Return "not_assessed" if `context` measures the fairness of constant outputs, and otherwise `result`.

    A pass is also discarded if fewer than `min_group` rows have another prediction than the majority.
    """
    if context.measure.family != "fairness" or isinstance(
        context.summary, FeatureSurveyResults | ProxyDetectionResults
    ):
        return result
    outcomes = context.dataset.pooled_outcomes
    if outcomes is None:
        return result

    if not outcomes.grouped_counts.task.has_classes:
        reason = Message("fairness.constant_predictions") if _is_constant_variable(outcomes, "prediction") else None
    elif context.measure.section is DossierSection.SCORE_GAPS:
        reason = Message("fairness.constant_scores") if _is_constant_variable(outcomes, "score") else None
    else:
        reason = _describe_constant_classes(outcomes, settings, is_pass=result.verdict == "pass")
    return make_not_assessed_result(reason) if reason else result


def _describe_constant_classes(outcomes: GroupOutcomes, settings: Settings, *, is_pass: bool) -> Message | None:
    """Return the reason why the predicted classes support no verdict, or None if they vary enough."""
    class_counts = outcomes.table.sum(axis=(0, 1))[:UNKNOWN]
    if not class_counts.any():
        return None
    minority_count = class_counts.sum() - class_counts.max()
    if minority_count:
        if is_pass and minority_count < settings.min_group:
            return Message("fairness.nearly_constant_predictions", min_row_count=settings.min_group)
        return None
    if settings.cutoff is not None and not settings.prediction:
        return Message("fairness.constant_thresholded_scores")
    return Message("fairness.constant_predictions")


def _is_constant_variable(outcomes: GroupOutcomes, variable: str) -> bool:
    """Return whether the numeric `variable` has values, and their variance is zero."""
    counts = outcomes.grouped_counts
    if variable not in counts.variable_scalings:
        return False
    has_value = outcomes.entries.codes["band" if variable == "score" else "prediction"] != UNKNOWN
    sums = outcomes.sum_entries(has_value).sum(axis=0)
    total_weight = sums[counts.get_second_moment_index(CONSTANT_VARIABLE, CONSTANT_VARIABLE)]
    if not total_weight:
        return False
    mean = sums[counts.get_second_moment_index(CONSTANT_VARIABLE, variable)] / total_weight
    mean_square = sums[counts.get_second_moment_index(variable, variable)] / total_weight
    return bool(mean_square - mean**2 <= _RELATIVE_VARIANCE_TOLERANCE * mean_square)
