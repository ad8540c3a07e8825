"""Input at and above the size limits. Each audit runs in a subprocess, so that its peak memory can be measured."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from functools import partial

import duckdb
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import square_ai
from square_ai.data.readers.input_limits import MAX_COLUMNS, MAX_LINE_LENGTH, MAX_WORKBOOK_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")

AUDIT_SCRIPT = r"""
import json, re, resource, sys
from pathlib import Path

resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
import square_ai

try:
    result = square_ai.evaluate(**json.loads(sys.argv[1])).inputs[0].model_dump()
except square_ai.InputError as error:
    result = {"code": error.code, **error.message.arguments}
peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
print(json.dumps({"result": result, "peak_bytes": peak_kib * 1024}))
"""
EXCESS_COLUMN_NAMES = [f"c{index}" for index in range(MAX_COLUMNS + 1)]


def start_audit(directory, **settings):
    """Start `AUDIT_SCRIPT` in `directory`, with its temporary files under `directory / "spill"`."""
    (directory / "spill").mkdir()
    return subprocess.Popen(
        [sys.executable, "-c", AUDIT_SCRIPT, json.dumps(settings)],
        cwd=directory,
        env=os.environ | {"TMPDIR": str(directory / "spill")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with SIGINT ignored, and child processes inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def run_audit(directory, *, max_megabytes, **settings):
    """Return the data set's record as a dict, or else the error's code and arguments.

    Assert that the audit stays below `max_megabytes`, writes nothing to stderr and leaves no temporary file.
    """
    stdout, stderr = start_audit(directory, **settings).communicate(timeout=100)
    assert stderr == ""
    output = json.loads(stdout)
    assert output["peak_bytes"] < max_megabytes * 10**6
    assert list((directory / "spill").iterdir()) == []
    return output["result"]


def write_text(content, file):
    file.write_bytes(content.encode("cp1252"))


def write_gzip_with_2_gb_line(file):
    # The members of a gzip file are concatenated when it is read.
    file.write_bytes(gzip.compress(b"g,y\n" + b"a,1\n" * 1000) + gzip.compress(b"x" * 10**7) * 200)


def write_wide_parquet(file):
    parquet.write_table(pa.table(dict.fromkeys(EXCESS_COLUMN_NAMES, (1,))), file)


def write_workbook_with_distant_cell(file):
    workbook = openpyxl.Workbook()
    workbook.active.append(["g"])
    workbook.active.cell(row=1_000_000, column=16_000, value=1)
    workbook.save(file)


def write_oversized_archive(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("a", "w") as member:
        member.writelines([bytes(10**6)] * (MAX_WORKBOOK_BYTES // 10**6 + 1))


# By filename: the function that writes the file, the settings, and the error's code with some of its arguments.
INVALID_INPUTS = {
    "long_line.csv.gz": (
        write_gzip_with_2_gb_line,
        {},
        {"code": "readers.line_too_long", "line_number": 1002, "limit": 1_000_000},
    ),
    "long_line.jsonl": (
        partial(write_text, json.dumps({"g": "x" * 40 * MAX_LINE_LENGTH})),
        {},
        {"code": "readers.invalid_json_lines", "limit": 1_000_000},
    ),
    "wide.csv": (
        partial(write_text, ",".join(EXCESS_COLUMN_NAMES)),
        {},
        {"code": "readers.header_too_wide", "limit": 5000},
    ),
    "wide.jsonl": (
        partial(write_text, json.dumps(dict.fromkeys(EXCESS_COLUMN_NAMES, 1))),
        {},
        {"code": "readers.too_many_columns", "limit": 5000},
    ),
    "wide.parquet": (write_wide_parquet, {}, {"code": "readers.too_many_columns", "limit": 5000}),
    "distant_cell.xlsx": (
        write_workbook_with_distant_cell,
        {},
        {"code": "readers.sheet_too_large", "limit": 20_000_000},
    ),
    "oversized.xlsx": (write_oversized_archive, {}, {"code": "readers.workbook_too_large", "limit_megabytes": 500}),
    "many_groups.csv": (
        partial(write_text, "g\n" + "".join(f"g{index}\n" for index in range(200_000))),
        {"sensitive": "g"},
        {"code": "preprocessing_errors.non_categorical_too_many_values", "limit": 500},
    ),
    "deep_condition.csv": (
        partial(write_text, "g\na\n"),
        {"where": "(" * 20_000 + "g = 'a'" + ")" * 20_000},
        {"code": "preprocessing_errors.invalid_condition", "location": "deep_condition.csv: `where`"},
    ),
    # pyarrow prints a traceback if it cannot decode a short row for its invalid-row handler.
    "short_row.csv": (
        partial(write_text, "g,y\n" + "é,1\n" * 9000 + "é\n"),
        {"encoding": "cp1252"},
        {"code": "readers.row_differs_from_header", "line_number": 9002, "field_count": 1},
    ),
    "undeclared_encoding.csv": (
        partial(write_text, "g,y\n" + "a,1\n" * 9000 + "é\n"),
        {},
        {"code": "readers.wrong_encoding"},
    ),
}


@pytest.mark.parametrize("filename", INVALID_INPUTS)
def test_invalid_input_is_rejected_in_bounded_memory_with_empty_stderr(tmp_path, filename):
    write_file, settings, expected_error = INVALID_INPUTS[filename]
    write_file(tmp_path / filename)
    error = run_audit(tmp_path, max_megabytes=600, data=filename, **settings)
    assert expected_error.items() <= error.items()


def test_table_at_column_and_line_limits_is_audited(tmp_path):
    header = ",".join(EXCESS_COLUMN_NAMES[:MAX_COLUMNS])
    long_cell = "x" * (MAX_LINE_LENGTH - 2 * MAX_COLUMNS)
    row = ",".join(["a", long_cell] + ["1"] * (MAX_COLUMNS - 2))
    (tmp_path / "t.csv").write_text(f"{header}\n{row}\n{row}")
    dataset_info = run_audit(tmp_path, max_megabytes=1000, data="t.csv", sensitive="c0", only="fairness")
    assert (dataset_info["columns"], dataset_info["rows_read"]) == (MAX_COLUMNS, 2)


@pytest.fixture(scope="module")
def spilling_settings(tmp_path_factory):
    """The settings of an audit whose distinct IDs do not fit in its `memory_limit`."""
    file = tmp_path_factory.mktemp("large") / "t.parquet"
    duckdb.sql(f"COPY (SELECT range % 16000000 AS id FROM RANGE(16000007)) TO '{file}'")
    return {"data": str(file), "id": "id", "only": "fairness", "memory_limit": "500MB"}


def test_peak_memory_stays_below_memory_limit(tmp_path, spilling_settings):
    assert run_audit(tmp_path, max_megabytes=500, **spilling_settings)["repeated_ids"] == 7


def test_spill_files_are_private_and_deleted_after_sigint(tmp_path, spilling_settings):
    process = start_audit(tmp_path, **spilling_settings)
    while not (spill_files := list((tmp_path / "spill").glob("*/*"))):
        assert process.poll() is None
        time.sleep(0.01)
    assert spill_files[0].parent.stat().st_mode & 0o777 == 0o700
    process.send_signal(signal.SIGINT)
    _, stderr = process.communicate()
    assert stderr.strip().endswith("KeyboardInterrupt")
    assert list((tmp_path / "spill").iterdir()) == []


@pytest.mark.parametrize(
    ("memory_limit", "code", "arguments"),
    [
        ("lots", "settings.invalid_byte_size", {}),
        (2, "settings.invalid_byte_size", {}),
        ("10MB", "settings.memory_limit_too_low", {"min_limit": "500MB"}),
    ],
)
def test_invalid_memory_limit_is_rejected(memory_limit, code, arguments):
    with pytest.raises(square_ai.InputError) as error:
        square_ai.evaluate("t.csv", memory_limit=memory_limit)
    assert [message.arguments for message in error.value.message.find_all(code)] == [arguments]
