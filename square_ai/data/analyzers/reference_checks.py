"""Checks a data set against reference tables: foreign keys must exist there, and verified values must match."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import NamedTuple

from square_ai.checksums import BackgroundHasher
from square_ai.data.analyzers.aggregate_queries import fetch_aggregates
from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.preconditions import require_setting
from square_ai.data.backends.sql_builder import build_conditional_count, build_conjunction
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.column_validation import validate_columns
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import AuditRequest, ColumnSettings, DatasetSettings, Settings
from square_ai.settings.quality_settings import ReferenceSettings
from square_ai.summaries.constraint_counts import (
    ConstraintCounts,
    ConstraintSummary,
    ForeignKeyCounts,
    VerifiedLabelCounts,
    VerifiedValueCounts,
)

ColumnPairs = Mapping[str, str]
"""Column names in the data set, each mapped to its counterpart's name in the reference table."""

_PARSING_SETTINGS = {"missing", "recode", "type", "format"}


class _ReferenceResult(NamedTuple):
    summary_type: type[ConstraintSummary]
    counts: ConstraintCounts
    table_note: Message


class _KeyedRows(NamedTuple):
    relation: str
    key_aliases: list[str]
    value_aliases: list[str]


@register_analyzer(
    produces=[ForeignKeyCounts, VerifiedValueCounts, VerifiedLabelCounts],
    preconditions=[require_setting("references")],
    order=60,
)
def analyze_references(context: AnalysisContext) -> Iterator[ConstraintSummary]:
    """Yield one summary each of the foreign keys, the verified values and the verified labels, over all references."""
    results_by_type = defaultdict(list)
    for name, reference in context.collection.settings.references.items():
        for result in _check_reference(context, name, reference):
            results_by_type[result.summary_type].append(result)
    for summary_type, results in results_by_type.items():
        yield summary_type(
            passed_count=sum(result.counts.passed_count for result in results),
            checked_count=sum(result.counts.checked_count for result in results),
            constraints=tuple(result.counts for result in results),
            reference_table_notes=tuple(dict.fromkeys(result.table_note for result in results)),
        )


def _check_reference(context: AnalysisContext, name: str, reference: ReferenceSettings) -> list[_ReferenceResult]:
    """Return a result for each column that `reference` verifies or, if it has no `verifies`, one for its keys.

    The list is empty if `reference` does not apply to the data set, or if no selected measure needs its results.
    """
    dataset = context.dataset
    verified_pairs = {column: other for column, other in reference.verifies.items() if dataset.has_column(column)}
    summary_types: list[type[ConstraintSummary]] = [ForeignKeyCounts]
    if reference.verifies:
        label = context.collection.settings.label
        summary_types = [VerifiedLabelCounts if column == label else VerifiedValueCounts for column in verified_pairs]
    is_applicable = reference.dataset in (None, context.dataset_name) and all(map(dataset.has_column, reference.keys))
    if not is_applicable or context.required_summary_types.isdisjoint(summary_types):
        return []

    with closing(BackgroundHasher()) as hasher:
        table = _open_reference_table(context, name, reference, hasher)
        with table.translate_errors():
            _validate_date_types(dataset, table, {**reference.keys, **verified_pairs})
            match_counts = _count_matches(dataset, table, reference.keys, verified_pairs)
            table_note = _describe_reference_table(table, reference)
    return [
        _ReferenceResult(summary_type, counts, table_note)
        for summary_type, counts in zip(summary_types, match_counts, strict=True)
    ]


def _open_reference_table(
    context: AnalysisContext, name: str, reference: ReferenceSettings, hasher: BackgroundHasher
) -> OpenDataset:
    """Open the table of `reference`. Each of its columns is parsed with the settings of its counterpart in the data."""
    audit_settings = context.collection.settings
    column_pairs = {**reference.keys, **reference.verifies}
    source = DatasetSettings(**reference.model_dump(include=set(DatasetSettings.model_fields)))
    column_settings = {}
    for column, reference_column in column_pairs.items():
        parsing_settings = audit_settings.get_column_settings(column).model_dump(include=_PARSING_SETTINGS)
        column_settings[reference_column] = ColumnSettings(**parsing_settings)
    settings = Settings(data={name: source}, id=column_pairs.get(audit_settings.id or ""), columns=column_settings)
    request = AuditRequest(settings, context.collection.request.base_directory)
    table = OpenDataset(name, request, context.dataset.engine, hasher)
    validate_columns([table], column_pairs.values(), f"references.{name}")
    return table


