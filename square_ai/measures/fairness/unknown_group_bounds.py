"""Bounds on each disparity over all assignments of the rows whose group is unknown."""

import numpy as np

from square_ai.measures.disparity import find_comparable_groups
from square_ai.measures.fairness.applicability import has_predicted_classes
from square_ai.measures.fairness.group_fairness import resolve_available_rates
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.summaries import UNKNOWN, FloatArray, GroupOutcomes
from square_ai.summaries.rate_definitions import MODEL_RATES, RateDefinition
from square_ai.tasks import CLASSIFICATION


@measure(
    "fairness.unknown_bounds",
    title="Gaps, however unknown groups fall",
    needs=GroupOutcomes,
    better="lower",
    when=lambda outcomes: has_predicted_classes(outcomes) and outcomes.row_counts[UNKNOWN] > 0,
    supply=Message("measure_inputs.unknown_groups"),
    tasks=CLASSIFICATION,
    of_model=False,
    section=DossierSection.FAIRNESS_DETAILS,
    bias="preserves",
)
def unknown_bounds(outcomes: GroupOutcomes) -> MeasureResult:
    """The least and the most that each rate's gap could be, if the rows with no known group were assigned to groups.

    Formula: the most gives all their events to one group and all their other rows to another. The least gives their
    events to the lowest groups and the others to the highest, in fractions of a row if need be. The value is the
    largest of the upper bounds.

    Undefined when fewer than two groups have a rate, or the bounds would give away a small group's outcomes.
    """
    has_undersized_group = ((outcomes.row_counts[:UNKNOWN] > 0) & ~outcomes.is_compared).any()
    if has_undersized_group:
        return undefined(Message("fairness.bounds_disclose_small_group"))
    rates = resolve_available_rates(MODEL_RATES, outcomes.grouped_counts)
    parts = tuple(_compute_disparity_bounds(outcomes, rate) for rate in rates)
    bounds_by_rate = {rate: part.bounds for rate, part in zip(rates, parts, strict=True) if part.bounds}
    if not bounds_by_rate:
        return undefined(Message("fairness.too_few_groups_with_any_rate"))

    widest_rate = max(bounds_by_rate, key=lambda rate: bounds_by_rate[rate][1])
    min_disparity, max_disparity = bounds_by_rate[widest_rate]
    unknown_row_count = int(outcomes.row_counts[UNKNOWN])
    remark = Message(
        "fairness.unknown_group_bounds",
        row_count=unknown_row_count,
        rate=widest_rate.title,
        min_disparity=min_disparity,
        max_disparity=max_disparity,
    )
    return MeasureResult(value=max_disparity, parts=parts, remark=remark, unknown_rows=unknown_row_count)


def _compute_disparity_bounds(outcomes: GroupOutcomes, rate: RateDefinition) -> MeasurementPart:
    """Return the observed disparity in `rate`, with its minimum and maximum over all assignments as `bounds`."""
    group_indices = find_comparable_groups(outcomes, rate)
    if len(group_indices) < 2:
        reason = Message("fairness.too_few_groups_with_rate")
        return MeasurementPart(name=rate.name, title=rate.title, value=None, reason=reason)

    estimates = rate.estimate_by_group(outcomes)
    event_weights = np.nan_to_num(estimates.value) * estimates.weight_sum
    non_event_weights = estimates.weight_sum - event_weights
    events, unknown_events = event_weights[group_indices], event_weights[UNKNOWN]
    non_events, unknown_non_events = non_event_weights[group_indices], non_event_weights[UNKNOWN]

    # The maximum assigns all unknown events to one group, and all unknown non-events to another.
    raised_rates = (events + unknown_events) / (events + non_events + unknown_events)
    lowered_rates = events / (events + non_events + unknown_non_events)
    extreme_differences = np.subtract.outer(raised_rates, lowered_rates)
    np.fill_diagonal(extreme_differences, 0)

    # The minimum moves the lowest and the highest groups towards the pooled rate, which always lies between them.
    total_weight = events.sum() + non_events.sum() + unknown_events + unknown_non_events
    pooled_rate = (events.sum() + unknown_events) / total_weight
    lowest_rate = min(_compute_maximin_rate(events, non_events, unknown_events), pooled_rate)
    highest_rate = max(1 - _compute_maximin_rate(non_events, events, unknown_non_events), pooled_rate)

    return MeasurementPart(
        name=rate.name,
        title=rate.title,
        value=float(np.ptp(estimates.value[group_indices])),
        bounds=(float(highest_rate - lowest_rate), float(extreme_differences.max())),
    )


def _compute_maximin_rate(events: FloatArray, non_events: FloatArray, added_events: float) -> float:
    """Return the highest rate that every group can reach if `added_events` are distributed among the groups.

    It is the minimum, over k, of the pooled rate of the k lowest groups together with all of `added_events`.
    """
    totals = events + non_events
    order = np.argsort(events / totals, kind="stable")
    pooled_rates = (events[order].cumsum() + added_events) / (totals[order].cumsum() + added_events)
    return float(pooled_rates.min())
