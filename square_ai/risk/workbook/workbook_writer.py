"""Writing the risk register into the workbook that users edited, or into a new one."""

from collections.abc import Collection
from typing import Any

from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.datavalidation import DataValidation

from square_ai.records import Evaluation, Risk
from square_ai.records.risk_register import TREATMENT_OPTIONS
from square_ai.risk.workbook.cell_styles import (
    HEADER_COLOR,
    INPUT_CELL_COLOR,
    INPUT_HEADER_COLOR,
    LEVEL_COLORS,
    apply_cell_style,
    configure_printing,
    fit_row_height,
)
from square_ai.risk.workbook.cell_values import save_input_as_comment, set_cell_value, to_text
from square_ai.risk.workbook.reference_sheets import write_reference_sheets
from square_ai.risk.workbook.sheet_columns import COLUMNS, ID_COLUMN, LEVEL_COLUMN, RISK_SHEET_TITLE, SheetColumn
from square_ai.risk.workbook.sheet_layout import RiskSheet
from square_ai.risk.workbook.snapshot_sheet import read_reference_checksums, write_snapshot
from square_ai.risk.workbook.xlsx_archive import serialize_workbook
from square_ai.settings.risk_settings import RISK_LEVELS

_HEADER_HEIGHT_POINTS = 32
_SPARE_ROW_COUNT = 100
"""The number of rows below the risks that get drop-down lists, for the risks that users add."""
_GRADE_OPTIONS = ("1", "2", "3", "4", "5")
_OPTIONS_BY_VALUE_TYPE = {
    "level": RISK_LEVELS,
    "treatment": TREATMENT_OPTIONS,
    "likelihood": _GRADE_OPTIONS,
    "consequence": _GRADE_OPTIONS,
}
_NUMBER_FORMATS_BY_VALUE_TYPE = {"date": "yyyy-mm-dd", "text": "@"}
"""In the text format `@`, a spreadsheet program stores `=1+1` or `1/2` as typed."""


def write_workbook(evaluation: Evaluation, edited_sheet: RiskSheet | None) -> bytes:
    """Return the content of `risks.xlsx` for `evaluation`.

    `edited_sheet` is the result of `read_workbook`, whose workbook is updated in place, or None for a new workbook.
    """
    sheet = edited_sheet or _create_empty_sheet()
    for address, user_input in (sheet.overwritten_cells | sheet.formula_cells).items():
        save_input_as_comment(sheet.worksheet[address], user_input)
    new_columns = sheet.missing_columns
    for column in new_columns:
        _append_column(sheet, column)
    for risk in evaluation.risks:
        _write_risk_row(sheet, risk, new_columns)
    _update_validation_rules(sheet)
    _extend_filter_range(sheet)

    workbook = sheet.worksheet.parent
    reference_checksums = write_reference_sheets(workbook, evaluation, read_reference_checksums(workbook))
    write_snapshot(workbook, evaluation.risks, reference_checksums)
    return serialize_workbook(workbook, evaluation.date, is_new=edited_sheet is None)


def _create_empty_sheet() -> RiskSheet:
    """Return the sheet `Risks` of a new workbook. Its header row, IDs and titles stay visible while scrolling."""
    workbook = Workbook()
    workbook.properties.creator = "square-ai"
    worksheet = workbook.active
    worksheet.title = RISK_SHEET_TITLE
    worksheet.freeze_panes = "C2"
    worksheet.print_title_cols = "A:B"
    worksheet.row_dimensions[1].height = _HEADER_HEIGHT_POINTS
    configure_printing(worksheet, pages_wide=4)
    return RiskSheet(worksheet)


def _append_column(sheet: RiskSheet, column: SheetColumn) -> None:
    """Add the header of `column` after the last column of `sheet`."""
    sheet.last_column += 1
    sheet.column_indices[column] = sheet.last_column
    cell = sheet.get_cell(sheet.header_row, column)
    set_cell_value(cell, column.header)
    fill_color = INPUT_HEADER_COLOR if column.is_input else HEADER_COLOR
    apply_cell_style(cell, fill_color, bold=True, underline=column.is_input)
    sheet.worksheet.column_dimensions[cell.column_letter].width = column.width


