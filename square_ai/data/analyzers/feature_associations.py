"""Summarizes, on the row sample, how the features relate to the label and to each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.feature_binning import (
    SampledValues,
    assign_bins,
    build_contingency_table,
    is_numeric,
    split_by_gini_impurity,
)
from square_ai.data.analyzers.feature_sample import get_feature_sample
from square_ai.data.analyzers.preconditions import require_columns
from square_ai.stats.array_types import FloatArray, IntArray
from square_ai.summaries.feature_statistics import ClusterCounts, CorrelationSpectrum, FeatureLabelAssociations

CLUSTER_WIDTH = 0.5
"""The width of a grid cell on a numeric feature, in standard deviations."""
_MISSING_GRID_INDEX = -1e9
"""Far outside the grid indices of any standardized sample."""
_EIGENVALUE_DECIMAL_COUNT = 9


@register_analyzer(produces=[FeatureLabelAssociations], preconditions=[require_columns("label")], order=120)
def analyze_label_associations(context: AnalysisContext) -> Iterator[FeatureLabelAssociations]:
    """Yield the contingency table of each feature with the label, over the sampled rows that have a label."""
    sample = get_feature_sample(context)
    labels = sample.column_values.get(context.dataset.settings.label or "")
    if labels is None or not sample.feature_values:
        return
    is_labeled = ~np.ma.getmaskarray(labels)
    label_bins = _assign_label_bins(labels)[is_labeled]
    has_two_classes = len(np.unique(label_bins)) == 2

    tables, best_split_tables = {}, {}
    for name, values in sample.feature_values.items():
        (feature_bins,) = assign_bins(values[is_labeled])
        tables[name] = best_split_tables[name] = build_contingency_table(feature_bins, label_bins)
        if has_two_classes and is_numeric(values):
            is_above_split = split_by_gini_impurity(values[is_labeled], label_bins == label_bins[0])
            best_split_tables[name] = build_contingency_table(2 * feature_bins + is_above_split, label_bins)
    yield FeatureLabelAssociations(
        sampling=sample.sampling, contingency_tables=tables, best_split_tables=best_split_tables
    )


@register_analyzer(produces=[ClusterCounts, CorrelationSpectrum], order=130)
def analyze_feature_space(context: AnalysisContext) -> Iterator[ClusterCounts | CorrelationSpectrum]:
    """Yield the cluster count of the sample and, given two numeric features that vary, their correlation spectrum."""
    sample = get_feature_sample(context)
    features = list(sample.feature_values.values())
    if not features:
        return
    categorical_features = [values for values in features if not is_numeric(values)]
    standardized_features = [
        (values - values.mean()) / values.std()
        for values in features
        if is_numeric(values) and values.std() > 0 and values.min() < values.max()
    ]
    cluster_count = _count_occupied_cells(standardized_features, categorical_features)
    yield ClusterCounts(sampling=sample.sampling, row_count=len(features[0]), cluster_count=cluster_count)
    if len(standardized_features) > 1:
        eigenvalues = _compute_correlation_eigenvalues(standardized_features)
        yield CorrelationSpectrum(sampling=sample.sampling, eigenvalues=eigenvalues)


def _assign_label_bins(labels: SampledValues) -> IntArray:
    """Return a bin index for each label: its decile if it is numeric, and else its class, however rare."""
    if is_numeric(labels):
        (bin_indices,) = assign_bins(labels)
    else:
        _, bin_indices = np.unique(labels.data, return_inverse=True)
    return bin_indices


def _count_occupied_cells(
    standardized_features: Sequence[SampledValues], categorical_features: Sequence[SampledValues]
) -> int:
    """Return the number of distinct rows, after numbers are rounded down to multiples of `CLUSTER_WIDTH`."""
    grid_indices = [
        np.ma.filled(np.floor(values / CLUSTER_WIDTH), _MISSING_GRID_INDEX).astype(np.int64)
        for values in standardized_features
    ]
    grid_indices += [values.data.astype(np.int64) for values in categorical_features]
    if not grid_indices:
        return 1
    return len({row.tobytes() for row in np.column_stack(grid_indices)})


def _compute_correlation_eigenvalues(standardized_features: Sequence[SampledValues]) -> FloatArray:
    """Return the eigenvalues of the correlation matrix in descending order. A missing value counts as the mean."""
    matrix = np.column_stack([values.filled(0) for values in standardized_features])
    ascending_eigenvalues = np.linalg.eigvalsh(np.corrcoef(matrix, rowvar=False))
    return np.asarray(ascending_eigenvalues[::-1].clip(0).round(_EIGENVALUE_DECIMAL_COUNT))
