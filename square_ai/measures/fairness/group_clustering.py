"""Clusters of groups that the system treats similarly, over all its rates at once."""

import numpy as np

from square_ai.disclosure.published_rates import build_published_groups
from square_ai.measures.fairness.applicability import has_single_attribute
from square_ai.measures.measure_registry import measure
from square_ai.messages import Message
from square_ai.records import FloatMatrix, GroupCluster, GroupResult, MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT, FLOAT_TOLERANCE
from square_ai.summaries import FloatArray, GroupOutcomes
from square_ai.summaries.rate_definitions import MODEL_RATES, SELECTION_RATE
from square_ai.tasks import BINARY

_MIN_CORRELATED_RATE_COUNT = 3
"""The correlation of two vectors of two rates is always ±1."""


@measure(
    "fairness.treatment_groups",
    title="Treatment groups",
    needs=GroupOutcomes,
    range=(1, None),
    better="lower",
    when=lambda outcomes: (
        has_single_attribute(outcomes) and outcomes.has_predictions and outcomes.grouped_counts.task.has_positive_class
    ),
    supply=Message("measure_inputs.binary_group_predictions"),
    tasks=BINARY,
    section=DossierSection.FAIRNESS_DETAILS,
    bias="preserves",
)
def treatment_groups(outcomes: GroupOutcomes, *, treatment_distance: float) -> MeasureResult:
    """How many sets of alike-treated groups there are. A group's fairness vector holds its selection rate, true and
    false positive rates, positive and negative predictive values and accuracy.

    Formula: the distance between two vectors is their largest difference in any rate that both have. Sets are merged,
    nearest first, while no two members are more than `treatment_distance` apart (complete linkage). The vectors'
    Pearson correlations are reported too, but they can be near 1 for groups that are treated very differently.

    Undefined when fewer than two groups have predictions.
    """
    rates = [rate for rate in MODEL_RATES if outcomes.has_labels or not rate.needs_label]
    groups = build_published_groups(outcomes, rates)
    published_groups = [group for group in groups if group.rates]
    clustered_indices = [index for index, group in enumerate(published_groups) if _has_predictions(group)]
    if len(clustered_indices) < 2:
        return MeasureResult(value=None, reason=Message("fairness.too_few_publishable_groups"), groups=groups)

    # Shape (published groups, rates), with NaN for an undefined rate.
    vectors = np.array([[rate.value for rate in group.rates] for group in published_groups], dtype=float)
    distances = np.fmax.reduce(np.abs(vectors[:, np.newaxis] - vectors), axis=2)
    clustered_distances = distances[np.ix_(clustered_indices, clustered_indices)]
    clusters = []
    for members in _cluster_by_complete_linkage(clustered_distances, treatment_distance):
        member_indices = [clustered_indices[member] for member in members]
        centroid = _compute_nan_mean(vectors[member_indices].T)
        member_names = tuple(published_groups[index].group for index in member_indices)
        clusters.append(GroupCluster(centroid=_to_optional_floats(centroid), groups=member_names))
    return MeasureResult(
        value=len(clusters),
        groups=groups,
        clusters=tuple(clusters),
        distances=_to_float_matrix(distances),
        correlations=_to_float_matrix(_compute_pairwise_correlations(vectors)),
    )


def _has_predictions(group: GroupResult) -> bool:
    return any(rate.name == SELECTION_RATE.name and rate.value is not None for rate in group.rates)


def _cluster_by_complete_linkage(distances: FloatArray, max_distance: float) -> list[list[int]]:
    """Return clusters of indices into the square matrix `distances`, none with a diameter over `max_distance`.

    SciPy's implementation would add the import of `scipy.spatial` to the start-up time of every audit.
    """
    cluster_distances = distances.round(FLOAT_DECIMAL_COUNT)
    np.fill_diagonal(cluster_distances, np.inf)
    clusters = {index: [index] for index in range(len(distances))}
    while cluster_distances.min() <= max_distance:
        target, source = divmod(int(cluster_distances.argmin()), len(distances))
        clusters[target] += clusters.pop(source)
        merged_distances = np.maximum(cluster_distances[target], cluster_distances[source])
        cluster_distances[target] = cluster_distances[:, target] = merged_distances
        cluster_distances[source] = cluster_distances[:, source] = np.inf
    return [sorted(members) for members in clusters.values()]


def _compute_pairwise_correlations(vectors: FloatArray) -> FloatArray:
    """Return the Pearson correlation of each pair of rows of `vectors`, over the columns where neither is NaN.

    It is NaN if there are fewer than `_MIN_CORRELATED_RATE_COUNT` such columns, or if a row is constant over them.
    """
    # `left[i, j]` is row i, masked where row j is NaN, and then centred. `right[i, j]` is row j, likewise.
    left = np.where(np.isnan(vectors), np.nan, vectors[:, np.newaxis])
    left -= _compute_nan_mean(left)[..., np.newaxis]
    right = left.transpose(1, 0, 2)
    norm_products = np.sqrt(np.nansum(left**2, axis=2) * np.nansum(right**2, axis=2))
    is_defined = (np.isfinite(left).sum(axis=2) >= _MIN_CORRELATED_RATE_COUNT) & (norm_products > FLOAT_TOLERANCE)
    correlations = np.nansum(left * right, axis=2) / np.where(is_defined, norm_products, np.nan)
    return np.asarray(np.clip(correlations, -1, 1))


def _compute_nan_mean(values: FloatArray) -> FloatArray:
    """Return `np.nanmean(values, axis=-1)`, without its warning where all values are NaN."""
    value_counts = np.isfinite(values).sum(axis=-1)
    return np.asarray(np.nansum(values, axis=-1) / np.where(value_counts, value_counts, np.nan))


def _to_optional_floats(values: FloatArray) -> tuple[float | None, ...]:
    """Return the one-dimensional `values` with None in place of NaN."""
    return tuple(np.where(np.isnan(values), np.array(None), values).tolist())


def _to_float_matrix(values: FloatArray) -> FloatMatrix:
    return tuple(map(_to_optional_floats, values))
