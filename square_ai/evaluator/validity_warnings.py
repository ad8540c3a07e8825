"""Missing values and repeated IDs that make a data set's confidence intervals too optimistic, and so prevent a pass."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.messages import Message
from square_ai.stats.confidence_intervals import Bound, IntervalEstimates, compute_pairwise_difference_bounds
from square_ai.summaries import UNKNOWN, GroupedCounts, GroupOutcomes, IntArray, Scores
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO

_FALSE_ALARM_RATE = 0.001
"""The family-wise error rate of each test for differential missingness."""


@dataclass(frozen=True)
class ValidityWarnings:
    """The warnings on one data set. Each is None if it does not apply."""

    label_warning: Message | None = None
    """Applies to the measures that need labels."""
    prediction_warning: Message | None = None
    score_warning: Message | None = None
    independence_warning: Message | None = None
    """Applies to the intervals that assume independent rows."""
    absent_groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By attribute, the groups that only other data sets have."""

    @classmethod
    def from_counts(
        cls,
        builder: SummaryBuilder,
        scores: Scores | None,
        repeated_id_count: int,
        all_builders: Sequence[SummaryBuilder],
    ) -> Self:
        """Return the warnings on the data set of `builder`. `all_builders` are those of every data set of the audit."""
        counts = builder.grouped_counts
        absent_groups = _find_absent_groups(counts, [other.grouped_counts for other in all_builders])
        if counts.label_codes is None and counts.prediction_codes is None:
            return cls(absent_groups=absent_groups)
        tables = _ConfusionTables(
            pooled=builder.pooled_confusion_counts,
            by_attribute=[outcomes.table[:UNKNOWN][outcomes.shown] for outcomes in builder.marginal_outcomes],
        )
        independence_warning = None
        if repeated_id_count:
            independence_warning = Message("findings.repeated_ids", row_count=repeated_id_count)
        return cls(
            label_warning=_check_labels(tables, has_predictions=counts.prediction_codes is not None),
            prediction_warning=_check_predictions(tables),
            score_warning=_check_scores(tables, scores),
            independence_warning=independence_warning,
            absent_groups=absent_groups,
        )

    def list_group_warnings(self, outcomes: GroupOutcomes, *, is_robust_to_unknown_rows: bool = False) -> list[Message]:
        """Return the warnings on the people that a comparison of the groups of `outcomes` omits.

        Intersections get none. Rows of unknown group cause none if the verdict `is_robust_to_unknown_rows`.
        """
        if not outcomes.grouping.is_marginal:
            return []
        (attribute,) = outcomes.attributes
        warnings = []
        if absent_levels := self.absent_groups.get(attribute):
            warnings.append(Message("findings.groups_only_elsewhere", groups=[(level,) for level in absent_levels]))
        unknown_share = outcomes.row_counts[UNKNOWN] / max(outcomes.row_counts.sum(), 1)
        if unknown_share > MAX_MISSING_RATIO and not is_robust_to_unknown_rows:
            warnings.append(Message("findings.unknown_groups", row_share=unknown_share, attribute=attribute))
        return warnings


@dataclass(frozen=True)
class _ConfusionTables:
    """Row counts by label and prediction. On both axes, the index `UNKNOWN` counts the missing values."""

    pooled: IntArray
    """Shape (label, prediction)."""
    by_attribute: list[IntArray]
    """For each sensitive attribute, shape (group, label, prediction)."""

    @property
    def pooled_and_by_group(self) -> IntArray:
        """`pooled` followed by the table of every group, with shape (table, label, prediction)."""
        return np.concatenate([self.pooled[np.newaxis], *self.by_attribute])


class _MissingCounts(NamedTuple):
    """The missing values in each of several categories whose missing ratios are compared."""

    missing_counts: IntArray
    row_counts: IntArray


