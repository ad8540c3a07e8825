"""Counts the rows of one data set that are equal in all columns, in the features, or in the quasi-identifiers."""

from collections.abc import Iterator

from square_ai.data.analyzers.aggregate_queries import fetch_sums, project_expressions
from square_ai.data.analyzers.analysis_context import AnalysisContext, cache_per_context
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.chance_duplicates import estimate_chance_duplicate_share
from square_ai.data.analyzers.column_profiler import get_table_profile
from square_ai.data.analyzers.column_roles import DatasetColumns, get_columns
from square_ai.data.analyzers.duplicate_candidates import select_duplicate_candidates
from square_ai.data.analyzers.preconditions import require_columns
from square_ai.data.analyzers.redundant_columns import find_redundant_columns
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.summaries import DuplicateRowCounts
from square_ai.summaries.column_profiles import TableRedundancy
from square_ai.summaries.duplicate_counts import KAnonymityCounts, LabelConflictCounts

_NEGLIGIBLE_DUPLICATE_SHARE = 0.05
"""Up to this share, no sample is drawn to estimate what chance explains."""


@cache_per_context
def get_duplicate_count(context: AnalysisContext) -> int:
    """Return the number of rows that repeat an earlier row. A complete and unique `id` column saves the pass."""
    id_name = context.collection.settings.id
    has_complete_ids = any(
        profile.name == id_name and profile.sound == profile.rows for profile in get_table_profile(context).columns
    )
    if has_complete_ids and not context.collection.repeated_id_counts[context.dataset_name]:
        return 0
    return count_duplicate_rows(get_columns(context))


@register_analyzer(produces=[TableRedundancy], order=30)
def analyze_redundancy(context: AnalysisContext) -> Iterator[TableRedundancy]:
    """Yield the empty, constant and duplicate columns, with the count of duplicate rows."""
    yield find_redundant_columns(get_columns(context), get_table_profile(context), get_duplicate_count(context))


@register_analyzer(produces=[DuplicateRowCounts], order=70)
def analyze_duplicates(context: AnalysisContext) -> Iterator[DuplicateRowCounts]:
    """Yield the count of duplicate rows and, if the data set has the `id` column, of duplicate IDs."""
    row_count, id_name = get_table_profile(context).rows, context.collection.settings.id
    duplicate_count = get_duplicate_count(context)
    chance_share = None
    if duplicate_count > _NEGLIGIBLE_DUPLICATE_SHARE * row_count:
        chance_share = estimate_chance_duplicate_share(get_columns(context))
    yield DuplicateRowCounts(row_count=row_count, duplicate_count=duplicate_count, chance_share=chance_share)
    if id_name and context.dataset.has_column(id_name):
        repeated_id_count = context.collection.repeated_id_counts[context.dataset_name]
        yield DuplicateRowCounts(attributes=(id_name,), row_count=row_count, duplicate_count=repeated_id_count)


@register_analyzer(produces=[LabelConflictCounts], preconditions=[require_columns("label")], order=80)
def analyze_label_conflicts(context: AnalysisContext) -> Iterator[LabelConflictCounts]:
    """Yield the count of rows with equal features and different labels, if the labels are classes."""
    columns = get_columns(context)
    label_column = columns.label_column
    if label_column is None or not columns.has_class_label:
        return
    # If all features are sensitive attributes, the count could disclose that a small group's labels are all equal.
    if columns.feature_names <= set(context.dataset.settings.sensitive):
        return
    is_labeled = f"IF({label_column.cell_sql} IS NULL, 0, 1)"
    (labeled_count,) = fetch_sums(context.dataset.engine, columns.select_rows([label_column]), [is_labeled])
    conflicting_count = _count_conflicting_rows(columns, label_column)
    yield LabelConflictCounts(labeled_count=labeled_count, conflicting_count=conflicting_count)


@register_analyzer(produces=[KAnonymityCounts], preconditions=[require_columns("quasi_identifiers")], order=90)
def analyze_anonymity(context: AnalysisContext) -> Iterator[KAnonymityCounts]:
    """Yield the count of rows that violate k-anonymity on the `quasi_identifiers`."""
    columns, settings = get_columns(context), context.dataset.settings
    min_class_size = settings.parameters.anonymity
    quasi_identifiers = [columns.by_name[name] for name in settings.quasi_identifiers]
    keys = [columns.build_equality_sql(column) for column in quasi_identifiers]
    rows, key_aliases = project_expressions(columns.select_rows(quasi_identifiers), keys)
    row_count, identifiable_count, unique_count = fetch_sums(
        context.dataset.engine,
        f"(SELECT COUNT(*) AS class_size FROM {rows} GROUP BY {', '.join(key_aliases)})",
        ["class_size", f"IF(class_size < {min_class_size}, class_size, 0)", "IF(class_size = 1, 1, 0)"],
    )
    yield KAnonymityCounts(
        quasi_identifiers=settings.quasi_identifiers,
        min_class_size=min_class_size,
        row_count=row_count,
        identifiable_count=identifiable_count,
        unique_count=unique_count,
    )


def count_duplicate_rows(columns: DatasetColumns) -> int:
    """Return the number of rows that equal an earlier row in every column.

    `subject_id` declares that a person has several rows. They count only if their `id` shows that they are one row.
    """
    if columns.duplicate_candidates is None:
        return 0
    engine, all_columns = columns.dataset.engine, list(columns.by_name.values())
    keys = [columns.build_equality_sql(column) for column in all_columns]
    cleaned_rows = build_cleaning_query(columns.duplicate_candidates, all_columns)
    settings = columns.dataset.settings
    if subject_column := columns.by_name.get(settings.subject_id or ""):
        conditions = [f"{subject_column.identifier_sql} IS NULL"]
        if id_column := columns.by_name.get(settings.id or ""):
            conditions.append(f"{id_column.identifier_sql} IS NOT NULL")
        cleaned_rows = f"(SELECT * FROM {cleaned_rows} WHERE {' OR '.join(conditions)})"
    rows, key_aliases = project_expressions(cleaned_rows, keys)
    candidates = select_duplicate_candidates(engine, rows, key_aliases)
    if candidates is None:
        return 0
    distinct_rows = f"(SELECT COUNT(*) AS row_count FROM {candidates} GROUP BY {', '.join(key_aliases)})"
    (duplicate_count,) = fetch_sums(engine, distinct_rows, ["row_count - 1"])
    return duplicate_count


def _count_conflicting_rows(columns: DatasetColumns, label_column: ColumnExpressions) -> int:
    """Return the number of labeled rows for which another row has equal features and a different label."""
    if columns.duplicate_candidates is None:
        return 0
    engine = columns.dataset.engine
    keys = [columns.build_label_class_sql(), *map(columns.build_equality_sql, columns.feature_columns)]
    cleaned_rows = build_cleaning_query(columns.duplicate_candidates, [label_column, *columns.feature_columns])
    rows, (label_alias, *feature_aliases) = project_expressions(cleaned_rows, keys)
    labeled_rows = f"(SELECT * FROM {rows} WHERE {label_alias} IS NOT NULL)"
    candidates = select_duplicate_candidates(engine, labeled_rows, feature_aliases)
    if candidates is None:
        return 0
    conflicts = f"""(
        SELECT COUNT(*) AS row_count FROM {candidates}
        GROUP BY {", ".join(feature_aliases)} HAVING MIN({label_alias}) < MAX({label_alias}))"""
    (conflicting_count,) = fetch_sums(engine, conflicts, ["row_count"])
    return conflicting_count
