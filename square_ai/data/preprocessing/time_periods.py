"""The groups of the `period` column: their keys and their chronological order."""

import re
from collections.abc import Sequence

from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.errors import InputError
from square_ai.messages import Message

_PERIOD_FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


def build_period_key(column: ColumnExpressions, period_length: str, table_name: Message) -> str:
    """Return the SQL for the period that contains the date in `column`, such as `2024-03` or `2024-Q1`.

    Raise `InputError`, which refers to the table as `table_name`, if the order of day and month is ambiguous.
    """
    if column.parse_options.has_ambiguous_dates:
        raise InputError(Message("preprocessing_errors.ambiguous_period_dates", table=table_name, column=column.name))
    date_sql = column.typed_value_sql
    if period_length == "quarter":
        return f"STRFTIME({date_sql}, '%Y-Q') || QUARTER({date_sql})"
    return f"STRFTIME({date_sql}, '{_PERIOD_FORMATS[period_length]}')"


def sort_chronologically(keys: Sequence[str]) -> list[str] | None:
    """Return the period `keys` in chronological order, or None if their text does not determine it.

    It does if all keys are numbers, or if they differ only in digits and each has one number or starts with a year.
    """
    are_numbers = all(re.fullmatch(r"-?\d+(\.\d+)?", key) for key in keys)
    may_be_year_and_month = any(re.match(r"\d{4}\.", key) for key in keys)  # 2024.10 is later than 2024.9
    if are_numbers and not may_be_year_and_month:
        return sorted(keys, key=float)
    patterns = {re.sub(r"\d+", "0", key) for key in keys}
    are_sortable = all(len(_extract_integers(key)) == 1 or re.match(r"\D*\d{4}\D", key) for key in keys)
    if len(patterns) == 1 and are_sortable:
        return sorted(keys, key=_extract_integers)
    return None


def _extract_integers(key: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", key)]
