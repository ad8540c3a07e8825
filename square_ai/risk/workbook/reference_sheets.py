"""The read-only sheets `Criteria`, `Matrix` and `Guide`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from openpyxl.utils import get_column_letter

from square_ai.messages import Message
from square_ai.records import Evaluation, RiskCriteria, ScaleGrade
from square_ai.risk.workbook.cell_styles import (
    HEADER_COLOR,
    LEVEL_COLORS,
    apply_cell_style,
    configure_printing,
    fit_row_height,
)
from square_ai.risk.workbook.cell_values import save_input_as_comment, set_cell_value, to_text

_GUIDE_TOPICS = (
    "editing",
    "saving",
    "acceptance",
    "overrides",
    "custom_risks",
    "preserved_content",
    "read_only_sheets",
)


class _TableRow(NamedTuple):
    values: Sequence[Any]
    is_header: bool = False


class _ReferenceTable(NamedTuple):
    sheet_title: str
    """An identifier, by which the next run finds the sheet."""
    column_widths: Sequence[int]
    rows: Sequence[_TableRow]


def write_reference_sheets(workbook: Any, evaluation: Evaluation, previous_checksums: set[str]) -> set[str]:
    """Write the reference sheets into `workbook`, and return a checksum of each cell that was written.

    `previous_checksums` is the result of the previous run. A cell whose checksum is not among them holds a user's
    text, which is saved in a comment before it is overwritten.
    """
    tables = [
        _ReferenceTable("Criteria", (34, 26, 100), list(_iter_criteria_rows(evaluation.risk_criteria))),
        _ReferenceTable("Matrix", (30, 20, 20, 20, 20, 20), list(_iter_matrix_rows(evaluation))),
        _ReferenceTable("Guide", (24, 110), list(_iter_guide_rows(evaluation))),
    ]
    checksums: set[str] = set()
    for table in tables:
        if table.sheet_title not in workbook:
            workbook.create_sheet(table.sheet_title)
        checksums |= _write_table(workbook[table.sheet_title], table, previous_checksums)
    return checksums


def _make_header_row(*values: str) -> _TableRow:
    return _TableRow(values, is_header=True)


def _iter_criteria_rows(criteria: RiskCriteria) -> Iterator[_TableRow]:
    """Yield the two scales, the responses, the appetite and the likelihood rules, each under a header row."""
    name_header, level_header = Message("workbook.name_header"), Message("workbook.level_header")
    likelihood_header = Message("workbook.likelihood_header")

    def make_meaning_header(section: str) -> Message:
        return Message("workbook.meaning_header", origin=criteria.describe_origin(section))

    yield _make_header_row(
        Message("workbook.criteria_title"), "ISO 31000:2018 6.3.4", Message("workbook.criteria_disclaimer")
    )
    yield _TableRow([Message("workbook.criteria_source"), None, criteria.reason or Message("workbook.not_declared")])

    yield _make_header_row(likelihood_header, name_header, make_meaning_header("likelihood"))
    for grade in criteria.likelihood:
        yield _TableRow([grade.grade, grade.name, grade.meaning])

    yield _make_header_row(Message("workbook.consequence_header"), name_header, make_meaning_header("consequence"))
    for grade in criteria.consequence:
        yield _TableRow([grade.grade, grade.name, grade.meaning])

    action_header = Message("workbook.required_action_header", origin=criteria.describe_origin("responses"))
    yield _make_header_row(Message("workbook.response_header"), level_header, action_header)
    for level, response in criteria.responses.items():
        yield _TableRow([None, level, response])

    yield _make_header_row(Message("workbook.appetite_header"), level_header, make_meaning_header("appetite"))
    yield _TableRow([None, criteria.appetite, Message("workbook.appetite_meaning")])

    yield _make_header_row(Message("workbook.evidence_header"), likelihood_header, Message("workbook.condition_header"))
    for rule in criteria.likelihood_rules:
        for likelihood, condition in rule.grades:
            yield _TableRow([rule.evidence, likelihood, condition])


def _iter_matrix_rows(evaluation: Evaluation) -> Iterator[_TableRow]:
    """Yield the risk matrix, highest likelihood first. Each cell has its level, and below it its open risks' IDs."""
    criteria = evaluation.risk_criteria
    axes_header = Message("workbook.matrix_axes_header", origin=criteria.describe_origin("matrix"))
    yield _make_header_row(axes_header, *map(_format_grade, criteria.consequence))
    for likelihood, levels in zip(reversed(criteria.likelihood), reversed(criteria.matrix), strict=True):
        row_risks = [risk for risk in evaluation.open_risks if risk.likelihood == likelihood.grade]
        cell_texts = []
        for consequence, level in enumerate(levels, start=1):
            risk_ids = [risk.id for risk in row_risks if risk.consequence == consequence]
            cell_texts.append("\n".join([level, *risk_ids]))
        yield _TableRow([_format_grade(likelihood), *cell_texts])


def _format_grade(grade: ScaleGrade) -> Message:
    return Message("workbook.grade_label", number=grade.grade, name=grade.name)


def _iter_guide_rows(evaluation: Evaluation) -> Iterator[_TableRow]:
    """Yield a header that identifies the audit, and the instructions for editing the workbook."""
    system = evaluation.settings.system
    system_name = system.name or Message("workbook.unnamed_system")
    if system.version:
        system_name = Message("workbook.versioned_system", name=system_name, version=system.version)
    subtitle = Message("workbook.register_subtitle", system=system_name, date=evaluation.date)
    yield _make_header_row(Message("workbook.register_title"), subtitle)
    for topic in _GUIDE_TOPICS:
        yield _TableRow([Message(f"workbook.guide_heading_{topic}"), Message(f"workbook.guide_text_{topic}")])


def _write_table(worksheet: Any, table: _ReferenceTable, previous_checksums: set[str]) -> set[str]:
    """Write `table` to `worksheet`, and return the checksums of its cells.

    The cells are overwritten in place, which preserves their comments and the cells outside the table.
    """
    checksums = set()
    for row_index, row in enumerate(table.rows, start=1):
        for column_index, value in enumerate(row.values, start=1):
            cell = worksheet.cell(row_index, column_index)
            old_text = to_text(cell.value)
            if old_text and old_text != to_text(value) and _compute_cell_checksum(cell) not in previous_checksums:
                save_input_as_comment(cell, old_text)
            set_cell_value(cell, value)
            checksums.add(_compute_cell_checksum(cell))
            apply_cell_style(cell, HEADER_COLOR if row.is_header else _get_level_color(value), bold=row.is_header)
        fit_row_height(worksheet, row_index, map(to_text, row.values), table.column_widths)
    for column_index, width in enumerate(table.column_widths, start=1):
        worksheet.column_dimensions[get_column_letter(column_index)].width = width
    # The protection has no password. It only signals that an edit would have no effect.
    worksheet.protection.sheet = True
    configure_printing(worksheet, pages_wide=1)
    return checksums


def _get_level_color(value: Any) -> str | None:
    """Return the color of the risk level on the first line of `value`, or None if that line is not a level."""
    first_line, _, _ = str(value).partition("\n")
    return LEVEL_COLORS.get(first_line)


def _compute_cell_checksum(cell: Any) -> str:
    """Return the hexadecimal CRC-32 of the address and the text of `cell`."""
    return format(crc32(f"{cell.coordinate} {to_text(cell.value)}".encode()), "x")
