"""Splits the outcomes of one attribute's groups into slices: one for each stratum or period."""

from dataclasses import replace

import numpy as np

from square_ai.messages.formatting import format_intersection
from square_ai.stats.array_types import BoolArray
from square_ai.summaries.group_outcomes import GroupOutcomes
from square_ai.summaries.grouped_counts import UNKNOWN, CountEntries, SumColumn

MAX_SLICE_COUNT = 500
"""Crossed strata can be as many as the rows. This limit keeps run time and output size independent of the row count."""


def split_into_slices(cells: GroupOutcomes, pooled: GroupOutcomes) -> tuple[dict[str, GroupOutcomes], int]:
    """Return the outcomes of the `MAX_SLICE_COUNT` largest slices by name, and the number of omitted slices.

    A slice with fewer than `min_group_size` persons is omitted, because its name could identify them. Empty slices
    are neither returned nor counted.

    Args:
        cells: Outcomes grouped by the slicing columns and then by the attribute of `pooled`, if it has one.
        pooled: The outcomes over all slices. Each slice gets the same groups, in the same order.
    """
    grouping = cells.grouping
    cell_count = len(grouping.level_codes)
    if not cell_count:
        return {}, 0
    slicing_column_count = len(cells.attributes) - len(pooled.attributes)

    # Cells are sorted by their codes, so each slice is a contiguous range of cells.
    slice_codes = grouping.level_codes[:, :slicing_column_count]
    starts = np.flatnonzero(np.diff(slice_codes, axis=0, prepend=-1).any(axis=1))
    stops = np.append(starts[1:], cell_count)
    slice_sizes = np.add.reduceat(grouping.group_sizes, starts)
    nonempty_count = int(np.count_nonzero(slice_sizes))
    person_counts = np.add.reduceat(cells.sum_entries()[:UNKNOWN, SumColumn.PERSON_COUNT], starts).round(6)
    indices_by_size = np.argsort(-slice_sizes, kind="stable")
    largest_indices = indices_by_size[person_counts[indices_by_size] >= cells.min_group_size][:MAX_SLICE_COUNT]

    is_cell_listed = np.isin(np.arange(cell_count), grouping.listed_group_indices)
    slices = {}
    for index in np.sort(largest_indices):
        name = format_intersection(grouping.get_group_name(starts[index])[:slicing_column_count])
        slices[name] = _extract_slice(cells, slice(starts[index], stops[index]), is_cell_listed, pooled)
    return slices, nonempty_count - len(slices)


def _extract_slice(
    cells: GroupOutcomes, cell_range: slice, is_cell_listed: BoolArray, pooled: GroupOutcomes
) -> GroupOutcomes:
    """Return the outcomes of the `cells` in `cell_range`, indexed by the groups of `pooled`."""
    if pooled.attributes:
        group_indices = cells.grouping.level_codes[cell_range, -1]
        listed_indices = group_indices[is_cell_listed[cell_range]]
    else:
        # The slice is a single cell, which becomes the only group and is always listed.
        group_indices = listed_indices = np.zeros(1, dtype=np.int64)

    group_sizes = np.zeros_like(pooled.grouping.group_sizes)
    group_sizes[group_indices] = cells.grouping.group_sizes[cell_range]
    is_publishable = np.zeros_like(pooled.shown)
    is_publishable[group_indices] = cells.shown[cell_range]

    # Entries are sorted by cell, so those of the slice are contiguous too.
    entry_start, entry_stop = np.searchsorted(cells.entries.codes["group"], [cell_range.start, cell_range.stop])
    entries = cells.entries.select_entries(slice(entry_start, entry_stop))
    entry_groups = group_indices[entries.codes["group"] - cell_range.start]

    suppressed_cells = cells.suppressed_cells
    if suppressed_cells is not None:
        group_index_by_cell = np.full(len(cells.shown) + 1, UNKNOWN)
        group_index_by_cell[cell_range] = group_indices
        suppressed_cells = replace(suppressed_cells, group_indices=group_index_by_cell[suppressed_cells.group_indices])
    return replace(
        pooled,
        score_bands={},
        suppressed_cells=suppressed_cells,
        grouping=replace(pooled.grouping, group_sizes=group_sizes, listed_group_indices=listed_indices),
        entries=CountEntries({**entries.codes, "group": entry_groups}, entries.sums),
        shown=is_publishable,
    )
