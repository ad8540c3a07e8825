"""How the next run reads, preserves or rejects the edits that users make to a workbook."""

import os
import random
import zipfile

import pytest
from openpyxl.worksheet.table import Table
from support.register_builders import (
    MISSING_DATA_TITLE,
    UNEQUAL_TREATMENT_TITLE,
    WRONG_PREDICTIONS_TITLE,
    DossierDirectory,
    audit_release,
    get_risk,
)

from square_ai import InputError, load
from square_ai.output import prepare_output, write_edition
from square_ai.records.risk_register import TREATMENT_OPTIONS
from square_ai.risk.workbook import xlsx_archive

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

NEXT_AUDIT_DATE = "2027-02-01"
DECISION_HEADERS = {
    "Owner",
    "Treatment",
    "Plan",
    "Due date",
    "Residual level",
    "Accepted by",
    "Accepted on",
    "Review date",
}


@pytest.fixture
def dossier(tmp_path):
    """An output directory with an audit of two risks, which are in rows 2 and 3 of its workbook."""
    dossier = DossierDirectory(tmp_path / "dossier")
    dossier.write_initial_audit(audit_release("unfair"))
    return dossier


def write_next_edition(dossier, evaluation=None):
    """Write `evaluation`, or else the stored one again, and return the `WriteResult` with its notices."""
    evaluation = evaluation or load(dossier.path / "evaluation.json")
    return write_edition(evaluation, prepare_output(dossier.path, ["json"]))


def find_notices(result, code):
    return [match for notice in result.notices for match in notice.find_all(code)]


def list_validation_rules(sheet):
    return sheet.worksheet.data_validations.dataValidation


def shuffle_rows_and_columns(worksheet, seed):
    """Permute the columns and the data rows, insert an empty row, and for an odd `seed` move the header to row 2."""
    generator = random.Random(seed)
    header, *rows = worksheet.values
    column_order = generator.sample(range(len(header)), len(header))
    rows.append([None] * len(header))
    rows = generator.sample(rows, len(rows))
    worksheet.delete_rows(1, worksheet.max_row)
    for row_index, row in enumerate([header, *rows], start=1 + seed % 2):
        for column_index, source_index in enumerate(column_order, start=1):
            worksheet.cell(row_index, column_index, row[source_index])


def test_new_workbook_has_empty_underlined_input_columns(dossier):
    sheet = dossier.load_sheet()
    input_headers = {cell.value for cell in sheet.worksheet[1] if cell.font.underline}
    assert input_headers >= DECISION_HEADERS
    assert "ID" not in input_headers
    for title in (UNEQUAL_TREATMENT_TITLE, MISSING_DATA_TITLE):
        assert {sheet.get_cell(header, title).value for header in input_headers} == {None}


def test_new_workbook_has_treatment_list_and_reference_sheets(dossier):
    sheet = dossier.load_sheet()
    (rule,) = (rule for rule in list_validation_rules(sheet) if sheet.get_cell("Treatment").coordinate in rule.sqref)
    assert (rule.type, len(rule.formula1.split(","))) == ("list", 7)
    assert sheet.workbook.sheetnames[:3] == ["Risks", "Criteria", "Matrix"]


@pytest.mark.parametrize("seed", range(4))
def test_edits_follow_their_risk_when_rows_and_columns_are_shuffled(dossier, seed):
    titles = (UNEQUAL_TREATMENT_TITLE, MISSING_DATA_TITLE, "Custom risk")
    with dossier.edit_sheet() as sheet:
        sheet.add_risk("Custom risk", {})
        sheet.worksheet.cell(1, sheet.worksheet.max_column + 1, "Ticket")
        for title in titles:
            sheet.set_cells({"Owner": f"Owner of {title}", "Ticket": f"Ticket of {title}"}, title)
        shuffle_rows_and_columns(sheet.worksheet, seed)

    evaluation = dossier.write_evaluation(audit_release("useless", NEXT_AUDIT_DATE))
    sheet = dossier.load_sheet()
    for title in titles:
        assert get_risk(evaluation, title).owner == sheet.get_cell("Owner", title).value == f"Owner of {title}"
        assert sheet.get_cell("Ticket", title).value == f"Ticket of {title}"
    assert get_risk(evaluation, WRONG_PREDICTIONS_TITLE).owner is None
    assert sheet.get_cell("Ticket", WRONG_PREDICTIONS_TITLE).value is None


@pytest.mark.parametrize("deleted_item", ["row", "column", "snapshot", "risks.xlsx", "evaluation.json"])
def test_deleted_item_is_restored_with_its_decisions(dossier, deleted_item):
    dossier.set_cells({"Owner": "Credit risk"})
    dossier.write_evaluation()
    with dossier.edit_sheet() as sheet:
        if deleted_item == "row":
            sheet.worksheet.delete_rows(sheet.find_row_index(UNEQUAL_TREATMENT_TITLE))
        elif deleted_item == "column":
            sheet.worksheet.delete_cols(sheet.find_column_index("Owner"))
        elif deleted_item == "snapshot":
            del sheet.workbook["square-ai"]
    (dossier.path / deleted_item).unlink(missing_ok=True)

    # JSON alone updates an existing workbook, but does not create one.
    formats = ["html"] if deleted_item == "risks.xlsx" else ["json"]
    evaluation = dossier.write_evaluation(audit_release("fair", NEXT_AUDIT_DATE), formats)
    assert get_risk(evaluation).owner == dossier.load_sheet().get_cell("Owner").value == "Credit risk"


