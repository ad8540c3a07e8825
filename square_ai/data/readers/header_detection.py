"""Heuristics that check the header and the last rows of a delimited file or a sheet.

They never change how a table is read. If a title, a row of units or a total would be read as data, they raise an error
that names the setting which corrects it.
"""

import re
from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from square_ai.data.backends.physical_table import to_column_name_key
from square_ai.data.backends.sql_macros import PLACEHOLDER_TOKENS
from square_ai.data.readers.input_limits import MAX_COLUMNS
from square_ai.data.readers.text_batches import TextRow
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import SourceSettings

MAX_INSPECTED_ROWS = 200
"""The number of rows that are inspected at each end of a table."""

_TYPE_SAMPLE_ROWS = 20
_NUMERIC_COLUMN_THRESHOLD = 0.8
_HIGH_CARDINALITY_ROW_COUNT = 20
_MIN_COLUMNS_FOR_NOTE = 3
_NUMBER_OR_DATE_PATTERN = re.compile(r"[-+−]?[.,]?\d[\d.,:/ -]*([eE][-+]?\d+)?")
_EMAIL_PATTERN = re.compile(r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}")
_TOTAL_LABEL_PATTERN = re.compile(
    r"((grand |sub)?total(s|e|es)?|sum|summe|gesamt|average|mean)\b.{0,20}", re.IGNORECASE
)


class NumberedRow(NamedTuple):
    line_number: int
    """The one-based number of the line on which the row ends."""
    cells: TextRow


class _FooterType(StrEnum):
    TOTAL = auto()
    NOTE = auto()


class TableLayoutError(InputError):
    """The location of the table in a file is ambiguous. An audit fails; `init` applies `suggested_settings`."""

    def __init__(self, message: Message, suggested_settings: dict[str, str | int] | None = None) -> None:
        super().__init__(message)
        self.suggested_settings = suggested_settings or {}


def is_blank_row(row: TextRow) -> bool:
    return not "".join(row).strip()


def contains_expected_column(cells: Sequence[str], expected_columns: Sequence[str]) -> bool:
    """Return whether any of `cells` is one of the names `expected_columns`, ignoring case and whitespace."""
    return not set(map(to_column_name_key, expected_columns)).isdisjoint(map(to_column_name_key, cells))


def detect_column_names(
    first_rows: Sequence[NumberedRow], source: SourceSettings, expected_columns: Sequence[str]
) -> list[str]:
    """Return `source.names` or else the first of `first_rows`, the non-blank rows after `source.skip`.

    Raise `InputError` if there is no data, or if the header or the first data row appears to be something else.
    A header that contains one of `expected_columns` is always accepted.
    """
    if not first_rows:
        raise InputError(Message("readers.empty_after_skip" if source.skip else "readers.empty_file", path=source.path))
    column_names = list(source.names or first_rows[0].cells)
    data_rows = first_rows if source.names else first_rows[1:]
    if len(column_names) > MAX_COLUMNS:
        raise InputError(
            Message("readers.header_too_wide", path=source.path, column_count=len(column_names), limit=MAX_COLUMNS)
        )
    if not data_rows:
        raise InputError(Message("readers.header_without_rows", path=source.path))
    if not source.names and not contains_expected_column(column_names, expected_columns):
        _check_header_width(first_rows[0], data_rows, source)
        _check_header_content(first_rows[0], data_rows, source)
    _check_first_data_row(column_names, data_rows, source)
    return column_names


def _check_header_width(header: NumberedRow, data_rows: Sequence[NumberedRow], source: SourceSettings) -> None:
    """Raise `TableLayoutError` if `header` has so many fewer cells than `data_rows` that it is probably a title."""
    name_count = _count_filled_cells(header.cells)
    row_width = max(_count_filled_cells(row.cells) for row in data_rows)
    # One name may be absent, like that of a pandas index, unless the line has only one field.
    is_single_field = name_count == 1 and len(header.cells) == 1
    min_name_count = row_width if is_single_field else row_width - 1
    if name_count >= min_name_count:
        return
    min_header_width = max(row_width - 1, 2)
    probable_header = next(row for row in data_rows if _count_filled_cells(row.cells) >= min_header_width)
    skip = probable_header.line_number - 1
    message = Message(
        "readers.header_too_narrow",
        path=source.path,
        line_number=header.line_number,
        name_count=name_count,
        column_count=row_width,
        skip=skip,
    )
    is_certain_title = 2 * name_count <= row_width
    raise TableLayoutError(message, {"skip": skip} if is_certain_title else None)


def _check_header_content(header: NumberedRow, data_rows: Sequence[NumberedRow], source: SourceSettings) -> None:
    """Raise `InputError` if `header` appears to be data, whose cells would be published as column names."""
    names = header.cells
    is_default_pandas_header = list(names) == [str(index) for index in range(len(names))]
    has_email_address = any(_EMAIL_PATTERN.fullmatch(name.strip()) for name in names)
    if has_email_address or (not is_default_pandas_header and _is_data_row(names, [row.cells for row in data_rows])):
        raise InputError(Message("readers.header_is_data", path=source.path, line_number=header.line_number))


