"""Inference of each column's type and format. It uses all cells, so the order of the rows has no effect."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from square_ai.data.backends.sql_macros import TokenType
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, ParseOptions
from square_ai.data.preprocessing.value_counts import ValueCounts
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import SourceSettings

TokenCounts = Counter[TokenType]
"""The number of non-null cells of each token type in one column."""

_POINT_TYPES = (TokenType.DECIMAL_POINT, TokenType.GROUPED_DECIMAL_POINT)
"""The numbers in which a point can only be the decimal separator."""
_GROUPED_TYPES = (TokenType.GROUPED_DECIMAL_POINT, TokenType.COMMA_OR_THOUSANDS, TokenType.SPACE_GROUPED)
"""The numbers that have thousands separators, if the decimal separator is a point."""
_NUMBER_TYPES = tuple(member for member in TokenType if TokenType.INTEGER <= member <= TokenType.SPACE_GROUPED)
_DATE_TYPES = tuple(member for member in TokenType if member >= TokenType.DATE)


@dataclass(frozen=True)
class ColumnSource:
    """The table that a column was read from: the data, or the predictions that are joined to it."""

    display_name: Message
    source_settings: SourceSettings
    is_decimal_comma_likely: bool

    @property
    def has_decimal_point(self) -> bool:
        """True if the settings declare a decimal point, or declare nothing and the dialect suggests no comma."""
        declared_separator = self.source_settings.decimal
        return declared_separator == "." if declared_separator else not self.is_decimal_comma_likely


def derive_native_parse_options(column: ColumnExpressions) -> ParseOptions | None:
    """Return the parse options that follow from the storage type of `column`, or None if its text determines them."""
    storage_type = column.physical_column.storage_type
    if storage_type == "nested":
        return ParseOptions("nested")
    if not column.is_native:
        return None
    return ParseOptions("date" if storage_type == "date" else "number")


def count_token_types(value_counts: ValueCounts, columns: Sequence[ColumnExpressions]) -> dict[str, TokenCounts]:
    """Return the token counts of each of `columns` by name, over all rows, including those that `where` excludes."""
    token_counts: dict[str, TokenCounts] = {column.name: Counter() for column in columns}
    for cell, relation in value_counts.iter_column_batches(columns):
        query = f"SELECT position, classify_token({cell.text_sql}), SUM(total_row_count) FROM {relation} GROUP BY 1, 2"
        for position, token_type, cell_count in value_counts.engine.fetch_rows(query):
            if token_type is not None:
                token_counts[value_counts.column_names[position]][TokenType(token_type)] = cell_count
    return token_counts


def infer_parse_options(
    column: ColumnExpressions, token_counts: TokenCounts, source: ColumnSource, *, is_score: bool
) -> ParseOptions:
    """Return the options for the declared type of `column`, or else for the type of the majority of its cells.

    Raise `InputError` if its decimal separator is ambiguous or contradicts the setting `decimal`.
    """
    settings = column.column_settings
    cell_count = token_counts.total()
    # A null token may be one of the declared `values`.
    missing_count = 0 if settings.values else token_counts[TokenType.NULL_TOKEN]
    if cell_count == missing_count:
        return ParseOptions("empty")
    if settings.declared_type == "text" or settings.declared_type == "boolean":
        return ParseOptions(settings.declared_type)

    date_count = _sum_counts(token_counts, _DATE_TYPES)
    has_date_settings = settings.max_age or settings.after
    if settings.declared_type == "date" or (has_date_settings and date_count):
        return _infer_date_options(token_counts, source.source_settings, settings.date_format)

    value_count = cell_count - token_counts[TokenType.PLACEHOLDER] - token_counts[TokenType.NULL_TOKEN]
    number_count = _sum_counts(token_counts, _NUMBER_TYPES)
    if is_score or settings.has_numeric_settings:
        # The settings imply numbers, so one number is enough, however many cells are invalid.
        is_numeric = number_count > 0 or value_count == 0
    else:
        is_numeric = 2 * number_count > value_count
    if settings.declared_type == "number" or is_numeric:
        return _infer_number_options(column.name, token_counts, source)

    if 2 * date_count > value_count:
        return _infer_date_options(token_counts, source.source_settings)
    # With any third value, `yes` and `no` are categories, and the third value is not an invalid cell.
    is_boolean = value_count > 0 and token_counts[TokenType.BOOLEAN] == value_count
    return ParseOptions("boolean" if is_boolean else "text")


def _infer_number_options(column_name: str, token_counts: TokenCounts, source: ColumnSource) -> ParseOptions:
    """Return the options for a numeric column. Raise `InputError` if a value could be misread by a factor of 1,000."""
    table = source.display_name
    separator = source.source_settings.decimal or _infer_decimal_separator(token_counts, source.is_decimal_comma_likely)
    if separator is None:
        raise InputError(Message("preprocessing_errors.ambiguous_decimal_separator", table=table, column=column_name))
    comma_count = token_counts[TokenType.DECIMAL_COMMA]
    if separator == ",":
        if token_counts[TokenType.DECIMAL_POINT] > comma_count and token_counts[TokenType.POINT_OR_THOUSANDS]:
            raise InputError(Message("preprocessing_errors.unexpected_decimal_point", table=table, column=column_name))
        return ParseOptions("number", number_format="normalize_comma_number")
    if comma_count > _sum_counts(token_counts, _POINT_TYPES) and token_counts[TokenType.COMMA_OR_THOUSANDS]:
        raise InputError(Message("preprocessing_errors.unexpected_decimal_comma", table=table, column=column_name))
    if _sum_counts(token_counts, _GROUPED_TYPES):
        return ParseOptions("number", number_format="normalize_point_number")
    return ParseOptions("number")


def _infer_decimal_separator(token_counts: TokenCounts, is_decimal_comma_likely: bool) -> str | None:
    """Return "." or ",", or None if the cells are consistent with both or contain both."""
    has_decimal_point = _sum_counts(token_counts, _POINT_TYPES) > 0
    ambiguous_point_count = token_counts[TokenType.POINT_OR_THOUSANDS]
    ambiguous_comma_count = token_counts[TokenType.COMMA_OR_THOUSANDS]
    if decimal_comma_count := token_counts[TokenType.DECIMAL_COMMA]:
        are_commas_dominant = decimal_comma_count + ambiguous_comma_count > ambiguous_point_count
        return "," if are_commas_dominant and not has_decimal_point else None
    if ambiguous_comma_count and not token_counts[TokenType.GROUPED_DECIMAL_POINT]:
        return None
    if is_decimal_comma_likely and ambiguous_point_count and not has_decimal_point:
        return None
    return "."


def _infer_date_options(
    token_counts: TokenCounts, source_settings: SourceSettings, date_format: str | None = None
) -> ParseOptions:
    """Take the order of day and month from `date_format`, else from the setting `date_order`, else from the cells."""
    # A format that starts with the year does not determine the order in dates that end with it.
    if date_format and not date_format.startswith("%Y"):
        return ParseOptions("date", date_order="mdy" if re.search("%m.*%d", date_format) else "dmy")
    if source_settings.date_order:
        return ParseOptions("date", date_order=source_settings.date_order)
    day_first_count = token_counts[TokenType.DAY_FIRST_DATE]
    month_first_count = token_counts[TokenType.MONTH_FIRST_DATE]
    has_exactly_one_order = (day_first_count > 0) != (month_first_count > 0)
    return ParseOptions(
        "date",
        date_order="mdy" if month_first_count > day_first_count else "dmy",
        has_ambiguous_dates=token_counts[TokenType.AMBIGUOUS_DATE] > 0 and not has_exactly_one_order,
    )


def _sum_counts(token_counts: TokenCounts, token_types: Sequence[TokenType]) -> int:
    return sum(token_counts[token_type] for token_type in token_types)
