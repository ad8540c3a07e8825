"""Counts the missing and defective cells of every column. Queries are shared, so more columns add no passes."""

from collections.abc import Iterator, Mapping, Sequence

from square_ai.data.analyzers.aggregate_queries import fetch_aggregates
from square_ai.data.analyzers.analysis_context import AnalysisContext, cache_per_context
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.cell_conditions import (
    DEFECT_CONDITIONS,
    CellCondition,
    build_cell_conditions,
    describe_valid_values,
)
from square_ai.data.analyzers.column_roles import DatasetColumns, get_columns
from square_ai.data.backends.protocol import TypeMismatchError, UnreadableSourceError
from square_ai.data.backends.sql_builder import build_conditional_count, build_conjunction, quote_literal
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.preprocessing.value_counts import ValueCounts
from square_ai.data.readers.input_limits import MAX_GROUPS
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.summaries import ColumnProfile, TableProfile
from square_ai.summaries.column_profiles import DataDictionaryCoverage, FormatConsistencyCounts

CellCounts = Mapping[CellCondition, int]
"""The number of cells of one column that satisfy each applicable condition."""


@cache_per_context
def get_table_profile(context: AnalysisContext) -> TableProfile:
    """Return the profile of the data set of `context`."""
    return profile_columns(get_columns(context))


@register_analyzer(produces=[TableProfile, ColumnProfile, FormatConsistencyCounts], order=10)
def analyze_cells(context: AnalysisContext) -> Iterator[TableProfile | ColumnProfile | FormatConsistencyCounts]:
    """Yield the counts of missing and invalid cells, for the table and for each column."""
    table_profile = get_table_profile(context)
    yield table_profile
    yield from table_profile.columns
    yield from _summarize_format_consistency(table_profile)


@register_analyzer(produces=[DataDictionaryCoverage], order=20)
def analyze_data_dictionary(context: AnalysisContext) -> Iterator[DataDictionaryCoverage]:
    """Yield the columns that have no `description` in the settings."""
    column_names, settings = context.dataset.columns, context.collection.settings
    undescribed_names = tuple(name for name in column_names if not settings.get_column_settings(name).description)
    yield DataDictionaryCoverage(column_count=len(column_names), undescribed_columns=undescribed_names)


def profile_columns(columns: DatasetColumns) -> TableProfile:
    """Count the cells of all `columns`: text columns in their value counts, and the others in one pass over the rows.

    Raises `InputError` if a column's `format` is invalid.
    """
    dataset = columns.dataset
    _validate_format_patterns(dataset)
    text_columns = [column for column in columns.by_name.values() if column.is_parsed_from_text]
    cell_counts = _count_text_cells(dataset.value_counts, text_columns)
    variant_counts = _count_variant_cells(dataset.value_counts, columns.low_cardinality_columns)

    # A text column without missing cells cannot make a row incomplete, so the pass does not read it.
    nullable_columns = [
        column
        for column in columns.by_name.values()
        if not column.is_parsed_from_text or cell_counts[column.name][CellCondition.MISSING]
    ]
    presence_tests = [f"{columns.build_presence_sql(column)} IS NOT NULL" for column in nullable_columns]
    row_aggregates = ["COUNT(*)", build_conditional_count(build_conjunction(presence_tests))]
    conditions_by_name = {
        column.name: build_cell_conditions(column) for column in nullable_columns if not column.is_parsed_from_text
    }
    cell_aggregates = [
        list(map(build_conditional_count, conditions.values())) for conditions in conditions_by_name.values()
    ]
    (row_count, complete_row_count), *counts_by_column = fetch_aggregates(
        dataset.engine, columns.select_rows(nullable_columns), [row_aggregates, *cell_aggregates]
    )
    for (name, conditions), counts in zip(conditions_by_name.items(), counts_by_column, strict=True):
        cell_counts[name] = dict(zip(conditions, counts, strict=True))

    profiles = tuple(
        _build_column_profile(columns, column, row_count, cell_counts[name], variant_counts.get(name))
        for name, column in columns.by_name.items()
    )
    return TableProfile(rows=row_count, complete_rows=complete_row_count, columns=profiles)


