"""Dialects, headers, footers and malformed rows of delimited text files."""

import csv
import gzip
import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from square_ai.data.readers.csv_reader import DelimitedFileReader
from square_ai.data.readers.input_limits import MAX_COLUMNS, MAX_LINE_LENGTH
from square_ai.settings import SourceSettings

HEADER = "sex,note,y,score"
COLUMN_NAMES = HEADER.split(",")
LINES = [HEADER, "Female,é,1,0.75", "Female,b,0,0.25", "Male,c,1,0.5", "Male,d,1,0.5", "Male,e,0,0.125"]
PLAIN_CSV = "\n".join(LINES) + "\n"
QUOTED_CSV = "\n".join('"' + line.replace(",", '","') + '"' for line in LINES)
LONG_CSV = HEADER + "\n" + "Male,c,1,0.5\n" * 1000
SETTINGS = {"sensitive": "sex", "label": "y", "score": "score", "cutoff": 0.5}
EXPECTED_ROW_COUNTS = {("Female", "1", "1"): 1, ("Female", "0", "0"): 1, ("Male", "1", "1"): 2, ("Male", "0", "0"): 1}


def insert_line(index, line):
    """Return `PLAIN_CSV` with `line` inserted at the zero-based `index`."""
    return "\n".join([*LINES[:index], line, *LINES[index:]]) + "\n"


EQUIVALENT_FILES = {
    "semicolon delimiter": PLAIN_CSV.replace(",", ";"),
    "decimal commas": PLAIN_CSV.replace(",", ";").replace(".", ","),
    "tab delimiter": PLAIN_CSV.replace(",", "\t"),
    "pipe delimiter": PLAIN_CSV.replace(",", "|"),
    "all fields quoted": QUOTED_CSV,
    "spaces after delimiters": PLAIN_CSV.replace(",", ", "),
    "spaces before quotes": QUOTED_CSV.replace(",", ", "),
    "trailing delimiter on all lines": PLAIN_CSV.replace("\n", ",\n"),
    "trailing delimiter on header": PLAIN_CSV.replace("\n", ",\n", 1),
    "trailing delimiter on rows": PLAIN_CSV.replace("\n", ",\n").replace(",\n", "\n", 1),
    "CRLF line endings": PLAIN_CSV.replace("\n", "\r\n"),
    "CR line endings": PLAIN_CSV.replace("\n", "\r"),
    "mixed line endings": PLAIN_CSV.replace("\n", "\r\n", 2).replace("0.5\n", "0.5\r"),
    "byte-order mark": "\ufeff" + QUOTED_CSV,
    "line break in cell": PLAIN_CSV.replace(",b,", ',"b\nMale,x,1,1",'),
    "line break in header": PLAIN_CSV.replace("note", '"no\r\nte"'),
    "empty lines": "\n\n" + PLAIN_CSV.replace("\n", "\n\n"),
    "whitespace lines": insert_line(3, "   ") + " ",
    "delimiter-only lines": insert_line(3, ",,,") + ", , ,\n,,\n",
    "sep directive": "sep=;\n" + PLAIN_CSV.replace(",", ";"),
    "repeated header": insert_line(3, HEADER),
    "header with other case and spaces": PLAIN_CSV.replace(HEADER, " SEX ,Note,Y ,Score"),
    "reversed columns": "\n".join(",".join(line.split(",")[::-1]) for line in LINES),
    "float notation": PLAIN_CSV.replace("1,0.75", "1.0,75e-2"),
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_dialect_does_not_change_counts(read, content):
    result = read(content, **SETTINGS)
    assert result.row_counts == EXPECTED_ROW_COUNTS
    assert result.score_histogram == [(0.125, 0, 1), (0.25, 0, 1), (0.5, 2, 0), (0.75, 1, 0)]
    assert (result.dataset_info.rows_read, result.dataset_info.columns, result.notices) == (5, 4, [])


@given(
    values=st.lists(st.text(alphabet='aé ,;"\n', max_size=6).map("x{}x".format), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "cp1252", "utf-16"]),
)
def test_rows_written_by_csv_module_round_trip(tmp_path_factory, values, delimiter, encoding):
    rows = [[str(index), value] for index, value in enumerate(values)]
    file = tmp_path_factory.mktemp("round_trip") / "data.csv"
    with file.open("w", encoding=encoding, newline="") as text_file:
        csv.writer(text_file, delimiter=delimiter).writerows([["id", "note"], *rows])
    reader = DelimitedFileReader(file, SourceSettings(path=file.name, encoding=encoding), expected_columns=["id"])
    assert [list(row.values()) for batch in reader.iter_batches() for row in batch.to_pylist()] == rows


