"""The rates and means that are compared between groups, and their estimation from `GroupOutcomes`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from square_ai.messages import Message
from square_ai.stats.array_types import BoolArray, FloatArray, IntArray
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries.group_outcomes import GroupOutcomes
from square_ai.summaries.grouped_counts import (
    CONSTANT_VARIABLE,
    NEGATIVE,
    POSITIVE,
    PROPORTION_COLUMNS,
    UNKNOWN,
    GroupedCounts,
    SumColumn,
)
from square_ai.summaries.suppressed_cells import RateRanges
from square_ai.tasks import Task


@dataclass(frozen=True)
class OneVsRestCodes:
    """The codes of count entries by dimension, with masks that treat `target_class_index` as the positive class."""

    codes: Mapping[str, IntArray]
    target_class_index: int

    def __getitem__(self, name: str) -> IntArray:
        return self.codes[name]

    def is_known(self, *names: str) -> BoolArray:
        """Return a mask of the entries that have a value in all dimensions `names`."""
        return np.asarray(np.all([self[name] != UNKNOWN for name in names], axis=0))

    def is_target_class(self, name: str) -> BoolArray:
        return np.asarray(self[name] == self.target_class_index)

    def is_other_class(self, name: str) -> BoolArray:
        """Return a mask of the entries whose value in the dimension `name` is known and is not the target class."""
        return self.is_known(name) & ~self.is_target_class(name)


EntryFilter = Callable[[OneVsRestCodes], BoolArray]
"""A function that returns a mask of count entries."""


@dataclass(frozen=True)
class RateDefinition:
    """A per-group statistic: the rate of an event, or the mean of a variable, among a subset of the rows."""

    kind: str
    """The stored identifier, without a class."""
    title: Message
    denominator_filter: EntryFilter
    event_or_variable: EntryFilter | str
    """For a rate, the filter of the numerator. For a mean, a key of `GroupedCounts.variable_scalings`."""
    undefined_reason: Message
    """The reason to report if the denominator is empty."""
    needs_label: bool = True
    target_class_index: int = POSITIVE
    target_class_name: str | None = None
    """The name of the target class of a one-vs-rest rate; None for any other rate."""
    is_odds: bool = False
    """True if the statistic is `rate / (1 - rate)`."""

    @property
    def name(self) -> str:
        """The stored identifier: `kind`, or `kind:class` for a one-vs-rest rate."""
        return self.kind if self.target_class_name is None else f"{self.kind}:{self.target_class_name}"

    def with_target_class(self, class_index: int, counts: GroupedCounts) -> "RateDefinition":
        """Return the one-vs-rest variant of this rate for `counts.classes[class_index]`."""
        class_name = counts.classes[class_index]
        title = Message("rates.one_vs_rest", rate=self.title, class_name=class_name)
        return replace(self, target_class_index=class_index, target_class_name=class_name, title=title)

    def expand_by_class(self, counts: GroupedCounts) -> list["RateDefinition"]:
        """Return a variant for each class if the task is one-vs-rest and the rate depends on a class; else `[self]`."""
        if not counts.task.is_one_vs_rest or self in (ACCURACY, OVERRIDE_RATE):
            return [self]
        return [self.with_target_class(class_index, counts) for class_index in range(len(counts.classes))]

    def estimate_by_group(self, outcomes: GroupOutcomes) -> GroupEstimates:
        """Return the estimate for each group, and last for the unknown group. It is cached on `outcomes`."""
        estimates: GroupEstimates | None = outcomes.rate_cache.get(self)
        if estimates is None:
            estimates = outcomes.rate_cache[self] = self._compute_estimates(outcomes)
        return estimates

    def _compute_estimates(self, outcomes: GroupOutcomes) -> GroupEstimates:
        codes = OneVsRestCodes(outcomes.entries.codes, self.target_class_index)
        is_in_denominator = self.denominator_filter(codes)
        if isinstance(self.event_or_variable, str):
            sums = outcomes.sum_entries(is_in_denominator)
            return estimate_group_means(self.event_or_variable, sums, outcomes.grouped_counts)
        is_event = self.event_or_variable(codes)
        event_sums = outcomes.sum_entries(is_in_denominator & is_event)[:, PROPORTION_COLUMNS]
        other_sums = outcomes.sum_entries(is_in_denominator & ~is_event)[:, PROPORTION_COLUMNS]
        estimates = GroupEstimates.from_event_sums(tuple(event_sums.T), tuple(other_sums.T))
        if outcomes.suppressed_cells is not None and outcomes.has_suppressed_groups:
            ranges = outcomes.suppressed_cells.compute_rate_ranges(self, self._classify_entries)
            estimates = _insert_ranges(estimates, ranges, outcomes.suppressed_cells.group_indices, outcomes.is_compared)
        return estimates.to_odds() if self.is_odds else estimates

    def _classify_entries(self, entry_codes: Mapping[str, IntArray]) -> tuple[BoolArray, BoolArray]:
        """Return the masks of the entries that are in the denominator, and of those that have the event."""
        assert not isinstance(self.event_or_variable, str)
        codes = OneVsRestCodes(entry_codes, self.target_class_index)
        return self.denominator_filter(codes), self.event_or_variable(codes)


def _insert_ranges(
    estimates: GroupEstimates, ranges: RateRanges, cell_group_indices: IntArray, is_compared: BoolArray
) -> GroupEstimates:
    """Return `estimates` with the `ranges` of the suppressed cells that are compared groups.

    Each such group gets the smallest denominator that it can have, and the value in its range that is nearest to the
    other groups' values. The largest difference between the values is then the least that the published counts allow.
    """
    is_group_compared = np.append(is_compared, False)
    is_used = is_group_compared[cell_group_indices] & (ranges.min_denominators > 0)
    if not is_used.any():
        return estimates
    group_indices = cell_group_indices[is_used]
    min_rates, max_rates, sizes = estimates.value.copy(), estimates.value.copy(), estimates.row_count.copy()
    min_rates[group_indices] = ranges.min_rates[is_used]
    max_rates[group_indices] = ranges.max_rates[is_used]
    sizes[group_indices] = ranges.min_denominators[is_used]
    center = (np.nanmax(min_rates[is_group_compared]) + np.nanmin(max_rates[is_group_compared])) / 2
    return replace(
        estimates,
        value=np.clip(center, min_rates, max_rates),
        row_count=sizes,
        weight_sum=sizes.astype(float),
        effective_size=sizes.astype(float),
        rate_limits=(min_rates, max_rates),
    )


def compute_weighted_sum_variance(
    sums: FloatArray, counts: GroupedCounts, coefficients: Mapping[str, FloatArray | float]
) -> FloatArray:
    """Return Σ w²·u², where u is the linear combination of variables with `coefficients`.

    If u has mean 0, this estimates the variance of Σ w·u. The last axis of `sums` has the columns of
    `counts.entry_sums`, and the result has the other axes.
    """
    terms = [
        coefficient * other_coefficient * sums[..., counts.get_second_moment_index(variable, other_variable)]
        for variable, coefficient in coefficients.items()
        for other_variable, other_coefficient in coefficients.items()
    ]
    return np.asarray(np.maximum(np.sum(terms, axis=0), 0))


def estimate_group_means(variable: str, sums: FloatArray, counts: GroupedCounts) -> GroupEstimates:
    """Return the weighted mean of `variable` in each group, in its original units, with its standard error.

    `sums` has shape (groups, columns), with the columns of `counts.entry_sums`. The mean of an empty group is NaN.
    """
    weight_sum = sums[:, SumColumn.WEIGHT]
    scaling = counts.variable_scalings[variable]
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled_mean = sums[:, counts.get_first_moment_index(variable)] / weight_sum
        effective_size = weight_sum**2 / sums[:, SumColumn.SQUARED_WEIGHT]
        sum_variance = compute_weighted_sum_variance(sums, counts, {variable: 1, CONSTANT_VARIABLE: -scaled_mean})
        mean_variance = sum_variance / weight_sum**2 * effective_size / (effective_size - 1)
        standard_error = np.nan_to_num(scaling.scale * np.sqrt(mean_variance), posinf=0)
    estimates = GroupEstimates(
        value=scaling.offset + scaling.scale * scaled_mean,
        row_count=sums[:, SumColumn.ROW_COUNT].astype(np.int64),
        weight_sum=weight_sum,
        effective_size=np.nan_to_num(effective_size),
        standard_error=standard_error,
    )
    if variable == "score" and counts.score_bands and counts.score_bands.has_probability_scores:
        return replace(estimates, value=estimates.value.clip(0, 1), value_range=(0, 1))
    return estimates


def _has_prediction(codes: OneVsRestCodes) -> BoolArray:
    return codes.is_known("prediction")


def _has_label_and_prediction(codes: OneVsRestCodes) -> BoolArray:
    return codes.is_known("label", "prediction")


def _has_positive_prediction(codes: OneVsRestCodes) -> BoolArray:
    return codes.is_target_class("prediction")


def _has_positive_label(codes: OneVsRestCodes) -> BoolArray:
    return codes.is_target_class("label")


def _is_one_vs_rest_error(codes: OneVsRestCodes) -> BoolArray:
    is_mismatch: BoolArray = _has_positive_label(codes) != _has_positive_prediction(codes)
    return _has_label_and_prediction(codes) & is_mismatch


def _has_score_and_target_label(codes: OneVsRestCodes) -> BoolArray:
    return codes.is_known("band") & codes.is_target_class("label")


SELECTION_RATE = RateDefinition(
    kind="selection",
    title=Message("rates.selection"),
    denominator_filter=_has_prediction,
    event_or_variable=_has_positive_prediction,
    undefined_reason=Message("rates.no_predictions"),
    needs_label=False,
)
TPR = RateDefinition(
    kind="tpr",
    title=Message("rates.tpr"),
    denominator_filter=lambda codes: _has_prediction(codes) & _has_positive_label(codes),
    event_or_variable=_has_positive_prediction,
    undefined_reason=Message("rates.no_positive_labels"),
)
FPR = RateDefinition(
    kind="fpr",
    title=Message("rates.fpr"),
    denominator_filter=lambda codes: _has_prediction(codes) & codes.is_other_class("label"),
    event_or_variable=_has_positive_prediction,
    undefined_reason=Message("rates.no_negative_labels"),
)
PPV = RateDefinition(
    kind="ppv",
    title=Message("rates.ppv"),
    denominator_filter=lambda codes: codes.is_known("label") & _has_positive_prediction(codes),
    event_or_variable=_has_positive_label,
    undefined_reason=Message("rates.no_positive_predictions"),
)
NPV = RateDefinition(
    kind="npv",
    title=Message("rates.npv"),
    denominator_filter=lambda codes: codes.is_known("label") & codes.is_other_class("prediction"),
    event_or_variable=lambda codes: ~_has_positive_label(codes),
    undefined_reason=Message("rates.no_negative_predictions"),
)
ACCURACY = RateDefinition(
    kind="accuracy",
    title=Message("rates.accuracy"),
    denominator_filter=_has_label_and_prediction,
    event_or_variable=lambda codes: codes["label"] == codes["prediction"],
    undefined_reason=Message("rates.no_labeled_predictions"),
)
MODEL_RATES = (SELECTION_RATE, TPR, FPR, PPV, NPV, ACCURACY)

BASE_RATE = RateDefinition(
    kind="base_rate",
    title=Message("rates.base_rate"),
    denominator_filter=lambda codes: codes.is_known("label"),
    event_or_variable=_has_positive_label,
    undefined_reason=Message("rates.no_labels"),
)
FALSE_NEGATIVE_SHARE = RateDefinition(
    kind="misses",
    title=Message("rates.false_negative_share"),
    denominator_filter=_is_one_vs_rest_error,
    event_or_variable=_has_positive_label,
    undefined_reason=Message("rates.no_errors"),
)
OVERRIDE_RATE = RateDefinition(
    kind="override",
    title=Message("rates.override"),
    denominator_filter=lambda codes: codes.is_known("prediction", "decision"),
    event_or_variable=lambda codes: codes["decision"] != codes["prediction"],
    undefined_reason=Message("rates.no_decisions"),
    needs_label=False,
)

MEAN_PREDICTION = RateDefinition(
    kind="mean_prediction",
    title=Message("rates.mean_prediction"),
    denominator_filter=_has_prediction,
    event_or_variable="prediction",
    undefined_reason=Message("rates.no_predictions"),
    needs_label=False,
)
MEAN_ERROR = RateDefinition(
    kind="mean_error",
    title=Message("rates.mean_error"),
    denominator_filter=_has_label_and_prediction,
    event_or_variable="error",
    undefined_reason=Message("rates.no_labeled_predictions"),
)
MAE = RateDefinition(
    kind="mae",
    title=Message("rates.mae"),
    denominator_filter=_has_label_and_prediction,
    event_or_variable="absolute_error",
    undefined_reason=Message("rates.no_labeled_predictions"),
)
MEAN_SCORE_BY_LABEL = {
    NEGATIVE: RateDefinition(
        kind="score_if_negative",
        title=Message("rates.mean_score_of_negatives"),
        denominator_filter=_has_score_and_target_label,
        event_or_variable="score",
        undefined_reason=Message("rates.no_scored_negatives"),
        target_class_index=NEGATIVE,
    ),
    POSITIVE: RateDefinition(
        kind="score_if_positive",
        title=Message("rates.mean_score_of_positives"),
        denominator_filter=_has_score_and_target_label,
        event_or_variable="score",
        undefined_reason=Message("rates.no_scored_positives"),
        target_class_index=POSITIVE,
    ),
}
_RATES_BY_KIND = {rate.kind: rate for rate in (*MODEL_RATES, MEAN_PREDICTION, MEAN_ERROR, MAE)}


def get_task_rate(rate: RateDefinition, task: Task) -> RateDefinition | None:
    """Return the rate or mean that `task` compares in place of the classification `rate`; None if it has none."""
    kind = task.get_rate_kind(rate.kind)
    if kind is None:
        return None
    return rate if kind == rate.kind else _RATES_BY_KIND[kind]


def build_favorable_rate(counts: GroupedCounts) -> RateDefinition:
    """Return the selection rate of the favorable class, which `counts` must have."""
    assert counts.favorable_class_index is not None
    return replace(
        SELECTION_RATE,
        kind="favorable",
        title=Message("rates.favorable"),
        target_class_index=counts.favorable_class_index,
    )


def is_higher_worse(rate: RateDefinition, counts: GroupedCounts) -> bool | None:
    """Return whether a higher `rate` is a disadvantage for a group.

    Return None if the direction is unknown: `favorable` is not set, or `rate` is one-vs-rest for another class.
    """
    if rate.kind == ACCURACY.kind:
        return False
    if rate.kind == MAE.kind:
        return True
    is_target_favorable = rate.target_class_index == counts.favorable_class_index
    if counts.favorable_class_index is None or not (is_target_favorable or counts.task.has_positive_class):
        return None
    # These rates rise with the threshold that a group must reach to be predicted as the target class.
    if rate.kind in (PPV.kind, FALSE_NEGATIVE_SHARE.kind):
        return is_target_favorable
    return not is_target_favorable
