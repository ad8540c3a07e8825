"""Counts missing cells by group, for all sensitive attributes and columns in one pass."""

from collections.abc import Iterator, Sequence

import numpy as np

from square_ai.data.analyzers.aggregate_queries import join_column_aliases
from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.column_profiler import get_table_profile
from square_ai.data.analyzers.column_roles import DatasetColumns, get_columns
from square_ai.data.analyzers.preconditions import require_setting
from square_ai.data.backends.sql_builder import build_conditional_count
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.numeric_bands import build_group_key
from square_ai.summaries.group_missingness import ColumnMissingness, GroupMissingness


@register_analyzer(
    produces=[GroupMissingness, ColumnMissingness], preconditions=[require_setting("sensitive")], order=40
)
def analyze_missingness(context: AnalysisContext) -> Iterator[GroupMissingness | ColumnMissingness]:
    """Yield the counts of missing cells by group: for each sensitive attribute, then for each column."""
    columns = get_columns(context)
    attributes = [columns.by_name[name] for name in context.collection.settings.sensitive]
    columns_with_nulls = [
        columns.by_name[profile.name]
        for profile in get_table_profile(context).columns
        if profile.missing and profile.name not in columns.outcome_names
    ]
    null_count_table = _materialize_null_counts(columns, attributes, columns_with_nulls)
    attribute_summaries = [
        _summarize_attribute(context, null_count_table, attribute, columns_with_nulls) for attribute in attributes
    ]
    yield from attribute_summaries
    yield from _summarize_columns(attribute_summaries)


def _materialize_null_counts(
    columns: DatasetColumns, attributes: Sequence[ColumnExpressions], columns_with_nulls: Sequence[ColumnExpressions]
) -> str:
    """Count the rows and the nulls of each column by the raw values of `attributes`, and return the table's name."""
    attribute_aliases = join_column_aliases(attributes)
    select_list = [attribute_aliases, "COUNT(*) AS row_count"]
    for column in columns_with_nulls:
        null_count = build_conditional_count(f"{columns.build_presence_sql(column)} IS NULL")
        select_list.append(f"{null_count} AS {_get_null_count_alias(column)}")
    rows = columns.select_rows(columns_with_nulls)
    query = f"SELECT {', '.join(select_list)} FROM {rows} GROUP BY {attribute_aliases}"
    return columns.dataset.engine.materialize_query(query)


def _summarize_attribute(
    context: AnalysisContext,
    null_count_table: str,
    attribute: ColumnExpressions,
    columns_with_nulls: Sequence[ColumnExpressions],
) -> GroupMissingness:
    """Sum `null_count_table` by the groups of `attribute`. The attribute's own nulls are omitted."""
    sums = ["SUM(row_count)", *(f"SUM({_get_null_count_alias(column)})" for column in columns_with_nulls)]
    relation = build_cleaning_query(null_count_table, [attribute])
    query = f"SELECT {build_group_key(attribute)}, {', '.join(sums)} FROM {relation} GROUP BY 1"
    sums_by_key = {key: values for key, *values in context.dataset.engine.fetch_rows(query)}

    grouped_counts = context.summary_builder.grouped_counts
    group_names = grouped_counts.get_factor(attribute.name).levels
    encoder = context.collection.attribute_encoders[attribute.name]
    group_sums = np.zeros((len(group_names), len(sums)), np.int64)
    for index, group_name in enumerate(group_names):
        group_sums[index] = sums_by_key.get(encoder.get_group_key(group_name), 0)
    group_sizes, *null_counts = group_sums.T
    return GroupMissingness(
        attributes=(attribute.name,),
        group_names=group_names,
        group_sizes=group_sizes,
        missing_counts={
            column.name: counts
            for column, counts in zip(columns_with_nulls, null_counts, strict=True)
            if column is not attribute
        },
        min_group_size=context.summary_builder.min_group_size,
        exempt_groups=grouped_counts.exemption_reasons.get(attribute.name, ()),
    )


def _summarize_columns(attribute_summaries: Sequence[GroupMissingness]) -> Iterator[ColumnMissingness]:
    """Yield, for each column with nulls, those of `attribute_summaries` that count it."""
    column_names = dict.fromkeys(name for summary in attribute_summaries for name in summary.missing_counts)
    for name in column_names:
        by_attribute = tuple(summary for summary in attribute_summaries if name in summary.missing_counts)
        yield ColumnMissingness(attributes=(name,), by_attribute=by_attribute)


def _get_null_count_alias(column: ColumnExpressions) -> str:
    return f"{column.physical_column.column_alias}_null_count"
