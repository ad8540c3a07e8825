"""Resolution of empty and duplicate column names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from square_ai.data.backends.physical_table import PhysicalColumn, PhysicalTable
from square_ai.data.backends.protocol import Engine
from square_ai.data.backends.sql_builder import build_conditional_count
from square_ai.data.readers.input_limits import MAX_COLUMNS
from square_ai.errors import InputError
from square_ai.messages import Message


def deduplicate_column_names(
    engine: Engine, table: PhysicalTable, table_name: Message, expected_columns: Sequence[str]
) -> PhysicalTable:
    """Return `table` with a unique name for each column, and a notice for each name that had to be generated.

    The first column that matches one of `expected_columns` takes that name exactly. Raise `InputError` if several
    match and their cells differ. Error messages refer to `table` as `table_name`.
    """
    if len(table.columns) > MAX_COLUMNS:
        raise InputError(Message("readers.too_many_columns", table=table_name, limit=MAX_COLUMNS))
    table = _drop_empty_unnamed_columns(engine, table)
    matches_by_name = {name: columns for name in expected_columns if (columns := table.find_columns(name))}
    _check_duplicates_are_equal(engine, table, table_name, matches_by_name)
    expected_names_by_alias: dict[str, str] = {}
    for name, columns in matches_by_name.items():
        expected_names_by_alias.setdefault(columns[0].column_alias, name)
    return _assign_unique_names(table, expected_names_by_alias)


def _drop_empty_unnamed_columns(engine: Engine, table: PhysicalTable) -> PhysicalTable:
    """Return `table` without the blank columns that a trailing delimiter or the margin of a sheet produces."""
    unnamed_columns = [column for column in table.columns if not column.name]
    conditions = [f"{_build_normalized_text(column)} IS NOT NULL" for column in unnamed_columns]
    value_counts = _count_matching_rows(engine, table, conditions)
    empty_columns = {column for column, count in zip(unnamed_columns, value_counts, strict=True) if count == 0}
    return replace(table, columns=tuple(column for column in table.columns if column not in empty_columns))


def _check_duplicates_are_equal(
    engine: Engine, table: PhysicalTable, table_name: Message, matches_by_name: Mapping[str, Sequence[PhysicalColumn]]
) -> None:
    """Raise `InputError` if the columns that match one name differ in any row."""
    names = []
    conditions = []
    for name, (first_column, *duplicates) in matches_by_name.items():
        for duplicate in duplicates:
            names.append(name)
            conditions.append(
                f"{_build_normalized_text(first_column)} IS DISTINCT FROM {_build_normalized_text(duplicate)}"
            )
    for name, difference_count in zip(names, _count_matching_rows(engine, table, conditions), strict=True):
        if difference_count:
            raise InputError(Message("readers.conflicting_columns", table=table_name, column=name))


def _assign_unique_names(table: PhysicalTable, expected_names_by_alias: Mapping[str, str]) -> PhysicalTable:
    """Apply `expected_names_by_alias`, and name each other unnamed or duplicate column after its one-based number."""
    used_names = set(expected_names_by_alias.values())
    columns = []
    notices = list(table.notices)
    for column_number, column in enumerate(table.columns, start=1):
        # A generated name is an identifier that the settings can refer to, so it is not translated.
        if column.column_alias in expected_names_by_alias:
            name = expected_names_by_alias[column.column_alias]
        elif not column.name:
            name = f"column {column_number}"
            notices.append(Message("readers.unnamed_column", column_number=column_number, new_name=name))
        elif column.name in used_names:
            name = f"{column.name} (column {column_number})"
            notices.append(
                Message("readers.duplicate_column", column_number=column_number, name=column.name, new_name=name)
            )
        else:
            name = column.name
            used_names.add(name)
        columns.append(replace(column, name=name))
    return replace(table, columns=tuple(columns), notices=tuple(notices))


def _build_normalized_text(column: PhysicalColumn) -> str:
    return f"normalize_text(CAST({column.column_alias} AS TEXT))"


def _count_matching_rows(engine: Engine, table: PhysicalTable, conditions: Sequence[str]) -> tuple[int, ...]:
    """Return the number of rows of `table` that satisfy each of `conditions`, in at most one scan."""
    if not conditions:
        return ()
    select_list = ", ".join(map(build_conditional_count, conditions))
    (row_counts,) = engine.fetch_rows(f"SELECT {select_list} FROM {table.relation}")
    return row_counts
