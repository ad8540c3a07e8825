"""The accuracy and the fairness gaps of a model's predictions for the study's test set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.measures import MEASURES
from square_ai.measures.disparity import compute_pooled_rate
from square_ai.records import MeasurementPart, MeasureResult
from square_ai.records.study_result import DisparityKey, IntervalEstimate, ModelPerformance
from square_ai.settings import MeasureParameters
from square_ai.studies.study_measures import DISPARITY_KEYS, JUDGED_DISPARITY_KEYS, STORED_DECIMALS, round_interval
from square_ai.summaries import UNKNOWN, GroupedCounts, IntArray
from square_ai.summaries.rate_definitions import ACCURACY
from square_ai.tasks import TASKS_BY_NAME


@dataclass(frozen=True)
class TestSetScorer:
    """Scores predictions, which are 0 or 1 for each test row, with the same measures as an audit."""

    labels: IntArray
    group_codes: IntArray
    """Each row's group, numbered consecutively from 0; UNKNOWN outside the compared groups."""
    parameters: MeasureParameters

    @property
    def group_count(self) -> int:
        """The number of compared groups."""
        return int(self.group_codes.max()) + 1

    def compute_accuracy(self, predictions: IntArray) -> float:
        return round(float(np.mean(predictions == self.labels)), STORED_DECIMALS)

    def compute_gaps(self, predictions: IntArray) -> tuple[float | None, ...]:
        """Return the value of each of `DISPARITY_KEYS`, or None where it is undefined."""
        results = self._compute_disparities(self._tabulate_predictions(predictions), DISPARITY_KEYS)
        return tuple(_round_value(result) for result in results)

    def compute_performance(self, predictions: IntArray) -> ModelPerformance:
        """Return the accuracy and the gaps of `JUDGED_DISPARITY_KEYS`, with their confidence intervals."""
        tabulation = self._tabulate_predictions(predictions)
        (group_outcomes,) = tabulation.group_outcomes
        group_accuracies = ACCURACY.estimate_by_group(group_outcomes).value[: self.group_count]
        disparities = self._compute_disparities(tabulation, JUDGED_DISPARITY_KEYS)
        return ModelPerformance(
            accuracy=_to_interval_estimate(compute_pooled_rate(tabulation.pooled_outcomes, ACCURACY)),
            lowest_accuracy=round(float(group_accuracies.min()), STORED_DECIMALS),
            gaps=tuple(_to_interval_estimate(result) for result in disparities),
        )

    def _compute_disparities(
        self, tabulation: SummaryBuilder, keys: Sequence[DisparityKey]
    ) -> list[MeasureResult | MeasurementPart]:
        """Return for each of `keys` the part that it names, or the whole result if that has no such part."""
        (group_outcomes,) = tabulation.group_outcomes
        results = {
            (measure_id, method): MEASURES[measure_id].compute_result(group_outcomes, method, self.parameters)
            for measure_id, method in {(key.measure, key.method) for key in keys}
        }
        disparities: list[MeasureResult | MeasurementPart] = []
        for key in keys:
            result = results[key.measure, key.method]
            disparities.append(next((part for part in result.parts if part.name == key.part), result))
        return disparities

    def _tabulate_predictions(self, predictions: IntArray) -> SummaryBuilder:
        """Count the rows by group, label and prediction, as the engine does in an audit."""
        # Subtracting UNKNOWN makes every group code non-negative.
        shape = (self.group_count + 1, 2, 2)
        cell_counts = np.bincount(np.ravel_multi_index((self.group_codes - UNKNOWN, self.labels, predictions), shape))
        occupied_cells = np.flatnonzero(cell_counts)
        shifted_group_codes, label_codes, prediction_codes = np.unravel_index(occupied_cells, shape)
        grouped_counts = GroupedCounts(
            attributes=("group",),
            levels=(tuple(str(code) for code in range(self.group_count)),),
            classes=("negative", "positive"),
            task=TASKS_BY_NAME["binary"],
            group_codes=(shifted_group_codes + UNKNOWN)[:, np.newaxis],
            label_codes=label_codes,
            prediction_codes=prediction_codes,
            row_counts=cell_counts[occupied_cells],
        )
        # No suppression is needed, because every compared group is larger than `min_group`.
        return SummaryBuilder(grouped_counts, None, min_group_size=1)


def _round_value(result: MeasureResult | MeasurementPart) -> float | None:
    return None if result.value is None else round(result.value, STORED_DECIMALS)


def _to_interval_estimate(result: MeasureResult | MeasurementPart) -> IntervalEstimate:
    interval = None if result.interval is None else round_interval(*result.interval)
    return IntervalEstimate(value=_round_value(result), interval=interval)
