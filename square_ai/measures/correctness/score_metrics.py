"""Functional correctness of scores: how well they rank the rows, and how accurate they are as probabilities."""

from collections.abc import Callable
from functools import wraps
from typing import NamedTuple

import numpy as np
from scipy.special import xlog1py, xlogy

from square_ai.measures.correctness.score_estimates import (
    CalibrationBins,
    estimate_bounded_mean,
    estimate_calibration_error,
)
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import MeasureResult, ScoreCurve
from square_ai.records.measure_metadata import DisplayOptions
from square_ai.stats.confidence_intervals import compute_binomial_interval
from square_ai.stats.rank_statistics import compute_placement_values
from square_ai.summaries import FloatArray, IntArray, Scores

_MAX_CURVE_BIN_COUNT = 50
_MAX_CALIBRATION_BIN_COUNT = 10
_CURVE_DECIMAL_COUNT = 4
_MIN_DENOMINATOR = 1e-300
"""Replaces a denominator of 0 whose numerator is 0 too."""
_ORIGIN = (0, 0)


class _ThresholdCounts(NamedTuple):
    """The rows that are predicted positive at each decision threshold of a curve, from the highest threshold down."""

    true_positives: FloatArray
    false_positives: FloatArray


def _require_probabilities(formula: Callable[[Scores], MeasureResult]) -> Callable[[Scores], MeasureResult]:
    """Decorate `formula` so that its result is undefined if there are no rows, or if a score is outside [0, 1]."""

    @wraps(formula)
    def compute_if_probabilities(histogram: Scores) -> MeasureResult:
        if not (histogram.positives.any() or histogram.negatives.any()):
            return undefined(Message("correctness.no_scored_rows"))
        if histogram.scores[0] < 0 or histogram.scores[-1] > 1:
            return undefined(Message("correctness.scores_not_probabilities"))
        return formula(histogram)

    return compute_if_probabilities


@measure("correctness.roc_auc", title="Area under the ROC curve", needs=Scores, display=DisplayOptions(headline=True))
def roc_auc(histogram: Scores) -> MeasureResult:
    """The chance that a row with a positive label scores above one with a negative label. 0.5 is guessing.

    Formula: (such pairs + tied pairs / 2) / (positives × negatives). The interval squares and adds the limits
    of DeLong's two means.

    Undefined unless both labels occur.
    """
    positives, negatives = histogram.positives, histogram.negatives
    positive_count, negative_count = float(positives.sum()), float(negatives.sum())
    if not positive_count or not negative_count:
        return undefined(Message("correctness.single_label"))

    # DeLong's placement values: the share of the other label's rows that a score ranks correctly. Ties count half.
    positive_placements = compute_placement_values(negatives)
    negative_placements = 1 - compute_placement_values(positives)
    over_positives = estimate_bounded_mean(positive_placements, positives)
    over_negatives = estimate_bounded_mean(negative_placements, negatives)
    area = over_positives.value
    lower_margin = np.hypot(over_positives.lower_bound - area, over_negatives.lower_bound - area)
    upper_margin = np.hypot(over_positives.upper_bound - area, over_negatives.upper_bound - area)

    true_positives, false_positives = _count_at_thresholds(histogram)
    recalls = true_positives / positive_count
    selection_rates = (true_positives + false_positives) / (positive_count + negative_count)
    return MeasureResult(
        value=area,
        interval=(max(area - lower_margin, 0), min(area + upper_margin, 1)),
        curves=(
            ScoreCurve(name="roc", points=(_ORIGIN, *_to_points(false_positives / negative_count, recalls))),
            ScoreCurve(name="gain", points=(_ORIGIN, *_to_points(selection_rates, recalls))),
            ScoreCurve(name="lift", points=_to_points(selection_rates, recalls / selection_rates)),
        ),
    )


@measure("correctness.average_precision", title="Average precision", needs=Scores)
def average_precision(histogram: Scores) -> MeasureResult:
    """The area under the precision-recall curve. Guessing gives the share of positive labels.

    Formula: Σ (step in recall) × precision, over the distinct scores. The interval is binomial in the positives.

    Undefined unless both labels occur.
    """
    positive_count = float(histogram.positives.sum())
    if not positive_count or not histogram.negatives.any():
        return undefined(Message("correctness.single_label"))

    # From the highest score down.
    positives, negatives = histogram.positives[::-1], histogram.negatives[::-1]
    selected_counts = np.maximum((positives + negatives).cumsum(), _MIN_DENOMINATOR)
    area = float((positives * positives.cumsum() / selected_counts).sum() / positive_count)

    true_positives, false_positives = _count_at_thresholds(histogram)
    points = _to_points(true_positives / positive_count, true_positives / (true_positives + false_positives))
    return MeasureResult(
        value=area,
        interval=compute_binomial_interval(area * positive_count, positive_count),
        curves=(ScoreCurve(name="precision_recall", points=points),),
    )


