"""Fairness through awareness: whether nearest neighbors under `feature_weights` get similar outputs."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from square_ai.messages import Message
from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.probes.probe_context import ProbeContext
from square_ai.probes.probe_coverage import build_missing_row_warnings
from square_ai.summaries import BoolArray, FloatArray, IntArray
from square_ai.summaries.probe_results import NearestNeighborPairs
from square_ai.summaries.probe_summary import EventCounts

_MAX_PARTITION_ROWS = 2000
"""Neighbors are searched within partitions, so the time is linear and distances do not shrink as the sample grows."""
_BATCH_ROWS = 50
"""The rows whose distances are computed at once: few enough for the result to fit in the CPU cache."""
_RELATIVE_TOLERANCE = 1e-6


class _NeighborPairs(NamedTuple):
    """Parallel arrays with one element per pair of rows."""

    row_indices: IntArray
    neighbor_indices: IntArray
    distances: FloatArray


def probe_nearest_neighbors(context: ProbeContext) -> NearestNeighborPairs:
    """Count the violations: pairs of nearest neighbors whose outputs differ by more than their distance."""
    settings = context.settings
    feature_weights = {name: weight for name, weight in settings.feature_weights.items() if weight}
    output_name = next(name for name in (settings.score, settings.prediction) if name and context.has_columns([name]))
    is_complete = np.all([context.sampled_rows[name].is_present for name in (*feature_weights, output_name)], axis=0)
    rows = context.sampled_rows.select_rows(is_complete)
    if len(rows) <= settings.min_group:
        return NearestNeighborPairs(undefined_reason=Message("probes.neighbors_too_few_rows"))

    assumptions = [Message("probes.neighbors_distance_declared")]
    if unweighted_names := [name for name in context.feature_names if name not in feature_weights]:
        assumptions.append(Message("probes.neighbors_unweighted_features", features=unweighted_names))

    pairs = _find_nearest_neighbors(rows, feature_weights)
    if output_name in (settings.score, context.task.get_score_column(settings)):
        is_violation = _detect_score_violations(pairs, rows[output_name].numeric_values_or_nan)
        assumptions.append(Message("probes.neighbors_compare_scores"))
    else:
        class_codes = rows[output_name].codes if rows.prediction_codes is None else rows.prediction_codes
        is_violation = _detect_class_violations(pairs, class_codes)
        assumptions.append(Message("probes.neighbors_compare_classes"))

    missing_input = Message("probes.input_output_or_weighted_feature")
    return NearestNeighborPairs(
        pair_counts=EventCounts("", int(is_violation.sum()), len(is_violation)),
        design_effect=_estimate_design_effect(pairs, is_violation),
        median_distance=float(np.median(pairs.distances)),
        cross_group_counts=tuple(_count_cross_group_violations(context, rows, pairs, is_violation)),
        sampling=context.make_sampling_record(len(rows)),
        assumptions=tuple(assumptions),
        coverage_warnings=tuple(build_missing_row_warnings(context.sampled_rows, is_complete, missing_input)),
    )


def _find_nearest_neighbors(rows: FeatureMatrix, feature_weights: Mapping[str, float]) -> _NeighborPairs:
    """Pair each row with the nearest other row of its partition. Mutual neighbors form one pair."""
    row_indices = np.arange(len(rows))
    neighbor_indices = np.empty(len(rows), np.int64)
    distances = np.empty(len(rows))
    for partition in np.array_split(row_indices, math.ceil(len(rows) / _MAX_PARTITION_ROWS)):
        for start in range(0, len(partition), _BATCH_ROWS):
            batch = partition[start : start + _BATCH_ROWS]
            # After the rotation the candidates start with the batch, so each row meets itself on the diagonal.
            candidates = np.roll(partition, -start)
            distance_matrix = _compute_distance_matrix(rows, feature_weights, batch, candidates)
            np.fill_diagonal(distance_matrix, np.inf)
            # A tie goes to the next row in the sample. Otherwise all tied rows would get the same neighbor.
            is_nearest = distance_matrix == distance_matrix.min(axis=1, keepdims=True)
            is_later_nearest = np.triu(is_nearest)
            nearest = np.where(is_later_nearest.any(axis=1), is_later_nearest.argmax(axis=1), is_nearest.argmax(axis=1))
            neighbor_indices[batch] = candidates[nearest]
            distances[batch] = distance_matrix[np.arange(len(batch)), nearest]
    is_mutual = neighbor_indices[neighbor_indices] == row_indices
    is_distinct = ~is_mutual | (row_indices < neighbor_indices)
    return _NeighborPairs(row_indices[is_distinct], neighbor_indices[is_distinct], distances[is_distinct])


def _compute_distance_matrix(
    rows: FeatureMatrix, feature_weights: Mapping[str, float], left_indices: IntArray, right_indices: IntArray
) -> FloatArray:
    """Return the weighted L1 distances, of shape (len(left_indices), len(right_indices)). Categories differ by 1."""
    distances = np.zeros((len(left_indices), len(right_indices)))
    for name, weight in feature_weights.items():
        codes, numbers = rows[name].codes, rows[name].numeric_values
        if numbers is None:
            distances += weight * (codes[left_indices, np.newaxis] != codes[right_indices])
        else:
            distances += weight * np.abs(numbers[left_indices, np.newaxis] - numbers[right_indices])
    return distances


def _detect_score_violations(pairs: _NeighborPairs, scores: FloatArray) -> BoolArray:
    """Return the mask of the `pairs` whose `scores` differ by more than their distance and the rounding error."""
    row_scores, neighbor_scores = scores[pairs.row_indices], scores[pairs.neighbor_indices]
    tolerances = _RELATIVE_TOLERANCE * np.maximum(np.abs(row_scores), np.abs(neighbor_scores))
    return np.asarray(np.abs(row_scores - neighbor_scores) > pairs.distances + tolerances)


def _detect_class_violations(pairs: _NeighborPairs, class_codes: IntArray) -> BoolArray:
    """Return the mask of the `pairs` that have different classes at a distance of less than 1."""
    classes_differ = class_codes[pairs.row_indices] != class_codes[pairs.neighbor_indices]
    return np.asarray(classes_differ & (pairs.distances + _RELATIVE_TOLERANCE < 1))


def _estimate_design_effect(pairs: _NeighborPairs, is_violation: BoolArray) -> float:
    """Return the factor, at least 1, by which shared rows inflate the variance of the violation rate."""
    residuals = is_violation - is_violation.mean()
    independent_variance = float(residuals @ residuals)
    if not independent_variance:
        # Constant outcomes do not show the dependence. One outlying row would cause two violations.
        return 2
    residual_sums = np.bincount(np.concatenate([pairs.row_indices, pairs.neighbor_indices]), np.tile(residuals, 2))
    return max(float(residual_sums @ residual_sums) / independent_variance - 1, 1)


def _count_cross_group_violations(
    context: ProbeContext, rows: FeatureMatrix, pairs: _NeighborPairs, is_violation: BoolArray
) -> Iterator[EventCounts]:
    """Yield the violations among pairs from two large groups, for each attribute with `min_group` such pairs."""
    for attribute, group_codes in rows.group_codes.items():
        is_in_large_group = np.isin(group_codes, context.list_large_groups(rows, attribute))
        is_cross_group = (
            (group_codes[pairs.row_indices] != group_codes[pairs.neighbor_indices])
            & is_in_large_group[pairs.row_indices]
            & is_in_large_group[pairs.neighbor_indices]
        )
        pair_count = int(is_cross_group.sum())
        if pair_count >= context.settings.min_group:
            yield EventCounts(attribute, int(is_violation[is_cross_group].sum()), pair_count)
