"""Row counts by class or group, and the counts of unlabeled and duplicate rows."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from square_ai.messages import Message
from square_ai.stats.array_types import BoolArray, IntArray
from square_ai.summaries.groupings import Grouping
from square_ai.summaries.summary import Summary


@dataclass(frozen=True)
class ExemptionFilter:
    """Selects the groups of a `Distribution` that are judged: those in which no attribute has an exempt level."""

    is_judged: BoolArray
    """A mask over `Distribution.sizes`."""
    judged_levels: tuple[frozenset[str], ...]
    """The levels of each attribute that are not exempt."""

    def is_group_judged(self, group_name: tuple[str, ...]) -> bool:
        return all(level in levels for level, levels in zip(group_name, self.judged_levels, strict=True))


def build_exemption_filter(grouping: Grouping, exempt_levels: Mapping[str, Collection[str]]) -> ExemptionFilter | None:
    """Return the filter that drops `exempt_levels`, given by attribute; None if `grouping` has none of them."""
    is_judged = np.ones(len(grouping.level_codes), dtype=bool)
    judged_levels = []
    has_exempt_level = False
    for attribute, levels, codes in zip(grouping.attributes, grouping.levels, grouping.level_codes.T, strict=True):
        is_exempt = np.array([level in exempt_levels.get(attribute, ()) for level in levels], dtype=bool)
        has_exempt_level |= bool(is_exempt.any())
        is_judged &= ~is_exempt[codes]
        judged_levels.append(frozenset(levels).difference(exempt_levels.get(attribute, ())))
    return ExemptionFilter(is_judged, tuple(judged_levels)) if has_exempt_level else None


@dataclass(frozen=True, kw_only=True)
class Distribution(Summary):
    """The row count of each class of a sensitive attribute, an intersection or the label, without unknown values."""

    required_inputs = Message("summaries.inputs_distribution")

    role: Literal["attribute", "intersection", "label"]
    sizes: IntArray
    possible_class_count: int
    """The number of classes, including empty ones that `sizes` may omit."""
    listed_sizes: dict[tuple[str, ...], int]
    """The row count of each class that outputs may list, by class name."""
    population_shares: dict[tuple[str, ...], float]
    """The declared share of each class in the target population; empty if none is declared."""
    exemption_filter: ExemptionFilter | None = None

    def exclude_exempt_groups(self) -> Self:
        """Return the distribution of the judged groups, with their `population_shares` rescaled to sum to 1."""
        if self.exemption_filter is None:
            return self
        is_group_judged = self.exemption_filter.is_group_judged
        judged_shares = {group: share for group, share in self.population_shares.items() if is_group_judged(group)}
        total_share = math.fsum(judged_shares.values())
        return replace(
            self,
            sizes=self.sizes[self.exemption_filter.is_judged],
            possible_class_count=math.prod(map(len, self.exemption_filter.judged_levels)),
            listed_sizes={group: size for group, size in self.listed_sizes.items() if is_group_judged(group)},
            population_shares={group: share / total_share for group, share in judged_shares.items()},
            exemption_filter=None,
        )


@dataclass(frozen=True, kw_only=True)
class LabelCompleteness(Summary):
    """The number of rows whose label is missing."""

    required_inputs = Message("summaries.inputs_label")

    row_count: int
    unlabeled_count: int


@dataclass(frozen=True, kw_only=True)
class DuplicateRowCounts(Summary):
    """The number of rows that repeat an earlier row: in the `id` column if `attributes` names it, else in all."""

    required_inputs = Message("summaries.inputs_dataset")

    row_count: int
    duplicate_count: int
    chance_share: float | None = None
    """An upper estimate of the share of duplicates that chance gives. None for `id`, and if duplicates are few."""
