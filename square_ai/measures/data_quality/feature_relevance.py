"""Measures of the features' association with the label, and of the similarity of rows and of features."""

import numpy as np

from square_ai.measures.data_quality.quality_result_builders import add_remark
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share, undefined
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.records.harm_ids import HarmId
from square_ai.records.measure_metadata import DisplayOptions
from square_ai.stats.array_types import IntArray
from square_ai.stats.contingency_tables import compute_chi_squared_p_value, compute_goodman_kruskal_tau
from square_ai.stats.tolerance import FLOAT_TOLERANCE
from square_ai.summaries.feature_statistics import ClusterCounts, CorrelationSpectrum, FeatureLabelAssociations

_SIGNIFICANCE_LEVEL = 0.01
_MIN_LEAKAGE_TAU = 0.85
_MIN_LEAKAGE_BALANCED_ACCURACY = 0.95
_MIN_LEAKAGE_ACCURACY = 0.965
_MIN_MINORITY_ROW_COUNT = 20
_MIN_CUMULATIVE_VARIANCE_RATIO = 0.95
_EIGENVALUE_DECIMAL_COUNT = 9
"""Further digits of an eigenvalue are floating-point error."""


@measure(
    "relevance.feature",
    title="Relevant features",
    needs=FeatureLabelAssociations,
    counts=Message("data_quality_inputs.relevant_features"),
)
def feature_relevance(associations: FeatureLabelAssociations) -> MeasureResult:
    """The share of the features that each, taken alone, tell something about the label. One that matters only
    together with another is missed.

    Formula: features whose chi-squared test against the label has p < 0.01 / the number of features, divided by the
    features. Numbers are cut at their deciles, and categories under 1% are pooled.

    Undefined when the label has a single value.
    """
    tables = associations.contingency_tables
    if all(table.shape[1] < 2 for table in tables.values()):
        return undefined(Message("data_quality.constant_label"))
    # The test statistics are not published: that of a sensitive attribute could be solved for a small group's labels.
    corrected_level = _SIGNIFICANCE_LEVEL / len(tables)
    unassociated_features = [
        feature for feature, table in tables.items() if compute_chi_squared_p_value(table) >= corrected_level
    ]
    result = share(len(tables) - len(unassociated_features), len(tables), Message("data_quality.no_features"))
    if unassociated_features:
        result = add_remark(result, Message("data_quality.unassociated_features", columns=unassociated_features))
    return result.with_changes(sample=associations.sampling)


@measure(
    "relevance.label_leak",
    title="Features that give the label away",
    needs=FeatureLabelAssociations,
    better="lower",
    counts=Message("data_quality_inputs.leaking_features"),
    display=DisplayOptions(always_shown=True),
    harm=HarmId.LEAKED_LABEL,
    risk_grading="any_occurrence",
    revision=2,
)
def target_leakage(associations: FeatureLabelAssociations) -> MeasureResult:
    """The share of the features that predict the label almost without error. Most such columns are filled in after
    the outcome, so a model that learns from them tests well and fails in use. A weaker leak is missed.

    Formula: leaking features / features. A feature leaks if its Goodman-Kruskal tau is at least 0.85, if it alone
    gives a balanced accuracy of at least 0.95, or if it gives an accuracy of at least 0.965 with at most half the
    errors of the majority class. Numbers are cut at their deciles and, for two classes, at the best single cut.
    Categories under 1% are pooled, and a missing value is a category.

    Undefined when fewer than 20 rows differ from the commonest label.
    """
    tables = associations.best_split_tables
    label_counts = next(iter(tables.values())).sum(axis=0)  # Every table has the same column sums.
    minority_row_count = label_counts.sum() - label_counts.max(initial=0)
    if minority_row_count < _MIN_MINORITY_ROW_COUNT:
        return undefined(Message("data_quality.too_few_minority_rows", min_row_count=_MIN_MINORITY_ROW_COUNT))
    leaking_features = [feature for feature, table in tables.items() if _is_leaking(table)]
    result = share(len(leaking_features), len(tables), Message("data_quality.no_features"))
    if leaking_features:
        result = add_remark(result, Message("data_quality.leaking_features", columns=leaking_features))
    return result.with_changes(sample=associations.sampling)


def _is_leaking(table: IntArray) -> bool:
    """Return True if the rows of `table`, a feature's bins, predict its columns, the labels, almost without error.

    Tau alone would miss a noisy copy of an imbalanced label, because a few errors outweigh the minority class.
    """
    label_counts = table.sum(axis=0)
    balanced_accuracy = (table / label_counts).max(axis=1).sum() / len(label_counts)
    accuracy = table.max(axis=1).sum() / table.sum()
    majority_accuracy = label_counts.max() / table.sum()
    return bool(
        compute_goodman_kruskal_tau(table) >= _MIN_LEAKAGE_TAU - FLOAT_TOLERANCE
        or balanced_accuracy >= _MIN_LEAKAGE_BALANCED_ACCURACY - FLOAT_TOLERANCE
        or accuracy >= max(_MIN_LEAKAGE_ACCURACY, (1 + majority_accuracy) / 2) - FLOAT_TOLERANCE
    )


@measure(
    "similarity.sample",
    title="Similar rows",
    needs=ClusterCounts,
    better="lower",
    counts=Message("data_quality_inputs.similar_rows"),
)
def sample_similarity(counts: ClusterCounts) -> MeasureResult:
    """How many of the rows are close to another. A cluster is the rows that have the same categories, and whose
    numbers fall in the same steps of half a standard deviation. It rises with the number of rows.

    Formula: 1 − clusters / rows.
    """
    result = share(counts.row_count - counts.cluster_count, counts.row_count, Message("data_quality.no_rows"))
    return result.with_changes(sample=counts.sampling)


@measure("similarity.tightness", title="Tightness", needs=CorrelationSpectrum, range=(0, None), better=None)
def sample_tightness(spectrum: CorrelationSpectrum) -> MeasureResult:
    """How much more the rows spread in one direction than in another. It is 0 for uncorrelated features.

    Formula: the largest minus the smallest eigenvalue of the covariance matrix of the standardized numeric features,
    with a missing value taken as the mean.
    """
    eigenvalue_range = float(spectrum.eigenvalues[0] - spectrum.eigenvalues[-1])
    return MeasureResult(value=round(eigenvalue_range, _EIGENVALUE_DECIMAL_COUNT), sample=spectrum.sampling)


@measure(
    "similarity.independency",
    title="Independent dimensions",
    needs=CorrelationSpectrum,
    counts=Message("data_quality_inputs.required_dimensions"),
)
def sample_independency(spectrum: CorrelationSpectrum) -> MeasureResult:
    """How little the numeric features repeat one another.

    Formula: principal components that explain 95% of the standardized features' variance / numeric features.
    """
    eigenvalues = spectrum.eigenvalues
    cumulative_ratios = (np.cumsum(eigenvalues) / eigenvalues.sum()).round(_EIGENVALUE_DECIMAL_COUNT)
    component_count = int((cumulative_ratios < _MIN_CUMULATIVE_VARIANCE_RATIO).sum()) + 1
    result = share(component_count, len(eigenvalues), Message("data_quality.no_features"))
    return result.with_changes(sample=spectrum.sampling)
