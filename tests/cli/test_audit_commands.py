"""The exit status, the terminal output and the reproducibility of `audit` and `render`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.audit_builders import make_confusion_table, make_error_free_table

import square_ai
from square_ai import cli

COLUMN_FLAGS = ["--label", "y", "--prediction", "r", "--sensitive", "g", "--favorable", "1"]
TABLES = {
    "fair": make_confusion_table(a=(4000, 1000, 1000, 4000), b=(4000, 1000, 1000, 4000)),
    "small": make_error_free_table(a=(60, 120), b=(60, 120)),
    # The first group's name has Rich markup and an ANSI escape sequence.
    "unfair": make_error_free_table(**{"[red]a\x1b[2J": (600, 1000), "b": (200, 1000)}),
}


@pytest.fixture(autouse=True)
def _working_directory_with_tables(tmp_path, monkeypatch):
    for name, table in TABLES.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")


@pytest.fixture
def run_in_process(monkeypatch, capsys):
    """A function that runs the command in this process, and returns a `CompletedProcess`."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["square-ai", *arguments])
        with pytest.raises(SystemExit) as system_exit:
            cli.main()
        stdout, stderr = capsys.readouterr()
        return subprocess.CompletedProcess(arguments, system_exit.value.code, stdout, stderr)

    return run_command


def run_in_subprocess(*arguments, python_options=()):
    command_line = [sys.executable, *python_options, "-m", "square_ai", *arguments]
    return subprocess.run(command_line, capture_output=True, text=True)


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.parametrize(
    ("table_name", "gate_flags", "expected_status"),
    [
        ("unfair", [], 0),
        ("unfair", ["--fail-on", "fail"], 1),
        ("small", ["--fail-on", "fail"], 0),
        ("small", ["--fail-on", "inconclusive"], 1),
        ("fair", ["--fail-on", "inconclusive"], 0),
    ],
)
def test_fail_on_sets_exit_status_after_writing_the_dossier(run_in_process, table_name, gate_flags, expected_status):
    process = run_in_process("audit", f"{table_name}.csv", *COLUMN_FLAGS, "--format", "json", *gate_flags)
    assert process.returncode == expected_status
    assert read_files("dossier").keys() == {"evaluation.json", "manifest.json"}


def test_summary_is_short_ranks_risks_and_escapes_control_characters(run_in_process):
    summary = run_in_process("audit", "unfair.csv", *COLUMN_FLAGS, "--format", "json").stdout
    assert "1. Unequal treatment by g" in summary
    assert "[red]a\\x1b[2J" in summary
    assert len(summary.splitlines()) < 15


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (["audit", "absent.csv"], "absent.csv"),
        (["audit", "fair.csv", "--label", "absent_column"], "absent_column"),
        (["audit", "fair.csv", "--format", "docx"], "docx"),
        (["audit", "fair.csv", "--cutoff", "0.5"], "`score`"),
        (["render", "fair.csv", "-o", "dossier"], "Pass the `evaluation.json`"),
        (["explain", "fairness.parity"], "Did you mean"),
    ],
)
def test_invalid_input_exits_with_2_and_preserves_the_dossier(run_in_process, arguments, expected_text):
    square_ai.write_dossier(square_ai.evaluate(TABLES["small"]), "dossier", ["json"])
    original_files = read_files("dossier")
    process = run_in_process(*arguments)
    assert (process.returncode, process.stdout) == (2, "")
    assert expected_text in process.stderr
    assert "Traceback" not in process.stderr
    assert read_files("dossier") == original_files


def test_audit_and_render_without_data_write_identical_files(run_in_process):
    Path("audit.yaml").write_text("data: unfair.csv\nlabel: y\nprediction: r\nsensitive: g\n")
    run_in_process("audit", "audit.yaml", "-o", "first", "--format", "html")
    run_in_subprocess("audit", "audit.yaml", "-o", "second", "--format", "html")
    Path("unfair.csv").unlink()
    run_in_process("render", "first/evaluation.json", "-o", "rendered", "--format", "html")
    first_files = read_files("first")
    assert "dossier.html" in first_files
    assert first_files == read_files("second") == read_files("rendered")
    assert json.loads(first_files["evaluation.json"])["date"] == "2023-11-14"


def test_json_audit_of_parquet_imports_no_unused_library():
    TABLES["fair"].to_parquet("fair.parquet")
    arguments = ["audit", "fair.parquet", *COLUMN_FLAGS, "--format", "json"]
    process = run_in_subprocess(*arguments, python_options=["-X", "importtime"])
    imported_modules = set(re.findall(r"\| +(\w+)$", process.stderr, re.MULTILINE))
    assert "duckdb" in imported_modules
    assert imported_modules.isdisjoint({"pandas", "jinja2", "weasyprint"})


def test_help_imports_no_heavy_library():
    process = run_in_subprocess("--help", python_options=["-X", "importtime"])
    imported_modules = set(re.findall(r"\| +(\w+)$", process.stderr, re.MULTILINE))
    assert "typer" in imported_modules
    assert imported_modules.isdisjoint({"duckdb", "numpy", "pydantic", "rich"})


def test_python_api_documentation_prints_a_failed_finding():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert process.stdout.startswith("fail ")
