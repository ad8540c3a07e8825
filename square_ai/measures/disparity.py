"""The disparity between the groups of one attribute or intersection, in one or more rates."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from square_ai.disclosure.published_rates import build_published_groups
from square_ai.measures.coverage_warnings import (
    describe_excluded_cells,
    describe_uncovered_groups,
    list_suppression_assumptions,
)
from square_ai.measures.measurement_parts import combine_parts_by_max
from square_ai.measures.mutual_information import compute_mutual_information
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import GroupCluster, Interval, MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import JUDGED_METHOD
from square_ai.stats.confidence_intervals import (
    ALPHA,
    Bound,
    compute_bonferroni_tail,
    compute_pairwise_difference_bounds,
)
from square_ai.stats.disparity_reducers import DISPARITY_REDUCERS
from square_ai.stats.group_estimates import GroupEstimates, make_finite_interval
from square_ai.summaries import UNKNOWN, GroupOutcomes, IntArray
from square_ai.summaries.rate_definitions import RateDefinition

MAX_PAIRWISE_GROUP_COUNT = 1000
"""With more groups than this, pairwise confidence bounds are not computed: their cost is quadratic."""
_RATE_ONLY_METHODS = ("dbscan", "mutual_information")
"""The disparity methods that require values in [0, 1], and so do not apply to means."""


def compute_group_disparity(
    outcomes: GroupOutcomes,
    rates: Sequence[RateDefinition],
    method: str = JUDGED_METHOD,
    dbscan_eps: float = 0,
    *,
    is_judged_pairwise: bool = False,
) -> MeasureResult:
    """Return the maximum disparity over `rates`, with one part for each rate.

    Only the result of `JUDGED_METHOD` has an interval and the groups' rates. If a compared group is
    suppressed, its rates enter as ranges or not at all, and the result's assumptions say which.

    Args:
        method: A key of `DISPARITY_REDUCERS`.
        dbscan_eps: For the method "dbscan", the maximum distance between neighbouring rates of one cluster.
        is_judged_pairwise: True if the verdict comes from pairwise tests. The finding then names the groups, so the
            result has no remark.
    """
    if method == "mutual_information" and outcomes.has_suppressed_groups:
        # It depends on the joint distribution, which the ranges of single rates do not determine.
        return undefined(Message("measures.suppressed_value"))
    parts = [compute_rate_disparity(outcomes, rate, method, dbscan_eps, comparison_count=len(rates)) for rate in rates]
    result = combine_parts_by_max(parts)
    if method == "mutual_information" and result.value is not None:
        result = result.with_changes(value=compute_mutual_information(outcomes, rates, parts))
    if method == JUDGED_METHOD:
        result = attach_group_rates(result, outcomes, rates)
        if result.value and not is_judged_pairwise:
            widest_rate = next(rate for rate, part in zip(rates, parts, strict=True) if part.value == result.value)
            result = result.with_changes(remark=_describe_extreme_groups(outcomes, widest_rate))
    return result.with_changes(
        assumptions=(*result.assumptions, *list_suppression_assumptions(outcomes, rates)),
        partial=result.partial or describe_excluded_cells(outcomes, rates),
    )


def compute_rate_disparity(
    outcomes: GroupOutcomes,
    rate: RateDefinition,
    method: str = JUDGED_METHOD,
    dbscan_eps: float = 0,
    *,
    comparison_count: int = 1,
) -> MeasurementPart:
    """Return the disparity in `rate` between the comparable groups.

    It has an interval only for `JUDGED_METHOD` and at most `MAX_PAIRWISE_GROUP_COUNT` groups. See
    `compute_max_disparity_interval` for `comparison_count`.
    """
    # Several notions share each rate, and only the interval differs between them.
    cache_key = (rate, method, dbscan_eps)
    if cache_key not in outcomes.rate_cache:
        group_indices = find_comparable_groups(outcomes, rate)
        outcomes.rate_cache[cache_key] = (
            rate.estimate_by_group(outcomes)[group_indices],
            _reduce_group_rates(outcomes, rate, group_indices, method, dbscan_eps),
        )
    estimates, part = cast("tuple[GroupEstimates, MeasurementPart]", outcomes.rate_cache[cache_key])
    if part.value is None or method != JUDGED_METHOD or len(estimates.value) > MAX_PAIRWISE_GROUP_COUNT:
        return part
    interval = compute_max_disparity_interval(estimates, outcomes.min_group_size, comparison_count)
    return part.with_changes(interval=interval)


def compute_max_disparity_interval(
    estimates: GroupEstimates, min_group_size: int, comparison_count: int = 1
) -> Interval | None:
    """Return the two-sided 95% interval of the highest of `estimates` minus the lowest, or None if it is unbounded.

    If the true disparities are 0, every ordered pair of groups in every comparison can raise the lower bound above
    them, so that bound is Bonferroni-corrected for all of these. The upper bound fails only if that of the pair with
    the largest true difference does, so it needs no correction.

    Args:
        min_group_size: An estimate over fewer rows cannot raise the lower bound.
        comparison_count: The number of disparities that are tested together with this one, itself included.
    """
    corrected_tail = compute_bonferroni_tail(len(estimates.value)) / comparison_count
    corrected = estimates[estimates.row_count >= min_group_size].compute_intervals(corrected_tail)
    lower_bound = compute_pairwise_difference_bounds(corrected, corrected, Bound.LOWER).max(initial=0)

    uncorrected = estimates.compute_intervals(ALPHA / 2)
    upper_bound = compute_pairwise_difference_bounds(uncorrected, uncorrected, Bound.UPPER).max()
    max_disparity = 1 if _is_proportion(estimates) else math.inf
    return make_finite_interval(lower_bound, min(upper_bound, max_disparity))


def compute_pooled_rate(pooled_outcomes: GroupOutcomes, rate: RateDefinition) -> MeasureResult:
    """Return `rate` with its interval for `pooled_outcomes`, which has exactly one group.

    The result has a numerator and a denominator only if the rate is an unweighted proportion.
    """
    (group,) = build_published_groups(pooled_outcomes, [rate])
    if not group.rates:
        return undefined(Message("measures.suppressed_value"))
    (group_rate,) = group.rates
    result = MeasureResult(value=group_rate.value, reason=group_rate.reason, interval=group_rate.interval)
    if pooled_outcomes.grouped_counts.is_weighted or group_rate.events is None or not group_rate.over:
        return result
    return result.with_changes(numerator=group_rate.events, denominator=group_rate.over)


def find_comparable_groups(outcomes: GroupOutcomes, rate: RateDefinition) -> IntArray:
    """Return the indices of the groups that are large enough to compare and for which `rate` is defined."""
    is_defined = ~np.isnan(rate.estimate_by_group(outcomes).value[:UNKNOWN])
    return np.flatnonzero(outcomes.is_compared & is_defined)


def attach_group_rates(
    result: MeasureResult, outcomes: GroupOutcomes, rates: Sequence[RateDefinition]
) -> MeasureResult:
    """Return `result` with each group's publishable `rates`, and the coverage warning and assumptions that apply."""
    groups = build_published_groups(outcomes, rates)
    nonempty_group_count = int(np.count_nonzero(outcomes.grouping.group_sizes))
    listed_group_count = sum(group.n > 0 for group in groups)
    return result.with_changes(
        groups=groups,
        unlisted_groups=(nonempty_group_count - listed_group_count) or None,
        partial=describe_uncovered_groups(outcomes, rates),
        assumptions=list_weighting_assumptions(outcomes),
    )


