"""The chart of each group's share of missing values."""

from dataclasses import dataclass
from typing import NamedTuple

from square_ai.records import Measurement
from square_ai.records.measure_ids import MISSINGNESS_GAP
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_COLUMNS = 6
MAX_ATTRIBUTES = 3
MAX_GROUPS = 6


class DatasetColumn(NamedTuple):
    dataset: str
    name: str


@dataclass(frozen=True)
class MissingnessRow:
    group: str
    missing_shares: dict[DatasetColumn, float]

    @property
    def max_share(self) -> float:
        return max(self.missing_shares.values())


class AttributeRows(NamedTuple):
    attribute: str
    rows: TruncatedList[MissingnessRow]


@dataclass(frozen=True)
class MissingnessChart:
    columns: TruncatedList[DatasetColumn]
    """Truncated to those with the largest gap between groups, like `attributes`."""
    attributes: TruncatedList[AttributeRows]
    max_share: float
    """The largest share that the chart shows, which is the length of a full bar."""


def build_missingness_chart(index: EvaluationIndex) -> MissingnessChart | None:
    """Return the chart, or None if no measurement of the missingness gap has a column."""
    gaps = [gap for gap in index.list_measurements_of(MISSINGNESS_GAP) if gap.parts]
    if not gaps:
        return None
    columns = _select_columns(index, gaps)
    gaps_by_attribute = group_by(gaps, lambda gap: gap.attributes[0])
    attributes = truncate_list(
        [AttributeRows(name, _build_rows(results, columns.shown)) for name, results in gaps_by_attribute.items()],
        MAX_ATTRIBUTES,
        lambda entry: -max(gap.value or 0 for gap in gaps_by_attribute[entry.attribute]),
    )
    max_share = max((row.max_share for entry in attributes for row in entry.rows), default=0)
    return MissingnessChart(columns, attributes, max_share)


def _select_columns(index: EvaluationIndex, gaps: list[Measurement]) -> TruncatedList[DatasetColumn]:
    """Return the columns with the largest gap under any attribute, ordered by data set and then by name."""
    values_by_column: dict[DatasetColumn, list[float]] = {}
    for gap in gaps:
        for part in gap.parts:
            values_by_column.setdefault(DatasetColumn(gap.dataset, part.name), []).append(part.value or 0)
    columns = sorted(values_by_column, key=lambda column: (index.datasets.index(column.dataset), column.name))
    return truncate_list(columns, MAX_COLUMNS, lambda column: -max(values_by_column[column]))


def _build_rows(gaps: list[Measurement], columns: tuple[DatasetColumn, ...]) -> TruncatedList[MissingnessRow]:
    """Return the rows for the `gaps` of one attribute. Truncation retains the best group and the worst groups."""
    rows: dict[str, MissingnessRow] = {}
    for gap in gaps:
        for part in gap.parts:
            column = DatasetColumn(gap.dataset, part.name)
            if column not in columns:
                continue
            for group in part.groups:
                if group.rates:
                    row = rows.setdefault(group.group[0], MissingnessRow(group.group[0], missing_shares={}))
                    row.missing_shares[column] = group.rates[0].value or 0
    worst_first = sorted(rows.values(), key=lambda row: -row.max_share)
    return truncate_list(rows.values(), MAX_GROUPS, lambda row: (row is not worst_first[-1], -row.max_share))