def _validate_format_patterns(dataset: OpenDataset) -> None:
    """Raise `InputError` if the engine cannot compile a `format` that is not a date format."""
    for name, column_settings in dataset.settings.columns.items():
        if not column_settings.format or column_settings.date_format:
            continue
        try:
            dataset.engine.fetch_rows(f"SELECT REGEXP_FULL_MATCH('', {quote_literal(column_settings.format)})")
        except (TypeMismatchError, UnreadableSourceError):
            raise InputError(Message("analyzers_errors.invalid_format", column=name)) from None


def _count_text_cells(value_counts: ValueCounts, columns: Sequence[ColumnExpressions]) -> dict[str, CellCounts]:
    """Return the cell counts of the text `columns` by name, computed from their distinct values."""
    cell_counts: dict[str, CellCounts] = {}
    for expressions, relation in value_counts.iter_column_batches(columns):
        conditions = build_cell_conditions(expressions)
        sums = ", ".join(f"SUM(CASE WHEN {sql} THEN used_row_count ELSE 0 END)" for sql in conditions.values())
        query = f"SELECT position, {sums} FROM {relation} WHERE used_row_count > 0 GROUP BY position"
        for position, *counts in value_counts.engine.fetch_rows(query):
            cell_counts[value_counts.column_names[position]] = dict(zip(conditions, counts, strict=True))
    return cell_counts


def _count_variant_cells(value_counts: ValueCounts, columns: Sequence[ColumnExpressions]) -> dict[str, int]:
    """Return, by column name, the number of cells that deviate from the most frequent spelling of their category.

    Only text and Boolean `columns` with at most `MAX_GROUPS` categories are counted.
    """
    categorical_columns = [column for column in columns if column.parse_options.column_type in ("text", "boolean")]
    variant_counts = {}
    for expressions, relation in value_counts.iter_column_batches(categorical_columns):
        # A recoded value is a synonym and not a misspelling, so the cells are also grouped by their original key.
        query = f"""
            WITH variants AS (
                SELECT position, {expressions.key_sql} AS category, normalize_text(cell) AS variant, used_row_count
                FROM {relation} WHERE used_row_count > 0),
            synonyms AS (
                SELECT position, category,
                    CASE WHEN category IS NULL THEN 0 ELSE SUM(used_row_count) - MAX(used_row_count) END
                        AS variant_count
                FROM variants GROUP BY position, category, canonical_key(variant))
            SELECT position, SUM(variant_count) FROM synonyms
            GROUP BY position HAVING COUNT(DISTINCT category) <= {MAX_GROUPS}"""
        for position, variant_count in value_counts.engine.fetch_rows(query):
            variant_counts[value_counts.column_names[position]] = variant_count
    return variant_counts


def _build_column_profile(
    columns: DatasetColumns, column: ColumnExpressions, row_count: int, counts: CellCounts, variant_count: int | None
) -> ColumnProfile:
    settings = column.column_settings
    is_empty = counts[CellCondition.MISSING] == row_count
    return ColumnProfile(
        attributes=(column.name,),
        is_declared=bool(settings.values or settings.type),
        kind="empty" if is_empty else column.parse_options.column_type,
        role=columns.get_role(column),
        valid_value_description=describe_valid_values(column),
        bounds=(settings.min, settings.max),
        rows=row_count,
        missing=counts[CellCondition.MISSING],
        placeholders=counts.get(CellCondition.PLACEHOLDER, 0),
        invalid=None if is_empty else counts.get(CellCondition.INVALID),
        out_of_range=counts.get(CellCondition.OUT_OF_RANGE),
        respelled=None if is_empty else variant_count,
        misformatted=counts.get(CellCondition.MISFORMATTED),
        imprecise=counts.get(CellCondition.IMPRECISE),
        is_last_decimal_used=bool(counts.get(CellCondition.USES_LAST_DECIMAL)),
        personal=counts.get(CellCondition.PERSONAL_DATA, 0),
        faulty=max(counts.get(condition, 0) for condition in (*DEFECT_CONDITIONS, CellCondition.ANY_DEFECT)),
    )


def _summarize_format_consistency(table_profile: TableProfile) -> Iterator[FormatConsistencyCounts]:
    """Yield a summary for each column that has a declared `format`, or else a count of spelling variants."""
    for profile in table_profile.columns:
        has_declared_format = profile.misformatted is not None
        inconsistent_count = profile.misformatted if has_declared_format else profile.respelled
        if inconsistent_count is not None:
            yield FormatConsistencyCounts(
                attributes=profile.attributes,
                is_declared=has_declared_format,
                present_count=profile.present,
                inconsistent_count=inconsistent_count,
            )
