"""The hidden sheet with a snapshot of the risks as they were written.

The snapshot distinguishes an edit from an outdated value, records which rating a user accepted, and restores the
register if `evaluation.json` is lost. Row 1 holds the format version and the checksums of the reference sheets. Each
other row holds one risk as JSON, split over as many cells as it needs.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records import Risk
from square_ai.risk.workbook.cell_values import set_cell_value, to_text

SNAPSHOT_FORMAT_VERSION = 2

_SHEET_TITLE = "square-ai"
_VERSION_ADDRESS = "B1"
_CHECKSUMS_ADDRESS = "C1"
_FIRST_RISK_ROW = 2
_MAX_CELL_LENGTH = 30_000
"""Below Excel's limit of 32,767 characters."""
_MAX_CELLS_PER_RISK = 8


def write_snapshot(workbook: Any, risks: Iterable[Risk], reference_checksums: set[str]) -> None:
    """Replace the hidden sheet of `workbook`. `reference_checksums` is the result of `write_reference_sheets`."""
    if _SHEET_TITLE in workbook:
        del workbook[_SHEET_TITLE]
    worksheet = workbook.create_sheet(_SHEET_TITLE)
    worksheet.sheet_state = "hidden"
    worksheet["A1"] = "format"
    worksheet[_VERSION_ADDRESS] = SNAPSHOT_FORMAT_VERSION
    worksheet[_CHECKSUMS_ADDRESS] = " ".join(sorted(reference_checksums))
    for row_index, risk in enumerate(risks, start=_FIRST_RISK_ROW):
        risk_json = json.dumps(risk.model_dump(mode="json", exclude_defaults=True))
        for column_index, offset in enumerate(range(0, len(risk_json), _MAX_CELL_LENGTH), start=1):
            set_cell_value(worksheet.cell(row_index, column_index), risk_json[offset : offset + _MAX_CELL_LENGTH])


def read_snapshot(workbook: Any, path: Path) -> dict[str, Risk]:
    """Return the risks of the snapshot by ID, or an empty mapping if the hidden sheet was deleted.

    Raises `InputError`, naming `path`, if the snapshot has a later format.
    """
    if _SHEET_TITLE not in workbook:
        return {}
    worksheet = workbook[_SHEET_TITLE]
    version = to_text(worksheet[_VERSION_ADDRESS].value)
    if version.isdecimal() and int(version) > SNAPSHOT_FORMAT_VERSION:
        raise InputError(Message("workbook_errors.unsupported_format", path=path, version=version))
    risks = {}
    for chunks in worksheet.iter_rows(min_row=_FIRST_RISK_ROW, max_col=_MAX_CELLS_PER_RISK, values_only=True):
        # A damaged row is skipped, because the previous evaluation holds the same risk.
        with suppress(ValueError):
            risk = Risk.model_validate_json("".join(str(chunk) for chunk in chunks if chunk))
            risks[risk.id] = risk
    return risks


def read_reference_checksums(workbook: Any) -> set[str]:
    """Return the `reference_checksums` that `write_snapshot` stored, or an empty set if the sheet was deleted."""
    if _SHEET_TITLE not in workbook:
        return set()
    return set(to_text(workbook[_SHEET_TITLE][_CHECKSUMS_ADDRESS].value).split())
