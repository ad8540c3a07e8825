"""Data collection plans: how many rows to add to each group, and the sample weights that could replace them.

A plan is made for one `Grouping`, usually the full intersection of the sensitive attributes. Its groups are called
*cells* here, to tell them from the groups of the single attributes, each of which spans several cells.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.evaluator import CriteriaResolver, MeasurementContext
from square_ai.evaluator.threshold_verdict import violates_limits
from square_ai.measures import Measure
from square_ai.mitigation.sample_weights import MAX_WEIGHT, compute_capped_weights, compute_effective_size
from square_ai.records import Criterion, measure_ids
from square_ai.records.mitigation_plan import (
    CollectionGoal,
    CollectionPlan,
    CollectionScenario,
    PlannedGroup,
    ProjectedMeasurement,
)
from square_ai.settings import MeasureParameters, Settings
from square_ai.summaries import BoolArray, Distribution, IntArray
from square_ai.summaries.groupings import MAX_LISTED_GROUPS, Grouping


@dataclass(frozen=True, eq=False)
class _Projection:
    """A measure of `distribution` that can be recomputed with rows added to the cells of `grouping`.

    `distribution` is over those cells, or over the groups of one of their attributes. In every method, `added_rows`
    has one row count per cell.
    """

    measure: Measure
    distribution: Distribution
    current_value: float | None
    criterion: Criterion | None
    grouping: Grouping
    parameters: MeasureParameters

    @cached_property
    def group_index_by_cell(self) -> IntArray:
        """For each cell, the index of its group in `distribution`."""
        if self.distribution.attributes == self.grouping.attributes:
            return np.arange(len(self.grouping.group_sizes))
        attribute_index = self.grouping.attributes.index(self.distribution.attributes[0])
        return self.grouping.level_codes[:, attribute_index]

    @cached_property
    def is_judged(self) -> BoolArray:
        """For each group of `distribution`, whether it is not exempt."""
        if self.distribution.exemption_filter:
            return self.distribution.exemption_filter.is_judged
        return np.ones(len(self.distribution.sizes), dtype=bool)

    @property
    def can_fail(self) -> bool:
        """True if there is a criterion, and it is not merely a warning level."""
        return self.criterion is not None and not self.criterion.warning

    def compute_group_sizes(self, added_rows: IntArray) -> IntArray:
        added_by_group = np.bincount(self.group_index_by_cell, weights=added_rows).astype(np.int64)
        return self.distribution.sizes + added_by_group

    def compute_value(self, added_rows: IntArray, *, exclude_exempt: bool = False) -> float | None:
        sizes = self.compute_group_sizes(added_rows)
        listed_sizes = {}
        if self.distribution.population_shares:  # Only the comparison with the population reads `listed_sizes`.
            listed_sizes = dict(zip(self.distribution.listed_sizes, sizes.tolist(), strict=True))
        distribution = replace(self.distribution, sizes=sizes, listed_sizes=listed_sizes)
        if exclude_exempt:
            distribution = distribution.exclude_exempt_groups()
        return self.measure.compute_result(distribution, None, self.parameters).value

    def is_criterion_met(self, added_rows: IntArray) -> bool | None:
        """Return whether the value without exempt groups meets the criterion; None if either does not exist."""
        value = self.compute_value(added_rows, exclude_exempt=True)
        if self.criterion is None or value is None:
            return None
        return not violates_limits(value, self.criterion)


def iter_dataset_plans(
    summary_builder: SummaryBuilder,
    contexts: Sequence[MeasurementContext],
    criteria: CriteriaResolver,
    settings: Settings,
) -> Iterator[CollectionPlan]:
    """Yield a plan for the full intersection or, if that has too many cells, one for each attribute.

    `contexts` are the measurements of the data set of `summary_builder`. There is no plan for a grouping without rows,
    with a single cell, or without a measurement to project.
    """
    full_intersection = summary_builder.attribute_groupings[-1]
    if full_intersection.possible_group_count <= MAX_LISTED_GROUPS:
        groupings = [full_intersection]
    else:
        groupings = [grouping for grouping in summary_builder.attribute_groupings if grouping.is_marginal]
    for grouping in groupings:
        projections = list(_iter_projections(grouping, contexts, criteria, settings.parameters))
        if projections and grouping.group_sizes.any() and grouping.possible_group_count > 1:
            yield _build_plan(contexts[0].dataset.name, grouping, projections, settings.budget)


def _iter_projections(
    grouping: Grouping,
    contexts: Sequence[MeasurementContext],
    criteria: CriteriaResolver,
    parameters: MeasureParameters,
) -> Iterator[_Projection]:
    """Yield the measurements with a collection role: all on `grouping`, and the judged ones on each attribute."""
    marginals = [(attribute,) for attribute in grouping.attributes]
    for context in contexts:
        is_on_cells = context.summary.attributes == grouping.attributes
        if not context.measure.collection_role or not (is_on_cells or context.summary.attributes in marginals):
            continue
        criterion = criteria.resolve_criterion(context)
        if is_on_cells or criterion:
            assert isinstance(context.summary, Distribution)
            yield _Projection(
                measure=context.measure,
                distribution=context.summary,
                current_value=context.measurement.value,
                criterion=criterion,
                grouping=grouping,
                parameters=parameters,
            )


def _build_plan(
    dataset_name: str, grouping: Grouping, projections: list[_Projection], budget: int | None
) -> CollectionPlan:
    cell_sizes = grouping.group_sizes
    scenarios = [_build_scenario("criteria", _allocate_for_criteria(cell_sizes, projections), projections)]
    if budget:
        scenarios.append(_build_scenario("budget", allocate_to_smallest_groups(cell_sizes, budget), projections))
    scenarios.append(_build_scenario("balance", cell_sizes.max() - cell_sizes, projections))

    nonempty_sizes = cell_sizes[cell_sizes > 0]
    weights = compute_capped_weights(nonempty_sizes)
    weight_by_size = dict(zip(nonempty_sizes.tolist(), weights.tolist(), strict=True))
    groups = tuple(
        PlannedGroup(group=grouping.get_group_name(cell_index), n=size, weight=weight_by_size.get(size))
        for cell_index, size in enumerate(cell_sizes.tolist())
    )
    return CollectionPlan(
        dataset=dataset_name,
        attributes=grouping.attributes,
        groups=groups,
        collections=tuple(scenarios),
        effective_rows=compute_effective_size(nonempty_sizes, weights),
        max_weight=MAX_WEIGHT,
        uncapped_effective_rows=compute_effective_size(nonempty_sizes, 1 / nonempty_sizes),
    )


def _build_scenario(goal: CollectionGoal, added_rows: IntArray, projections: list[_Projection]) -> CollectionScenario:
    measurements = tuple(
        ProjectedMeasurement(
            measure=projection.measure.id,
            attributes=projection.distribution.attributes,
            now=projection.current_value,
            then=projection.compute_value(added_rows),
            met=projection.is_criterion_met(added_rows),
        )
        for projection in projections
    )
    return CollectionScenario(
        goal=goal, rows=int(added_rows.sum()), added=tuple(added_rows.tolist()), promises=measurements
    )


def _allocate_for_criteria(cell_sizes: IntArray, projections: list[_Projection]) -> IntArray:
    """Return the rows to add to each cell so that the criteria of `projections` are met.

    The warning level on maximum completeness asks for groups of similar size. It is ignored if meeting it would lower a
    value that then fails its criterion, as happens to the match with an uneven population.
    """
    essential_projections = [
        projection
        for projection in projections
        if projection.can_fail or projection.measure.id != measure_ids.MAXIMUM_COMPLETENESS
    ]
    full_allocation = _allocate_to_meet_targets(cell_sizes, projections)
    if not essential_projections:
        return full_allocation
    essential_allocation = _allocate_to_meet_targets(cell_sizes, essential_projections)
    for projection in projections:
        if projection.can_fail and projection.is_criterion_met(full_allocation) is False:
            full_value = projection.compute_value(full_allocation) or 0
            essential_value = projection.compute_value(essential_allocation) or 0
            if full_value < essential_value:
                return essential_allocation
    return full_allocation


def _allocate_to_meet_targets(cell_sizes: IntArray, projections: list[_Projection]) -> IntArray:
    """Return the rows to add to each cell so that every attainable target among `projections` meets its criterion.

    Undersized groups are filled first. The fewest further rows that suffice then go to the smallest cells overall.
    Exempt cells get no rows.
    """
    is_judged_cell = np.logical_and.reduce(
        [projection.is_judged[projection.group_index_by_cell] for projection in projections]
    )
    if not is_judged_cell.any():
        return np.zeros_like(cell_sizes)
    initial_allocation = _fill_undersized_groups(cell_sizes, projections, is_judged_cell)
    judged_sizes = (cell_sizes + initial_allocation)[is_judged_cell]

    def extend_allocation(row_count: int) -> IntArray:
        allocation = initial_allocation.copy()
        allocation[is_judged_cell] += allocate_to_smallest_groups(judged_sizes, row_count)
        return allocation

    # A criterion that is not met even with all cells of equal size is unattainable.
    balancing_row_count = int((judged_sizes.max() - judged_sizes).sum())
    balanced_allocation = extend_allocation(balancing_row_count)
    targets = [
        projection
        for projection in projections
        if projection.measure.collection_role == "target" and projection.is_criterion_met(balanced_allocation)
    ]

    def is_every_target_met(row_count: int) -> bool:
        allocation = extend_allocation(row_count)
        return all(target.is_criterion_met(allocation) for target in targets)

    min_row_count = bisect_left(range(balancing_row_count), True, key=is_every_target_met)
    return extend_allocation(min_row_count)


def _fill_undersized_groups(
    cell_sizes: IntArray, projections: list[_Projection], is_judged_cell: BoolArray
) -> IntArray:
    """Return the rows to add to each cell so that the criteria on the minimum group size are met.

    Groups are raised to `category_size` from the largest down, which takes the fewest rows if the criterion tolerates
    some undersized groups. A group's rows go to its smallest cells.
    """
    added_rows = np.zeros_like(cell_sizes)
    for projection in projections:
        if projection.measure.id != measure_ids.CATEGORY_SIZE:
            continue
        group_sizes = projection.compute_group_sizes(added_rows)
        for group_index in np.argsort(-group_sizes, kind="stable"):
            deficit = projection.parameters.category_size - int(group_sizes[group_index])
            if deficit > 0 and projection.is_judged[group_index] and projection.is_criterion_met(added_rows) is False:
                cell_mask = (projection.group_index_by_cell == group_index) & is_judged_cell
                added_rows[cell_mask] += allocate_to_smallest_groups((cell_sizes + added_rows)[cell_mask], deficit)
    return added_rows


def allocate_to_smallest_groups(sizes: IntArray, row_count: int) -> IntArray:
    """Return how many of `row_count` new rows each group gets if every row goes to a group that is then the smallest.

    This is water-filling: no other allocation gives a larger minimum size.
    """
    order = np.argsort(sizes, kind="stable")
    sorted_sizes = sizes[order]
    # Element k is the number of rows that raise all smaller groups to the size of group k.
    leveling_costs = sorted_sizes * np.arange(1, len(sizes) + 1) - sorted_sizes.cumsum()
    recipients = order[: np.searchsorted(leveling_costs, row_count, side="right")]
    new_size, remainder = divmod(row_count + int(sizes[recipients].sum()), len(recipients))
    added_rows = np.zeros_like(sizes)
    added_rows[recipients] = new_size - sizes[recipients]
    added_rows[recipients[:remainder]] += 1
    return added_rows
