"""What a column's name and statistics suggest about its content."""

import re

from square_ai.data.analyzers.column_statistics import ColumnStatistics
from square_ai.data.backends.sql_macros import FALSE_TOKENS, TRUE_TOKENS
from square_ai.data.preprocessing.category_encoding import MAX_CATEGORY_LENGTH, is_personal_identifier
from square_ai.data.readers.input_limits import MAX_NUMERIC_GROUPS

_AGE_BAND_EDGES = (25, 45, 65)
_MAX_AGE_CODE = 15
"""An age column whose values do not exceed this is interpreted as codes of age groups, not as years."""


def split_name_words(column: ColumnStatistics) -> set[str]:
    """Return the lowercase words of the column's name, split at changes of case and at non-letters."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column.name)}


def is_categorical(column: ColumnStatistics) -> bool:
    """Return True if the values of `column` can be groups, and so may be written to the settings file.

    Dates, nested values, long values, personal identifiers and ages in years cannot. A numeric column may have at most
    `MAX_NUMERIC_GROUPS` distinct values, and any other column at most half as many as it has rows.
    """
    if not column.value_counts or column.column_type in ("nested", "date"):
        return False
    if any(len(value) > MAX_CATEGORY_LENGTH or is_personal_identifier(value) for value in column.value_counts):
        return False
    if column.column_type == "number":
        return len(column.value_counts) <= MAX_NUMERIC_GROUPS and not _is_age_in_years(column)
    return 2 * len(column.value_counts) <= column.row_count


def can_form_groups(column: ColumnStatistics) -> bool:
    """Return True if `column` is categorical, or is an age that spans more than one default band."""
    return is_categorical(column) or bool(get_age_band_edges(column))


def is_binary(column: ColumnStatistics) -> bool:
    return is_categorical(column) and len(column.value_counts or ()) == 2


def is_numeric_score(column: ColumnStatistics) -> bool:
    """Return True if `column` is numeric and not binary, so that it can rank rows."""
    return column.column_type == "number" and not is_binary(column)


def is_probability(column: ColumnStatistics) -> bool:
    return is_numeric_score(column) and (column.minimum or 0) >= 0 and (column.maximum or 0) <= 1


def has_default_positive_class(column: ColumnStatistics) -> bool:
    """Return True if every counted value is a Boolean token such as 1 or "no", so that `positive` can be omitted.

    The result is also True if `column.value_counts` is None, as it is for a column with too many distinct values.
    """
    return all(value.lower().removesuffix(".0") in TRUE_TOKENS + FALSE_TOKENS for value in column.value_counts or ())


def get_age_band_edges(column: ColumnStatistics) -> tuple[int, ...]:
    """Return the default band edges within the range of `column`, or none if it is not an age in years."""
    if not _is_age_in_years(column):
        return ()
    return tuple(edge for edge in _AGE_BAND_EDGES if (column.minimum or 0) < edge <= (column.maximum or 0))


def select_age_band_edges(column: ColumnStatistics, min_row_count: int) -> tuple[int, ...]:
    """Return `get_age_band_edges` without an outer edge whose outer band has fewer than `min_row_count` rows.

    The audit would report such a band as underrepresented, although only the default edge made it so. The last
    remaining edge is never removed.
    """
    edges = get_age_band_edges(column)
    value_counts = column.value_counts or {}
    age_counts = [(float(value), count) for value, count in value_counts.items() if re.fullmatch(r"\d+(\.\d*)?", value)]
    if not age_counts:
        return edges
    if len(edges) > 1 and sum(count for age, count in age_counts if age >= edges[-1]) < min_row_count:
        edges = edges[:-1]
    if len(edges) > 1 and sum(count for age, count in age_counts if age < edges[0]) < min_row_count:
        edges = edges[1:]
    return edges


def _is_age_in_years(column: ColumnStatistics) -> bool:
    """Return True if `column` is numeric, has the word "age" in its name, and has a value above `_MAX_AGE_CODE`."""
    is_named_age = "age" in split_name_words(column)
    return column.column_type == "number" and is_named_age and (column.maximum or 0) > _MAX_AGE_CODE
