"""The reader of one sheet of an .xlsx workbook."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from square_ai.data.backends.physical_table import PhysicalTable
from square_ai.data.backends.protocol import Engine
from square_ai.data.readers.header_detection import (
    MAX_INSPECTED_ROWS,
    NumberedRow,
    TableLayoutError,
    check_footer_rows,
    contains_expected_column,
    detect_column_names,
    is_blank_row,
)
from square_ai.data.readers.input_limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS
from square_ai.data.readers.text_batches import drop_blank_and_header_rows, iter_text_batches
from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message
from square_ai.settings import SourceSettings

_CELL_REFERENCE_PATTERN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,7})(\d{1,10})["'][^>/]*>""")
"""The column letters and the row number in the attribute `r="B7"` of a non-empty XML element."""


def read_excel_table(
    engine: Engine, file: Path, source: SourceSettings, expected_columns: Sequence[str]
) -> PhysicalTable:
    """Load a sheet of `file` into `engine`, with every cell as text. `expected_columns` identify sheet and header."""
    try:
        _check_workbook_size(file, source)
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheet = _select_sheet(workbook, source, expected_columns)
            sheet_values = sheet.to_python(skip_empty_area=False)
    except (BadZipFile, CalamineError, zlib.error, EOFError, RuntimeError):
        raise InputError(Message("readers.corrupt_workbook", path=source.path)) from None

    rows = _extract_table_rows(sheet_values, source)
    column_names = detect_column_names(rows[:MAX_INSPECTED_ROWS], source, expected_columns)
    data_rows = rows if source.names else rows[1:]
    column_count = len(data_rows[0].cells)
    if len(column_names) != column_count:
        raise InputError(
            Message(
                "readers.sheet_differs_from_names",
                path=source.path,
                column_count=column_count,
                name_count=len(column_names),
            )
        )
    _check_merged_cells(sheet, data_rows, source)
    text_rows = [row.cells for row in data_rows]
    check_footer_rows(text_rows, source)
    batches = [drop_blank_and_header_rows(batch, column_names) for batch in iter_text_batches(text_rows, column_count)]
    return engine.register_arrow_table(pa.Table.from_batches(batches), column_names)


def _check_workbook_size(file: Path, source: SourceSettings) -> None:
    """Raise `InputError` if `file` exceeds `MAX_WORKBOOK_BYTES` or has a sheet above `MAX_WORKBOOK_CELLS`."""
    with ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            limit_megabytes = MAX_WORKBOOK_BYTES // 10**6
            raise InputError(Message("readers.workbook_too_large", path=source.path, limit_megabytes=limit_megabytes))
        for member in archive.infolist():
            # calamine allocates the whole rectangle, so one distant cell could exhaust the memory.
            if _count_spanned_cells(archive.read(member)) > MAX_WORKBOOK_CELLS:
                raise InputError(Message("readers.sheet_too_large", path=source.path, limit=MAX_WORKBOOK_CELLS))


def _count_spanned_cells(sheet_xml: bytes) -> int:
    """Return the area of the rectangle from A1 to the last row and the last column in `sheet_xml`."""
    row_count = 0
    column_labels = set()
    for reference in _CELL_REFERENCE_PATTERN.finditer(sheet_xml):
        column_label, row_number = reference.groups()
        column_labels.add(column_label.upper())
        row_count = max(row_count, int(row_number))
    return row_count * max(map(_to_column_number, column_labels), default=0)


def _to_column_number(column_label: bytes) -> int:
    """Return the one-based number of an upper-case `column_label`: 1 for A, and 27 for AA."""
    column_number = 0
    for letter in column_label:
        column_number = 26 * column_number + letter - ord("A") + 1
    return column_number


def _select_sheet(workbook: CalamineWorkbook, source: SourceSettings, expected_columns: Sequence[str]) -> CalamineSheet:
    """Return `source.sheet`, or else the only visible sheet that has data, preferring those with `expected_columns`."""
    if source.sheet is not None:
        if source.sheet not in workbook.sheet_names:
            suggestion = format_suggestion(source.sheet, workbook.sheet_names)
            raise InputError(
                Message("readers.sheet_not_found", path=source.path, sheet=source.sheet, suggestion=suggestion)
            )
        return workbook.get_sheet_by_name(source.sheet, load_merged_cells=True)
    visible_sheets = [
        workbook.get_sheet_by_name(metadata.name, load_merged_cells=True)
        for metadata in workbook.sheets_metadata
        if metadata.visible == SheetVisibleEnum.Visible and metadata.typ == SheetTypeEnum.WorkSheet
    ]
    nonempty_sheets = [sheet for sheet in visible_sheets if sheet.height]
    if not nonempty_sheets:
        raise InputError(Message("readers.empty_file", path=source.path))
    matching_sheets = [sheet for sheet in nonempty_sheets if _has_expected_column(sheet, source, expected_columns)]
    candidates = matching_sheets or nonempty_sheets
    if len(candidates) > 1:
        largest_sheet = max(candidates, key=lambda sheet: sheet.height * sheet.width).name
        sheet_names = [sheet.name for sheet in candidates]
        message = Message("readers.ambiguous_sheet", path=source.path, sheets=sheet_names, largest_sheet=largest_sheet)
        raise TableLayoutError(message, {"sheet": largest_sheet})
    return candidates[0]


def _has_expected_column(sheet: CalamineSheet, source: SourceSettings, expected_columns: Sequence[str]) -> bool:
    """Return whether a cell in the first rows of `sheet` is one of `expected_columns`."""
    first_rows = sheet.to_python(nrows=source.skip + MAX_INSPECTED_ROWS)
    return contains_expected_column([str(value) for row in first_rows for value in row], expected_columns)


def _extract_table_rows(sheet_values: Sequence[Sequence[object]], source: SourceSettings) -> list[NumberedRow]:
    """Return the non-blank rows of `sheet_values` between `source.skip` and `source.footer`, as text."""
    rows = []
    for line_number, values in enumerate(sheet_values[source.skip :], start=source.skip + 1):
        cells = [_to_cell_text(value) for value in values]
        if not is_blank_row(cells):
            rows.append(NumberedRow(line_number, cells))
    return rows[: -source.footer] if source.footer else rows


def _to_cell_text(value: object) -> str:
    """Return `value` as text. A sheet stores an integer as a float, so its `.0` is removed."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _check_merged_cells(sheet: CalamineSheet, data_rows: Sequence[NumberedRow], source: SourceSettings) -> None:
    """Raise `InputError` if a merged range overlaps `data_rows`. All but its first cell would be read as missing."""
    for (first_row_index, _), (last_row_index, _) in sheet.merged_cell_ranges or ():
        first_line, last_line = first_row_index + 1, last_row_index + 1
        if last_line >= data_rows[0].line_number and first_line <= data_rows[-1].line_number:
            raise InputError(Message("readers.merged_cells", path=source.path, line_number=first_line))