def _describe_reference_table(table: OpenDataset, reference: ReferenceSettings) -> Message:
    if table.sha256 is None:
        return Message("analyzers.reference_table_without_checksum", reference=table.name, path=reference.path)
    return Message("analyzers.reference_table", reference=table.name, path=reference.path, sha256=table.sha256.result())


def _validate_date_types(dataset: OpenDataset, table: OpenDataset, column_pairs: ColumnPairs) -> None:
    """Raise `InputError` if dates are paired with numbers. A spreadsheet's serial numbers would match no date."""
    columns = dataset.get_typed_columns(list(column_pairs))
    reference_columns = table.get_typed_columns(list(column_pairs.values()))
    for column, reference_column in zip(columns, reference_columns, strict=True):
        column_type = column.parse_options.column_type
        if {column_type, reference_column.parse_options.column_type} == {"date", "number"}:
            raise InputError(
                Message(
                    "analyzers_errors.reference_dates_as_numbers"
                    if column_type == "date"
                    else "analyzers_errors.data_dates_as_numbers",
                    reference=table.name,
                    column=column.name,
                    reference_column=reference_column.name,
                )
            )


def _count_matches(
    dataset: OpenDataset, table: OpenDataset, key_pairs: ColumnPairs, verified_pairs: ColumnPairs
) -> list[ConstraintCounts]:
    """Join `dataset` with the reference `table`, and count the equal values in each of `verified_pairs`.

    Without `verified_pairs`, the single result counts the rows whose key exists in `table`.
    """
    reference_rows = _select_keyed_rows(table, list(key_pairs.values()), list(verified_pairs.values()))
    rows = _select_keyed_rows(dataset, list(key_pairs), list(verified_pairs))
    keys = ", ".join(rows.key_aliases)
    select_list = [keys, "TRUE AS has_match"]
    # If the reference rows of one key disagree, the verified value is unknown.
    select_list += [
        f"CASE WHEN MIN({alias}) = MAX({alias}) THEN MIN({alias}) END AS verified_{alias}"
        for alias in reference_rows.value_aliases
    ]
    lookup = f"(SELECT {', '.join(select_list)} FROM {reference_rows.relation} GROUP BY {keys})"

    # Each constraint has the condition of `passed_count`, then that of `checked_count`.
    conditions_by_name = {
        f"{column} ({table.name})": (
            f"{alias} = verified_{alias}",
            f"{alias} IS NOT NULL AND verified_{alias} IS NOT NULL",
        )
        for column, alias in zip(verified_pairs, rows.value_aliases, strict=True)
    }
    if not verified_pairs:
        conditions_by_name[table.name] = ("has_match", "TRUE")
    aggregates = [list(map(build_conditional_count, conditions)) for conditions in conditions_by_name.values()]
    results = fetch_aggregates(dataset.engine, f"{rows.relation} LEFT JOIN {lookup} USING ({keys})", aggregates)
    return [
        ConstraintCounts(name, passed_count, checked_count)
        for name, (passed_count, checked_count) in zip(conditions_by_name, results, strict=True)
    ]


def _select_keyed_rows(dataset: OpenDataset, key_names: list[str], value_names: list[str]) -> _KeyedRows:
    """Select the columns `key_names` and `value_names` as comparable text, in the rows that have a complete key."""
    columns = dataset.get_typed_columns([*key_names, *value_names])
    key_columns, value_columns = columns[: len(key_names)], columns[len(key_names) :]
    keys = {f"key_{index}": _build_join_key(dataset, column) for index, column in enumerate(key_columns)}
    values = {f"value_{index}": f"boolean_to_digit({column.key_sql})" for index, column in enumerate(value_columns)}
    select_list = ", ".join(f"{sql} AS {alias}" for alias, sql in (keys | values).items())
    rows = f"(SELECT {select_list} FROM {build_cleaning_query(dataset.filtered_relation, columns)})"
    has_complete_key = build_conjunction([f"{alias} IS NOT NULL" for alias in keys])
    return _KeyedRows(f"(SELECT * FROM {rows} WHERE {has_complete_key})", list(keys), list(values))


def _build_join_key(dataset: OpenDataset, column: ColumnExpressions) -> str:
    """Return the exact text of an ID or a stored integer, and the canonical key of any other cell."""
    is_stored_integer = column.is_native and column.physical_column.storage_type == "integer"
    if is_stored_integer or column.name == dataset.settings.id:
        return f"CAST({column.identifier_sql} AS TEXT)"
    return column.key_sql
