"""Makes groups of the rows with a missing attribute, stratum or period, so that cell suppression protects them too."""

from dataclasses import replace

import numpy as np

from square_ai.summaries.grouped_counts import UNKNOWN, GroupedCounts
from square_ai.summaries.groupings import Grouping


def add_unknown_groups(grouping: Grouping, counts: GroupedCounts) -> Grouping:
    """Return `grouping` with a further group for each combination of level codes that includes UNKNOWN.

    The indices of the other groups do not change. Only the unknown group of a single sensitive attribute is listed,
    because measures use its outcomes.
    """
    is_unknown = grouping.entry_group_indices == UNKNOWN
    if not is_unknown.any():
        return grouping
    entry_codes = np.column_stack([counts.get_factor(name).codes[is_unknown] for name in grouping.attributes])
    level_codes, added_indices = np.unique(entry_codes, axis=0, return_inverse=True)
    known_group_count = len(grouping.group_sizes)
    entry_group_indices = grouping.entry_group_indices.copy()
    entry_group_indices[is_unknown] = known_group_count + added_indices
    added_sizes = np.bincount(added_indices, counts.row_counts[is_unknown]).astype(np.int64)
    listed_indices = grouping.listed_group_indices
    return replace(
        grouping,
        level_codes=np.vstack([grouping.level_codes, level_codes]),
        entry_group_indices=entry_group_indices,
        group_sizes=np.append(grouping.group_sizes, added_sizes),
        listed_group_indices=np.append(listed_indices, known_group_count) if grouping.is_marginal else listed_indices,
    )


def get_group_selector(grouping: Grouping, group_index: int) -> dict[str, str | None]:
    """Return the level of each attribute in the group `group_index`, with None for an unknown level."""
    codes = grouping.level_codes[group_index].tolist()
    return {
        attribute: None if code == UNKNOWN else levels[code]
        for attribute, levels, code in zip(grouping.attributes, grouping.levels, codes, strict=True)
    }
