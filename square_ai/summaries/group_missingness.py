"""Counts of missing cells by group."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from square_ai.messages import Message
from square_ai.stats.array_types import IntArray
from square_ai.summaries.summary import Summary


@dataclass(frozen=True, kw_only=True)
class GroupMissingness(Summary):
    """The missing cells in each group of one sensitive attribute. The label and the model's outputs are excluded."""

    required_inputs = Message("summaries.inputs_sensitive")

    group_names: tuple[str, ...]
    group_sizes: IntArray
    missing_counts: dict[str, IntArray]
    """By column name, the number of missing cells in each group. Complete columns are omitted."""
    min_group_size: int
    exempt_groups: Collection[str] = ()

    def exclude_exempt_groups(self) -> Self:
        if not self.exempt_groups:
            return self
        is_judged = np.array([name not in self.exempt_groups for name in self.group_names], dtype=bool)
        return replace(
            self,
            group_names=tuple(name for name in self.group_names if name not in self.exempt_groups),
            group_sizes=self.group_sizes[is_judged],
            missing_counts={column: counts[is_judged] for column, counts in self.missing_counts.items()},
            exempt_groups=(),
        )


@dataclass(frozen=True, kw_only=True)
class ColumnMissingness(Summary):
    """The missing cells of the one column that `attributes` names, by each other sensitive attribute."""

    required_inputs = Message("summaries.inputs_column_missingness")

    by_attribute: tuple[GroupMissingness, ...]

    def exclude_exempt_groups(self) -> Self:
        if not any(summary.exempt_groups for summary in self.by_attribute):
            return self
        return replace(self, by_attribute=tuple(summary.exclude_exempt_groups() for summary in self.by_attribute))
