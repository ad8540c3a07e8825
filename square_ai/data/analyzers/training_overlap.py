"""Counts the rows that a data set shares with the training set: by ID, by features, and by features and label."""

from collections.abc import Iterator, Mapping, Sequence

from square_ai.data.analyzers.aggregate_queries import Projection, fetch_sums, project_expressions
from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.baseline_dataset import check_training_baseline, get_baseline_columns
from square_ai.data.analyzers.column_roles import DatasetColumns, get_columns
from square_ai.data.analyzers.duplicate_candidates import select_duplicate_candidates
from square_ai.data.analyzers.feature_sample import get_baseline_sample, get_feature_sample
from square_ai.data.analyzers.numeric_precision import build_rounding_template
from square_ai.data.analyzers.redundant_columns import select_non_constant_columns
from square_ai.data.backends.sql_builder import build_conditional_count
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.summaries.duplicate_counts import OverlapCounts, TrainingSetLeakage


@register_analyzer(produces=[TrainingSetLeakage], preconditions=[check_training_baseline], order=150)
def analyze_leakage(context: AnalysisContext) -> Iterator[TrainingSetLeakage]:
    """Yield the overlap with the training set, if the two data sets share the `id` column or an input column."""
    training_columns = get_baseline_columns(context)
    columns, settings = get_columns(context), context.dataset.settings
    id_names = [name for name in columns.by_name if name == settings.id and name in training_columns.by_name]
    # A column that only names the data set, such as `split`, would make every copied row differ from its original.
    varying_names = {
        column.name for column in select_non_constant_columns(training_columns, training_columns.input_columns)
    }
    feature_names = [column.name for column in columns.input_columns if column.name in varying_names]
    if not (id_names or feature_names):
        return

    id_overlap = _count_overlap(columns, training_columns, id_names, {}) if id_names else None
    roundings = _find_roundings(context, feature_names)
    feature_overlap = _count_overlap(columns, training_columns, feature_names, roundings) if feature_names else None
    feature_and_label_overlap = None
    has_shared_rows = feature_overlap is not None and feature_overlap.shared_count > 0
    # If all features are sensitive attributes, the overlap in the label could disclose a small group's outcomes.
    could_disclose_labels = set(feature_names) <= set(settings.sensitive)
    if has_shared_rows and not could_disclose_labels and columns.label_column and training_columns.label_column:
        compared_names = [*feature_names, columns.label_column.name]
        feature_and_label_overlap = _count_overlap(columns, training_columns, compared_names, roundings)
    yield TrainingSetLeakage(
        attributes=tuple(id_names),
        id_overlap=id_overlap,
        feature_overlap=feature_overlap,
        feature_and_label_overlap=feature_and_label_overlap,
    )


def _find_roundings(context: AnalysisContext, feature_names: Sequence[str]) -> dict[str, str]:
    """Return the SQL template that rounds each numeric feature, and a numeric label, whose two precisions differ."""
    columns, training_columns = get_columns(context), get_baseline_columns(context)
    names = list(feature_names)
    if columns.label_column and training_columns.label_column and not columns.has_class_label:
        names.append(columns.label_column.name)
    roundings = {}
    for name in names:
        pair = (columns.by_name[name], training_columns.by_name[name])
        are_numbers = all(column.parse_options.column_type == "number" for column in pair)
        if not are_numbers or all(column.physical_column.storage_type == "integer" for column in pair):
            continue
        values = get_feature_sample(context).column_values.get(name)
        training_values = get_baseline_sample(context).column_values.get(name)
        if values is None or training_values is None:
            continue
        if template := build_rounding_template(values, training_values):
            roundings[name] = template
    return roundings


def _count_overlap(
    columns: DatasetColumns, training_columns: DatasetColumns, names: Sequence[str], roundings: Mapping[str, str]
) -> OverlapCounts:
    """Count the rows of the two data sets that are equal in the columns `names`, after any of their `roundings`.

    A missing ID equals no other.
    """
    engine = columns.dataset.engine
    rows, key_aliases = _project_keys(columns, training_columns, names, roundings)
    training_rows, _ = _project_keys(training_columns, columns, names, roundings)
    id_filter = f"WHERE {key_aliases[0]} IS NOT NULL" if names == [columns.dataset.settings.id] else ""
    all_rows = f"""(
        SELECT *, FALSE AS is_training FROM {rows} {id_filter}
        UNION ALL SELECT *, TRUE AS is_training FROM {training_rows} {id_filter})"""
    counts = (
        f"{build_conditional_count('NOT is_training')} AS row_count, "
        f"{build_conditional_count('is_training')} AS training_count"
    )
    ((row_count, training_row_count),) = engine.fetch_rows(f"SELECT {counts} FROM {all_rows}")

    shared_count = training_duplicate_count = 0
    if candidates := select_duplicate_candidates(engine, all_rows, key_aliases):
        shared_count, training_duplicate_count = fetch_sums(
            engine,
            f"(SELECT {counts} FROM {candidates} GROUP BY {', '.join(key_aliases)})",
            ["IF(training_count > 0, row_count, 0)", "IF(training_count > 1, training_count, 0)"],
        )
    return OverlapCounts(
        row_count=row_count,
        shared_count=shared_count,
        training_row_count=training_row_count,
        training_duplicate_count=training_duplicate_count,
    )


def _project_keys(
    columns: DatasetColumns, other_columns: DatasetColumns, names: Sequence[str], roundings: Mapping[str, str]
) -> Projection:
    """Select the columns `names` of `columns`, in a form that can be compared with those of `other_columns`."""
    keys = []
    for name in names:
        column = columns.by_name[name]
        if name in roundings:
            keys.append(roundings[name].format(column.number_sql))
        else:
            keys.append(_build_comparison_key(columns, column, other_columns.by_name[name]))
    return project_expressions(columns.select_rows(columns.by_name[name] for name in names), keys)


def _build_comparison_key(columns: DatasetColumns, column: ColumnExpressions, counterpart: ColumnExpressions) -> str:
    """Return an expression that is equal for equivalent cells of `column` and `counterpart`, however each is stored."""
    has_same_native_type = (
        column.is_native
        and counterpart.is_native
        and column.physical_column.storage_type == counterpart.physical_column.storage_type
    )
    if column.name == columns.dataset.settings.id:
        return column.identifier_sql if has_same_native_type else f"CAST({column.identifier_sql} AS TEXT)"
    if has_same_native_type:
        return column.cell_sql
    key = columns.build_key_sql(column)
    if "boolean" in (column.parse_options.column_type, counterpart.parse_options.column_type):
        return f"boolean_to_digit({key})"
    return key
