"""Reading the users' edits from a workbook. An invalid cell stops the run, because skipping it would lose an edit."""

from pathlib import Path
from typing import Any

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records import Evaluation
from square_ai.records.risk_register import WorkbookEdits
from square_ai.risk.workbook.cell_values import is_formula, to_match_key, to_text
from square_ai.risk.workbook.row_parser import RiskRowParser
from square_ai.risk.workbook.sheet_columns import RISK_SHEET_TITLE
from square_ai.risk.workbook.sheet_layout import CellValues, RiskSheet, detect_layout, find_merged_cell_errors
from square_ai.risk.workbook.snapshot_sheet import read_snapshot
from square_ai.risk.workbook.xlsx_archive import deserialize_workbook, make_unreadable_error

_MAX_REPORTED_ERRORS = 20


def read_workbook(path: Path, content: bytes, previous_evaluation: Evaluation | None) -> RiskSheet:
    """Return the sheet `Risks` of the workbook whose bytes are `content`, with its layout and its edits.

    `previous_evaluation` is the `evaluation.json` beside the workbook, if any. Raises `InputError`, naming `path`, if
    the workbook is unreadable or has invalid cells.
    """
    workbook = deserialize_workbook(path, content)
    worksheet = _find_risk_worksheet(path, workbook)
    cell_values = _read_cell_values(worksheet)
    sheet = detect_layout(path, worksheet, cell_values)
    formulas = _substitute_formula_results(path, content, sheet, cell_values)
    snapshot_risks = read_snapshot(workbook, path)

    parser = RiskRowParser(sheet, previous_evaluation, snapshot_risks)
    parser.parse_rows(cell_values)
    if errors := [*find_merged_cell_errors(sheet), *parser.errors]:
        raise _make_invalid_cells_error(path, errors)
    sheet.edits = WorkbookEdits(edited_fields=parser.edited_fields, snapshot_risks=snapshot_risks)

    # A formula outside the rows of the risks, such as a total, is not overwritten.
    risk_addresses = {
        sheet.get_cell_address(row_index, column)
        for row_index in sheet.row_indices.values()
        for column in sheet.column_indices
    }
    sheet.formula_cells = {address: formula for address, formula in formulas.items() if address in risk_addresses}
    return sheet


def _find_risk_worksheet(path: Path, workbook: Any) -> Any:
    for worksheet in workbook.worksheets:
        if to_match_key(worksheet.title) == to_match_key(RISK_SHEET_TITLE):
            return worksheet
    raise make_unreadable_error(path, Message("workbook_errors.missing_sheet", sheet_title=RISK_SHEET_TITLE))


def _read_cell_values(worksheet: Any) -> CellValues:
    cell_values: CellValues = {}
    # The public `iter_rows` would create every cell up to the last one that was ever formatted.
    for (row_index, column_index), cell in sorted(worksheet._cells.items()):
        if to_text(cell.value):
            cell_values.setdefault(row_index, {})[column_index] = cell.value
    return cell_values


def _substitute_formula_results(
    path: Path, content: bytes, sheet: RiskSheet, cell_values: CellValues
) -> dict[str, str]:
    """In `cell_values`, replace each formula in a known column with its cached result, which is what the user saw.

    Return the replaced formulas by cell address. A formula without a cached result stays.
    """
    cells = [
        sheet.get_cell(row_index, column)
        for row_index, row_values in cell_values.items()
        for column, column_index in sheet.column_indices.items()
        if column_index in row_values
    ]
    formula_cells = [cell for cell in cells if is_formula(cell)]
    if not formula_cells:
        return {}
    result_worksheet = deserialize_workbook(path, content, use_cached_results=True)[sheet.worksheet.title]
    formulas = {}
    for cell in formula_cells:
        result_cell = result_worksheet[cell.coordinate]
        if _has_cached_result(result_cell):
            cell_values[cell.row][cell.column] = result_cell.value
            formulas[cell.coordinate] = to_text(cell.value)
    return formulas


def _has_cached_result(result_cell: Any) -> bool:
    """Return False if the formula gave an error, or if a script wrote it without computing it."""
    is_error, is_string = result_cell.data_type == "e", result_cell.data_type == "str"
    # openpyxl reads an empty string, which is a valid result, as None.
    return not is_error and (result_cell.value is not None or is_string)


def _make_invalid_cells_error(path: Path, errors: list[Message]) -> InputError:
    located_errors = [
        Message("workbook_errors.located_error", path=path, sheet_title=RISK_SHEET_TITLE, error=error)
        for error in errors[:_MAX_REPORTED_ERRORS]
    ]
    return InputError(Message("workbook_errors.invalid_cells", errors=located_errors))
