"""Descriptive statistics of a table without column roles, from which `square-ai init` infers them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from square_ai.checksums import BackgroundHasher
from square_ai.data.analyzers.aggregate_queries import fetch_aggregates, join_column_aliases
from square_ai.data.backends.engine_factory import start_engine
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, ColumnType, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.readers.input_limits import MAX_GROUPS
from square_ai.settings import AuditRequest

_MAX_ENUMERATED_CARDINALITY = 2 * MAX_GROUPS
"""The distinct count is a rough estimate, so values are enumerated unless it is far above `MAX_GROUPS`."""
_DISTINCT_COUNT_ERROR_FACTOR = 1.3
"""The factor by which the estimated distinct count is allowed to be too low."""


@dataclass(frozen=True)
class ColumnStatistics:
    """The type, range and values of one column."""

    name: str
    column_type: ColumnType
    row_count: int
    missing_count: int
    is_unique: bool
    """True if every row has a distinct value or, in a large table, nearly every row."""
    minimum: float | None
    """None unless the column holds numbers, as is `maximum`."""
    maximum: float | None
    value_counts: dict[str, int] | None
    """The row count of each value but `placeholders`, most frequent first; None for more than `MAX_GROUPS` values."""
    placeholders: tuple[str, ...]
    """The values that look like placeholders for a missing value."""


class _ColumnAggregates(NamedTuple):
    missing_count: int | None = None
    estimated_distinct_count: int = 0
    minimum: float | None = None
    maximum: float | None = None


class _ValueCount(NamedTuple):
    column_name: str
    value: str
    """The most frequent spelling."""
    row_count: int
    is_placeholder: bool


def compute_column_statistics(request: AuditRequest) -> list[ColumnStatistics]:
    """Open the first data set of `request`, and return the statistics of each of its columns."""
    with closing(start_engine(request)) as engine, closing(BackgroundHasher()) as hasher:
        dataset = OpenDataset(next(iter(request.settings.data)), request, engine, hasher)
        with dataset.translate_errors():
            return list(_iter_column_statistics(dataset))


def _iter_column_statistics(dataset: OpenDataset) -> Iterator[ColumnStatistics]:
    dataset.materialize_text_file()
    columns = dataset.get_typed_columns(list(dataset.columns), dataset.value_counts)
    text_columns = [column for column in columns if column.is_parsed_from_text]
    native_columns = [column for column in columns if not column.is_parsed_from_text]

    aggregates_by_name = {column.name: _ColumnAggregates() for column in columns}
    (row_count,), *native_aggregates = fetch_aggregates(
        dataset.engine,
        build_cleaning_query(dataset.filtered_relation, native_columns),
        [["COUNT(*)"], *map(_build_aggregates, native_columns)],
    )
    for column, values in zip(native_columns, native_aggregates, strict=True):
        aggregates_by_name[column.name] = _ColumnAggregates(*values)
    aggregates_by_name |= _fetch_text_aggregates(dataset, text_columns)

    enumerated_names = {
        name
        for name, aggregates in aggregates_by_name.items()
        if aggregates.estimated_distinct_count < _MAX_ENUMERATED_CARDINALITY
    }
    value_counts: dict[str, dict[str, int]] = defaultdict(dict)
    placeholders: dict[str, list[str]] = defaultdict(list)
    for entry in (
        *_count_text_values(dataset, text_columns, enumerated_names),
        *_count_native_values(dataset, [column for column in native_columns if column.name in enumerated_names]),
    ):
        if entry.is_placeholder:
            placeholders[entry.column_name].append(entry.value)
        else:
            value_counts[entry.column_name][entry.value] = entry.row_count

    for column in columns:
        aggregates, counts = aggregates_by_name[column.name], value_counts[column.name]
        is_enumerated = column.name in enumerated_names
        max_distinct_count = (
            len(counts) if is_enumerated else aggregates.estimated_distinct_count * _DISTINCT_COUNT_ERROR_FACTOR
        )
        yield ColumnStatistics(
            name=column.name,
            column_type=column.parse_options.column_type,
            row_count=row_count,
            missing_count=aggregates.missing_count or 0,
            is_unique=max_distinct_count >= row_count,
            minimum=aggregates.minimum,
            maximum=aggregates.maximum,
            value_counts=counts if is_enumerated and len(counts) <= MAX_GROUPS else None,
            placeholders=tuple(placeholders[column.name]),
        )


def _build_aggregates(column: ColumnExpressions, row_count_sql: str = "1") -> list[str]:
    """Return the SQL for the fields of `_ColumnAggregates`, where each row stands for `row_count_sql` rows."""
    number = column.number_sql if column.parse_options.column_type == "number" else "NULL"
    return [
        f"SUM(CASE WHEN {column.cell_sql} IS NULL THEN {row_count_sql} END)",
        f"APPROX_COUNT_DISTINCT({column.cell_sql})",
        f"MIN({number})",
        f"MAX({number})",
    ]


def _fetch_text_aggregates(dataset: OpenDataset, columns: Sequence[ColumnExpressions]) -> dict[str, _ColumnAggregates]:
    """Return the aggregates of the text `columns` by name, computed from their distinct values."""
    aggregates_by_name = {}
    for expressions, relation in dataset.value_counts.iter_column_batches(columns):
        aggregates = ", ".join(_build_aggregates(expressions, "used_row_count"))
        query = f"SELECT position, {aggregates} FROM {relation} WHERE used_row_count > 0 GROUP BY position"
        for position, *values in dataset.engine.fetch_rows(query):
            aggregates_by_name[dataset.value_counts.column_names[position]] = _ColumnAggregates(*values)
    return aggregates_by_name


def _count_text_values(
    dataset: OpenDataset, columns: Sequence[ColumnExpressions], enumerated_names: Set[str]
) -> Iterator[_ValueCount]:
    """Yield all values of those text `columns` that are in `enumerated_names`, and the placeholders of the others."""
    column_names = dataset.value_counts.column_names
    positions = [str(position) for position, name in enumerate(column_names) if name in enumerated_names]
    is_enumerated = f"position IN ({', '.join(positions)})" if positions else "FALSE"
    for expressions, relation in dataset.value_counts.iter_column_batches(columns):
        query = f"""
            SELECT position, {expressions.text_sql} AS cell, used_row_count AS row_count FROM {relation}
            WHERE {is_enumerated} OR is_placeholder({expressions.text_sql})"""
        yield from _merge_variants(dataset, query, column_names)


def _count_native_values(dataset: OpenDataset, columns: Sequence[ColumnExpressions]) -> Iterator[_ValueCount]:
    """Yield all values of `columns`, none of which is parsed from text, in one pass."""
    if not columns:
        return
    # Rows are grouped before their cells are converted to text, which is the expensive step.
    aliases = join_column_aliases(columns)
    distinct_rows = f"(SELECT {aliases}, COUNT(*) AS row_count FROM {dataset.filtered_relation} GROUP BY ALL)"
    positions = list(range(len(columns)))
    texts = ", ".join(column.text_sql for column in columns)
    query = f"""
        SELECT UNNEST({positions}) AS position, UNNEST([{texts}]) AS cell, row_count
        FROM {build_cleaning_query(distinct_rows, columns)}"""
    yield from _merge_variants(dataset, query, [column.name for column in columns])


def _merge_variants(dataset: OpenDataset, cell_query: str, column_names: Sequence[str]) -> Iterator[_ValueCount]:
    """Yield one count for each column and canonical key, the most frequent first.

    `cell_query` selects `position`, an index into `column_names`, with `cell` and `row_count`.
    """
    query = f"""
        WITH variants AS (
            SELECT position, cell, SUM(row_count) AS row_count FROM ({cell_query})
            WHERE cell IS NOT NULL AND row_count > 0 GROUP BY ALL)
        SELECT position, FIRST(cell ORDER BY row_count DESC, cell), SUM(row_count), BOOL_OR(is_placeholder(cell))
        FROM variants GROUP BY position, canonical_key(cell) ORDER BY 3 DESC, 2"""
    for position, value, row_count, is_placeholder in dataset.engine.fetch_rows(query):
        yield _ValueCount(column_names[position], value, row_count, is_placeholder)
