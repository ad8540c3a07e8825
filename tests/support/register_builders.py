"""Audits of several releases of one system, and an output directory whose workbook a test edits as a person would."""

import datetime
import os
from calendar import timegm
from contextlib import contextmanager
from functools import cache
from unittest import mock

import openpyxl
from support.audit_builders import audit_table, make_confusion_table

import square_ai
from square_ai.output import prepare_output, write_edition
from square_ai.risk.workbook import write_workbook

UNEQUAL_TREATMENT_TITLE = "Unequal treatment by g"
MISSING_DATA_TITLE = "Values are missing from the data"
WRONG_PREDICTIONS_TITLE = "Too many wrong predictions"
_ACCURATE_CONFUSION = (800, 200, 200, 800)
# Against group a's 80%, group b's true positive rate is 80%, 55% or 30%.
_CONFUSIONS_BY_RELEASE = {
    "fair": (_ACCURATE_CONFUSION, _ACCURATE_CONFUSION),
    "unfair": (_ACCURATE_CONFUSION, (800, 200, 450, 550)),
    "very unfair": (_ACCURATE_CONFUSION, (800, 200, 700, 300)),
    "useless": ((450, 550, 550, 450),) * 2,
}
RELEASE_SETTINGS = {
    "system": {"name": "Screening", "impact": 4},
    "favorable": 1,
    "only": ["fairness.equalized_odds", "completeness.feature", "correctness.baseline_gain"],
    "criteria": {"completeness.feature": {"min": 0.9}},
}


def to_epoch_string(day):
    return str(timegm(datetime.date.fromisoformat(day).timetuple()))


def freeze_date(day):
    """Return a context manager under which audits run on `day`, an ISO date."""
    return mock.patch.dict(os.environ, SOURCE_DATE_EPOCH=to_epoch_string(day))


def make_release_table(release):
    """Return the test set of `release`. In each, a quarter of the column `x` is missing."""
    rows = make_confusion_table(**dict(zip("ab", _CONFUSIONS_BY_RELEASE[release], strict=True)))
    return rows.assign(x=rows.index.where(rows.index % 4 > 0))


def audit_release(release, day="2027-01-10", **settings):
    if not settings:
        return _audit_with_default_settings(release, day)
    with freeze_date(day):
        return audit_table(make_release_table(release), **RELEASE_SETTINGS | settings)


@cache
def _audit_with_default_settings(release, day):
    return audit_release(release, day, favorable=1)


def get_risk(evaluation, title=UNEQUAL_TREATMENT_TITLE):
    (match,) = (risk for risk in evaluation.risks if risk.title == title)
    return match


class RiskSheetEditor:
    def __init__(self, workbook):
        self.workbook, self.worksheet = workbook, workbook["Risks"]

    def find_column_index(self, header):
        return next(cell.column for row in self.worksheet.iter_rows() for cell in row if cell.value == header)

    def find_row_index(self, title):
        column = self.find_column_index("Risk")
        rows = range(1, self.worksheet.max_row + 1)
        return next(row for row in rows if self.worksheet.cell(row, column).value == title)

    def get_cell(self, header, title=UNEQUAL_TREATMENT_TITLE):
        return self.worksheet.cell(self.find_row_index(title), self.find_column_index(header))

    def set_cells(self, entries, title=UNEQUAL_TREATMENT_TITLE):
        for header, value in entries.items():
            self.get_cell(header, title).value = value

    def add_risk(self, title, entries):
        self.worksheet.cell(self.worksheet.max_row + 1, self.find_column_index("Risk"), title)
        self.set_cells(entries, title)


class DossierDirectory:
    def __init__(self, path):
        self.path, self.workbook_path, self.notices = path, path / "risks.xlsx", ""

    def write_initial_audit(self, evaluation):
        """Write `evaluation` with a workbook but without the HTML, which is slow to render."""
        stored_evaluation = self.write_evaluation(evaluation)
        self.workbook_path.write_bytes(write_workbook(stored_evaluation, None))

    def write_evaluation(self, evaluation=None, formats=("json",)):
        """Write the next audit, or with none render the stored one again. Return the stored evaluation."""
        evaluation_path = self.path / "evaluation.json"
        result = write_edition(evaluation or square_ai.load(evaluation_path), prepare_output(self.path, formats))
        self.notices = " ".join(result.notices)
        return square_ai.load(evaluation_path)

    def load_sheet(self):
        return RiskSheetEditor(openpyxl.load_workbook(self.workbook_path))

    @contextmanager
    def edit_sheet(self):
        sheet = self.load_sheet()
        yield sheet
        sheet.workbook.save(self.workbook_path)

    def set_cells(self, entries, title=UNEQUAL_TREATMENT_TITLE):
        with self.edit_sheet() as sheet:
            sheet.set_cells(entries, title)

    def read_files(self):
        return {path.name: path.read_bytes() for path in self.path.iterdir() if path.is_file()}
