"""Finds the columns that are empty, constant, or copies of other columns."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from square_ai.data.analyzers.aggregate_queries import fetch_aggregates, project_expressions
from square_ai.data.analyzers.column_roles import DatasetColumns
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.summaries import TableProfile
from square_ai.summaries.column_profiles import TableRedundancy


class _ColumnFingerprint(NamedTuple):
    column: ColumnExpressions
    is_constant: bool | None
    """True if all present cells are equal; None if there are none."""
    content_hash: int
    """Equal for columns that are equal row by row."""


def find_redundant_columns(
    columns: DatasetColumns, table_profile: TableProfile, duplicate_row_count: int
) -> TableRedundancy:
    """Return the redundant columns other than outcomes. Only those that seem so in the first rows are read in full."""
    present_counts = {
        profile.name: profile.present for profile in table_profile.columns if profile.name not in columns.outcome_names
    }
    nonempty_columns = [columns.by_name[name] for name, count in present_counts.items() if count]
    prefix_fingerprints = _fetch_fingerprints(columns, nonempty_columns, columns.select_first_rows(nonempty_columns))
    hash_counts = Counter(fingerprint.content_hash for fingerprint in prefix_fingerprints)
    candidates = [
        column
        for column, is_constant, content_hash in prefix_fingerprints
        if is_constant or hash_counts[content_hash] > 1
    ]

    constant_names, duplicate_names, previous_hashes = [], [], set()
    for column, is_constant, content_hash in _fetch_fingerprints(columns, candidates, columns.select_rows(candidates)):
        # A single value that some rows have and others lack is informative.
        is_complete = present_counts[column.name] == table_profile.rows
        if is_constant and is_complete and table_profile.rows > 1:
            constant_names.append(column.name)
        elif content_hash in previous_hashes:
            duplicate_names.append(column.name)
        previous_hashes.add(content_hash)
    return TableRedundancy(
        table_profile=table_profile,
        duplicate_row_count=duplicate_row_count,
        empty_columns=tuple(name for name, count in present_counts.items() if not count),
        constant_columns=tuple(constant_names),
        duplicate_columns=tuple(duplicate_names),
    )


def select_non_constant_columns(
    columns: DatasetColumns, candidates: Sequence[ColumnExpressions]
) -> list[ColumnExpressions]:
    """Return the `candidates` with more than one distinct value. Those that vary in the first rows are not read on."""
    constant_columns = candidates
    for select_rows in (columns.select_first_rows, columns.select_rows):
        fingerprints = _fetch_fingerprints(columns, constant_columns, select_rows(constant_columns))
        constant_columns = [fingerprint.column for fingerprint in fingerprints if fingerprint.is_constant is not False]
    constant_names = {column.name for column in constant_columns}
    return [column for column in candidates if column.name not in constant_names]


def _fetch_fingerprints(
    columns: DatasetColumns, candidates: Sequence[ColumnExpressions], relation: str
) -> list[_ColumnFingerprint]:
    """Return the fingerprint of each of `candidates` over `relation`. Hashes are comparable only within one call."""
    if not candidates:
        return []
    rows, aliases = project_expressions(relation, [_build_value_sql(columns, column) for column in candidates])
    hashed_rows = f"(SELECT *, HASH({', '.join(aliases)}) AS row_hash FROM {rows})"
    aggregates = []
    for column, alias in zip(candidates, aliases, strict=True):
        # Integers are hashed as doubles, so that 1 equals 1.0.
        is_stored_integer = column.is_native and column.physical_column.storage_type == "integer"
        value = f"CAST({alias} AS DOUBLE)" if is_stored_integer else alias
        # Each cell is hashed with its row, so that the same values in another order give another sum.
        aggregates.append([f"MIN({alias}) = MAX({alias})", f"SUM(HASH(HASH(row_hash, {value})))"])
    results = fetch_aggregates(columns.dataset.engine, hashed_rows, aggregates)
    return [_ColumnFingerprint(column, *result) for column, result in zip(candidates, results, strict=True)]


def _build_value_sql(columns: DatasetColumns, column: ColumnExpressions) -> str:
    """Return the equality key of `column`, with a 32-bit float converted to the double that has its decimal text."""
    if column.is_native and column.physical_column.storage_type == "single":
        return column.number_sql
    return columns.build_equality_sql(column)
