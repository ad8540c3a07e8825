"""The check that a higher score means the positive class, which every measure of scores assumes."""

import math

import numpy as np

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import Settings
from square_ai.summaries import NEGATIVE, POSITIVE, UNKNOWN, FloatArray, GroupedCounts, IntArray, Scores
from square_ai.summaries.grouped_counts import CONSTANT_VARIABLE, SumColumn

_MIN_AUC_DEVIATION = 0.05
"""An AUC within this distance of 0.5 has no direction, however many rows there are."""
_CRITICAL_Z = 3.72
"""The standard normal quantile for a one-sided error probability of 0.0001."""


def validate_score_direction(counts: GroupedCounts, scores: Scores | None, settings: Settings, table: Message) -> None:
    """Raise `InputError` if the score in the data set `table` decreases with its label or its prediction.

    It makes no pass: `scores` is used if it was computed, and otherwise the score bands of `counts`.
    """
    if not counts.task.has_positive_class:
        return
    prediction_direction = _compute_band_direction(counts, counts.prediction_codes)
    if scores is None:
        label_direction = _compute_band_direction(counts, counts.label_codes)
    else:
        label_direction = _compute_direction(scores.negatives, scores.positives)
    if min(label_direction, prediction_direction) >= 0:
        return

    if prediction_direction < 0 < label_direction:
        message = Message(
            "analyzers_errors.inverted_prediction", table=table, score=settings.score, prediction=settings.prediction
        )
    elif settings.prediction and prediction_direction > 0:
        message = Message("analyzers_errors.inverted_label", table=table, score=settings.score, label=settings.label)
    else:
        message = Message(
            "analyzers_errors.inverted_score",
            table=table,
            score=settings.score,
            column=settings.label if label_direction < 0 else settings.prediction,
            positive=counts.classes[POSITIVE],
            negative=counts.classes[NEGATIVE],
        )
    raise InputError(message)


def _compute_band_direction(counts: GroupedCounts, class_codes: IntArray | None) -> int:
    """Return `_compute_direction` of the score bands against `class_codes`, or 0 if either is absent."""
    if class_codes is None or counts.band_codes is None or counts.score_bands is None:
        return 0
    squared_weight_index = counts.get_second_moment_index(CONSTANT_VARIABLE, CONSTANT_VARIABLE)
    histograms = []
    for class_code in (NEGATIVE, POSITIVE):
        is_selected = (class_codes == class_code) & (counts.band_codes != UNKNOWN)
        sums = counts.entry_sums[is_selected]
        weights = sums[:, SumColumn.WEIGHT]
        if not weights.any():
            return 0
        effective_counts = weights * weights.sum() / sums[:, squared_weight_index].sum()
        histograms.append(np.bincount(counts.band_codes[is_selected], effective_counts, len(counts.score_bands.names)))
    return _compute_direction(*(np.asarray(histogram, float) for histogram in histograms))


def _compute_direction(negatives: FloatArray, positives: FloatArray) -> int:
    """Return 1 or -1 if the AUC is significantly above or below 0.5, and otherwise 0.

    `negatives` and `positives` are effective counts by ascending score. The standard error is that of the Mann-Whitney
    statistic under independence.
    """
    negative_count, positive_count = float(negatives.sum()), float(positives.sum())
    pair_count = negative_count * positive_count
    if not pair_count:
        return 0
    auc = float(positives @ (negatives.cumsum() - negatives / 2)) / pair_count
    standard_error = math.sqrt((negative_count + positive_count + 1) / (12 * pair_count))
    if abs(auc - 0.5) <= _MIN_AUC_DEVIATION + _CRITICAL_Z * standard_error:
        return 0
    return 1 if auc > 0.5 else -1