@pytest.mark.parametrize("filename", ["DATA.CSV", "my data [1]*'.csv", "data.csv.gz"])
def test_unusual_filename_is_read_and_hashed(read, filename):
    content = gzip.compress(PLAIN_CSV.encode()) if filename.endswith(".gz") else PLAIN_CSV.encode()
    result = read(content, filename=filename, **SETTINGS)
    assert result.row_counts == EXPECTED_ROW_COUNTS
    assert (result.dataset_info.path, result.dataset_info.sha256) == (filename, hashlib.sha256(content).hexdigest())


# The content, the error's code, text that its message must contain, and the options that correct it.
CORRECTABLE_FILES = {
    "title": ("Loan report\n\n" + PLAIN_CSV, "header_too_narrow", "`skip`", {"skip": 1}),
    "title above semicolons": (
        "Loan report\n" + PLAIN_CSV.replace(",", ";"),
        "header_without_delimiter",
        "`skip`",
        {"skip": 1},
    ),
    "padded title": ("Loan report,,,\n" + PLAIN_CSV, "header_too_narrow", "`skip`", {"skip": 1}),
    "two headers": ("person,person,outcome,outcome\n" + PLAIN_CSV, "second_header", "`skip: 2`", {"skip": 1}),
    "row of units": (insert_line(1, ",,(flag),"), "second_header", "line 2", {"skip": 2, "names": COLUMN_NAMES}),
    "row of dashes": (insert_line(1, "---,---,-,-"), "second_header", "line 2", {"skip": 2, "names": COLUMN_NAMES}),
    "total": (PLAIN_CSV + "Total,,3,2.125\n", "footer_total", "`footer`", {"footer": 1}),
    "note": (PLAIN_CSV + "Exported on Monday\n", "row_differs_from_header", "`footer`", {"footer": 1}),
    "padded note": (PLAIN_CSV + "Exported on Monday,,,\n", "footer_note", "`footer`", {"footer": 1}),
    "no header": ("\n".join(LINES[1:]), "header_is_data", "`names`", {"names": COLUMN_NAMES}),
    "cp1252": (PLAIN_CSV.encode("cp1252"), "wrong_encoding", "`encoding`", {"encoding": "cp1252"}),
    "UTF-16": (PLAIN_CSV.encode("utf-16"), "wrong_encoding", "`encoding`", {"encoding": "utf-16"}),
}


@pytest.mark.parametrize(
    ("content", "code", "expected_text", "options"), CORRECTABLE_FILES.values(), ids=CORRECTABLE_FILES
)
def test_layout_error_names_setting_that_corrects_it(read, read_error, content, code, expected_text, options):
    message = read_error(content)
    assert (message.code, message.arguments["path"]) == (f"readers.{code}", "data.csv")
    assert expected_text in message
    assert read(content, options=options, **SETTINGS).row_counts == EXPECTED_ROW_COUNTS


def test_zero_footer_retains_last_row_that_resembles_total(read):
    assert read("firm,n\nShell,1\nTotal,2\n", options={"footer": 0}).dataset_info.rows_used == 2


def test_missing_header_is_detected_in_text_only_table(read_error):
    assert read_error("Male,yes\nFemale,no\nMale,no\n").code == "readers.header_is_data"


@pytest.mark.parametrize("encoding", ["utf-9", "hex"])
def test_unknown_encoding_error_names_value(read_error, encoding):
    message = read_error(PLAIN_CSV, options={"encoding": encoding})
    assert (message.code, message.arguments["encoding"]) == ("readers.unknown_encoding", encoding)


