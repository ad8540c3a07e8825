"""Row accounting: how many rows were filtered out, used, suppressed or incomplete, in total and by group."""

from collections.abc import Iterator

from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.records import DatasetInfo, GroupRowCounts
from square_ai.stats.array_types import IntArray
from square_ai.summaries.grouped_counts import UNKNOWN
from square_ai.summaries.groupings import Grouping


def add_row_accounting(dataset: DatasetInfo, summary_builder: SummaryBuilder) -> DatasetInfo:
    """Return `dataset` with its counts of suppressed rows, of missing labels and predictions, and of rows by group."""
    counts = summary_builder.grouped_counts
    retained_rows = summary_builder.suppression.retained_row_counts
    unlabeled_rows = _count_missing_by_entry(counts.label_codes, retained_rows)
    unpredicted_rows = _count_missing_by_entry(counts.prediction_codes, retained_rows)

    group_row_counts: list[GroupRowCounts] = []
    for grouping in summary_builder.attribute_groupings:
        if len(grouping.attributes) == 1:
            group_row_counts += _iter_group_row_counts(grouping, summary_builder, unlabeled_rows, unpredicted_rows)
    return dataset.with_changes(
        no_label=None if unlabeled_rows is None else int(unlabeled_rows.sum()),
        no_prediction=None if unpredicted_rows is None else int(unpredicted_rows.sum()),
        set_aside=int(counts.row_counts.sum() - retained_rows.sum()),
        accounts=tuple(group_row_counts),
    )


def _count_missing_by_entry(codes: IntArray | None, row_counts: IntArray) -> IntArray | None:
    """Return `row_counts` where `codes` is UNKNOWN and 0 elsewhere; None if the data set has no such column."""
    return None if codes is None else row_counts * (codes == UNKNOWN)


def _iter_group_row_counts(
    grouping: Grouping,
    summary_builder: SummaryBuilder,
    unlabeled_rows: IntArray | None,
    unpredicted_rows: IntArray | None,
) -> Iterator[GroupRowCounts]:
    """Yield the counts for each group of a one-attribute `grouping`. The two arrays hold row counts by entry.

    The levels come first, then the groups that `where` filtered out entirely, and last the unknown group if it occurs.
    """
    (attribute,) = grouping.attributes
    (levels,) = grouping.levels
    filtered_out_counts = summary_builder.grouped_counts.filtered_out_counts.get(attribute, {})
    used_counts = _sum_by_level(grouping, summary_builder.grouped_counts.row_counts)
    retained_counts = _sum_by_level(grouping, summary_builder.suppression.retained_row_counts)
    unlabeled_counts = {} if unlabeled_rows is None else _sum_by_level(grouping, unlabeled_rows)
    unpredicted_counts = {} if unpredicted_rows is None else _sum_by_level(grouping, unpredicted_rows)

    filtered_out_groups = sorted(group for group in filtered_out_counts if group and group not in used_counts)
    groups: list[str | None] = [*levels, *filtered_out_groups]
    if used_counts[None] or filtered_out_counts.get(None):
        groups.append(None)
    for group in groups:
        # A missing label can itself be an outcome, as when only accepted applicants have one.
        is_publishable = retained_counts.get(group, 0) >= summary_builder.min_group_size
        yield GroupRowCounts(
            attribute=attribute,
            group=group,
            filtered_out=filtered_out_counts.get(group, 0),
            used=used_counts.get(group, 0),
            no_label=unlabeled_counts.get(group) if is_publishable else None,
            no_prediction=unpredicted_counts.get(group) if is_publishable else None,
        )


def _sum_by_level(grouping: Grouping, entry_row_counts: IntArray) -> dict[str | None, int]:
    """Sum `entry_row_counts` by the level of a one-attribute `grouping`. The key None is the unknown group."""
    (levels,) = grouping.levels
    sums: dict[str | None, int] = dict(zip(levels, grouping.sum_row_counts(entry_row_counts).tolist(), strict=True))
    sums[None] = int(entry_row_counts[grouping.entry_group_indices == UNKNOWN].sum())
    return sums
