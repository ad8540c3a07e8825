"""The representation of groups in the data: each group's share of the rows, and the indices of balance."""

from dataclasses import dataclass

from square_ai.records import GroupName, GroupResult, Measurement
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.evaluation_index import EvaluationIndex, SeverityKey
from square_ai.reports.grouping import group_by, group_by_attributes, group_by_dataset
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_GROUPS = 10
MAX_INTERSECTIONS = 4


@dataclass(frozen=True)
class GroupSize:
    row_count: int
    share: float
    """The share of the rows whose group is known, from 0 to 1."""


@dataclass(frozen=True)
class GroupShareRow:
    group: str
    by_dataset: dict[str, GroupSize]
    population_share: float | None


@dataclass(frozen=True)
class GroupShareChart:
    rows_by_attribute: dict[str, TruncatedList[GroupShareRow]]
    """Truncated to the smallest and the largest groups."""

    def __bool__(self) -> bool:
        return bool(self.rows_by_attribute)

    @property
    def has_population_shares(self) -> bool:
        return any(row.population_share for rows in self.rows_by_attribute.values() for row in rows)


@dataclass(frozen=True)
class BalanceRow:
    attributes: tuple[str, ...]
    by_dataset: dict[str, dict[str, Measurement]]
    """By data set, and then by measure ID."""


@dataclass(frozen=True)
class BalanceTable:
    measure_ids: list[str]
    rows: TruncatedList[BalanceRow]
    """Every single attribute, and then the worst intersections."""

    def __bool__(self) -> bool:
        return bool(self.measure_ids)


def build_group_share_chart(measurements: list[Measurement]) -> GroupShareChart:
    """Return the chart of each single attribute whose groups one of `measurements` lists."""
    with_groups = [
        measurement for measurement in measurements if len(measurement.attributes) == 1 and measurement.groups
    ]
    by_attribute = group_by(with_groups, lambda measurement: measurement.attributes[0])
    return GroupShareChart({attribute: _build_share_rows(results) for attribute, results in by_attribute.items()})


def _build_share_rows(measurements: list[Measurement]) -> TruncatedList[GroupShareRow]:
    population_shares = {
        group.group: group.population_share
        for measurement in measurements
        for group in measurement.groups
        if group.population_share
    }
    rows: dict[GroupName, GroupShareRow] = {}
    for dataset, results in group_by_dataset(measurements).items():
        # Some measures count only the labeled rows, so take the list of groups that covers the most rows.
        groups = max((result.groups for result in results), key=lambda groups: (_count_rows(groups), len(groups)))
        total_row_count = _count_rows(groups)
        for group in groups:
            row = rows.setdefault(group.group, GroupShareRow(group.group[0], {}, population_shares.get(group.group)))
            row.by_dataset[dataset] = GroupSize(group.n, share=group.n / total_row_count if total_row_count else 0)

    ascending = sorted(rows.values(), key=lambda row: min(size.row_count for size in row.by_dataset.values()))
    count_per_extreme = MAX_GROUPS // 2
    extreme_rows = [*ascending[:count_per_extreme], *ascending[-count_per_extreme:]]
    return truncate_list(rows.values(), MAX_GROUPS, lambda row: row not in extreme_rows)


def _count_rows(groups: tuple[GroupResult, ...]) -> int:
    return sum(group.n for group in groups)


def build_balance_table(index: EvaluationIndex, measurements: list[Measurement]) -> BalanceTable:
    """Return the table of those `measurements` that are indices of diversity or balance."""
    balance_ids = index.list_measures(DossierSection.BALANCE_INDICES)
    balance_results = [measurement for measurement in measurements if measurement.measure in balance_ids]
    balance_results.sort(key=lambda result: len(result.attributes))
    results_by_attributes = group_by_attributes(balance_results)
    rows = [_build_balance_row(attributes, results) for attributes, results in results_by_attributes.items()]

    def rank_row(row: BalanceRow) -> tuple[bool, SeverityKey]:
        return len(row.attributes) > 1, index.rank_worst_severity(results_by_attributes[row.attributes])

    single_attribute_count = sum(len(row.attributes) == 1 for row in rows)
    measured_ids = {result.measure for result in balance_results}
    return BalanceTable(
        measure_ids=[measure_id for measure_id in balance_ids if measure_id in measured_ids],
        rows=truncate_list(rows, single_attribute_count + MAX_INTERSECTIONS, rank_row),
    )


def _build_balance_row(attributes: tuple[str, ...], measurements: list[Measurement]) -> BalanceRow:
    by_dataset: dict[str, dict[str, Measurement]] = {}
    for measurement in measurements:
        by_dataset.setdefault(measurement.dataset, {})[measurement.measure] = measurement
    return BalanceRow(attributes, by_dataset)
