"""Contingency tables of labels and predictions, for the whole data set and by group."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from square_ai.messages import Message
from square_ai.stats.array_types import BoolArray, FloatArray, IntArray
from square_ai.summaries.grouped_counts import (
    NEGATIVE,
    POSITIVE,
    UNKNOWN,
    CountEntries,
    GroupedCounts,
    SumColumn,
    sum_by_group,
)
from square_ai.summaries.groupings import Grouping
from square_ai.summaries.summary import Summary
from square_ai.summaries.suppressed_cells import SuppressedCells
from square_ai.tasks import CLASSIFICATION, REGRESSION


@dataclass(frozen=True, kw_only=True)
class GroupOutcomes(Summary):
    """The outcomes of each group of an attribute or intersection. It holds those of `shown` groups only."""

    required_inputs = Message("summaries.inputs_group_outcomes")
    is_model_estimate = True
    revision_offset = 1

    grouped_counts: GroupedCounts
    """The source of the classes and column metadata. Unlike `entries`, its counts include the suppressed rows."""
    grouping: Grouping
    entries: CountEntries
    """Coded by "group", "label" and "prediction", and optionally by "decision", "band" and "above_median".

    A group that is not `shown` has its rows and persons here, with every outcome UNKNOWN.
    """
    shown: BoolArray
    """A mask of the groups whose outcomes may be published."""
    exemption_reasons: dict[int, str]
    """By group index, the user's reason for excluding the group from verdicts."""
    min_group_size: int
    suppressed_cells: SuppressedCells | None = None
    """The source of the ranges of the groups that are compared but not `shown`; None if they have no range."""
    score_bands: Mapping[int, "GroupOutcomes"] = field(default_factory=dict)
    """For a single attribute, its labels by band index. In `entries`, a group's suppressed bands share one code."""
    rate_cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """Estimates that several measures share."""

    @property
    def has_labels(self) -> bool:
        return self.grouped_counts.label_codes is not None

    @property
    def has_predictions(self) -> bool:
        return self.grouped_counts.prediction_codes is not None

    def sum_entries(self, selection: BoolArray | slice = slice(None)) -> FloatArray:
        """Add up the sums of the entries in `selection` by group.

        The result has shape (groups + 1, columns). Its last row is that of the unknown group.
        """
        return sum_by_group(self.entries.codes["group"][selection], self.entries.sums[selection], len(self.shown))

    @cached_property
    def row_counts(self) -> IntArray:
        """The row count of each group, and last that of the unknown group."""
        return self.sum_entries()[:, SumColumn.ROW_COUNT].astype(np.int64)

    @cached_property
    def is_compared(self) -> BoolArray:
        """A mask of the groups that enter disparities: those with at least `min_group_size` persons."""
        # Person counts are sums of fractions, so they are rounded before they are compared with an integer.
        person_counts = self.sum_entries()[:UNKNOWN, SumColumn.PERSON_COUNT].round(6)
        return np.asarray(person_counts >= self.min_group_size)

    @cached_property
    def table(self) -> IntArray:
        """Row counts with shape (group, label, prediction). The last index of each axis is for UNKNOWN."""
        code_count = max(len(self.grouped_counts.classes), 1) + 1
        table = np.zeros((len(self.shown) + 1, code_count, code_count), dtype=np.int64)
        indices = tuple(self.entries.codes[name] for name in ("group", "label", "prediction"))
        np.add.at(table, indices, self.entries.sums[:, SumColumn.ROW_COUNT].astype(np.int64))
        return table

    @property
    def has_suppressed_groups(self) -> bool:
        """True if a compared group is not `shown`, so that its rates are known at most as ranges."""
        return bool((self.is_compared & ~self.shown).any())

    def exclude_groups(self, group_mask: BoolArray) -> Self:
        """Return these outcomes without the entries of the groups in `group_mask`. Group indices do not change."""
        if not group_mask.any():
            return self
        is_entry_excluded = np.append(group_mask, False)[self.entries.codes["group"]]
        score_bands = {index: band.exclude_groups(group_mask) for index, band in self.score_bands.items()}
        return replace(self, entries=self.entries.select_entries(~is_entry_excluded), score_bands=score_bands)

    def exclude_exempt_groups(self) -> Self:
        is_exempt = np.isin(np.arange(len(self.shown)), list(self.exemption_reasons))
        return self.exclude_groups(is_exempt)


