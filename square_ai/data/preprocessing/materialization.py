"""Materialization of a text file in the engine, so that it is parsed once and plain numbers are stored as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from square_ai.data.backends.physical_table import PhysicalColumn, PhysicalTable, StorageType
from square_ai.data.backends.protocol import Engine
from square_ai.data.backends.sql_builder import build_conditional_count

_TYPE_SAMPLE_ROWS = 1_000
_SPILL_THRESHOLD_BYTES = 100 * 10**6
_LOSSLESS_PATTERNS: dict[StorageType, str] = {
    "integer": r"0|-?[1-9][0-9]{0,17}",
    "double": r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e-[0-9][0-9]?)?",
}
"""The text that may be cast to each type, narrowest type first.

Leading zeros and integers that the type would round are excluded, so that distinct values remain distinct.
"""
_SQL_TYPES: dict[StorageType, str] = {"integer": "BIGINT", "double": "DOUBLE"}


def materialize_table(
    engine: Engine, table: PhysicalTable, allowed_types: Mapping[PhysicalColumn, Sequence[StorageType]]
) -> PhysicalTable:
    """Return a copy of `table` that is stored in `engine`.

    A column takes one of its `allowed_types` if all its cells can be cast without loss. The type is chosen from the
    first rows. If a later cell does not fit it, the table is copied again with that column as text.
    """
    numeric_types = _infer_types_from_sample(engine, table, allowed_types)
    relation = _copy_table(engine, table, numeric_types)
    if failed_columns := _find_failed_casts(engine, relation, list(numeric_types)):
        engine.drop_relation(relation)
        for column in failed_columns:
            del numeric_types[column]
        relation = _copy_table(engine, table, numeric_types)
    columns = tuple(
        replace(column, storage_type=numeric_types.get(column, column.storage_type)) for column in table.columns
    )
    aliases = ", ".join(column.column_alias for column in columns)
    return replace(table, relation=f"(SELECT {aliases} FROM {relation})", columns=columns)


def _infer_types_from_sample(
    engine: Engine, table: PhysicalTable, allowed_types: Mapping[PhysicalColumn, Sequence[StorageType]]
) -> dict[PhysicalColumn, StorageType]:
    """Return, for each column that has one, the narrowest allowed type that fits all its values in the first rows."""
    if not allowed_types:
        return {}
    columns = list(allowed_types)
    aliases = ", ".join(column.column_alias for column in columns)
    conditions = [_build_presence_test("cell")]
    conditions += [_build_lossless_cast_test("cell", storage_type) for storage_type in _LOSSLESS_PATTERNS]
    rows = engine.fetch_rows(f"""
        SELECT column_index, {", ".join(map(build_conditional_count, conditions))} FROM (
            SELECT UNNEST({list(range(len(columns)))}) AS column_index, UNNEST([{aliases}]) AS cell
            FROM (SELECT * FROM {table.relation} LIMIT {_TYPE_SAMPLE_ROWS}))
        GROUP BY column_index ORDER BY column_index""")
    numeric_types = {}
    for column_index, value_count, *castable_counts in rows:
        column = columns[column_index]
        for storage_type, castable_count in zip(_LOSSLESS_PATTERNS, castable_counts, strict=True):
            if value_count > 0 and castable_count == value_count and storage_type in allowed_types[column]:
                numeric_types[column] = storage_type
                break
    return numeric_types


def _copy_table(engine: Engine, table: PhysicalTable, numeric_types: Mapping[PhysicalColumn, StorageType]) -> str:
    """Materialize `table` and return its relation, with a flag `<alias>_cast_failed` for each of `numeric_types`."""
    select_list = [column.column_alias for column in table.columns if column not in numeric_types]
    for column, storage_type in numeric_types.items():
        alias = column.column_alias
        # NaN is the only null token that casts to a number, and cleaning converts it to null later.
        select_list.append(f"TRY_CAST({alias} AS {_SQL_TYPES[storage_type]}) AS {alias}")
        is_lossless = _build_lossless_cast_test(alias, storage_type)
        select_list.append(
            f"CASE WHEN {is_lossless} THEN FALSE ELSE {_build_presence_test(alias)} END AS {alias}_cast_failed"
        )
    files = table.delimited_source.files if table.delimited_source else ()
    file_bytes = sum(file.stat().st_size for file in files)
    return engine.materialize_query(
        f"SELECT {', '.join(select_list)} FROM (SELECT * FROM {table.relation})",
        spill_to_disk=file_bytes > _SPILL_THRESHOLD_BYTES,
    )


def _find_failed_casts(engine: Engine, relation: str, columns: Sequence[PhysicalColumn]) -> list[PhysicalColumn]:
    """Return those of `columns` that have a failed cast in `relation`, a result of `_copy_table`."""
    if not columns:
        return []
    select_list = ", ".join(f"BOOL_OR({column.column_alias}_cast_failed)" for column in columns)
    (failure_flags,) = engine.fetch_rows(f"SELECT {select_list} FROM {relation}")
    return [column for column, has_failed in zip(columns, failure_flags, strict=True) if has_failed]


def _build_lossless_cast_test(text_sql: str, storage_type: StorageType) -> str:
    return f"REGEXP_FULL_MATCH({text_sql}, '{_LOSSLESS_PATTERNS[storage_type]}')"


def _build_presence_test(text_sql: str) -> str:
    """Return the SQL condition that `text_sql` is neither empty nor a null token."""
    return f"({text_sql} <> '' AND NOT is_null_token({text_sql}))"
