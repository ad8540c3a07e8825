"""Locating the header, the columns and the used range of the sheet `Risks`, which users may have rearranged."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openpyxl.utils import get_column_letter

from square_ai.messages import Message
from square_ai.records.risk_register import WorkbookEdits
from square_ai.risk.workbook.cell_values import is_formula, to_match_key
from square_ai.risk.workbook.sheet_columns import COLUMNS, ID_COLUMN, RISK_SHEET_TITLE, SheetColumn
from square_ai.risk.workbook.xlsx_archive import make_unreadable_error

CellValues = dict[int, dict[int, Any]]
"""The values of the non-empty cells, by row index and then by column index, in ascending order."""

_COLUMNS_BY_MATCH_KEY = {to_match_key(column.header): column for column in COLUMNS}


@dataclass
class RiskSheet:
    """The sheet `Risks`, with its layout and what users changed in it. Indices start at 1, as in openpyxl."""

    worksheet: Any
    header_row: int = 1
    last_row: int = 1
    """New risks are added below this row."""
    last_column: int = 0
    """Missing columns are added after this column."""
    column_indices: dict[SheetColumn, int] = field(default_factory=dict)
    row_indices: dict[str, int] = field(default_factory=dict)
    """By risk ID."""
    edits: WorkbookEdits = field(default_factory=WorkbookEdits)
    overwritten_cells: dict[str, str] = field(default_factory=dict)
    """The text that users typed into cells that the audit fills, by cell address."""
    formula_cells: dict[str, str] = field(default_factory=dict)
    """The formulas whose results were read as input, by cell address."""
    revert_notices: list[Message] = field(default_factory=list)
    """One for each later decision that is reverted because the workbook is an older copy."""

    @property
    def missing_columns(self) -> list[SheetColumn]:
        return [column for column in COLUMNS if column not in self.column_indices]

    @property
    def notices(self) -> list[Message]:
        """What the user must be told about how the sheet was read and will be rewritten."""
        notices = []
        if self.overwritten_cells:
            notices.append(Message("workbook.input_moved_to_notes", addresses=list(self.overwritten_cells)))
        if self.formula_cells:
            notices.append(Message("workbook.formulas_replaced", addresses=list(self.formula_cells)))
        notices += self.revert_notices
        if missing_headers := [column.header for column in self.missing_columns]:
            notices.append(Message("workbook.columns_restored", headers=missing_headers))
        return notices

    def get_cell_address(self, row_index: int, column: SheetColumn) -> str:
        """Return the address of a cell in A1 notation."""
        return f"{get_column_letter(self.column_indices[column])}{row_index}"

    def get_cell(self, row_index: int, column: SheetColumn) -> Any:
        return self.worksheet.cell(row_index, self.column_indices[column])


def detect_layout(path: Path, worksheet: Any, cell_values: CellValues) -> RiskSheet:
    """Return `worksheet` with its header row, its column indices and its used range. `path` is for error messages."""
    header_row = _find_header_row(path, cell_values)
    column_indices = _find_column_indices(path, cell_values[header_row])
    last_used_row = _find_last_used_row(worksheet, cell_values, column_indices.values())
    last_used_column = max(max(row_values) for row_values in cell_values.values())
    merged_ranges = worksheet.merged_cells.ranges
    return RiskSheet(
        worksheet=worksheet,
        header_row=header_row,
        last_row=max([last_used_row, *(cell_range.max_row for cell_range in merged_ranges)]),
        last_column=max([last_used_column, *(cell_range.max_col for cell_range in merged_ranges)]),
        column_indices=column_indices,
    )


def find_merged_cell_errors(sheet: RiskSheet) -> list[Message]:
    """Return an error for each merged range that overlaps both a risk's row and a column of `COLUMNS`."""
    errors = []
    for cell_range in sorted(sheet.worksheet.merged_cells.ranges, key=str):
        has_row = any(cell_range.min_row <= index <= cell_range.max_row for index in sheet.row_indices.values())
        has_column = any(cell_range.min_col <= index <= cell_range.max_col for index in sheet.column_indices.values())
        if has_row and has_column:
            errors.append(Message("workbook_errors.merged_cells", cell_range=str(cell_range)))
    return errors


def _find_header_row(path: Path, cell_values: CellValues) -> int:
    """Return the index of the first row that has the header `ID` and at least one other header of `COLUMNS`."""
    for row_index, row_values in cell_values.items():
        columns = {_COLUMNS_BY_MATCH_KEY.get(to_match_key(value)) for value in row_values.values()} - {None}
        if ID_COLUMN in columns and len(columns) > 1:
            return row_index
    reason = Message("workbook_errors.missing_header", sheet_title=RISK_SHEET_TITLE, header=ID_COLUMN.header)
    raise make_unreadable_error(path, reason)


def _find_column_indices(path: Path, header_values: dict[int, Any]) -> dict[SheetColumn, int]:
    """Return the index of each column of `COLUMNS` in the header row. Raises `InputError` for a duplicate header."""
    column_indices: dict[SheetColumn, int] = {}
    for column_index, value in header_values.items():
        column = _COLUMNS_BY_MATCH_KEY.get(to_match_key(value))
        if column is None:
            continue
        if column in column_indices:
            reason = Message(
                "workbook_errors.duplicate_header",
                column_letters=[get_column_letter(column_indices[column]), get_column_letter(column_index)],
                sheet_title=RISK_SHEET_TITLE,
                header=column.header,
            )
            raise make_unreadable_error(path, reason)
        column_indices[column] = column_index
    return column_indices


def _find_last_used_row(worksheet: Any, cell_values: CellValues, known_column_indices: Collection[int]) -> int:
    """Return the index of the last non-empty row, ignoring formulas that were filled down a user-defined column."""
    return max(
        row_index
        for row_index, row_values in cell_values.items()
        for column_index in row_values
        if column_index in known_column_indices or not is_formula(worksheet.cell(row_index, column_index))
    )