def _write_risk_row(sheet: RiskSheet, risk: Risk, new_columns: Collection[SheetColumn]) -> None:
    """Write `risk` to its row, or to a new last row. Existing cells retain their style, except for the level's."""
    is_new_row = risk.id not in sheet.row_indices
    if is_new_row:
        sheet.last_row += 1
        sheet.row_indices[risk.id] = sheet.last_row
    row_index = sheet.row_indices[risk.id]
    values = [column.get_value(risk) for column in COLUMNS]
    for column, value in zip(COLUMNS, values, strict=True):
        cell = sheet.get_cell(row_index, column)
        if is_new_row or column in new_columns or not cell.has_style or column is LEVEL_COLUMN:
            apply_cell_style(cell, _get_fill_color(column, risk))
            cell.number_format = _NUMBER_FORMATS_BY_VALUE_TYPE.get(column.value_type, "General")
        # Rewriting unchanged text would discard its rich text formatting.
        if cell.data_type != "s" or to_text(cell.value) != value:
            set_cell_value(cell, value)
    fit_row_height(sheet.worksheet, row_index, map(to_text, values), [column.width for column in COLUMNS])


def _get_fill_color(column: SheetColumn, risk: Risk) -> str | None:
    if column.is_editable(is_user_defined_risk=risk.origin == "person"):
        return INPUT_CELL_COLOR
    if column is LEVEL_COLUMN and risk.is_open and risk.level:
        return LEVEL_COLORS[risk.level]
    return None


def _extend_filter_range(sheet: RiskSheet) -> None:
    """Extend the auto filter, or the user's table that replaces it, to the last row.

    The auto filter includes user-defined columns, so that sorting moves whole rows.
    """
    worksheet = sheet.worksheet
    tables = [table for table in worksheet.tables.values() if CellRange(table.ref).min_row <= sheet.last_row]
    # Excel reports a workbook as damaged if an auto filter overlaps a table.
    used_range = f"A{sheet.header_row}:{get_column_letter(sheet.last_column)}{sheet.last_row}"
    worksheet.auto_filter.ref = None if tables else used_range
    for table in tables:
        table_range = CellRange(table.ref)
        has_id_column = table_range.min_col <= sheet.column_indices[ID_COLUMN] <= table_range.max_col
        if table_range.min_row == sheet.header_row and has_id_column and not table.totalsRowCount:
            table_range.expand(down=max(sheet.last_row - table_range.max_row, 0))
            table.ref = table_range.coord
            if table.autoFilter:
                table.autoFilter.ref = table_range.coord


def _update_validation_rules(sheet: RiskSheet) -> None:
    """Give each input column its prompt and drop-down list, unless it has a user's rule, such as a list of owners."""
    rules = sheet.worksheet.data_validations
    # A generated rule is identified by its prompt, so of the columns that share a prompt only the last has a rule.
    columns_by_prompt = {column.prompt: column for column in COLUMNS if column.is_input}
    rules.dataValidation = [
        rule for rule in rules.dataValidation if not _is_generated_rule(rule, columns_by_prompt.get(rule.prompt))
    ]
    for column in columns_by_prompt.values():
        first_address = sheet.get_cell_address(sheet.header_row + 1, column)
        last_address = sheet.get_cell_address(sheet.last_row + _SPARE_ROW_COUNT, column)
        if not any(first_address in rule.sqref for rule in rules.dataValidation):
            rules.append(_build_validation_rule(column, f"{first_address}:{last_address}"))


def _build_validation_rule(column: SheetColumn, cell_range: str) -> Any:
    rule = DataValidation(allow_blank=True, showInputMessage=True, promptTitle=column.header, prompt=column.prompt)
    if options_formula := _get_options_formula(column):
        rule.type = "list"
        rule.formula1 = options_formula
        # A cell may combine several treatment options, so a value outside that list is allowed.
        rule.showErrorMessage = column.value_type != "treatment"
    rule.add(cell_range)
    return rule


def _is_generated_rule(rule: Any, column: SheetColumn | None) -> bool:
    """Return True if `rule` has the generated options of `column`, which is the column with its prompt, if any."""
    options_formula = rule.formula1 if rule.type else None
    return column is not None and options_formula == _get_options_formula(column)


def _get_options_formula(column: SheetColumn) -> str | None:
    """Return the formula of the drop-down list of `column`, such as `"1,2,3,4,5"`, or None if it has no list."""
    options = _OPTIONS_BY_VALUE_TYPE.get(column.value_type)
    return f'"{",".join(options)}"' if options else None
