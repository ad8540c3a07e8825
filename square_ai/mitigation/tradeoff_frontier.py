"""The fairness-accuracy trade-off frontier: the current operating point, and what each smaller gap would cost."""

from typing import NamedTuple

import numpy as np

from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION
from square_ai.messages import Message
from square_ai.mitigation.holdout_split import DataSplit, split_tuning_holdout
from square_ai.mitigation.threshold_options import SEARCH_BY_STRATEGY, ThresholdTuner
from square_ai.records.mitigation_plan import ObjectiveName, ThresholdOption, TradeoffFrontier
from square_ai.settings import MeasureParameters, Settings
from square_ai.summaries import NEGATIVE, POSITIVE, UNKNOWN, BoolArray, FloatArray, GroupedCounts, IntArray, Scores
from square_ai.summaries.grouped_counts import SumColumn
from square_ai.summaries.score_histograms import CutoffHistogram

_MAX_THRESHOLD_COUNT = 100
_MIN_DISTINCT_THRESHOLD_RATIO = 0.9
"""The share of the candidate thresholds that must remain distinct after rounding."""
_MAX_GROUP_COUNT = 12
_MIN_ROWS_PER_LABEL = 50
_MIN_GROUP_SIZE_MULTIPLIER = 4
"""Before its rows are halved, a group needs this many times `min_group` rows of each label."""
_RARE_LABEL_RATIO = 0.1


class _Objective(NamedTuple):
    name: ObjectiveName
    error_costs: FloatArray | None
    """The cost of an error on a negative and on a positive label. None if both labels have the same total weight."""


def select_candidate_thresholds(scores: Scores) -> FloatArray:
    """Return at most 100 decision thresholds in ascending order, chosen without regard to the labels.

    They are all distinct scores but the lowest or, if those are too many, rounded quantiles. The result is empty if
    the score is constant.
    """
    distinct_scores = scores.scores
    if len(distinct_scores) <= _MAX_THRESHOLD_COUNT + 1:
        return distinct_scores[1:]
    # Cosine spacing is denser at both ends, where the threshold for a rare event lies.
    angles = np.pi * np.arange(1, _MAX_THRESHOLD_COUNT + 1) / (_MAX_THRESHOLD_COUNT + 1)
    quantile_levels = (1 - np.cos(angles)) / 2
    cumulative_counts = scores.row_counts.sum(axis=0).cumsum()
    quantile_indices = np.searchsorted(cumulative_counts, quantile_levels * cumulative_counts[-1])
    thresholds = _round_thresholds(np.unique(distinct_scores[quantile_indices]))
    splits_rows = (thresholds > distinct_scores[0]) & (thresholds <= distinct_scores[-1])
    return np.asarray(thresholds[splits_rows])


def _round_thresholds(thresholds: FloatArray) -> FloatArray:
    """Round `thresholds` to the fewest significant digits, at least 3, at which enough of them remain distinct."""
    for digit_count in range(3, 17):
        rounded_thresholds = np.unique([float(f"{threshold:.{digit_count}g}") for threshold in thresholds])
        if len(rounded_thresholds) >= _MIN_DISTINCT_THRESHOLD_RATIO * len(thresholds):
            return rounded_thresholds
    return thresholds  # 17 digits represent a float exactly.


