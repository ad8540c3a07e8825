"""The rate of the worst-off group, alone and relative to that of the best-off group."""

from bisect import bisect_left

import numpy as np

from square_ai.measures.disparity import attach_group_rates, find_comparable_groups
from square_ai.measures.fairness.applicability import has_single_attribute
from square_ai.measures.measure_registry import measure
from square_ai.measures.measurement_parts import convert_to_part
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message, join_sentences
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.stats.confidence_intervals import (
    ALPHA,
    Bound,
    compute_bonferroni_tail,
    compute_pairwise_difference_bounds,
)
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import GroupOutcomes
from square_ai.summaries.rate_definitions import ACCURACY, RateDefinition, build_favorable_rate
from square_ai.tasks import CLASSIFICATION

_FAVORABLE_INPUTS = Message("measure_inputs.favorable_predictions")
_RATIO_STEP_COUNT = 10_000
"""The confidence bounds of a ratio are multiples of 1 / `_RATIO_STEP_COUNT`."""


def _has_favorable_class(outcomes: GroupOutcomes) -> bool:
    return (
        has_single_attribute(outcomes)
        and outcomes.has_predictions
        and outcomes.grouped_counts.favorable_class_index is not None
    )


@measure(
    "fairness.impact_ratio",
    title="Impact ratio",
    needs=GroupOutcomes,
    when=_has_favorable_class,
    tasks=CLASSIFICATION,
    supply=_FAVORABLE_INPUTS,
    needs_label=False,
    section=DossierSection.OTHER_GAPS,
    display=DisplayOptions(note="lowest / highest; 1 is best"),
    bias="transforms",
)
def impact_ratio(outcomes: GroupOutcomes) -> MeasureResult:
    """How often the least favoured group gets the favourable prediction, against the most favoured. The warning
    level of four fifths is taken from US employment guidance, 29 CFR 1607.4(D).

    Formula: the lowest group's rate of the favourable prediction / the highest's.

    Undefined when fewer than two groups have predictions, or nobody gets the favourable one.
    """
    rate = build_favorable_rate(outcomes.grouped_counts)
    return attach_group_rates(_estimate_min_ratio(outcomes, rate), outcomes, [rate])


@measure(
    "fairness.worst_off",
    title="The worst-off group",
    needs=GroupOutcomes,
    when=_has_favorable_class,
    tasks=CLASSIFICATION,
    supply=_FAVORABLE_INPUTS,
    needs_label=False,
    section=DossierSection.OTHER_GAPS,
    display=DisplayOptions(note="its favourable rate"),
    bias="transforms",
)
def worst_off(outcomes: GroupOutcomes) -> MeasureResult:
    """How well the group that fares worst does, after Rawls. Unlike a gap, it cannot be improved by treating the
    others worse.

    Formula: the lowest group's rate of the favourable prediction. The lowest group's accuracy is a further part.

    Undefined when no group has predictions.
    """
    favorable_rate = build_favorable_rate(outcomes.grouped_counts)
    rates = [favorable_rate, ACCURACY] if outcomes.has_labels else [favorable_rate]
    minimums = {rate: _estimate_min_rate(outcomes, rate) for rate in rates}
    result = minimums[favorable_rate].with_changes(
        parts=tuple(convert_to_part(minimum, rate.name, rate.title) for rate, minimum in minimums.items()),
        remark=join_sentences(minimum.remark for minimum in minimums.values()) or None,
    )
    return attach_group_rates(result, outcomes, [favorable_rate])


def _estimate_min_ratio(outcomes: GroupOutcomes, rate: RateDefinition) -> MeasureResult:
    """Return the lowest group's `rate` over the highest group's, with a remark that names both."""
    group_indices = find_comparable_groups(outcomes, rate)
    if len(group_indices) < 2:
        return undefined(Message("fairness.too_few_groups_with_predictions"))
    estimates = rate.estimate_by_group(outcomes)[group_indices]
    if not estimates.value.any():
        return undefined(Message("fairness.no_favorable_predictions"))

    ratio = float(estimates.value.min() / estimates.value.max())
    lower_bound = _compute_min_ratio_bound(estimates, Bound.LOWER, ALPHA / 2)
    # Any pair can lower the upper bound, so that bound is Bonferroni-corrected and ignores undersized denominators.
    large_estimates = estimates[estimates.row_count >= outcomes.min_group_size]
    upper_bound = _compute_min_ratio_bound(large_estimates, Bound.UPPER, compute_bonferroni_tail(len(group_indices)))
    remark = None
    if ratio < 1:
        remark = Message(
            "fairness.impact_ratio_groups",
            lowest_group=outcomes.grouping.get_group_name(group_indices[estimates.value.argmin()]),
            highest_group=outcomes.grouping.get_group_name(group_indices[estimates.value.argmax()]),
        )
    return MeasureResult(value=ratio, interval=(min(lower_bound, ratio), max(upper_bound, ratio)), remark=remark)


def _compute_min_ratio_bound(estimates: GroupEstimates, bound: Bound, tail: float) -> float:
    """Return `bound` on the lowest ratio between two of `estimates`, in [0, 1] and rounded outward.

    It bisects for the smallest r at which `bound` on `estimates[i] - r * estimates[j]` is negative for some pair.
    """
    intervals = estimates.compute_intervals(tail)

    def has_negative_bound(step: int) -> bool:
        bounds = compute_pairwise_difference_bounds(intervals, intervals, bound, step / _RATIO_STEP_COUNT)
        return bool((bounds[np.isfinite(bounds)] < 0).any())

    step = bisect_left(range(_RATIO_STEP_COUNT), True, key=has_negative_bound)
    if bound is Bound.LOWER:
        step = max(step - 1, 0)
    return step / _RATIO_STEP_COUNT


def _estimate_min_rate(outcomes: GroupOutcomes, rate: RateDefinition) -> MeasureResult:
    """Return the lowest `rate` among the comparable groups, with a remark that names the group."""
    group_indices = find_comparable_groups(outcomes, rate)
    if not len(group_indices):
        return undefined(Message("fairness.no_group_with_rate"))
    estimates = rate.estimate_by_group(outcomes)[group_indices]
    min_rate = float(estimates.value.min())
    lowest_group = outcomes.grouping.get_group_name(group_indices[estimates.value.argmin()])
    # The minimum of several estimates is biased low, so only the upper bound is Bonferroni-corrected.
    lower_bound = estimates.compute_intervals(ALPHA / 2).lower_bound.min()
    upper_bound = estimates.compute_intervals(ALPHA / 2 / len(group_indices)).upper_bound.min()
    remark = Message("fairness.lowest_rate", rate=rate.title, group=lowest_group, value=min_rate)
    return MeasureResult(value=min_rate, interval=(lower_bound, upper_bound), remark=remark)
