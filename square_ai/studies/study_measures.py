"""The balance indices and the fairness gaps that a study correlates. Each is a registered measure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from square_ai.measures import MEASURES
from square_ai.records import Interval
from square_ai.records.measure_metadata import JUDGED_METHOD
from square_ai.records.study_result import DisparityKey, TrainingDraw
from square_ai.settings import MeasureParameters
from square_ai.stats.disparity_reducers import DISPARITY_REDUCERS
from square_ai.summaries import Distribution, FloatArray, IntArray

STORED_DECIMALS = 6
"""The precision of the numbers in `study.json`."""

BALANCE_INDEX_IDS = (
    "completeness.maximum",
    "completeness.minimum",
    "diversity.gini",
    "diversity.shannon",
    "diversity.simpson",
    "balance.imbalance_ratio",
)
NOTION_KEYS = {
    ("fairness.statistical_parity", None): "independence",
    ("fairness.equalized_odds", "tpr"): "separation_tpr",
    ("fairness.equalized_odds", "fpr"): "separation_fpr",
    ("fairness.conditional_use_accuracy", None): "sufficiency",
    ("fairness.overall_accuracy", None): "overall_accuracy",
}
"""The studied fairness notions, by measure ID and part. Each value is the suffix of the notion's message codes."""
DISPARITY_KEYS = tuple(
    DisparityKey(measure=measure_id, part=part, method=method)
    for method in DISPARITY_REDUCERS
    for measure_id, part in NOTION_KEYS
)
JUDGED_DISPARITY_KEYS = tuple(key for key in DISPARITY_KEYS if key.method == JUDGED_METHOD)


def compute_balance_indices(
    distribution: Distribution, parameters: MeasureParameters, group_sizes: IntArray | None = None
) -> dict[str, float]:
    """Return the defined balance indices by ID, for `distribution` or for its groups with `group_sizes`."""
    sizes = distribution.sizes if group_sizes is None else group_sizes
    resized_distribution = replace(distribution, sizes=sizes, listed_sizes={})
    indices = {}
    for index_id in BALANCE_INDEX_IDS:
        value = MEASURES[index_id].compute_result(resized_distribution, None, parameters).value
        if value is not None:
            indices[index_id] = round(value, STORED_DECIMALS)
    return indices


def collect_indices(draws: Sequence[TrainingDraw]) -> dict[str, FloatArray]:
    """Return the values of each balance index, one per draw."""
    return {index_id: np.array([draw.indices[index_id] for draw in draws]) for index_id in BALANCE_INDEX_IDS}


def collect_gaps(draws: Sequence[TrainingDraw]) -> dict[DisparityKey, FloatArray]:
    """Return the values of each gap, one per draw, with NaN where the gap is undefined."""
    gap_matrix = np.array([draw.gaps for draw in draws], dtype=float)
    return dict(zip(DISPARITY_KEYS, gap_matrix.T, strict=True))


def round_interval(lower: float, upper: float) -> Interval:
    """Return the two limits rounded to `STORED_DECIMALS`."""
    return round(lower, STORED_DECIMALS), round(upper, STORED_DECIMALS)
