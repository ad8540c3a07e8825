"""Counts outliers and sentinel values. The row sample sets the limits, and one pass per kind counts all rows."""

from collections.abc import Iterator

import numpy as np

from square_ai.data.analyzers.aggregate_queries import fetch_aggregates, project_expressions
from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.feature_binning import SampledValues
from square_ai.data.analyzers.feature_sample import FeatureSample, get_feature_sample
from square_ai.data.backends.sql_builder import build_conditional_count
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.settings import ColumnSettings
from square_ai.summaries.feature_statistics import OutlierCounts, SentinelValueCounts

_SENTINEL_CANDIDATES = [sign * (10**digit_count - 1) for digit_count in range(2, 10) for sign in (1, -1)]
"""99, -99, 999, -999, and so on."""
_MIN_SENTINEL_OCCURRENCES = 3


@register_analyzer(produces=[OutlierCounts], order=100)
def analyze_outliers(context: AnalysisContext) -> Iterator[OutlierCounts]:
    """Yield the count of values outside Tukey's fences, for each numeric column whose quartiles differ."""
    sample = get_feature_sample(context)
    iqr_multiplier = context.dataset.settings.parameters.outlier_fence
    columns, inlier_ranges = [], []
    for column in _list_continuous_columns(sample):
        lower_quartile, upper_quartile = np.quantile(sample.column_values[column.name].compressed(), [0.25, 0.75])
        if lower_quartile < upper_quartile:
            margin = iqr_multiplier * (upper_quartile - lower_quartile)
            columns.append(column)
            inlier_ranges.append(f"{lower_quartile - margin:.17e} AND {upper_quartile + margin:.17e}")
    if not columns:
        return

    rows, aliases = project_expressions(sample.columns.select_rows(columns), [column.number_sql for column in columns])
    aggregates = [
        [f"COUNT({alias})", build_conditional_count(f"{alias} NOT BETWEEN {inlier_range}")]
        for alias, inlier_range in zip(aliases, inlier_ranges, strict=True)
    ]
    counts = fetch_aggregates(context.dataset.engine, rows, aggregates)
    for column, (numeric_count, outlier_count) in zip(columns, counts, strict=True):
        yield OutlierCounts(
            attributes=(column.name,),
            sampling=sample.sampling,
            iqr_multiplier=iqr_multiplier,
            numeric_count=numeric_count,
            outlier_count=outlier_count,
        )


@register_analyzer(produces=[SentinelValueCounts], order=110)
def analyze_sentinel_values(context: AnalysisContext) -> Iterator[SentinelValueCounts]:
    """Yield the count of sentinel values such as 999, for each numeric column that has any."""
    sample = get_feature_sample(context)
    columns, aggregates = [], []
    for column in _list_continuous_columns(sample):
        if sentinels := _find_sentinels(sample.column_values[column.name], column.column_settings):
            is_sentinel = f"{column.number_sql} IN ({', '.join(map(str, sentinels))})"
            columns.append(column)
            aggregates.append([f"COUNT({column.number_sql})", build_conditional_count(is_sentinel)])
    if not columns:
        return

    counts = fetch_aggregates(context.dataset.engine, sample.columns.select_rows(columns), aggregates)
    for column, (numeric_count, sentinel_count) in zip(columns, counts, strict=True):
        yield SentinelValueCounts(
            attributes=(column.name,),
            sampling=sample.sampling,
            numeric_count=numeric_count,
            sentinel_count=sentinel_count,
        )


def _list_continuous_columns(sample: FeatureSample) -> list[ColumnExpressions]:
    """Return the numeric input columns that have sampled values and no declared `values`."""
    return [
        column
        for column in sample.columns.input_columns
        if column.parse_options.column_type == "number"
        and column.name in sample.column_values
        and not column.column_settings.values
    ]


def _find_sentinels(values: SampledValues, settings: ColumnSettings) -> list[int]:
    """Return the `_SENTINEL_CANDIDATES` that recur in `values`, beyond twice the extreme of the other values.

    A number that the declared `min` or `max` allows is a regular value.
    """
    numbers = values.compressed()
    candidates = [
        candidate
        for candidate in _SENTINEL_CANDIDATES
        if np.count_nonzero(numbers == candidate) >= _MIN_SENTINEL_OCCURRENCES
    ]
    regular_numbers = numbers[~np.isin(numbers, candidates)]
    if not candidates or len(np.unique(regular_numbers)) < 2:
        return []
    lower_limit = min(2 * regular_numbers.min(), settings.min or 0, 0)
    upper_limit = max(2 * regular_numbers.max(), settings.max or 0, 0)
    return [candidate for candidate in candidates if not lower_limit <= candidate <= upper_limit]
