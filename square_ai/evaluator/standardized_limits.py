"""The verdict on a regression's value against limits that are stated in standard deviations of the label."""

import math
from dataclasses import replace

from square_ai.evaluator.measure_runner import MeasurementContext
from square_ai.evaluator.threshold_verdict import judge_measurement
from square_ai.evaluator.verdict_result import VerdictResult, make_not_assessed_result
from square_ai.messages import Message, join_sentences
from square_ai.records import Criterion
from square_ai.settings import Settings
from square_ai.stats.tolerance import FLOAT_TOLERANCE
from square_ai.summaries import POSITIVE, GroupOutcomes
from square_ai.summaries.group_outcomes import GroupOutcomesView
from square_ai.summaries.grouped_counts import SumColumn
from square_ai.summaries.rate_definitions import OneVsRestCodes


def judge_standardized(context: MeasurementContext, criterion: Criterion, settings: Settings) -> VerdictResult:
    """Return the verdict on `context` after converting `criterion.max` to the label's units.

    The unit is the standard deviation of the labels or, in a data set without labels, of the predictions.
    """
    outcomes = context.summary.outcomes if isinstance(context.summary, GroupOutcomesView) else context.summary
    assert isinstance(outcomes, GroupOutcomes)
    assert criterion.max is not None
    value = context.measurement.value
    if value is None:
        return make_not_assessed_result(context.measurement.reason)
    variable = "label" if outcomes.has_labels else "prediction"
    deviation = _compute_standard_deviation(outcomes, variable)
    if deviation is None:
        return make_not_assessed_result(Message(f"criteria.no_deviation_of_{variable}"))

    limit = criterion.max * deviation
    result = judge_measurement(context, criterion.with_changes(max=limit), settings)
    conversion = Message(f"criteria.limit_from_deviation_of_{variable}", deviation=deviation, limit=limit)
    return replace(result, statement=join_sentences([result.statement, conversion]))


def _compute_standard_deviation(outcomes: GroupOutcomes, variable: str) -> float | None:
    """Return the weighted standard deviation of `variable` over all groups; None if it is constant or has no rows."""
    counts = outcomes.grouped_counts
    sums = outcomes.sum_entries(OneVsRestCodes(outcomes.entries.codes, POSITIVE).is_known(variable)).sum(axis=0)
    if not sums[SumColumn.WEIGHT]:
        return None
    mean, mean_square = (
        sums[counts.get_first_moment_index(name)] / sums[SumColumn.WEIGHT] for name in (variable, f"squared_{variable}")
    )
    variance = mean_square - mean**2
    if variance <= FLOAT_TOLERANCE * mean_square:
        return None
    return counts.variable_scalings[variable].scale * math.sqrt(variance)
