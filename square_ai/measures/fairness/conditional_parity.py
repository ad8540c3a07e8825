"""Conditional statistical parity: equal selection rates within each stratum, and the test for Simpson's paradox."""

from collections.abc import Mapping, Sequence

import numpy as np

from square_ai.measures.coverage_warnings import describe_uncovered_groups
from square_ai.measures.disparity import find_comparable_groups
from square_ai.measures.fairness.group_fairness import resolve_rates
from square_ai.measures.measure_registry import measure
from square_ai.measures.measurement_parts import combine_parts_by_max, convert_to_part
from square_ai.measures.slice_disparity import compute_slice_disparity, merge_assumptions
from square_ai.messages import Message, join_sentences
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DisplayOptions, DossierSection
from square_ai.stats.confidence_intervals import (
    ALPHA,
    Bound,
    compute_bonferroni_tail,
    compute_pairwise_difference_bounds,
)
from square_ai.summaries import UNKNOWN, IntArray
from square_ai.summaries.group_outcomes import StratifiedOutcomes
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO, SumColumn
from square_ai.summaries.rate_definitions import SELECTION_RATE, RateDefinition

_WEIGHTED_MEAN_PART_NAME = "weighted mean"


@measure(
    "fairness.conditional_statistical_parity",
    is_in_label_units=True,
    title="Conditional statistical parity",
    needs=StratifiedOutcomes,
    better="lower",
    needs_label=False,
    section=DossierSection.OTHER_GAPS,
    display=DisplayOptions(note="the same, within strata"),
    bias="transforms",
)
def conditional_statistical_parity(strata: StratifiedOutcomes) -> MeasureResult:
    """Whether the groups are predicted positive equally often among people in the same stratum. A remark warns where
    the pooled gap and the gaps within the strata tell different stories, which is Simpson's paradox.

    Formula: the largest of the strata's gaps in the selection rate. Each stratum is a part, and so is the mean of their
    gaps, weighted by their rows.

    Undefined when no stratum has enough rows of two groups.
    """
    rates = resolve_rates([SELECTION_RATE], strata.outcomes.grouped_counts)
    disparities = {
        stratum: compute_slice_disparity(outcomes, rates, comparison_count=len(strata.slices))
        for stratum, outcomes in strata.slices.items()
    }
    parts = [
        convert_to_part(disparity, stratum, Message("fairness.stratum_title", stratum=(stratum,)), disparity.groups)
        for stratum, disparity in disparities.items()
    ]
    result = combine_parts_by_max(parts)
    if result.value is None:
        return result.with_changes(partial=_describe_omitted_strata(strata))

    widest_stratum = next(part.name for part in parts if part.value == result.value)
    widest_remark = Message("fairness.widest_stratum", stratum=(widest_stratum,)) if result.value else None
    paradox_warnings = (_describe_simpsons_paradox(strata, rate) for rate in rates)
    paradox_warning = next(filter(None, paradox_warnings), None)
    return result.with_changes(
        parts=(*parts, _build_weighted_mean_part(strata, disparities)),
        remark=join_sentences([widest_remark, paradox_warning]) or None,
        has_simpsons_paradox=True if paradox_warning else None,
        partial=_describe_coverage(strata, rates, disparities),
        assumptions=merge_assumptions(disparities.values()),
    )


def _build_weighted_mean_part(strata: StratifiedOutcomes, disparities: Mapping[str, MeasureResult]) -> MeasurementPart:
    """Return the mean of the defined `disparities`, weighted by each stratum's rows that have a known group."""
    values, weights = [], []
    for stratum, disparity in disparities.items():
        if disparity.value is not None:
            values.append(disparity.value)
            weights.append(strata.slices[stratum].sum_entries()[:UNKNOWN, SumColumn.WEIGHT].sum())
    title = Message("fairness.mean_over_strata")
    return MeasurementPart(name=_WEIGHTED_MEAN_PART_NAME, title=title, value=np.average(values, weights=weights))


