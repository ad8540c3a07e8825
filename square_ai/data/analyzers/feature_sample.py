"""A seeded sample of the rows, which several analyzers share. Categories leave the engine only as hashes."""

import numpy as np

from square_ai.data.analyzers.analysis_context import AnalysisContext, cache_per_context
from square_ai.data.analyzers.baseline_dataset import get_baseline_columns
from square_ai.data.analyzers.column_roles import DatasetColumns, get_columns
from square_ai.data.analyzers.feature_binning import SampledValues
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.data.preprocessing.row_sampling import sample_rows
from square_ai.records import SamplingInfo

MAX_SAMPLE_CELLS = 2_000_000


class FeatureSample:
    """The input columns and the label of `columns`, in at most `sample_rows` rows and `MAX_SAMPLE_CELLS` cells.

    Attributes:
        column_values: The sampled values by column name, without the columns in which all are missing.
        feature_values: The entries of `column_values` that are features, in the order of the table.
        sampling: The size and seed of the sample; None if it has every row.
    """

    def __init__(self, columns: DatasetColumns) -> None:
        self.columns = columns
        parameters = columns.dataset.settings.parameters
        sampled_columns = _list_sampled_columns(columns)
        sample_size = compute_sample_size(columns, len(sampled_columns))
        self.column_values = draw_values(columns, sampled_columns, sample_size, parameters.sample_seed)
        self.feature_values = {
            column.name: self.column_values[column.name]
            for column in columns.feature_columns
            if column.name in self.column_values
        }
        is_partial = columns.dataset.used_row_count > sample_size
        self.sampling = SamplingInfo(rows=sample_size, seed=parameters.sample_seed) if is_partial else None


@cache_per_context
def get_feature_sample(context: AnalysisContext) -> FeatureSample:
    """Return the seeded row sample of the data set of `context`."""
    return FeatureSample(get_columns(context))


@cache_per_context
def get_baseline_sample(context: AnalysisContext) -> FeatureSample:
    """Return the seeded row sample of the baseline."""
    return FeatureSample(get_baseline_columns(context))


def compute_sample_size(columns: DatasetColumns, column_count: int) -> int:
    """Return the maximum number of rows in a sample of `column_count` of `columns`."""
    return min(columns.dataset.settings.parameters.sample_rows, MAX_SAMPLE_CELLS // max(column_count, 1))


def _list_sampled_columns(columns: DatasetColumns) -> list[ColumnExpressions]:
    """Return the nonempty scalar inputs and label, sorted by name so that column order does not affect the sample."""
    candidates = list(columns.input_columns)
    if columns.label_column:
        candidates.append(columns.label_column)
    scalar_columns = [column for column in candidates if column.parse_options.column_type not in ("empty", "nested")]
    return sorted(scalar_columns, key=lambda column: column.name)


def draw_values(
    columns: DatasetColumns, sampled_columns: list[ColumnExpressions], sample_size: int, seed: int
) -> dict[str, SampledValues]:
    """Return the encoded values of `sampled_columns` by name, with 0 under the mask, omitting all-null columns."""
    if not sampled_columns:
        return {}
    encodings = {column.name: columns.build_numeric_encoding_sql(column) for column in sampled_columns}
    arrays = sample_rows(columns.dataset, encodings, sample_size, seed, sampled_columns, columns.duplicate_candidates)
    column_values: dict[str, SampledValues] = {}
    for name, array in arrays.items():
        is_missing = np.ma.getmaskarray(array)
        if not is_missing.all():
            column_values[name] = np.ma.array(np.ma.filled(array, 0), mask=is_missing)
    return column_values