def _is_data_row(names: TextRow, rows: Sequence[TextRow]) -> bool:
    """Return whether the supposed header `names` resembles the `rows` below it."""
    names_by_index = {index: name for index, name in enumerate(names) if name.strip()}
    numeric_column_names = [names_by_index[index] for index in _find_numeric_columns(rows) if index in names_by_index]
    if numeric_column_names:
        return all(_is_number_or_date(name) or _is_placeholder(name) for name in numeric_column_names)
    # In a table of text, the evidence is a name that is also a value in its column.
    if not any(name in _get_column_cells(rows, index) for index, name in names_by_index.items()):
        return False
    if names not in rows:
        return True
    # An exact copy is a repeated header if it follows immediately, or if the rows are otherwise diverse.
    distinct_row_count = len({tuple(row) for row in rows})
    return names != rows[0] and distinct_row_count < _HIGH_CARDINALITY_ROW_COUNT


def _check_first_data_row(column_names: TextRow, data_rows: Sequence[NumberedRow], source: SourceSettings) -> None:
    """Raise `InputError` if the first of `data_rows` is a second header. A copy of `column_names` is dropped later."""
    first_row, *other_rows = data_rows
    if not _is_subheader(first_row.cells, [row.cells for row in other_rows]):
        return
    if list(map(to_column_name_key, first_row.cells)) != list(map(to_column_name_key, column_names)):
        raise InputError(Message("readers.second_header", path=source.path, line_number=first_row.line_number))


def _is_subheader(row: TextRow, rows_below: Sequence[TextRow]) -> bool:
    """Return whether `row` is a line of dashes, or has only text, such as units, where `rows_below` have numbers."""
    if not "".join(row).strip("-–— "):
        return True
    if any(map(_is_number_or_date, row)):
        return False
    numeric_column_cells = [row[index] for index in _find_numeric_columns(rows_below) if index < len(row)]
    labels = [cell.strip() for cell in numeric_column_cells if not _is_placeholder(cell)]
    has_bracketed_label = any(label.startswith(("(", "[")) for label in labels)
    is_sparse = 2 * sum(not _is_placeholder(cell) for cell in row) <= len(row)
    min_label_count = 1 if is_sparse or has_bracketed_label else 2
    return len(labels) >= min_label_count


def check_footer_rows(last_rows: Sequence[TextRow], source: SourceSettings) -> None:
    """Raise `TableLayoutError` if `last_rows` end with totals or notes, unless `source.footer` is set."""
    if source.footer is not None:
        return
    footer_types = []
    for row_index in reversed(range(len(last_rows))[-MAX_INSPECTED_ROWS:]):
        footer_type = _classify_footer_row(last_rows, row_index)
        if footer_type is None:
            break
        footer_types.append(footer_type)
    if footer_types:
        message = Message(f"readers.footer_{footer_types[0]}", path=source.path, row_count=len(footer_types))
        raise TableLayoutError(message, {"footer": len(footer_types)})


def _classify_footer_row(rows: Sequence[TextRow], row_index: int) -> _FooterType | None:
    """Return the type of footer that `rows[row_index]` appears to be, or None if it appears to be data."""
    row = rows[row_index]
    filled_cells = {index: cell.strip() for index, cell in enumerate(row) if cell.strip()}
    label_index = next((index for index, cell in filled_cells.items() if not _is_number_or_date(cell)), None)
    if label_index is None:
        return None
    label = filled_cells[label_index]
    if _TOTAL_LABEL_PATTERN.fullmatch(label):
        footer_type = _FooterType.TOTAL
    elif list(filled_cells) == [0] and len(row) >= _MIN_COLUMNS_FOR_NOTE and " " in label:
        footer_type = _FooterType.NOTE
    else:
        return None
    # A label that recurs in its column is a value. The row directly above is exempt: it may be a second total.
    previous_rows = rows[: max(row_index - 1, 0)]
    is_recurring = any(previous_row[label_index].strip() == label for previous_row in previous_rows)
    return None if is_recurring else footer_type


def _find_numeric_columns(rows: Sequence[TextRow]) -> list[int]:
    """Return the indices of the columns whose values in the first of `rows` are predominantly numbers or dates."""
    sample_rows = rows[:_TYPE_SAMPLE_ROWS]
    numeric_indices = []
    for index in range(max(map(len, sample_rows), default=0)):
        values = [cell for cell in _get_column_cells(sample_rows, index) if not _is_placeholder(cell)]
        if sum(map(_is_number_or_date, values)) > _NUMERIC_COLUMN_THRESHOLD * len(values):
            numeric_indices.append(index)
    return numeric_indices


def _get_column_cells(rows: Sequence[TextRow], column_index: int) -> list[str]:
    return [row[column_index] for row in rows if column_index < len(row)]


def _count_filled_cells(row: TextRow) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_number_or_date(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE_PATTERN.fullmatch(cell.strip()))


def _is_placeholder(cell: str) -> bool:
    """Return whether `cell` is blank or one of `PLACEHOLDER_TOKENS`."""
    return cell.strip().lower() in ("", *PLACEHOLDER_TOKENS)