def _describe_omitted_strata(strata: StratifiedOutcomes) -> Message | None:
    """Return a warning that counts the strata which are too small or too many to be named, or None."""
    if not strata.omitted_slice_count:
        return None
    return Message(
        "fairness.omitted_strata", compared_count=len(strata.slices), omitted_count=strata.omitted_slice_count
    )


def _describe_coverage(
    strata: StratifiedOutcomes, rates: Sequence[RateDefinition], disparities: Mapping[str, MeasureResult]
) -> Message | None:
    """Return the first warning on strata, rows or groups that `disparities` do not cover, or None."""
    if omission_warning := _describe_omitted_strata(strata):
        return omission_warning
    stratified_row_count = sum(outcomes.row_counts[:UNKNOWN].sum() for outcomes in strata.slices.values())
    if stratified_row_count < (1 - MAX_MISSING_RATIO) * strata.outcomes.row_counts[:UNKNOWN].sum():
        return Message("fairness.missing_strata", max_missing_ratio=MAX_MISSING_RATIO)
    for stratum, disparity in disparities.items():
        if disparity.partial:
            return Message("fairness.undersized_stratum_cell", stratum=(stratum,))
    return describe_uncovered_groups(strata.outcomes, rates)


def _describe_simpsons_paradox(strata: StratifiedOutcomes, rate: RateDefinition) -> Message | None:
    """Return a warning if the pooled disparity in `rate` is significantly reversed, or halved, within the strata.

    Only the pair of groups with the highest lower bound on its pooled difference is examined, and only if that bound
    is positive. Otherwise return None.
    """
    group_indices = find_comparable_groups(strata.outcomes, rate)
    tail = compute_bonferroni_tail(len(group_indices))
    pooled = rate.estimate_by_group(strata.outcomes)[group_indices].compute_intervals(tail)
    lower_bounds = compute_pairwise_difference_bounds(pooled, pooled, Bound.LOWER)
    pooled_lower_bound = lower_bounds.max(initial=0)
    if pooled_lower_bound <= 0:
        return None

    pair = group_indices[list(np.unravel_index(lower_bounds.argmax(), lower_bounds.shape))]
    stratified_upper_bound = _compute_stratified_upper_bound(strata, rate, pair)
    if stratified_upper_bound is None:
        return None
    is_reversed = stratified_upper_bound < 0
    is_halved = stratified_upper_bound < pooled_lower_bound / 2
    if not (is_reversed or is_halved):
        return None
    higher_group, lower_group = map(strata.outcomes.grouping.get_group_name, pair)
    return Message(
        "fairness.simpsons_paradox_reversed" if is_reversed else "fairness.simpsons_paradox_reduced",
        rate=rate.title,
        higher_group=higher_group,
        lower_group=lower_group,
    )


def _compute_stratified_upper_bound(strata: StratifiedOutcomes, rate: RateDefinition, pair: IntArray) -> float | None:
    """Return the upper bound on the mean within-stratum `rate` of group `pair[0]` minus that of group `pair[1]`.

    Return None if the two groups are comparable in no stratum.
    """
    pair_estimates = []
    for outcomes in strata.slices.values():
        estimates = rate.estimate_by_group(outcomes)[pair]
        if outcomes.is_compared[pair].all() and not np.isnan(estimates.value).any():
            pair_estimates.append(estimates)
    if not pair_estimates:
        return None
    # Cochran-Mantel-Haenszel weights favour the strata in which both groups are well represented.
    weights = np.array([estimates.weight_sum.prod() / estimates.weight_sum.sum() for estimates in pair_estimates])
    intervals = [estimates.compute_intervals(ALPHA / 2) for estimates in pair_estimates]
    differences = [interval.value[0] - interval.value[1] for interval in intervals]
    margins = [np.linalg.norm(interval.upper_bound - interval.lower_bound) / 2 for interval in intervals]
    return float(np.average(differences, weights=weights) + np.linalg.norm(weights * margins) / weights.sum())