def test_cleared_cell_removes_the_decision(dossier):
    dossier.set_cells({"Owner": "Credit risk"})
    dossier.write_evaluation()
    dossier.set_cells({"Owner": None})
    assert get_risk(dossier.write_evaluation()).owner is None


def test_workbook_that_was_open_during_an_audit_is_merged_when_saved(dossier):
    open_sheet = dossier.load_sheet()
    dossier.set_cells({"Notes": "From another copy"})
    (dossier.path / "~$risks.xlsx").write_bytes(b"lock")
    audit_result = write_next_edition(dossier, audit_release("useless", NEXT_AUDIT_DATE))
    assert find_notices(audit_result, "output.workbook_open")

    open_sheet.set_cells({"Owner": "Credit risk"})
    open_sheet.workbook.save(dossier.workbook_path)
    render_result = write_next_edition(dossier)
    risk = get_risk(render_result.evaluation)
    assert (risk.owner, risk.decision.notes, risk.status) == ("Credit risk", "From another copy", "no longer observed")
    assert dossier.load_sheet().get_cell("Status", WRONG_PREDICTIONS_TITLE).value == "new"
    assert find_notices(render_result, "workbook.input_moved_to_notes") == []


def test_older_copy_that_reverts_a_decision_is_reported(dossier):
    dossier.set_cells({"Owner": "First"})
    dossier.write_evaluation()
    older_copy = dossier.workbook_path.read_bytes()
    dossier.set_cells({"Owner": "Second"})
    dossier.write_evaluation()
    dossier.workbook_path.write_bytes(older_copy)

    result = write_next_edition(dossier)
    assert get_risk(result.evaluation).owner == "First"
    (notice,) = find_notices(result, "workbook.decision_reverted")
    assert (notice.arguments["header"], notice.arguments["text"]) == ("Owner", "Second")


def test_input_in_generated_cells_is_moved_to_comments(dossier):
    with dossier.edit_sheet() as sheet:
        sheet.set_cells({"Level": "low"})
        sheet.workbook["Matrix"]["B2"] = "negligible"
    result = write_next_edition(dossier, audit_release("very unfair", NEXT_AUDIT_DATE))
    assert get_risk(result.evaluation).level == "critical"
    (notice,) = find_notices(result, "workbook.input_moved_to_notes")
    assert notice.arguments["addresses"] == [sheet.get_cell("Level").coordinate]

    cells = [cell for worksheet in dossier.load_sheet().workbook for row in worksheet.iter_rows() for cell in row]
    comments = {cell.comment.text for cell in cells if cell.comment}
    assert comments == {f"Typed here, and replaced by the audit: {text}" for text in ("low", "negligible")}


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "@team", "#N/A", "007"])
def test_text_that_resembles_a_formula_or_number_round_trips_as_text(dossier, text):
    dossier.set_cells({"Owner": text})
    for _ in range(2):
        assert get_risk(dossier.write_evaluation()).owner == text
        cell = dossier.load_sheet().get_cell("Owner")
        assert (cell.value, cell.data_type) == (text, "s")


def test_table_hidden_row_and_custom_formulas_are_preserved(dossier):
    with dossier.edit_sheet() as sheet:
        sheet.worksheet.auto_filter.ref = None
        sheet.worksheet.add_table(Table(displayName="Register", ref="A1:E3"))
        sheet.worksheet.row_dimensions[2].hidden = True
        sheet.set_cells({"Owner": "Credit risk"})
        sheet.worksheet["AZ1"] = "Overdue"
        for row_index in range(2, 50):
            sheet.worksheet[f"AZ{row_index}"] = f"=H{row_index}<TODAY()"

    assert get_risk(dossier.write_evaluation(audit_release("useless", NEXT_AUDIT_DATE))).owner == "Credit risk"
    sheet = dossier.load_sheet()
    assert (sheet.find_row_index(WRONG_PREDICTIONS_TITLE), sheet.worksheet["AZ4"].value) == (4, "=H4<TODAY()")
    assert (sheet.worksheet.tables["Register"].ref, sheet.worksheet.auto_filter.ref) == ("A1:E4", None)
    assert sheet.worksheet.row_dimensions[2].hidden


def test_totals_row_is_not_read_as_a_risk(dossier):
    with dossier.edit_sheet() as sheet:
        totals = {"ID": "Total", "Likelihood": 5, "Owner": "=COUNTA(F2:F3)"}
        sheet.worksheet.append({sheet.find_column_index(header): value for header, value in totals.items()})
    assert [risk.title for risk in dossier.write_evaluation().risks] == [UNEQUAL_TREATMENT_TITLE, MISSING_DATA_TITLE]
    assert dossier.load_sheet().worksheet["F4"].value == "=COUNTA(F2:F3)"


