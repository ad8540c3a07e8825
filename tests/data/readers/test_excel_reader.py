"""Sheet selection, merged cells and size limits of .xlsx workbooks."""

import zipfile

import openpyxl
import pytest

from square_ai.data.readers import excel_reader


@pytest.fixture
def workbook_file(tmp_path):
    return tmp_path / "table.xlsx"


def make_workbook(**rows_by_sheet):
    """Return a workbook with an empty first sheet, followed by the given ones."""
    workbook = openpyxl.Workbook()
    for title, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return workbook


@pytest.fixture
def multi_sheet_file(workbook_file):
    workbook = make_workbook(
        Notes=[["Read me"]], One=[["g", "n"], ["a", 1]], Two=[[], [None, "g", "h"], [None, "b", 2]]
    )
    workbook.save(workbook_file)
    return workbook_file


def test_column_in_several_sheets_is_ambiguous(read_error, multi_sheet_file):
    message = read_error(multi_sheet_file, sensitive="g")
    assert (message.code, message.arguments["sheets"]) == ("readers.ambiguous_sheet", ["One", "Two"])


def test_unknown_sheet_error_suggests_closest_name(read_error, multi_sheet_file):
    message = read_error(multi_sheet_file, options={"sheet": "Twoo"})
    assert (message.code, message.arguments["suggestion"].arguments) == ("readers.sheet_not_found", {"name": "Two"})


def test_only_sheet_with_expected_column_is_selected(read, multi_sheet_file):
    assert read(multi_sheet_file, sensitive="h").row_counts == {"2": 1}


def test_named_sheet_is_read_without_empty_margins(read, multi_sheet_file):
    result = read(multi_sheet_file, sensitive="g", options={"sheet": "Two"})
    assert (result.row_counts, result.dataset_info.columns) == ({"b": 1}, 2)


def test_merged_data_cells_are_rejected(read_error, workbook_file):
    workbook = make_workbook(One=[["g", "n"], ["a", 1], [None, 2]])
    workbook["One"].merge_cells("A2:A3")
    workbook.save(workbook_file)
    message = read_error(workbook_file)
    assert (message.code, message.arguments["line_number"]) == ("readers.merged_cells", 2)


def test_sheet_above_cell_limit_is_rejected(read_error, workbook_file):
    workbook = make_workbook(One=[["g"], ["a"]])
    workbook["One"].cell(row=100_000, column=300, value=1)
    workbook.save(workbook_file)
    message = read_error(workbook_file)
    assert (message.code, message.arguments["limit"]) == ("readers.sheet_too_large", 20_000_000)


def test_workbook_above_uncompressed_size_limit_is_rejected(read_error, workbook_file, monkeypatch):
    monkeypatch.setattr(excel_reader, "MAX_WORKBOOK_BYTES", 10**6)
    make_workbook(One=[["g"], ["a"]]).save(workbook_file)
    with zipfile.ZipFile(workbook_file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(10**6))
    message = read_error(workbook_file)
    assert (message.code, message.arguments["limit_megabytes"]) == ("readers.workbook_too_large", 1)
