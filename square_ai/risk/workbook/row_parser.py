"""Parsing the rows of the sheet `Risks` into the edited fields of each risk."""

from itertools import count
from typing import Any

from square_ai.checksums import compute_sha256
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records import Evaluation, Risk
from square_ai.risk import DEFAULT_RISK_CRITERIA
from square_ai.risk.workbook.cell_values import to_cell_value, to_match_key, to_text
from square_ai.risk.workbook.sheet_columns import ID_COLUMN, OVERRIDE_COLUMNS, TITLE_COLUMN, SheetColumn
from square_ai.risk.workbook.sheet_layout import CellValues, RiskSheet
from square_ai.risk.workbook.value_parsing import parse_cell_value

_RowValues = dict[SheetColumn, Any]
"""The value of each known column in one row, or None for an empty cell."""

_MAX_QUOTED_TEXT_LENGTH = 80


class RiskRowParser:
    """Collects `edited_fields` and `errors` from the rows of `sheet`.

    It also fills `row_indices`, `overwritten_cells` and `revert_notices` of `sheet`. A cell is compared with two states
    of its risk: the snapshot, which is what this workbook showed when it was written, and the previous evaluation,
    which is newer if the workbook is an older copy.
    """

    def __init__(
        self, sheet: RiskSheet, previous_evaluation: Evaluation | None, snapshot_risks: dict[str, Risk]
    ) -> None:
        self.edited_fields: dict[str, dict[str, Any]] = {}
        self.errors: list[Message] = []
        self._sheet = sheet
        self._snapshot_risks = snapshot_risks
        self._previous_risks = {risk.id: risk for risk in previous_evaluation.risks} if previous_evaluation else {}
        self._known_risks = self._previous_risks | snapshot_risks
        self._ids_by_match_key = {to_match_key(risk_id): risk_id for risk_id in self._known_risks}
        self._criteria = previous_evaluation.risk_criteria if previous_evaluation else DEFAULT_RISK_CRITERIA

    def parse_rows(self, cell_values: CellValues) -> None:
        """Parse the rows of `cell_values` that are below the header."""
        rows = {
            row_index: {column: values.get(index) for column, index in self._sheet.column_indices.items()}
            for row_index, values in cell_values.items()
            if row_index > self._sheet.header_row
        }
        # Rows with an ID come first, so that a generated ID cannot collide with one of theirs.
        for row_index in sorted(rows, key=lambda index: not rows[index][ID_COLUMN]):
            if self._is_risk_row(rows[row_index]):
                self._parse_row(row_index, rows[row_index])

    def _is_risk_row(self, values: _RowValues) -> bool:
        """Return False for a repeated header, and for a row such as one of totals.

        Such a row has no known ID, no title, and only numbers and formulas in the editable columns.
        """
        id_key = to_match_key(values[ID_COLUMN])
        if id_key == to_match_key(ID_COLUMN.header):
            return False
        if id_key in self._ids_by_match_key or values.get(TITLE_COLUMN):
            return True
        inputs = [value for column, value in values.items() if column.field_name and value]
        return not all(isinstance(value, int | float) or to_text(value).startswith("=") for value in inputs)

    def _parse_row(self, row_index: int, values: _RowValues) -> None:
        risk_id = self._resolve_risk_id(values)
        if risk_id is None:
            self.errors.append(Message("workbook_errors.unidentified_row", row_index=row_index))
        elif risk_id in self._sheet.row_indices:
            error = Message(
                "workbook_errors.duplicate_id",
                address=self._sheet.get_cell_address(row_index, ID_COLUMN),
                risk_id=risk_id,
                first_row_index=self._sheet.row_indices[risk_id],
            )
            self.errors.append(error)
        else:
            self._sheet.row_indices[risk_id] = row_index
            self.edited_fields[risk_id] = {}
            for column, value in values.items():
                self._parse_cell(risk_id, column, value)
            self._check_override_reason(risk_id)

    def _resolve_risk_id(self, values: _RowValues) -> str | None:
        """Return the row's ID in its known spelling, or else one generated from its title, or else None."""
        if entered_id := to_text(values[ID_COLUMN]):
            return self._ids_by_match_key.setdefault(to_match_key(entered_id), entered_id)
        if title := values.get(TITLE_COLUMN):
            return self._generate_risk_id(to_match_key(title))
        return None

    def _generate_risk_id(self, title_key: str) -> str:
        """Return an unused ID that is a hash of the title, so that an older copy does not add the same risk twice."""
        hashes = (compute_sha256(f"{attempt} {title_key}".encode()) for attempt in count())
        candidate_ids = (f"U-{sha256[:6].upper()}" for sha256 in hashes)
        return next(risk_id for risk_id in candidate_ids if risk_id not in self._sheet.row_indices)

    def _parse_cell(self, risk_id: str, column: SheetColumn, value: Any) -> None:
        """Record `value` as an edit if the cell is editable, or else as overwritten if a user changed it."""
        is_user_defined = risk_id not in self._known_risks or self._known_risks[risk_id].origin == "person"
        address = self._sheet.get_cell_address(self._sheet.row_indices[risk_id], column)
        text = to_text(value)
        snapshot_text = _format_cell(self._snapshot_risks.get(risk_id), column)

        if column.field_name is None or not column.is_editable(is_user_defined_risk=is_user_defined):
            # Without a snapshot, a user's text cannot be distinguished from the audit's.
            is_comparable = snapshot_text is not None or is_user_defined
            if text and column is not ID_COLUMN and is_comparable and to_match_key(text) != to_match_key(snapshot_text):
                self._sheet.overwritten_cells[address] = text
            return
        # A cell that was empty when written and is still empty must not erase a decision from a newer copy.
        if text == snapshot_text == "":
            return

        try:
            self.edited_fields[risk_id][column.field_name] = parse_cell_value(value, column.value_type, self._criteria)
        except InputError as error:
            cell_error = Message(
                "workbook_errors.invalid_value",
                address=address,
                header=column.header,
                text=text[:_MAX_QUOTED_TEXT_LENGTH],
                reason=error.message,
            )
            self.errors.append(cell_error)
        if column.is_input and text == snapshot_text:
            newer_text = _format_cell(self._previous_risks.get(risk_id), column)
            if newer_text and newer_text != text:
                notice = Message(
                    "workbook.decision_reverted",
                    address=address,
                    header=column.header,
                    risk_id=risk_id,
                    text=newer_text,
                )
                self._sheet.revert_notices.append(notice)

    def _check_override_reason(self, risk_id: str) -> None:
        """Record an error for each override of the risk if it has no override reason, either edited or stored."""
        fields = self.edited_fields[risk_id]
        known_risk = self._known_risks.get(risk_id)
        stored_reason = known_risk.decision.override_reason if known_risk else None
        if fields.get("override_reason", stored_reason):
            return
        for column in self._sheet.column_indices:
            if column in OVERRIDE_COLUMNS and column.field_name and fields.get(column.field_name):
                address = self._sheet.get_cell_address(self._sheet.row_indices[risk_id], column)
                self.errors.append(Message("workbook_errors.missing_override_reason", address=address))


def _format_cell(risk: Risk | None, column: SheetColumn) -> str | None:
    """Return the text that the writer puts in `column` for `risk`, or None if `risk` is None."""
    return to_text(to_cell_value(column.get_value(risk))) if risk else None
