"""The per-group rates that a measurement publishes."""

import math
from collections.abc import Sequence

from square_ai.records import GroupRate, GroupResult
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.group_estimates import GroupEstimates, make_finite_interval
from square_ai.summaries import GroupedCounts, GroupOutcomes
from square_ai.summaries.rate_definitions import RateDefinition


def build_published_groups(outcomes: GroupOutcomes, rates: Sequence[RateDefinition]) -> tuple[GroupResult, ...]:
    """Return each listed group with its size, and with its `rates` unless the group is suppressed.

    This is the only path by which a group's outcomes reach a measurement. An intersection's empty groups are omitted.
    """
    grouping = outcomes.grouping
    group_indices = grouping.listed_group_indices
    if not grouping.is_marginal:
        group_indices = group_indices[grouping.group_sizes[group_indices] > 0]
    records_by_rate = [
        _build_rate_records(rate, rate.estimate_by_group(outcomes)[group_indices], outcomes.grouped_counts)
        for rate in rates
    ]
    records_by_group = zip(*records_by_rate, strict=True)

    groups = []
    for group_index, rate_records in zip(group_indices, records_by_group, strict=True):
        name = grouping.get_group_name(group_index)
        size = int(grouping.group_sizes[group_index])
        if outcomes.shown[group_index] or size == 0:
            groups.append(GroupResult(group=name, n=size, rates=rate_records))
        elif outcomes.is_compared[group_index]:
            groups.append(GroupResult(group=name, n=size, withheld="protective"))
        else:
            groups.append(GroupResult(group=name, n=size, withheld="small"))
    return tuple(groups)


def _build_rate_records(rate: RateDefinition, estimates: GroupEstimates, counts: GroupedCounts) -> list[GroupRate]:
    """Return one record of `rate`, with its 95% confidence interval, for each group of `estimates`."""
    intervals = estimates.compute_intervals(ALPHA / 2)
    # Lists hold Python numbers, which are faster to index and to validate than NumPy scalars.
    values, row_counts = estimates.value.tolist(), estimates.row_count.tolist()
    event_counts = [None] * len(values) if estimates.event_count is None else estimates.event_count.tolist()
    lower_bounds, upper_bounds = intervals.lower_bound.tolist(), intervals.upper_bound.tolist()
    effective_sizes = estimates.effective_size.tolist()
    normalized_weights = (estimates.weight_sum / counts.mean_weight).tolist()
    has_design_effect = counts.is_weighted or counts.has_repeated_ids

    records = []
    for index, value in enumerate(values):
        if math.isnan(value):
            record = GroupRate(
                name=rate.name,
                events=event_counts[index],
                over=row_counts[index],
                value=None,
                interval=None,
                reason=rate.undefined_reason,
            )
        else:
            record = GroupRate(
                name=rate.name,
                events=event_counts[index],
                over=row_counts[index],
                value=value,
                interval=make_finite_interval(lower_bounds[index], upper_bounds[index]),
                effective=effective_sizes[index] if has_design_effect else None,
                weight=normalized_weights[index] if counts.is_weighted else None,
            )
        records.append(record)
    return records