def list_weighting_assumptions(outcomes: GroupOutcomes) -> tuple[Message, ...]:
    """Return the statement that rates are weighted, or nothing if `outcomes` has no sample weights."""
    return (Message("measures.weighted_rates"),) if outcomes.grouped_counts.is_weighted else ()


def describe_estimate(estimates: GroupEstimates, index: int) -> Message:
    """Return the value at `index`: a proportion as a percentage, and a mean or odds as a decimal."""
    value = estimates.value[index]
    return Message("measures.proportion_value" if _is_proportion(estimates) else "measures.decimal_value", value=value)


def _is_proportion(estimates: GroupEstimates) -> bool:
    """Return False for means and odds, which are not confined to [0, 1]."""
    return estimates.standard_error is None and not estimates.is_odds


def _reduce_group_rates(
    outcomes: GroupOutcomes, rate: RateDefinition, group_indices: IntArray, method: str, dbscan_eps: float
) -> MeasurementPart:
    """Return the disparity in `rate` between the groups at `group_indices`, by `method` and without an interval."""
    estimates = rate.estimate_by_group(outcomes)[group_indices]
    reason = _explain_undefined_disparity(outcomes, rate, estimates, method)
    if reason:
        return MeasurementPart(name=rate.name, title=rate.title, value=None, reason=reason)
    disparity = DISPARITY_REDUCERS[method](estimates.value, estimates.weight_sum, dbscan_eps)
    # A centroid is a mean of rates, so it is published only if all the rates are.
    publishable_clusters = () if outcomes.has_suppressed_groups else disparity.clusters
    clusters = tuple(
        GroupCluster(
            centroid=(float(estimates.value[members].mean()),),
            groups=tuple(map(outcomes.grouping.get_group_name, group_indices[members].tolist())),
        )
        for members in publishable_clusters
    )
    return MeasurementPart(name=rate.name, title=rate.title, value=disparity.value, clusters=clusters)


def _explain_undefined_disparity(
    outcomes: GroupOutcomes, rate: RateDefinition, estimates: GroupEstimates, method: str
) -> str | None:
    """Return why `method` has no value on the comparable groups' `estimates`, or None if it has one."""
    group_count = len(estimates.value)
    if group_count < 2 and outcomes.has_suppressed_groups:
        return Message("measures.suppressed_value")
    if group_count == 0 and outcomes.is_compared.any():
        return rate.undefined_reason
    if group_count < 2:
        return Message("measures.too_few_groups", min_group_size=outcomes.min_group_size, rate=rate.title)
    if estimates.standard_error is not None and method in _RATE_ONLY_METHODS:
        return Message("measures.method_requires_rates")
    return None


def _describe_extreme_groups(outcomes: GroupOutcomes, rate: RateDefinition) -> Message:
    """Return the sentence that names the comparable groups with the highest and the lowest `rate`."""
    group_indices = find_comparable_groups(outcomes, rate)
    estimates = rate.estimate_by_group(outcomes)
    values = estimates.value[group_indices]
    return Message(
        "measures.extreme_groups",
        rate=rate.title,
        highest=_describe_group(outcomes, estimates, group_indices[values.argmax()]),
        lowest=_describe_group(outcomes, estimates, group_indices[values.argmin()]),
    )


def _describe_group(outcomes: GroupOutcomes, estimates: GroupEstimates, group_index: int) -> Message:
    """Return the group's name, with its estimate and row count unless it is suppressed."""
    group_name = outcomes.grouping.get_group_name(group_index)
    if not outcomes.shown[group_index]:
        return Message("measures.group_name", group=group_name)
    return Message(
        "measures.group_with_estimate",
        group=group_name,
        estimate=describe_estimate(estimates, group_index),
        row_count=int(estimates.row_count[group_index]),
    )
