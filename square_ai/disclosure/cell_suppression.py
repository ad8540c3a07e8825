"""Cell suppression: which groups' outcomes may be published without exposing those of a small group.

1. A small group's outcomes are never published (primary suppression).
2. If the total and the groups of single attributes, which are always published, expose a small group, its rows are
   excluded from all outcome statistics.
3. A large group of an intersection is suppressed if it would expose a small group (secondary suppression).

`published_span.py` defines "exposed" and "group mask".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from square_ai.disclosure.published_span import RESIDUAL_TOLERANCE, PublishedSpan, filter_group_masks
from square_ai.disclosure.unknown_groups import get_group_selector
from square_ai.stats.array_types import BoolArray, FloatArray, IntArray
from square_ai.summaries.grouped_counts import UNKNOWN, sum_by_group
from square_ai.summaries.groupings import Grouping

_PERSON_COUNT_DECIMALS = 6
"""A person with several rows is a sum of fractions, so a count of people is rounded before it is compared."""


@dataclass(frozen=True)
class CellSuppression:
    retained_row_counts: IntArray
    """The rows of each entry that outcome statistics may use: 0 for the entries of an excluded group."""
    publishable_masks: list[BoolArray]
    """For each grouping, the groups whose outcomes may be published."""
    excluded_groups: list[dict[str, str | None]]
    """The small groups whose rows are excluded, each as its level by attribute. None is the unknown level."""


@dataclass(frozen=True)
class _SizeClasses:
    """The small and the large groups. Each list has one array of shape (group_count,) per grouping."""

    person_counts: list[FloatArray]
    small_masks: list[BoolArray]
    large_masks: list[BoolArray]
    """The groups that have the minimum size and that outputs may list."""


def compute_cell_suppression(
    groupings: Sequence[Grouping],
    row_counts: IntArray,
    person_counts: FloatArray,
    min_group_size: int,
    subtotal_masks: Sequence[BoolArray] = (),
) -> CellSuppression:
    """Decide which rows to exclude, and which groups of `groupings` to publish.

    Args:
        groupings: Every grouping for which outcomes are published.
        row_counts: The rows in each entry of the grouped counts.
        person_counts: The people in each entry, fractional if a person has rows in several.
        min_group_size: The number of people below which a group is small.
        subtotal_masks: For each published subtotal, such as the rows with a label, the entries that it includes.
    """
    excluded_groups: list[dict[str, str | None]] = []
    # Excluding rows can make another group small, so the search repeats until no group is exposed.
    while True:
        person_counts = np.where(row_counts > 0, person_counts, 0)
        sizes = _classify_group_sizes(groupings, person_counts, min_group_size)
        if not _has_any_group(sizes.small_masks):
            return CellSuppression(row_counts, sizes.large_masks, excluded_groups)

        exposed_masks = [
            _find_small_remainder(grouping, small_mask, person_counts, subtotal_masks, min_group_size)
            for grouping, small_mask in zip(groupings, sizes.small_masks, strict=True)
        ]
        if not _has_any_group(exposed_masks):
            exposed_masks = _find_groups_exposed_by_marginals(groupings, row_counts, sizes)
        if not _has_any_group(exposed_masks):
            publishable_masks = _apply_secondary_suppression(groupings, row_counts, sizes)
            return CellSuppression(row_counts, publishable_masks, excluded_groups)

        for grouping, exposed_mask in zip(groupings, exposed_masks, strict=True):
            for group_index in np.flatnonzero(exposed_mask).tolist():
                excluded_groups.append(get_group_selector(grouping, group_index))
            row_counts = np.where(grouping.get_entry_mask(exposed_mask), 0, row_counts)


def find_publishable_groups(
    groupings: Sequence[Grouping], row_counts: IntArray, person_counts: FloatArray, min_group_size: int
) -> list[BoolArray]:
    """Return the masks of primary and secondary suppression alone, for tables that must not exclude any rows."""
    sizes = _classify_group_sizes(groupings, person_counts, min_group_size)
    if not _has_any_group(sizes.small_masks):
        return sizes.large_masks
    return _apply_secondary_suppression(groupings, row_counts, sizes)


def _has_any_group(group_masks: list[BoolArray]) -> bool:
    return any(group_mask.any() for group_mask in group_masks)


def _classify_group_sizes(
    groupings: Sequence[Grouping], entry_person_counts: FloatArray, min_group_size: int
) -> _SizeClasses:
    person_counts, small_masks, large_masks = [], [], []
    for grouping in groupings:
        group_count = len(grouping.group_sizes)
        sums = sum_by_group(grouping.entry_group_indices, entry_person_counts[:, np.newaxis], group_count)
        group_sizes = sums[:UNKNOWN, 0].round(_PERSON_COUNT_DECIMALS)
        is_listed = np.isin(np.arange(group_count), grouping.listed_group_indices)
        person_counts.append(group_sizes)
        small_masks.append((group_sizes > 0) & (group_sizes < min_group_size))
        large_masks.append((group_sizes >= min_group_size) & is_listed)
    return _SizeClasses(person_counts, small_masks, large_masks)


def _find_small_remainder(
    grouping: Grouping,
    small_mask: BoolArray,
    person_counts: FloatArray,
    subtotal_masks: Sequence[BoolArray],
    min_group_size: int,
) -> BoolArray:
    """Return `small_mask` if a total minus an attribute's large groups leaves too few people, else an empty mask.

    The remainder is tested for the grand total and for each of `subtotal_masks`. The mask is always empty if
    `grouping` is not of a single sensitive attribute.
    """
    if grouping.is_marginal:
        is_in_small_group = grouping.get_entry_mask(small_mask)
        is_in_remainder = ~grouping.get_entry_mask(~small_mask)
        subtotal_counts = [person_counts * subtotal_mask for subtotal_mask in subtotal_masks]
        for entry_counts in (person_counts, *subtotal_counts):
            remainder_size = entry_counts[is_in_remainder].sum().round(_PERSON_COUNT_DECIMALS)
            if entry_counts[is_in_small_group].any() and remainder_size < min_group_size:
                return small_mask
    return np.zeros_like(small_mask)


def _find_groups_exposed_by_marginals(
    groupings: Sequence[Grouping], row_counts: IntArray, sizes: _SizeClasses
) -> list[BoolArray]:
    """Return the masks of the small groups that follow from the total and the large groups of single attributes."""
    marginal_masks = [
        large_mask & grouping.is_marginal for grouping, large_mask in zip(groupings, sizes.large_masks, strict=True)
    ]
    return PublishedSpan(groupings, row_counts, marginal_masks).find_exposed_groups(sizes.small_masks)


def _apply_secondary_suppression(
    groupings: Sequence[Grouping], row_counts: IntArray, sizes: _SizeClasses
) -> list[BoolArray]:
    """Return the masks of the large groups that can be published together without exposing a small group.

    The groups are added greedily to an orthonormal basis (Gram-Schmidt). A group is skipped if adding it would leave a
    small group's vector without a residual.
    """
    span = PublishedSpan(groupings, row_counts, sizes.large_masks)
    small_residuals = span.compute_coordinates(span.find_exposed_groups(sizes.small_masks))
    if len(small_residuals) == 0:
        return sizes.large_masks

    # Vector 0 is the total, and vector i + 1 is large group i.
    vector_count, dimension_count = span.published_coordinates.shape
    is_publishable = np.ones(vector_count, dtype=bool)
    basis = np.empty((dimension_count, dimension_count))
    rank = 0
    for vector_index in (0, *(_rank_large_groups(groupings, sizes) + 1)):
        vector = span.published_coordinates[vector_index]
        residual = vector - (basis[:rank] @ vector) @ basis[:rank]
        residual_norm = np.linalg.norm(residual)
        if residual_norm < RESIDUAL_TOLERANCE:
            continue  # The group follows from those already published, so it reveals nothing more.
        direction = residual / residual_norm
        reduced_residuals = small_residuals - np.outer(small_residuals @ direction, direction)
        if (np.linalg.norm(reduced_residuals, axis=1) < RESIDUAL_TOLERANCE).any():
            is_publishable[vector_index] = False
        else:
            basis[rank] = direction
            rank += 1
            small_residuals = reduced_residuals
    return filter_group_masks(sizes.large_masks, is_publishable[1:])


def _rank_large_groups(groupings: Sequence[Grouping], sizes: _SizeClasses) -> IntArray:
    """Return indices into the concatenated large groups, in the order in which they are considered for publication.

    Marginal groups come first, and then the groups with the fewest attributes. Ties go to the larger group.
    """
    depths, person_counts = [], []
    for grouping, counts, large_mask in zip(groupings, sizes.person_counts, sizes.large_masks, strict=True):
        depth = 0 if grouping.is_marginal else len(grouping.attributes)
        depths.append(np.full(large_mask.sum(), depth))
        person_counts.append(counts[large_mask])
    return np.lexsort((-np.concatenate(person_counts), np.concatenate(depths)))
