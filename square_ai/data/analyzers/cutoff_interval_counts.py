"""Counts the outcomes of every sensitive attribute's groups between candidate decision thresholds, in one pass."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from square_ai.data.analyzers.aggregate_queries import build_select_list, join_column_aliases
from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.grouped_count_query import GroupedCountQuery, build_code_lookup
from square_ai.data.analyzers.weighted_sums import build_partial_sums, build_total_sum, list_partial_sum_aliases
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.numeric_bands import build_group_key
from square_ai.summaries import UNKNOWN, FloatArray
from square_ai.summaries.grouped_counts import PROPORTION_COLUMNS
from square_ai.summaries.score_histograms import CutoffHistogram

_BINARY_AXIS_LENGTH = 3
"""The length of an array axis for the codes 0, 1 and UNKNOWN."""


def count_outcomes_between_cutoffs(
    context: AnalysisContext, cutoffs: FloatArray
) -> Iterator[tuple[str, CutoffHistogram]]:
    """Yield the name and the histogram of each sensitive attribute, for `cutoffs` in ascending order.

    Rows are excluded if they have no score, no label or no group, or if their group is suppressed.
    """
    collection, dataset, settings = context.collection, context.dataset, context.collection.settings
    count_query = collection.count_queries[context.dataset_name]
    excluded_groups = context.summary_builder.suppression.excluded_groups

    shared_names = [str(settings.label)]
    if dataset.has_column(settings.prediction):
        shared_names.append(str(settings.prediction))
    shared_names += [name for group in excluded_groups for name in group]
    typed_columns = dataset.get_typed_columns(list(dict.fromkeys([*settings.sensitive, *shared_names])))
    columns = {column.name: column for column in typed_columns}
    interval_table = _materialize_interval_counts(count_query, typed_columns, cutoffs)

    label_code = _build_class_code(context, columns, str(settings.label))
    prediction_code = "cutoff_prediction"
    if dataset.has_column(settings.prediction):
        prediction_code = _build_class_code(context, columns, str(settings.prediction))
    weight_terms = count_query.sample_weights.weight_terms
    totals = ["CAST(SUM(row_count) AS DOUBLE)", *map(build_total_sum, weight_terms)]
    is_included = count_query.build_exclusion_condition(collection.to_group_keys(excluded_groups))

    for attribute, encoder in collection.attribute_encoders.items():
        group_codes = {key: code for code, key in enumerate(encoder.list_group_keys(count_query))}
        group_code = build_code_lookup(build_group_key(columns[attribute]), group_codes)
        codes = ["partition_code", group_code, label_code, prediction_code, "interval_index"]
        attribute_columns = [columns[name] for name in dict.fromkeys([attribute, *shared_names])]
        relation = _build_marginal_count_query(interval_table, attribute_columns, weight_terms)
        arrays = dataset.engine.fetch_arrays(
            f"SELECT {build_select_list([*codes, *totals])} FROM {relation} WHERE {is_included} GROUP BY ALL"
        )
        code_arrays = tuple(np.asarray(array, np.int64) for array in arrays[: len(codes)])

        group_names = encoder.list_group_names(count_query)
        sums = _allocate_sums(group_count=len(group_names), interval_count=len(cutoffs) + 1)
        # With unit weights the row count is the only total, and it is broadcast to all columns.
        sums[code_arrays] = np.transpose(arrays[len(codes) :])
        yield attribute, CutoffHistogram(group_names, cutoffs, sums[:, :UNKNOWN, :UNKNOWN])
    dataset.engine.drop_relation(interval_table)


def _materialize_interval_counts(
    count_query: GroupedCountQuery, columns: Sequence[ColumnExpressions], cutoffs: FloatArray
) -> str:
    """Count the scored rows by the raw values of `columns`, partition, prediction by `cutoff`, and interval.

    Return the name of the resulting table. The partition is a hash of the ID modulo 2 if IDs repeat, else `UNKNOWN`.
    """
    dataset = count_query.dataset
    relation = count_query.numeric_aggregates.relation
    partition_code = str(UNKNOWN)
    if count_query.sample_weights.has_repeated_ids:
        id_column = dataset.get_untyped_column(dataset.columns[str(dataset.subject_column_name)])
        relation = build_cleaning_query(relation, [id_column])
        identifier = id_column.identifier_sql
        partition_code = f"CASE WHEN {identifier} IS NULL THEN {UNKNOWN} ELSE ABS(HASH({identifier}) % 2) END"
    cutoff_prediction = count_query.numeric_aggregates.grouping_expressions.get("prediction", UNKNOWN)
    select_list = [
        join_column_aliases(columns),
        f"{partition_code} AS partition_code",
        f"{cutoff_prediction} AS cutoff_prediction",
        f"{_build_interval_index(cutoffs.tolist())} AS interval_index",
        "COUNT(*) AS row_count",
        *build_partial_sums(count_query.sample_weights.weight_terms),
    ]
    return dataset.engine.materialize_query(
        f"SELECT {', '.join(select_list)} FROM {relation} WHERE score IS NOT NULL GROUP BY ALL"
    )


def _build_interval_index(cutoffs: Sequence[float], offset: int = 0) -> str:
    """Return SQL for `offset` plus the number of `cutoffs` at or below `score`, as a binary search."""
    if not cutoffs:
        return str(offset)
    middle = len(cutoffs) // 2
    index_if_below = _build_interval_index(cutoffs[:middle], offset)
    index_otherwise = _build_interval_index(cutoffs[middle + 1 :], offset + middle + 1)
    return f"CASE WHEN score < {cutoffs[middle]:.17e} THEN {index_if_below} ELSE {index_otherwise} END"


def _build_class_code(context: AnalysisContext, columns: Mapping[str, ColumnExpressions], column_name: str) -> str:
    """Return SQL for the class code of the label or prediction column `column_name`."""
    class_codes = context.collection.label_encoder.get_class_codes(column_name)
    return build_code_lookup(columns[column_name].key_sql, class_codes)


def _build_marginal_count_query(
    interval_table: str, columns: Sequence[ColumnExpressions], weight_terms: Mapping[str, str]
) -> str:
    """Return SQL that sums `interval_table` over all data columns except `columns`, and then cleans `columns`."""
    # Summing comes before cleaning, because all attributes together can have as many combinations as there are rows.
    sums = ", ".join(f"SUM({alias}) AS {alias}" for alias in ["row_count", *list_partial_sum_aliases(weight_terms)])
    marginal_counts = f"""(
        SELECT {join_column_aliases(columns)}, partition_code, cutoff_prediction, interval_index, {sums}
        FROM {interval_table} GROUP BY ALL)"""
    return build_cleaning_query(marginal_counts, columns)


def _allocate_sums(*, group_count: int, interval_count: int) -> FloatArray:
    """Return zeros with the axes of `CutoffHistogram.sums`, plus an index for the unknown group and label."""
    partition_count = label_count = prediction_count = _BINARY_AXIS_LENGTH
    column_count = len(PROPORTION_COLUMNS)
    return np.zeros((partition_count, group_count + 1, label_count, prediction_count, interval_count, column_count))