def test_custom_owner_validation_list_survives_rewrite(dossier):
    with dossier.edit_sheet() as sheet:
        (owner_rule,) = (rule for rule in list_validation_rules(sheet) if rule.promptTitle == "Owner")
        owner_rule.type, owner_rule.formula1 = "list", '"Legal,Modelling"'
    dossier.write_evaluation()
    rules = list_validation_rules(dossier.load_sheet())
    assert [rule.formula1 for rule in rules if rule.promptTitle == "Owner"] == ['"Legal,Modelling"']


def test_workbook_with_unsupported_parts_is_backed_up(dossier):
    with zipfile.ZipFile(dossier.workbook_path, "a") as archive:
        archive.writestr("xl/threadedComments/threadedComment1.xml", "<thread/>")
    saved_content = dossier.workbook_path.read_bytes()
    assert not xlsx_archive.is_unmodified(saved_content)

    (notice,) = find_notices(write_next_edition(dossier), "output.workbook_backed_up")
    (backup_path,) = dossier.path.glob("risks-*.xlsx")
    assert backup_path.read_bytes() == saved_content
    assert notice.arguments["backup_name"] == backup_path.name


def test_workbook_saved_during_rendering_is_read_again(dossier, monkeypatch):
    def edit_and_serialize(*arguments, **options):
        if dossier.load_sheet().get_cell("Owner").value is None:
            dossier.set_cells({"Owner": "Credit risk"})
        return xlsx_archive.serialize_workbook(*arguments, **options)

    monkeypatch.setattr("square_ai.risk.workbook.workbook_writer.serialize_workbook", edit_and_serialize)
    assert get_risk(dossier.write_evaluation()).owner == "Credit risk"


def test_newer_copy_with_another_name_is_reported_but_a_backup_is_not(dossier):
    os.utime(dossier.workbook_path, (0, 0))
    for file_name in ("risks (1).xlsx", "risks-0123abcd.xlsx"):
        (dossier.path / file_name).write_bytes(dossier.workbook_path.read_bytes())
    (notice,) = find_notices(write_next_edition(dossier), "output.workbook_copies_ignored")
    assert notice.arguments["copy_names"] == ["risks (1).xlsx"]


def assert_audit_is_rejected(dossier, error_name, **expected_arguments):
    """Assert that the next audit raises the workbook error `error_name` and modifies no file. Return the error."""
    original_files = dossier.read_files()
    with pytest.raises(InputError) as error:
        dossier.write_evaluation(audit_release("fair", NEXT_AUDIT_DATE))
    (message,) = error.value.message.find_all(f"workbook_errors.{error_name}")
    assert {name: message.arguments[name] for name in expected_arguments} == expected_arguments
    assert dossier.read_files() == original_files
    return error.value


@pytest.mark.parametrize(
    ("edit", "error_name", "expected_arguments"),
    [
        (lambda sheet: sheet.set_cells({"Due date": "=TODAY()"}), "formula_without_result", {}),
        (
            lambda sheet: sheet.set_cells({"Treatment": "ignore"}),
            "unknown_option",
            {"options": list(TREATMENT_OPTIONS)},
        ),
        (lambda sheet: sheet.set_cells({"Likelihood override": 1}), "missing_override_reason", {"address": "R2"}),
        (
            lambda sheet: sheet.worksheet.append([cell.value for cell in sheet.worksheet[2]]),
            "duplicate_id",
            {"address": "A4", "first_row_index": 2},
        ),
        (lambda sheet: sheet.worksheet.append({"E": "An event"}), "unidentified_row", {"row_index": 4}),
        (lambda sheet: sheet.worksheet.merge_cells("E2:E3"), "merged_cells", {"cell_range": "E2:E3"}),
        (lambda sheet: sheet.worksheet.cell(1, 40, "owner"), "duplicate_header", {"header": "Owner"}),
        (lambda sheet: sheet.worksheet.delete_cols(1), "missing_header", {"header": "ID"}),
        (lambda sheet: sheet.workbook.remove(sheet.worksheet), "missing_sheet", {"sheet_title": "Risks"}),
        (lambda sheet: sheet.workbook["square-ai"].cell(1, 2, 99), "unsupported_format", {"version": "99"}),
    ],
)
def test_invalid_edit_stops_the_audit(dossier, edit, error_name, expected_arguments):
    with dossier.edit_sheet() as sheet:
        edit(sheet)
    assert_audit_is_rejected(dossier, error_name, **expected_arguments)


def test_ambiguous_date_error_names_the_cell_and_both_dates(dossier):
    dossier.set_cells({"Due date": "03/04/2027"})
    error = assert_audit_is_rejected(dossier, "invalid_value", address="I2", header="Due date")
    assert "2027-03-04 or 2027-04-03" in str(error)


def test_truncated_workbook_stops_the_audit(dossier):
    dossier.workbook_path.write_bytes(dossier.workbook_path.read_bytes()[:-200])
    assert_audit_is_rejected(dossier, "damaged")
