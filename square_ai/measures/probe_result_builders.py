"""Constructors of the results of measures whose summary comes from a probe."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import numpy as np

from square_ai.measures.measurement_parts import convert_to_part
from square_ai.measures.result_builders import proportion, undefined
from square_ai.messages import Message, join_sentences
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import FloatArray
from square_ai.summaries.probe_summary import EventCounts, ProbeSummary

_SummaryT = TypeVar("_SummaryT", bound=ProbeSummary)


def attach_probe_caveats(formula: Callable[[_SummaryT], MeasureResult]) -> Callable[[_SummaryT], MeasureResult]:
    """Decorate `formula` so that its result carries the probe's sampling details, assumptions and warnings.

    `formula` is not called if the summary has an `undefined_reason`. A coverage warning raises the interval's upper
    bound to the maximum possible value, and a model mismatch removes the interval.
    """

    @wraps(formula)
    def compute_with_caveats(summary: _SummaryT) -> MeasureResult:
        if summary.undefined_reason:
            return undefined(summary.undefined_reason)
        warnings = list(summary.coverage_warnings)
        if summary.model_mismatch_warning:
            warnings.append(summary.model_mismatch_warning)

        result = formula(summary).with_changes(sample=summary.sampling, assumptions=(*summary.assumptions, *warnings))
        if warnings and result.value is not None:
            result = result.with_changes(remark=join_sentences([result.remark, *warnings]))
        if warnings and result.interval:
            lower_bound, _ = result.interval
            interval = None if summary.model_mismatch_warning else (lower_bound, summary.max_value)
            result = result.with_changes(interval=interval)
        return result

    return compute_with_caveats


def estimate_event_rate(counts: EventCounts) -> MeasureResult:
    """Return the rate of events with its 95% confidence interval, weighted if `counts` has weight sums."""
    if counts.weight_sums is None or not counts.row_count:
        return proportion(counts.event_count, counts.row_count)
    event_weight_sums, non_event_weight_sums = counts.weight_sums
    estimate = GroupEstimates.from_event_sums(
        _to_single_group_sums(counts.event_count, *event_weight_sums),
        _to_single_group_sums(counts.row_count - counts.event_count, *non_event_weight_sums),
    ).compute_intervals(ALPHA / 2)
    return MeasureResult(value=estimate.value[0], interval=(estimate.lower_bound[0], estimate.upper_bound[0]))


def build_event_rate_part(counts: EventCounts) -> MeasurementPart:
    """Return the rate of events as a part, titled with the name of the feature or group that `counts` describes."""
    return convert_to_part(estimate_event_rate(counts), counts.name, Message.from_text(counts.name))


def _to_single_group_sums(row_count: int, weight_sum: float, squared_weight_sum: float) -> tuple[FloatArray, ...]:
    """Return the three sums as arrays of shape (1,), for `GroupEstimates.from_event_sums`."""
    return tuple(np.array([total], dtype=float) for total in (row_count, weight_sum, squared_weight_sum))
