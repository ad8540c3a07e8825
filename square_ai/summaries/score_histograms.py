"""Label counts by score: at each distinct score, and between candidate decision thresholds."""

from dataclasses import dataclass

import numpy as np

from square_ai.messages import Message
from square_ai.stats.array_types import FloatArray, IntArray
from square_ai.summaries.summary import Summary
from square_ai.tasks import BINARY


@dataclass(frozen=True, kw_only=True)
class Scores(Summary):
    """The label counts at each distinct score, over the rows that have both a score and a label."""

    required_inputs = Message("summaries.inputs_scores")
    is_model_estimate = True
    revision_offset = 1
    supported_tasks = BINARY

    scores: FloatArray
    """The distinct scores, in ascending order."""
    positives: FloatArray
    """The count of positive labels at each score. With weights or repeated IDs, an effective count."""
    negatives: FloatArray
    """The same for negative labels."""
    min_group_size: int
    """The minimum row count of a published step of a curve."""
    unweighted_counts: IntArray | None = None
    """The value of `row_counts` if `negatives` and `positives` are effective counts, else None."""
    predicted_negative_count: int = 0
    """The number of rows below the decision threshold. The confusion matrix publishes that step of a curve."""

    @property
    def row_counts(self) -> IntArray:
        """The unweighted row counts, with shape (2, scores): negatives, then positives."""
        if self.unweighted_counts is not None:
            return self.unweighted_counts
        return np.array([self.negatives, self.positives], dtype=np.int64)

    @property
    def minority_label_count(self) -> int:
        """The row count of the less frequent label."""
        return int(self.row_counts.sum(axis=1).min())


@dataclass(frozen=True)
class CutoffHistogram:
    """The outcomes of one attribute's groups in each score interval between candidate decision thresholds."""

    group_names: tuple[str, ...]
    cutoffs: FloatArray
    """The thresholds, in ascending order. A row's interval index is the number of them at or below its score."""
    sums: FloatArray
    """Shape (partition, group, label, prediction, interval, column), with the columns `PROPORTION_COLUMNS`.

    If IDs repeat, all rows of one ID are in partition 0 or all are in partition 1. The partition UNKNOWN has the rows
    that can be assigned independently, and the prediction UNKNOWN those without a prediction.
    """
