"""Counts the negative and positive labels at each distinct score."""

from collections.abc import Mapping

import numpy as np

from square_ai.data.analyzers.aggregate_queries import build_select_list, join_column_aliases
from square_ai.data.analyzers.grouped_count_query import GroupedCountQuery, GroupSelectors, build_code_lookup
from square_ai.data.analyzers.weighted_sums import build_partial_sums, build_total_sum
from square_ai.data.preprocessing.column_expressions import build_cleaning_query
from square_ai.summaries import NEGATIVE, POSITIVE, FloatArray, Scores
from square_ai.summaries.grouped_counts import SumColumn


def build_score_histogram(
    count_query: GroupedCountQuery, label_codes: Mapping[str, int], min_group_size: int, excluded_groups: GroupSelectors
) -> Scores:
    """Return the label counts at each distinct score of the data set of `count_query`, in one pass.

    `label_codes` maps each label key to NEGATIVE or POSITIVE. `excluded_groups` has the keys of the groups to omit.
    """
    relation = _select_labeled_scores(count_query, label_codes, excluded_groups)
    weight_terms = count_query.sample_weights.weight_terms
    label_conditions = [f"label_code = {code}" for code in (NEGATIVE, POSITIVE)]
    totals = [f"CAST(SUM(CASE WHEN {condition} THEN row_count ELSE 0 END) AS BIGINT)" for condition in label_conditions]
    totals += [build_total_sum(name, condition) for name in weight_terms for condition in label_conditions]
    scores, *total_arrays = count_query.dataset.engine.fetch_arrays(f"""
        SELECT score, {build_select_list(totals)} FROM {relation}
        WHERE {" OR ".join(label_conditions)} GROUP BY score ORDER BY score""")

    # The axes are (SumColumn, label, score).
    sums = np.array(total_arrays, dtype=float).reshape(1 + len(weight_terms), len(label_conditions), len(scores))
    counts, unweighted_counts = sums[SumColumn.ROW_COUNT], None
    if weight_terms:
        unweighted_counts = counts.astype(np.int64)
        counts = _compute_effective_counts(sums[SumColumn.WEIGHT], sums[SumColumn.SQUARED_WEIGHT])
    return Scores(
        scores=np.asarray(scores, float),
        negatives=counts[NEGATIVE],
        positives=counts[POSITIVE],
        unweighted_counts=unweighted_counts,
        min_group_size=min_group_size,
    )


def _select_labeled_scores(
    count_query: GroupedCountQuery, label_codes: Mapping[str, int], excluded_groups: GroupSelectors
) -> str:
    """Return a relation with `score`, `label_code`, `row_count` and partial weight sums, without `excluded_groups`."""
    dataset, engine = count_query.dataset, count_query.dataset.engine
    attribute_names = dict.fromkeys(name for group in excluded_groups for name in group)
    columns = dataset.get_typed_columns([str(dataset.settings.label), *attribute_names])
    label_column, aliases = columns[0], join_column_aliases(columns)
    sums = ["COUNT(*) AS row_count", *build_partial_sums(count_query.sample_weights.weight_terms)]
    score_table = engine.materialize_query(f"""
        SELECT {aliases}, score, {", ".join(sums)} FROM {count_query.numeric_aggregates.relation}
        WHERE score IS NOT NULL GROUP BY ALL""")

    # Labels and groups are cleaned once for each distinct combination, and then joined to the scores.
    combinations = build_cleaning_query(f"(SELECT DISTINCT {aliases} FROM {score_table})", columns)
    label_code = build_code_lookup(count_query.build_category_key(label_column), label_codes)
    label_table = engine.materialize_query(f"""
        SELECT {aliases}, {label_code} AS label_code FROM {combinations}
        WHERE {count_query.build_exclusion_condition(excluded_groups)}""")
    join_aliases = [column.physical_column.column_alias for column in columns]
    join_condition = " AND ".join(f"scores.{alias} IS NOT DISTINCT FROM labels.{alias}" for alias in join_aliases)
    return f"{score_table} AS scores JOIN {label_table} AS labels ON {join_condition}"


def _compute_effective_counts(weight_sums: FloatArray, squared_weight_sums: FloatArray) -> FloatArray:
    """Scale `weight_sums`, with shape (label, score), so that no label's total exceeds its effective sample size."""
    # A common factor keeps the labels in proportion, and the smaller of the two overstates neither.
    factors = [
        weights.sum() / squared_weights.sum()
        for weights, squared_weights in zip(weight_sums, squared_weight_sums, strict=True)
        if squared_weights.any()
    ]
    return np.asarray(weight_sums * min(factors, default=0))
