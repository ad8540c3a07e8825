"""Assigns the entries of `GroupedCounts` to the groups of one column, or of an intersection of several."""

import math
from dataclasses import dataclass
from itertools import combinations
from operator import getitem

import numpy as np

from square_ai.stats.array_types import BoolArray, IntArray
from square_ai.summaries.grouped_counts import UNKNOWN, GroupedCounts

MAX_LISTED_GROUPS = 2000
"""The number of groups that all intersections together may list, so that no output grows with the data."""


@dataclass(frozen=True)
class Grouping:
    """The groups that the columns `attributes` form, sorted by their level codes."""

    attributes: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    level_codes: IntArray
    """Shape (groups, attributes): indices into `levels`. Empty groups are included unless there are too many."""
    entry_group_indices: IntArray
    """The group of each entry of the counts; UNKNOWN if any of the attributes is missing."""
    group_sizes: IntArray
    listed_group_indices: IntArray
    """The groups that outputs may list: all groups of one attribute, or the largest of an intersection."""
    is_marginal: bool
    """True if `attributes` is a single sensitive attribute."""

    @property
    def possible_group_count(self) -> int:
        """The number of combinations of levels, including those that `level_codes` omits."""
        return math.prod(map(len, self.levels))

    def get_group_name(self, group_index: int) -> tuple[str, ...]:
        """Return the level of each attribute in the group `group_index`."""
        return tuple(map(getitem, self.levels, self.level_codes[group_index].tolist()))

    def sum_row_counts(self, entry_row_counts: IntArray) -> IntArray:
        """Add up `entry_row_counts` by group, without the entries of the unknown group."""
        return _sum_known_groups(self.entry_group_indices, entry_row_counts, len(self.level_codes))

    def get_entry_mask(self, group_mask: BoolArray) -> BoolArray:
        """Return a mask of the entries whose group is in `group_mask`. It is False for the unknown group."""
        return np.append(group_mask, False)[self.entry_group_indices]


def build_attribute_groupings(counts: GroupedCounts) -> list[Grouping]:
    """Return the groupings by each sensitive attribute, by each pair of them, and by all of them, in that order."""
    intersections: list[tuple[str, ...]] = list(combinations(counts.attributes, 2))
    if len(counts.attributes) > 2:
        intersections.append(counts.attributes)
    groupings = [build_grouping(counts, (attribute,)) for attribute in counts.attributes]
    for column_names in intersections:
        groupings.append(build_grouping(counts, column_names, MAX_LISTED_GROUPS // len(intersections)))
    return groupings


def build_slice_groupings(counts: GroupedCounts) -> list[Grouping]:
    """Return the groupings by strata × each attribute, by period, and by period × each attribute, in that order."""
    column_sets: list[tuple[str, ...]] = []
    if counts.strata_columns:
        column_sets += [(*counts.strata_columns, attribute) for attribute in counts.attributes]
    if counts.period_column:
        column_sets.append((counts.period_column,))
        column_sets += [(counts.period_column, attribute) for attribute in counts.attributes]
    return [build_grouping(counts, names, MAX_LISTED_GROUPS // len(column_sets)) for names in column_sets]


def build_grouping(
    counts: GroupedCounts, column_names: tuple[str, ...], max_listed_count: int | None = None
) -> Grouping:
    """Group the entries of `counts` by `column_names`. Without columns, all entries form one group.

    The `max_listed_count` largest groups are listed, or all groups if it is None.
    """
    factors = [counts.get_factor(name) for name in column_names]
    levels = tuple(factor.levels for factor in factors)
    shape = tuple(map(len, levels))
    possible_group_count = math.prod(shape)
    entry_count = len(counts.row_counts)
    # The reshape gives the array both of its axes when there are no factors.
    entry_codes = np.array([factor.codes for factor in factors], dtype=np.int64).reshape(len(factors), entry_count).T
    is_known = (entry_codes != UNKNOWN).all(axis=1)

    entry_group_indices = np.full(entry_count, UNKNOWN)
    if 0 < possible_group_count <= max(MAX_LISTED_GROUPS, entry_count):
        level_codes = np.indices(shape).reshape(len(shape), possible_group_count).T
        entry_group_indices[is_known] = np.ravel_multi_index(tuple(entry_codes[is_known].T), shape)
    else:
        level_codes, entry_group_indices[is_known] = np.unique(entry_codes[is_known], axis=0, return_inverse=True)

    group_sizes = _sum_known_groups(entry_group_indices, counts.row_counts, len(level_codes))
    largest_indices = np.argsort(-group_sizes, kind="stable")[:max_listed_count]
    return Grouping(
        attributes=column_names,
        levels=levels,
        level_codes=level_codes,
        entry_group_indices=entry_group_indices,
        group_sizes=group_sizes,
        listed_group_indices=np.sort(largest_indices),
        is_marginal=len(column_names) == 1 and column_names[0] in counts.attributes,
    )


def _sum_known_groups(group_indices: IntArray, row_counts: IntArray, group_count: int) -> IntArray:
    """Add up `row_counts` by `group_indices`, and drop the total of the group UNKNOWN."""
    totals = np.bincount(group_indices - UNKNOWN, weights=row_counts, minlength=group_count + 1)
    return totals[1:].astype(np.int64)
