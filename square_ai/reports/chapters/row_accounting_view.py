"""The tables of excluded and incomplete rows, by group."""

from dataclasses import dataclass

from square_ai.records import GroupRowCounts
from square_ai.records.dataset_info import DatasetInfo
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_GROUPS = 10


@dataclass(frozen=True)
class RowAccountingTable:
    dataset: str
    counts_by_attribute: dict[str, TruncatedList[GroupRowCounts]]
    """Only the attributes for which a row was filtered out, is incomplete or has no group."""


def build_row_accounting_tables(index: EvaluationIndex) -> list[RowAccountingTable]:
    """Return a table for each data set that has row counts by group."""
    return [_build_table(dataset_info) for dataset_info in index.evaluation.inputs if dataset_info.accounts]


def _build_table(dataset_info: DatasetInfo) -> RowAccountingTable:
    """Return the table of one data set. Truncation prefers the groups with the most exclusions, then the largest."""
    counts_by_attribute = {}
    for attribute, group_counts in group_by(dataset_info.accounts, lambda counts: counts.attribute).items():
        if any(map(_count_exclusions, group_counts)):
            counts_by_attribute[attribute] = truncate_list(
                group_counts, MAX_GROUPS, lambda counts: (-_count_exclusions(counts), -counts.used)
            )
    return RowAccountingTable(dataset_info.dataset, counts_by_attribute)


def _count_exclusions(counts: GroupRowCounts) -> int:
    """Return the number of filtered rows, missing labels and missing predictions. Of an unknown group, all rows."""
    if counts.group is None:
        return counts.filtered_out + counts.used
    return counts.filtered_out + (counts.no_label or 0) + (counts.no_prediction or 0)
