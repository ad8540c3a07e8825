"""Conversion of in-memory tables to Arrow: pandas DataFrames, and any object that pyarrow accepts, such as Polars'."""

from typing import Any

import pyarrow as pa

from square_ai.data.backends.physical_table import make_column_alias
from square_ai.errors import InputError
from square_ai.messages import Message


def to_arrow_table(frame: Any, table_name: Message) -> tuple[Any, list[str]]:
    """Return `frame` as an Arrow table whose columns are named by their aliases, and the original column names.

    The named levels of a pandas index become columns. Error messages refer to `frame` as `table_name`.
    """
    if _is_pandas_dataframe(frame):
        index_names = [name for name in frame.index.names if name is not None and name not in frame.columns]
        if index_names:
            frame = frame.reset_index(index_names)
        column_names = [str(name) for name in frame.columns]
        columns = [_convert_series(series) for _, series in frame.items()]
    else:
        try:
            table = pa.table(frame)
        except (TypeError, ValueError, pa.ArrowException):
            raise InputError(Message("readers.not_a_table", table=table_name, type=type(frame).__name__)) from None
        column_names, columns = table.column_names, table.columns
    if not column_names:
        raise InputError(Message("readers.no_columns", table=table_name))
    columns_by_alias = {make_column_alias(index): _to_supported_type(column) for index, column in enumerate(columns)}
    return pa.table(columns_by_alias), column_names


def _is_pandas_dataframe(frame: Any) -> bool:
    """Test by attributes, to avoid importing pandas."""
    return hasattr(frame, "iloc") and hasattr(frame, "columns")


def _convert_series(series: Any) -> Any:
    """Return the pandas `series` as an Arrow array, of strings if Arrow has no plain type for its values."""
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, such as a string among numbers
        return _convert_series_to_text(series)
    value_type = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    # Periods and the intervals of `pandas.cut` are extension types, which the engine would read as plain numbers.
    if isinstance(value_type, pa.BaseExtensionType):
        return _convert_series_to_text(series)
    return column


def _convert_series_to_text(series: Any) -> Any:
    cells = [None if is_missing else str(value) for value, is_missing in zip(series, series.isna(), strict=True)]
    return pa.array(cells, pa.string())


def _to_supported_type(column: Any) -> Any:
    """Return the Arrow `column`, cast to a type that DuckDB can scan if its type is not one."""
    if pa.types.is_dictionary(column.type) and not pa.types.is_string_view(column.type.value_type):
        column = column.cast(column.type.value_type)
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_null(column.type) or pa.types.is_decimal256(column.type):
        return column.cast(pa.string())
    return column