def compute_frontier(
    frontier: TradeoffFrontier,
    histogram: CutoffHistogram,
    counts: GroupedCounts,
    settings: Settings,
    max_allowed_gap: float,
) -> TradeoffFrontier:
    """Return `frontier` with its operating point and options, or with the reason why it has none.

    Args:
        frontier: Has only the data set, the attribute, the fairness notion and whether mitigation is needed.
        histogram: The outcomes of that attribute's groups between the candidate thresholds.
        counts: The grouped counts of that data set.
        settings: The source of the minimum group size and of the error costs.
        max_allowed_gap: The largest gap that the notion's criterion allows, from 0 to 1.
    """
    has_predictions = counts.prediction_codes is not None
    sums = histogram.sums.copy()
    if has_predictions:
        sums[:, :, :, UNKNOWN] = 0  # A row without a prediction has no baseline to be compared with.

    is_exempt = np.isin(histogram.group_names, list(counts.exemption_reasons.get(frontier.attribute, ())))
    min_row_count = max(_MIN_ROWS_PER_LABEL, _MIN_GROUP_SIZE_MULTIPLIER * settings.min_group)
    group_indices = _select_groups(sums, is_exempt, min_row_count)
    if len(group_indices) < 2:
        reason = Message(
            "mitigation.too_few_nonexempt_groups" if is_exempt.any() else "mitigation.too_few_groups",
            min_row_count=min_row_count,
        )
        return frontier.with_changes(reason=reason)

    selected_sums = sums[:, group_indices]
    objective = _select_objective(selected_sums, settings.parameters)
    tuning_sums, holdout_sums = split_tuning_holdout(selected_sums)
    tuner = ThresholdTuner(
        rates=RATES_BY_NOTION[frontier.measure],
        thresholds=histogram.cutoffs,
        tuning_split=DataSplit.from_sums(tuning_sums, objective.error_costs),
        holdout_split=DataSplit.from_sums(holdout_sums, objective.error_costs),
        counts=counts,
        min_group_size=settings.min_group,
    )
    if not has_predictions and tuner.baseline_threshold_indices is None:
        return frontier.with_changes(reason=Message("mitigation.no_feasible_threshold"))

    options: list[ThresholdOption] = []
    for strategy in SEARCH_BY_STRATEGY:
        options += tuner.iter_options(strategy, max_allowed_gap, needs_mitigation=frontier.wanted)
    omitted_groups = tuple(
        name
        for group_index, name in enumerate(histogram.group_names)
        if group_index not in group_indices and sums[:, group_index].any()
    )
    return frontier.with_changes(
        rates=tuple(rate.name for rate in tuner.rates),
        groups=tuple(histogram.group_names[group_index] for group_index in group_indices),
        left_out=omitted_groups,
        merit=objective.name,
        rows_chosen_on=tuner.tuning_split.row_count,
        rows_reported_on=tuner.holdout_split.row_count,
        predicted=has_predictions,
        present=tuner.compute_operating_point(tuner.baseline_threshold_indices),
        options=tuple(options),
    )


def _select_groups(sums: FloatArray, is_exempt: BoolArray, min_row_count: int) -> IntArray:
    """Return the ascending indices of the largest non-exempt groups with `min_row_count` effective rows of each label.

    `sums` has the shape of `CutoffHistogram.sums`.
    """
    label_sums = sums.sum(axis=(0, 3, 4))  # (group, label, column)
    row_counts = label_sums[..., SumColumn.ROW_COUNT]
    squared_weights = np.maximum(label_sums[..., SumColumn.SQUARED_WEIGHT], 1e-300)  # avoids 0 / 0 without rows
    kish_sizes = label_sums[..., SumColumn.WEIGHT] ** 2 / squared_weights
    effective_sizes = np.minimum(row_counts, kish_sizes).round(6)
    eligible_indices = np.flatnonzero(~is_exempt & (effective_sizes.min(axis=1) >= min_row_count))
    size_order = np.argsort(-row_counts.sum(axis=1)[eligible_indices], kind="stable")
    return np.sort(eligible_indices[size_order[:_MAX_GROUP_COUNT]])


def _select_objective(sums: FloatArray, parameters: MeasureParameters) -> _Objective:
    """Return the kind of accuracy that the thresholds maximize. `sums` has the shape of `CutoffHistogram.sums`.

    It is cost-weighted if `parameters` has both error costs and one is nonzero. Otherwise it is balanced if a label is
    rare or the predictions are less accurate than the majority class.
    """
    error_costs = parameters.false_positive_cost, parameters.false_negative_cost
    if None not in error_costs and any(error_costs):
        return _Objective("cost-weighted accuracy", np.array(error_costs, dtype=float))
    weights = sums.sum(axis=(0, 1, 4))[..., SumColumn.WEIGHT]  # (label, prediction)
    label_weights = weights.sum(axis=1)
    correct_weight = weights[NEGATIVE, NEGATIVE] + weights[POSITIVE, POSITIVE]
    has_rare_label = label_weights.min() < _RARE_LABEL_RATIO * label_weights.sum()
    is_below_majority_baseline = 0 < correct_weight < label_weights.max()
    # In either case, plain accuracy would favor predicting the majority class for every row.
    if has_rare_label or is_below_majority_baseline:
        return _Objective("balanced accuracy", None)
    return _Objective("accuracy", np.ones(2))
