"""Statistics of the features' distributions. Most are computed on a seeded sample of the rows."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records import GroupName, SamplingInfo
from square_ai.stats.array_types import FloatArray, IntArray
from square_ai.summaries.summary import Summary


@dataclass(frozen=True, kw_only=True)
class SampledSummary(Summary):
    """A summary that may be based on a sample of the rows."""

    sampling: SamplingInfo | None = None
    """The size and seed of the sample; None if every row was used."""


@dataclass(frozen=True, kw_only=True)
class OutlierCounts(SampledSummary):
    """The values of one column outside Tukey's fences. The fences come from the sample, the counts from all rows."""

    required_inputs = Message("summaries.inputs_outliers")

    iqr_multiplier: float
    """The distance of a fence from its quartile, in interquartile ranges."""
    numeric_count: int
    outlier_count: int


@dataclass(frozen=True, kw_only=True)
class SentinelValueCounts(SampledSummary):
    """The values of one column, such as 999, that lie far from the others and probably stand for a missing value.

    They are detected in the sample and counted in all rows.
    """

    required_inputs = Message("summaries.inputs_sentinel_values")

    numeric_count: int
    sentinel_count: int


@dataclass(frozen=True, kw_only=True)
class FeatureLabelAssociations(SampledSummary):
    """The contingency table of each feature with the label."""

    required_inputs = Message("summaries.inputs_label_associations")

    contingency_tables: dict[str, IntArray]
    """By feature name, row counts with shape (feature bins, label bins)."""
    best_split_tables: dict[str, IntArray]
    """The same tables, with a numeric feature also split at the threshold that best separates two classes."""


@dataclass(frozen=True, kw_only=True)
class ClusterCounts(SampledSummary):
    """The number of occupied cells in a grid over the feature space."""

    required_inputs = Message("summaries.inputs_clusters")

    row_count: int
    cluster_count: int


@dataclass(frozen=True, kw_only=True)
class CorrelationSpectrum(SampledSummary):
    """The spectrum of the numeric features' correlation matrix."""

    required_inputs = Message("summaries.inputs_correlation_spectrum")

    eigenvalues: FloatArray
    """In descending order."""


@dataclass(frozen=True, kw_only=True)
class CategoryCounts:
    """How well the categories of one column in the baseline cover those in another data set."""

    unseen_count: int
    """Rows of the other data set whose category has no row in the baseline."""
    baseline_singleton_count: int
    """Rows of the baseline whose category has no other row there."""
    are_all_rare: bool
    """True if no category has its own bin, so that the bins can show no shift."""


@dataclass(frozen=True, kw_only=True)
class ColumnShift(SampledSummary):
    """The distribution of one column in this data set and in the data set `baseline_name`."""

    required_inputs = Message("summaries.inputs_column_shift")

    baseline_name: str
    bin_counts: IntArray
    """Row counts with shape (2, bins): first the baseline's, then this data set's."""
    ks_statistic: float | None = None
    """The two-sample Kolmogorov-Smirnov statistic. None unless the column holds numbers or dates."""
    categories: CategoryCounts | None = None
    """None unless the column is a categorical input."""
    is_identifier_or_date: bool = False
    """True if the column is expected to differ between data sets."""


@dataclass(frozen=True, kw_only=True)
class GroupPresence(Summary):
    """The row counts of an attribute's groups, or the label's classes, here and in the data set `baseline_name`."""

    required_inputs = Message("summaries.inputs_group_presence")

    baseline_name: str
    group_sizes: dict[GroupName, int]
    baseline_group_sizes: dict[GroupName, int]