@measure("correctness.brier", title="Brier score", needs=Scores, better="lower")
@_require_probabilities
def brier(histogram: Scores) -> MeasureResult:
    """The mean squared error of the scores as probabilities.

    Formula: the mean of (score − label)², with the label as 0 or 1.

    Undefined when a score lies outside 0 to 1.
    """
    row_counts = np.stack([histogram.positives, histogram.negatives])
    squared_errors = np.stack([1 - histogram.scores, histogram.scores]) ** 2
    estimate = estimate_bounded_mean(squared_errors, row_counts)
    return MeasureResult(value=estimate.value, interval=estimate.interval)


@measure("correctness.log_loss", title="Log loss", needs=Scores, range=(0, None), better="lower")
@_require_probabilities
def log_loss(histogram: Scores) -> MeasureResult:
    """How surprising the labels are to someone who believes the scores, in nats.

    Formula: the mean of −ln(score) for a positive label and −ln(1 − score) for a negative one.

    Undefined when a score lies outside 0 to 1, or is certain and wrong.
    """
    row_counts = np.stack([histogram.positives, histogram.negatives])
    losses = np.abs([xlogy(1, histogram.scores), xlog1py(1, -histogram.scores)])
    is_infinite = np.isinf(losses)
    if row_counts[is_infinite].any():
        return undefined(Message("correctness.infinite_log_loss"))
    losses[is_infinite] = 0
    estimate = estimate_bounded_mean(losses, row_counts, max_value=float(losses.max(initial=np.log(2))))
    return MeasureResult(value=estimate.value, interval=estimate.interval)


@measure("correctness.calibration_error", title="Calibration error", needs=Scores, better="lower")
@_require_probabilities
def calibration_error(histogram: Scores) -> MeasureResult:
    """How far the scores are, on average, from the share of positive labels that they promise.

    Formula: Σ |positives − sum of scores| / rows, over ten bins of about equal size. The interval reaches as far to
    each side as chance alone could move that sum.

    Undefined when a score lies outside 0 to 1.
    """
    bins = _build_calibration_bins(histogram)
    estimate = estimate_calibration_error(bins)
    curve = ScoreCurve(name="calibration", points=_to_points(bins.mean_scores, bins.positive_rates))
    return MeasureResult(value=estimate.value, interval=estimate.interval, curves=(curve,))


def _build_calibration_bins(histogram: Scores) -> CalibrationBins:
    bin_starts = _find_bin_starts(histogram, _MAX_CALIBRATION_BIN_COUNT)
    counts_by_score = histogram.positives + histogram.negatives
    row_counts = np.add.reduceat(counts_by_score, bin_starts)
    is_nonempty = row_counts > 0
    row_counts = row_counts[is_nonempty]
    return CalibrationBins(
        positive_rates=np.add.reduceat(histogram.positives, bin_starts)[is_nonempty] / row_counts,
        mean_scores=np.add.reduceat(histogram.scores * counts_by_score, bin_starts)[is_nonempty] / row_counts,
        weight_sums=row_counts,
        effective_sizes=row_counts,
    )


def _count_at_thresholds(histogram: Scores) -> _ThresholdCounts:
    """Return the positives and the negatives at or above the start of each bin of a curve."""
    bin_starts = _find_bin_starts(histogram, _MAX_CURVE_BIN_COUNT)
    return _ThresholdCounts(
        true_positives=np.add.reduceat(histogram.positives, bin_starts)[::-1].cumsum(),
        false_positives=np.add.reduceat(histogram.negatives, bin_starts)[::-1].cumsum(),
    )


def _find_bin_starts(histogram: Scores, max_bin_count: int) -> IntArray:
    """Return the indices into `histogram.scores` at which up to `max_bin_count` bins of about equal size start.

    Any two published edges, including the audit's decision threshold, coincide or are at least `min_group_size` rows
    apart. To keep that true across curves, every bin is a union of the finest bins.
    """
    min_size = histogram.min_group_size
    cumulative_counts = np.cumsum(histogram.row_counts.sum(axis=0))
    row_count = int(cumulative_counts[-1])
    quantile_ranks = np.arange(1, _MAX_CURVE_BIN_COUNT) * row_count / _MAX_CURVE_BIN_COUNT

    finest_starts = [0]
    edge_ranks = [0]  # The number of rows below each of `finest_starts`.
    for last_index in np.searchsorted(cumulative_counts, quantile_ranks):
        rank = cumulative_counts[last_index]
        is_near_threshold = 0 < abs(rank - histogram.predicted_negative_count) < min_size
        if rank - edge_ranks[-1] >= min_size and row_count - rank >= min_size and not is_near_threshold:
            finest_starts.append(int(last_index) + 1)
            edge_ranks.append(rank)

    target_ranks = np.arange(max_bin_count) * row_count / max_bin_count
    selected_edges = np.searchsorted(edge_ranks, target_ranks).clip(max=len(finest_starts) - 1)
    return np.take(finest_starts, np.unique(selected_edges))


def _to_points(x: FloatArray, y: FloatArray) -> tuple[tuple[float, float], ...]:
    """Return the rounded (x, y) pairs of a curve."""
    return tuple(zip(x.round(_CURVE_DECIMAL_COUNT).tolist(), y.round(_CURVE_DECIMAL_COUNT).tolist(), strict=True))
