"""Dot plots of rates, with a row for each group and a column for each rate."""

from collections.abc import Iterable
from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records import GroupName, GroupRate, Measurement
from square_ai.reports.chart_axes import ChartAxis, list_plotted_values, make_numeric_axis, make_rate_axis
from square_ai.reports.compared_rates import find_gap_rates
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_GROUPS = 10
_MAX_PRIORITIZED_GAPS = 3
"""The number of measurements whose highest and lowest groups take priority when the rows are truncated."""


@dataclass(frozen=True)
class GroupRow:
    group: GroupName
    row_count: int
    suppression_reason: str | None
    """The value of `GroupResult.withheld`."""
    rates: dict[str, GroupRate]
    """By rate name."""


@dataclass(frozen=True)
class RateChart:
    attribute: str
    axes: dict[str, ChartAxis]
    """By rate name, in the order of the columns."""
    titles: dict[str, Message]
    """By rate name, for the rates that are a part of a measurement."""
    rows: TruncatedList[GroupRow]


def build_rate_chart(index: EvaluationIndex, measurements: list[Measurement], rate_names: Iterable[str]) -> RateChart:
    """Return the chart of `measurements` on one attribute, with those of `rate_names` that a shown group has."""
    rows = build_group_rows(index, measurements)
    axes = {}
    for rate_name in rate_names:
        rates = [row.rates[rate_name] for row in rows if rate_name in row.rates]
        if rates:
            is_mean = rates[0].events is None
            make_axis = make_numeric_axis if is_mean else make_rate_axis
            axes[rate_name] = make_axis(list_plotted_values(rates))
    return RateChart(
        attribute=measurements[0].attributes[0],
        axes=axes,
        titles={part.name: part.title for measurement in measurements for part in measurement.parts},
        rows=rows,
    )


def build_group_rows(
    index: EvaluationIndex, measurements: list[Measurement], max_count: int = MAX_GROUPS
) -> TruncatedList[GroupRow]:
    """Return a row for each group of `measurements`, with the rates of all of them merged.

    Truncation to `max_count` prefers, in this order: the groups that a finding compares, those with the highest or
    lowest rate of a gap, those that a finding names as affected, and the largest.
    """
    rows: dict[GroupName, GroupRow] = {}
    compared_groups: set[GroupName] = set()
    affected_groups: set[GroupName] = set()
    for measurement in measurements:
        for group in measurement.groups:
            row = rows.setdefault(group.group, GroupRow(group.group, group.n, group.withheld, rates={}))
            row.rates.update((rate.name, rate) for rate in group.rates)
        if finding := index.get_finding(measurement):
            affected_groups.update(finding.groups)
            if finding.disparity:
                compared_groups.update([finding.disparity.higher, finding.disparity.lower])
    extreme_groups = {labeled.group for gap in measurements[:_MAX_PRIORITIZED_GAPS] for labeled in find_gap_rates(gap)}

    def rank_row(row: GroupRow) -> tuple[bool, bool, bool, int]:
        return (
            row.group not in compared_groups,
            row.group not in extreme_groups,
            row.group not in affected_groups,
            -row.row_count,
        )

    return truncate_list(rows.values(), max_count, rank_row)
