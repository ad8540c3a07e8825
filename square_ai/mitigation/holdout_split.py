"""The split of a score histogram into a tuning half, which selects thresholds, and a holdout half, which rates them.

In this package, *confusions* are arrays of shape (..., label, prediction, column), with the columns
`PROPORTION_COLUMNS`. *Threshold indices* have one index into the candidate thresholds for each group, and None in
their stead means the predictions that the data set records.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import NEGATIVE, POSITIVE, UNKNOWN, BoolArray, FloatArray, IntArray
from square_ai.summaries.grouped_counts import SumColumn
from square_ai.summaries.rate_definitions import OneVsRestCodes, RateDefinition

_SEED = 0
_LABEL_CODES, _PREDICTION_CODES = np.indices((2, 2))
_CONFUSION_CODES = OneVsRestCodes({"label": _LABEL_CODES, "prediction": _PREDICTION_CODES}, POSITIVE)
"""The four cells of a confusion matrix, in the form that a `RateDefinition` selects from."""


@dataclass(frozen=True)
class DataSplit:
    """The tuning or the holdout half of a data set."""

    sums: FloatArray
    """Shape (group, label, recorded prediction, score interval, column)."""
    label_utility: FloatArray
    """For each label, what one unit of correctly predicted weight adds to the objective."""

    @classmethod
    def from_sums(cls, sums: FloatArray, error_costs: FloatArray | None) -> "DataSplit":
        """Return the split whose objective is 1 for perfect predictions.

        The objective is the accuracy weighted by `error_costs`, which has one cost per label, or the balanced accuracy
        if that is None.
        """
        label_weights = _sum_label_weights(sums)
        label_utility = 0.5 / label_weights if error_costs is None else error_costs / (error_costs @ label_weights)
        return cls(sums, label_utility)

    @property
    def row_count(self) -> int:
        return int(self.sums[..., SumColumn.ROW_COUNT].sum())

    @property
    def constant_objective(self) -> float:
        """The objective of the better of the two predictions that are the same for every row."""
        return float((_sum_label_weights(self.sums) * self.label_utility).max())

    def compute_confusions(self, threshold_indices: IntArray | None) -> FloatArray:
        """Return the confusions at `threshold_indices`, with the leading axis (group,)."""
        is_positive = self._predict_positive(threshold_indices)[..., np.newaxis]
        predicted_negative = (self.sums * ~is_positive).sum(axis=(2, 3))
        predicted_positive = (self.sums * is_positive).sum(axis=(2, 3))
        return np.stack([predicted_negative, predicted_positive], axis=2)

    def compute_confusions_by_threshold(self) -> FloatArray:
        """Return the confusions at every candidate threshold, with the leading axes (group, threshold)."""
        cumulative_sums = self.sums.sum(axis=2).cumsum(axis=2)  # (group, label, score interval, column)
        predicted_negative = cumulative_sums[:, :, :-1]
        predicted_positive = cumulative_sums[:, :, -1:] - predicted_negative
        return np.stack([predicted_negative, predicted_positive], axis=3).swapaxes(1, 2)

    def compute_objective(self, confusions: FloatArray) -> FloatArray:
        """Return each group's contribution to the objective, over the leading axes of `confusions`."""
        classes = [NEGATIVE, POSITIVE]
        correct_weights = confusions[..., classes, classes, SumColumn.WEIGHT]
        return np.asarray(correct_weights @ self.label_utility)

    def compute_change_standard_error(self, indices_before: IntArray | None, indices_after: IntArray) -> float:
        """Return the standard error of the change in the objective between two sets of threshold indices.

        The comparison is paired: only the rows whose prediction differs change the objective.
        """
        prediction_changes = self._predict_positive(indices_after).astype(float) - self._predict_positive(
            indices_before
        )
        # A change to a positive prediction is a loss for a negative label, and a gain for a positive one.
        signed_utility = self.label_utility * [-1, 1]
        gains = signed_utility.reshape(1, 2, 1, 1) * prediction_changes
        weights = self.sums[..., SumColumn.WEIGHT]
        mean_gain = (gains * weights).sum() / weights.sum()
        variance = ((gains - mean_gain) ** 2 * self.sums[..., SumColumn.SQUARED_WEIGHT]).sum()
        return float(np.sqrt(variance))

    def _predict_positive(self, threshold_indices: IntArray | None) -> BoolArray:
        """Return whether the prediction is positive, over all axes of `sums` but the last."""
        _, _, recorded_predictions, interval_indices = np.indices(self.sums.shape[:-1])
        if threshold_indices is None:
            return np.asarray(recorded_predictions == POSITIVE)
        return np.asarray(interval_indices > threshold_indices.reshape(-1, 1, 1, 1))


def _sum_label_weights(sums: FloatArray) -> FloatArray:
    """Return the total weight of each label in a `DataSplit.sums`."""
    return np.asarray(sums[..., SumColumn.WEIGHT].sum(axis=(0, 2, 3)))


def split_tuning_holdout(sums: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the tuning and the holdout half of a `CutoffHistogram.sums`, without its partition axis.

    Rows that share an ID are already in partition 0 or 1. Each cell's other rows are divided by a seeded binomial draw,
    so the result does not depend on the order of the rows, and equal rows are assigned independently.
    """
    unassigned_sums = sums[UNKNOWN]
    row_counts = unassigned_sums[..., [SumColumn.ROW_COUNT]].astype(np.int64)
    tuning_counts = np.random.default_rng(_SEED).binomial(row_counts, 0.5)
    holdout_counts = row_counts - tuning_counts
    divisors = np.maximum(row_counts, 1)
    return (
        sums[0] + unassigned_sums * tuning_counts / divisors,
        sums[1] + unassigned_sums * holdout_counts / divisors,
    )


def compute_rate_estimates(rates: Sequence[RateDefinition], confusions: FloatArray) -> list[GroupEstimates]:
    """Return the estimates of each of `rates`, over the leading axes of `confusions`."""

    def sum_cells(cell_mask: BoolArray) -> tuple[FloatArray, ...]:
        """Return one array per column, summed over the (label, prediction) cells in `cell_mask`."""
        return tuple(np.einsum("...lpc,lp->c...", confusions, cell_mask.astype(float)))

    estimates = []
    for rate in rates:
        assert callable(rate.event_or_variable), "a mean cannot be computed from a confusion matrix"
        in_denominator = rate.denominator_filter(_CONFUSION_CODES)
        is_event = rate.event_or_variable(_CONFUSION_CODES)
        event_sums, non_event_sums = sum_cells(in_denominator & is_event), sum_cells(in_denominator & ~is_event)
        estimates.append(GroupEstimates.from_event_sums(event_sums, non_event_sums))
    return estimates