def _find_absent_groups(counts: GroupedCounts, all_counts: Sequence[GroupedCounts]) -> dict[str, list[str]]:
    """Return, by attribute, the sorted levels of `all_counts` that `counts` neither has nor exempts."""
    absent_groups = {}
    for index, attribute in enumerate(counts.attributes):
        all_levels = {level for other in all_counts for level in other.levels[index]}
        exempt_levels = counts.exemption_reasons.get(attribute, ())
        absent_groups[attribute] = sorted(all_levels.difference(counts.levels[index], exempt_levels))
    return absent_groups


def _check_labels(tables: _ConfusionTables, *, has_predictions: bool) -> Message | None:
    """Return a warning unless the labels may be missing at random."""
    missing_share = tables.pooled[UNKNOWN].sum() / max(tables.pooled.sum(), 1)
    if not has_predictions and missing_share > MAX_MISSING_RATIO:
        return Message("findings.missing_labels", row_share=missing_share)

    all_tables = tables.pooled_and_by_group
    by_prediction = [_MissingCounts(table[UNKNOWN, :UNKNOWN], table[:, :UNKNOWN].sum(axis=0)) for table in all_tables]
    if _has_differential_missingness(by_prediction):
        return Message("findings.labels_depend_on_prediction")

    exceeds_limit = all_tables[:, UNKNOWN].sum(axis=1) > MAX_MISSING_RATIO * all_tables.sum(axis=(1, 2))
    by_group = [_MissingCounts(table[:, UNKNOWN].sum(axis=1), table.sum(axis=(1, 2))) for table in tables.by_attribute]
    if exceeds_limit.any() and _has_differential_missingness(by_group):
        return Message("findings.labels_depend_on_group")
    return None


def _check_predictions(tables: _ConfusionTables) -> Message | None:
    """Return a warning if too many predictions are missing, or more for one label or group than for another."""
    missing_share = tables.pooled[:, UNKNOWN].sum() / max(tables.pooled.sum(), 1)
    if missing_share > MAX_MISSING_RATIO:
        return Message("findings.missing_predictions", row_share=missing_share)
    by_label = [
        _MissingCounts(table[:UNKNOWN, UNKNOWN], table[:UNKNOWN].sum(axis=1)) for table in tables.pooled_and_by_group
    ]
    by_group = [
        _MissingCounts(table[:, :, UNKNOWN].sum(axis=1), table.sum(axis=(1, 2))) for table in tables.by_attribute
    ]
    if _has_differential_missingness([*by_label, *by_group]):
        return Message("findings.predictions_not_missing_at_random")
    return None


def _check_scores(tables: _ConfusionTables, scores: Scores | None) -> Message | None:
    """Return a warning if too many labeled rows lack a score, or more of one label than of the other."""
    row_counts = tables.pooled[:UNKNOWN].sum(axis=1)
    if scores is None or not row_counts.any():
        return None
    missing_counts = row_counts - scores.row_counts.sum(axis=1)
    exceeds_limit = missing_counts.sum() > MAX_MISSING_RATIO * row_counts.sum()
    if exceeds_limit or _has_differential_missingness([_MissingCounts(missing_counts, row_counts)]):
        return Message("findings.missing_scores")
    return None


def _has_differential_missingness(comparisons: Iterable[_MissingCounts]) -> bool:
    """Return True if, in any of `comparisons`, one category's missing ratio significantly exceeds another's."""
    testable_comparisons = [
        _MissingCounts(missing_counts[row_counts > 0], row_counts[row_counts > 0])
        for missing_counts, row_counts in comparisons
        if missing_counts.any()
    ]
    ordered_pair_count = sum(len(row_counts) * (len(row_counts) - 1) for _, row_counts in testable_comparisons)
    tail = _FALSE_ALARM_RATE / max(ordered_pair_count, 2)
    for missing_counts, row_counts in testable_comparisons:
        ratios = IntervalEstimates.from_counts(missing_counts, row_counts, tail)
        if (compute_pairwise_difference_bounds(ratios, ratios, Bound.LOWER) > 0).any():
            return True
    return False
