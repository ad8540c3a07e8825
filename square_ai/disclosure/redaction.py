"""Removes the outcomes of suppressed cells from a table, and keeps only what the published counts say about them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from square_ai.disclosure.published_span import PublishedSpan
from square_ai.stats.array_types import BoolArray, IntArray
from square_ai.summaries.grouped_counts import UNKNOWN, CountEntries, GroupedCounts, SumColumn
from square_ai.summaries.groupings import Grouping
from square_ai.summaries.suppressed_cells import MarginRemainders, SuppressedCells


class PublishedTable(NamedTuple):
    """A grouping from `add_unknown_groups`, with the mask of the groups whose outcomes may be published."""

    grouping: Grouping
    publishable_mask: BoolArray

    @property
    def entry_mask(self) -> BoolArray:
        """A mask of the entries in a publishable group."""
        return self.grouping.get_entry_mask(self.publishable_mask)


def redact_entries(entries: CountEntries, is_suppressed: BoolArray, counts: GroupedCounts) -> CountEntries:
    """Return `entries` with only the group, the row count and the person count where `is_suppressed`.

    The outcome codes of those entries are UNKNOWN and their moments are 0, so no rate or mean is defined over them.
    """
    if not is_suppressed.any():
        return entries
    codes = {name: np.where(is_suppressed, UNKNOWN, codes) for name, codes in entries.codes.items()}
    sums = np.where(is_suppressed[:, np.newaxis], 0, entries.sums)
    size_columns = [SumColumn.ROW_COUNT, SumColumn.PERSON_COUNT]
    sums[:, size_columns] = entries.sums[:, size_columns]
    # A weight can depend on the outcome, as after sampling on the label.
    sums[is_suppressed, SumColumn.WEIGHT] = counts.mean_weight * sums[is_suppressed, SumColumn.ROW_COUNT]
    return CountEntries(codes | {"group": entries.codes["group"]}, sums)


def build_suppressed_cells(
    entries: CountEntries, is_suppressed: BoolArray, table: PublishedTable, margins: Sequence[PublishedTable]
) -> SuppressedCells:
    """Return the suppressed cells of `table`, with their sums in each published group of `margins`.

    Args:
        entries: One for each entry of the grouped counts, with the "group" codes that the measures use.
        is_suppressed: A mask of the entries that are in no published cell of `table`, and are not excluded.
        margins: Tables whose columns are a subset of those of `table`.
    """
    entry_indices = np.flatnonzero(is_suppressed)
    _, first_indices, entry_cell_indices = np.unique(
        table.grouping.entry_group_indices[entry_indices], return_index=True, return_inverse=True
    )
    codes = {name: codes[entry_indices] for name, codes in entries.codes.items()}
    row_counts = entries.sums[entry_indices, : SumColumn.ROW_COUNT + 1]

    remainders = []
    for margin in margins:
        is_published = margin.entry_mask[entry_indices]
        if is_published.any():
            group_indices = np.where(is_published, margin.grouping.entry_group_indices[entry_indices], UNKNOWN)
            margin_entries = CountEntries(codes | {"group": group_indices}, row_counts).select_entries(is_published)
            remainders.append(MarginRemainders(group_indices[first_indices], margin_entries.merge_equal_codes()))
    return SuppressedCells(
        group_indices=codes["group"][first_indices],
        sizes=np.bincount(entry_cell_indices, row_counts[:, SumColumn.ROW_COUNT]).astype(float),
        margins=tuple(remainders),
    )


def derive_margin(margin: Grouping, tables: Sequence[PublishedTable], row_counts: IntArray) -> PublishedTable:
    """Return `margin` with the mask of its groups whose counts follow from the published groups of `tables`.

    `row_counts` has the retained rows of each entry.
    """
    groupings = [margin, *(table.grouping for table in tables)]
    has_rows = margin.sum_row_counts(row_counts) > 0
    published_masks = [table.publishable_mask for table in tables]
    span = PublishedSpan(groupings, row_counts, [np.zeros_like(has_rows), *published_masks])
    is_derivable, *_ = span.find_exposed_groups([has_rows, *map(np.zeros_like, published_masks)])
    return PublishedTable(margin, is_derivable)