# The content, the error's code, and some of its arguments.
MALFORMED_FILES = {
    "short row": (
        LONG_CSV + "Secret,1\n" + LINES[1],
        "row_differs_from_header",
        {"line_number": 1002, "field_count": 2},
    ),
    "long row": (
        LONG_CSV + "\nSecret,a,1,1,1\n" + LINES[1],
        "row_differs_from_header",
        {"line_number": 1003, "field_count": 5},
    ),
    "unclosed quote": (LONG_CSV + 'Male,Secret,1,"0.5\n' + LINES[1], "unclosed_quote", {"line_number": 1002}),
    "unbalanced quotes": (LONG_CSV + 'Male,"Secret,1,0.5\nMale,"b",1,0.5\n', "unclosed_quote", {"line_number": 1002}),
    "invalid byte in last row": ((LONG_CSV * 2).encode() + b"Male,Secret\xe9,1,1\n", "wrong_encoding", {}),
    "long first row": (
        HEADER + "\n" + "x" * (MAX_LINE_LENGTH + 1),
        "line_too_long",
        {"line_number": 2, "limit": 1_000_000},
    ),
    "long last row": (LONG_CSV + "x" * 9 * MAX_LINE_LENGTH, "line_too_long", {"line_number": 1002}),
    "too many columns": (
        ",".join(f"c{index}" for index in range(MAX_COLUMNS + 1)),
        "header_too_wide",
        {"limit": 5000},
    ),
    "space delimiter": ("Secret 6 A34\nA12 48 A32\nA14 12 A34\n", "space_delimited", {}),
    "empty": ("", "empty_file", {}),
    "header only": (HEADER, "header_without_rows", {}),
}


@pytest.mark.parametrize(("content", "code", "arguments"), MALFORMED_FILES.values(), ids=MALFORMED_FILES)
def test_malformed_file_is_rejected_without_quoting_cells(read_error, content, code, arguments):
    message = read_error(content, **SETTINGS)
    assert message.code == f"readers.{code}"
    assert arguments.items() <= message.arguments.items()
    assert message.startswith("data.csv")
    assert "Secret" not in message


def test_truncated_gzip_file_is_rejected(read_error):
    content = gzip.compress((LONG_CSV * 9).encode())[:-20]
    assert read_error(content, filename="data.csv.gz").code == "readers.corrupt_gzip"


def test_duplicate_name_in_settings_with_different_cells_is_rejected(read_error):
    message = read_error("a,b,a \nx,1,y\n", sensitive="a")
    assert (message.code, message.arguments["column"]) == ("readers.conflicting_columns", "a")


def test_duplicate_name_with_equal_cells_gives_notice(read):
    result = read("a,b,a\nx,1,x\n", sensitive="a")
    assert result.row_counts == {"x": 1}
    assert result.dataset_info.notices == ("Column 3 repeats the name `a`, and is called `a (column 3)` here.",)


def test_duplicate_name_not_in_settings_is_renamed(read):
    assert list(read("a,b,a\nx,1,y\n", sensitive="b", profile=True).columns) == ["a", "b", "a (column 3)"]


def test_unnamed_column_with_values_is_named_by_number(read):
    result = read("a,,b\nx,1,y\n", sensitive="a")
    assert result.notices == [("readers.unnamed_column", {"column_number": 2, "new_name": "column 2"})]


@pytest.mark.parametrize(
    "name", ["a.b", "it's", 'a"b', "select", "性別", "'); DROP TABLE t0; --", "{{ 7*7 }}", "passes_filter"]
)
def test_arbitrary_text_is_valid_as_column_name_and_value(read, name):
    quoted_name = '"' + name.replace('"', '""') + '"'
    result = read(
        f"{quoted_name},n\n{quoted_name},1\nb,2\n",
        sensitive=name,
        options={"where": f"{quoted_name} <> 'z'"},
        columns={name: {"recode": {"b": name + "!"}, "values": [name]}},
    )
    assert result.row_counts == {name: 1, name + "!": 1}


def test_year_first_format_does_not_set_order_of_other_dates(read):
    content = "day,n\n2024-04-01,1\n03/04/2024,2\n25/04/2024,3\n"
    column = read(content, columns={"day": {"format": "%Y-%m-%d"}}, profile=True).columns["day"]
    assert (column.invalid, column.misformatted) == (0, 2)
