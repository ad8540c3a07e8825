"""The heatmap of the row counts in an intersection of attributes, which shows undersized and empty groups."""

from dataclasses import dataclass
from typing import NamedTuple

from square_ai.records import GroupName, GroupResult, Measurement
from square_ai.records.measure_ids import MINIMUM_COMPLETENESS
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by, group_by_attributes
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_COLUMNS = 6
MAX_ROWS = 12


class HeatmapCell(NamedTuple):
    row: GroupName
    column: str


@dataclass(frozen=True)
class IntersectionHeatmap:
    """One attribute gives the columns, and the intersection of the others gives the rows."""

    column_attribute: str
    row_attributes: tuple[str, ...]
    columns: TruncatedList[str]
    """Truncated to those with the smallest groups, like `rows`."""
    rows: TruncatedList[GroupName]
    group_sizes: dict[str, dict[HeatmapCell, int]]
    """By data set, and then by cell."""

    @property
    def omitted_count(self) -> int:
        """The number of rows and columns that were truncated."""
        return len(self.rows.rest) + len(self.columns.rest)


def build_intersection_heatmap(index: EvaluationIndex) -> IntersectionHeatmap | None:
    """Return the heatmap that needs the least truncation and then has the most attributes, or None if there is none."""
    heatmaps = []
    for attributes, measurements in group_by_attributes(index.list_measurements_of(MINIMUM_COMPLETENESS)).items():
        # An unlisted group could be undersized or empty, and the heatmap must not guess which.
        lists_all_groups = all(measurement.groups and not measurement.unlisted_groups for measurement in measurements)
        if len(attributes) > 1 and lists_all_groups:
            heatmaps.append(_build_heatmap(attributes, measurements))
    return min(heatmaps, key=lambda heatmap: (heatmap.omitted_count, -len(heatmap.row_attributes)), default=None)


def _build_heatmap(attributes: tuple[str, ...], measurements: list[Measurement]) -> IntersectionHeatmap:
    groups = [group for measurement in measurements for group in measurement.groups]
    column_index = _choose_column_attribute(groups, len(attributes))

    def to_cell(names: tuple[str, ...]) -> HeatmapCell:
        """Split the names of a group, or those of the attributes, into the row's and the column's."""
        return HeatmapCell(row=(*names[:column_index], *names[column_index + 1 :]), column=names[column_index])

    groups_by_row = group_by(groups, lambda group: to_cell(group.group).row)
    groups_by_column = group_by(groups, lambda group: to_cell(group.group).column)
    row_attributes, column_attribute = to_cell(attributes)
    return IntersectionHeatmap(
        column_attribute=column_attribute,
        row_attributes=row_attributes,
        columns=truncate_list(groups_by_column, MAX_COLUMNS, lambda column: _sort_sizes(groups_by_column[column])),
        rows=truncate_list(groups_by_row, MAX_ROWS, lambda row: _sort_sizes(groups_by_row[row])),
        group_sizes={
            measurement.dataset: {to_cell(group.group): group.n for group in measurement.groups}
            for measurement in measurements
        },
    )


def _choose_column_attribute(groups: list[GroupResult], attribute_count: int) -> int:
    """Return the index of the attribute with the most levels up to `MAX_COLUMNS`, or else with the fewest levels."""

    def rank_attribute(attribute_index: int) -> tuple[bool, int]:
        level_count = len({group.group[attribute_index] for group in groups})
        return level_count > MAX_COLUMNS, abs(level_count - MAX_COLUMNS)

    return min(range(attribute_count), key=rank_attribute)


def _sort_sizes(groups: list[GroupResult]) -> list[int]:
    """Return the row counts of `groups` in ascending order."""
    return sorted(group.n for group in groups)