@dataclass(frozen=True, kw_only=True)
class Confusion(Summary):
    """The confusion matrix of the rows that have both a label and a prediction.

    `tn`, `fp`, `fn` and `tp` apply only if `binary`. They are row counts or, with weights or repeated IDs, weight
    sums that are scaled to add up to the effective sample size.
    """

    required_inputs = Message("summaries.inputs_confusion")
    supported_tasks = CLASSIFICATION
    is_model_estimate = True
    revision_offset = 1

    classes: tuple[str, ...]
    binary: bool
    """True if `classes` is (negative, positive)."""
    rows: IntArray
    """Row counts with shape (label, prediction). `weight_sums` and `squared_weight_sums` have the same shape."""
    weight_sums: FloatArray
    squared_weight_sums: FloatArray
    bootstrap_cache: dict[float, Any] = field(default_factory=dict, init=False, repr=False)
    """Resampled matrices that several measures share."""

    @property
    def is_unweighted(self) -> bool:
        return np.array_equal(self.rows, self.weight_sums)

    @property
    def tn(self) -> float:
        return self._effective_counts[NEGATIVE][NEGATIVE]

    @property
    def fp(self) -> float:
        return self._effective_counts[NEGATIVE][POSITIVE]

    @property
    def fn(self) -> float:
        return self._effective_counts[POSITIVE][NEGATIVE]

    @property
    def tp(self) -> float:
        return self._effective_counts[POSITIVE][POSITIVE]

    @property
    def minority_label_count(self) -> int:
        """The row count of the least frequent label. Unless `binary`, labels without rows are ignored."""
        label_counts = self.rows.sum(axis=1)
        if not self.binary and label_counts.any():
            label_counts = label_counts[label_counts > 0]
        return int(label_counts.min())

    @cached_property
    def _effective_counts(self) -> list[list[float]]:
        """The matrix scaled to Kish's effective sample size. Without weights or repeated IDs it holds integers."""
        scale = self.weight_sums.sum() / self.squared_weight_sums.sum() if self.squared_weight_sums.any() else 0
        counts = self.rows if scale == 1 and self.is_unweighted else scale * self.weight_sums
        return list(counts.tolist())


@dataclass(frozen=True, kw_only=True)
class GroupOutcomesView(Summary):
    """Wraps `GroupOutcomes` in a distinct type, so that only the measures that need that type run on it."""

    is_model_estimate = True
    revision_offset = 1

    outcomes: GroupOutcomes
    """For the whole data set, it has a single group with an empty name."""

    def exclude_exempt_groups(self) -> Self:
        if not self.outcomes.exemption_reasons:
            return self
        return replace(self, outcomes=self.outcomes.exclude_exempt_groups())


@dataclass(frozen=True, kw_only=True)
class RegressionResiduals(GroupOutcomesView):
    """Outcomes with the moments of the prediction errors."""

    required_inputs = Message("summaries.inputs_residuals")
    supported_tasks = REGRESSION


@dataclass(frozen=True, kw_only=True)
class OverrideOutcomes(GroupOutcomesView):
    """Outcomes with the final decision, which may override the prediction."""

    required_inputs = Message("summaries.inputs_overrides")


@dataclass(frozen=True, kw_only=True)
class HiringOutcomes(GroupOutcomesView):
    """Outcomes for the tables of New York City's Local Law 144."""

    required_inputs = Message("summaries.inputs_hiring")


@dataclass(frozen=True, kw_only=True)
class SlicedOutcomes(GroupOutcomesView):
    """Outcomes that are pooled in `outcomes`, and split by stratum or period in `slices`."""

    slices: dict[str, GroupOutcomes]
    """By slice name, the outcomes of the same groups among the rows of that slice."""
    omitted_slice_count: int = 0
    """The number of slices, the smallest ones, that are omitted because there are too many."""

    def exclude_exempt_groups(self) -> Self:
        if not self.outcomes.exemption_reasons:
            return self
        slices = {name: outcomes.exclude_exempt_groups() for name, outcomes in self.slices.items()}
        return replace(self, outcomes=self.outcomes.exclude_exempt_groups(), slices=slices)


@dataclass(frozen=True, kw_only=True)
class StratifiedOutcomes(SlicedOutcomes):
    """Outcomes with one slice for each stratum."""

    required_inputs = Message("summaries.inputs_strata")


@dataclass(frozen=True, kw_only=True)
class PeriodOutcomes(SlicedOutcomes):
    """Outcomes with one slice for each period."""

    required_inputs = Message("summaries.inputs_periods")

    is_chronological: bool
    """True if `slices` is known to be in chronological order."""


@dataclass(frozen=True, kw_only=True)
class SubgroupOutcomes(GroupOutcomesView):
    """The input of the subgroup search. `outcomes` covers the whole data set."""

    required_inputs = Message("summaries.inputs_subgroups")

    outcomes_factory: Callable[[], Iterable[GroupOutcomes]]
    """Computes, on demand, the outcomes for each combination of one, two or three attributes."""

    def exclude_exempt_groups(self) -> Self:
        if not self.outcomes.grouped_counts.exemption_reasons:
            return self

        def iter_judged_outcomes() -> Iterable[GroupOutcomes]:
            return (outcomes.exclude_exempt_groups() for outcomes in self.outcomes_factory())

        return replace(self, outcomes_factory=iter_judged_outcomes)
