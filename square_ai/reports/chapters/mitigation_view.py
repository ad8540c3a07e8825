"""The chapter on mitigations: data collection plans, study forecasts and alternative decision thresholds."""

from dataclasses import dataclass
from typing import NamedTuple

from square_ai.records.mitigation_plan import (
    CitedStudy,
    CollectionPlan,
    OperatingPoint,
    PlannedGroup,
    ProjectedMeasurement,
    ThresholdOption,
    ThresholdStrategy,
    TradeoffFrontier,
)
from square_ai.reports.chart_axes import ChartAxis, make_rate_axis
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_PLANS = 3
MAX_FRONTIERS = 6
# A plan shows the groups that need rows to meet the criteria, but at least `MIN_GROUPS` and at most `MAX_GROUPS`.
MIN_GROUPS = 5
MAX_GROUPS = 12


class PlanRow(NamedTuple):
    group: PlannedGroup
    added_row_counts: list[int]
    """One for each scenario of the plan."""


@dataclass(frozen=True)
class PlanTable:
    plan: CollectionPlan
    """Without the scenarios that add no rows."""
    rows: TruncatedList[PlanRow]
    """The groups that need rows to meet the criteria first, and then by ascending size."""
    projections: list[list[ProjectedMeasurement]]
    """For each judged measure that a scenario changes, its projection under every scenario."""


@dataclass(frozen=True)
class FrontierChart:
    frontier: TradeoffFrontier
    x_axis: ChartAxis
    """The gap."""
    y_axis: ChartAxis
    """The objective."""
    options_by_strategy: dict[ThresholdStrategy, list[ThresholdOption]]
    proposed_options: list[ThresholdOption]


@dataclass(frozen=True)
class MitigationView:
    plan_tables: TruncatedList[PlanTable]
    frontier_charts: TruncatedList[FrontierChart]
    skipped_frontiers: list[TradeoffFrontier]
    """Those whose threshold search could not run. Each has a `reason`."""
    study: CitedStudy | None

    def __bool__(self) -> bool:
        return bool(self.plan_tables or self.frontier_charts or self.skipped_frontiers or self.study)


def build_mitigation_view(index: EvaluationIndex) -> MitigationView:
    mitigations = index.evaluation.remedies
    plan_tables = [_build_plan_table(plan) for plan in mitigations.plans if _is_plan_needed(plan)]
    frontiers = [frontier for frontier in mitigations.frontiers if frontier.wanted]
    frontier_charts = [_build_frontier_chart(frontier) for frontier in frontiers if _can_plot_frontier(frontier)]
    return MitigationView(
        plan_tables=truncate_list(plan_tables, MAX_PLANS),
        frontier_charts=truncate_list(frontier_charts, MAX_FRONTIERS),
        skipped_frontiers=[frontier for frontier in frontiers if frontier.reason],
        study=mitigations.study,
    )


def _is_plan_needed(plan: CollectionPlan) -> bool:
    """Return True if a scenario for the criteria or for the user's budget adds rows.

    The scenario of equal groups counts only if one of those misses a criterion.
    """
    requested_scenarios = [scenario for scenario in plan.collections if scenario.goal != "balance"]
    misses_criterion = any(
        projection.met is False for scenario in requested_scenarios for projection in scenario.promises
    )
    scenarios = plan.collections if misses_criterion else requested_scenarios
    return any(scenario.rows for scenario in scenarios)


def _build_plan_table(full_plan: CollectionPlan) -> PlanTable:
    plan = full_plan.with_changes(collections=tuple(scenario for scenario in full_plan.collections if scenario.rows))
    undersized_groups = _find_undersized_groups(plan)
    rows = [
        PlanRow(group, [scenario.added[group_index] for scenario in plan.collections])
        for group_index, group in enumerate(plan.groups)
    ]
    rows.sort(key=lambda row: (row.group not in undersized_groups, row.group.n))
    shown_count = min(max(len(undersized_groups), MIN_GROUPS), MAX_GROUPS)
    return PlanTable(plan, truncate_list(rows, shown_count), _list_changed_projections(plan))


def _find_undersized_groups(plan: CollectionPlan) -> set[PlannedGroup]:
    """Return the groups that need more rows to meet the criteria."""
    scenario = plan.get_scenario("criteria")
    if scenario is None:
        return set()
    return {group for group, added_row_count in zip(plan.groups, scenario.added, strict=True) if added_row_count}


def _list_changed_projections(plan: CollectionPlan) -> list[list[ProjectedMeasurement]]:
    """Return `PlanTable.projections`."""
    changed_projections = []
    for projections in zip(*(scenario.promises for scenario in plan.collections), strict=True):
        has_criterion = projections[0].met is not None
        if has_criterion and any(projection.then != projection.now for projection in projections):
            changed_projections.append(list(projections))
    return changed_projections


def _can_plot_frontier(frontier: TradeoffFrontier) -> bool:
    return frontier.present is not None and frontier.present.gap is not None and bool(frontier.options)


def _build_frontier_chart(frontier: TradeoffFrontier) -> FrontierChart:
    options = [option for option in frontier.options if option.gap is not None]
    points: list[OperatingPoint] = list(options)
    if frontier.present:
        points.append(frontier.present)
    return FrontierChart(
        frontier=frontier,
        x_axis=make_rate_axis([0, *(point.gap or 0 for point in points)]),
        y_axis=make_rate_axis(point.merit for point in points),
        options_by_strategy=group_by(options, lambda option: option.kind),
        proposed_options=[option for option in options if option.proposed],
    )
