"""Which files a run replaces in the output directory, and what a failure or an interrupt leaves there."""

import errno
import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from square_ai import InputError, load, write_dossier
from square_ai.output import prepare_output

KILLED_RUN_SCRIPT = """
import os, signal, sys, square_ai

output_directory, function_name = sys.argv[1:]
evaluation = square_ai.load(f"{output_directory}/evaluation.json").with_changes(settings_file="killed.yaml")
original_function, calls = getattr(os, function_name), []

def kill_on_third_call(*arguments):
    calls.append(arguments)
    if len(calls) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return original_function(*arguments)

setattr(os, function_name, kill_on_third_call)
square_ai.write_dossier(evaluation, output_directory, ["html"])
"""


@pytest.fixture
def output_directory(small_evaluation, tmp_path):
    """A directory with the HTML dossier of `small`."""
    write_dossier(small_evaluation, tmp_path / "out", ["html"])
    return tmp_path / "out"


@pytest.fixture
def next_evaluation(small_evaluation):
    """An evaluation that differs from the one in `output_directory`."""
    return small_evaluation.with_changes(settings_file="next.yaml")


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def assert_files_match_manifest(directory):
    """Assert that `directory` has a workbook, and that its manifest lists every other file with its hash."""
    files = read_files(directory)
    del files["risks.xlsx"]
    manifest = json.loads(files.pop("manifest.json"))
    assert manifest["outputs"] == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def run_python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True)


def test_manifest_lists_input_hashes_output_hashes_and_versions(demo):
    assert list(demo.files) == ["evaluation.json", "dossier.html", "dossier.pdf", "manifest.json", "risks.xlsx"]
    assert_files_match_manifest(demo.files["manifest.json"].parent)
    manifest = json.loads(demo.files["manifest.json"].read_text())
    assert [entry["sha256"] for entry in manifest["inputs"]] == [source.sha256 for source in demo.evaluation.inputs]
    assert {"square-ai", "duckdb", "weasyprint"} <= manifest["versions"].keys()


def test_json_format_imports_no_rendering_library(output_directory, tmp_path):
    script = """
import sys, square_ai
square_ai.write_dossier(square_ai.load(sys.argv[1]), sys.argv[2], ["json"])
print({"jinja2", "weasyprint", "openpyxl"} & sys.modules.keys())
"""
    assert run_python(script, output_directory / "evaluation.json", tmp_path / "new").stdout == "set()\n"
    assert read_files(tmp_path / "new").keys() == {"evaluation.json", "manifest.json"}


def test_stale_document_is_removed_and_unrelated_file_is_preserved(output_directory, next_evaluation):
    (output_directory / "notes.txt").write_text("user content")
    write_dossier(next_evaluation, output_directory, ["json"])
    names = {path.name for path in output_directory.iterdir()}
    assert names == {"evaluation.json", "manifest.json", "risks.xlsx", "notes.txt"}


def test_document_of_unchanged_evaluation_is_reused(output_directory):
    original_files = read_files(output_directory)
    paths = write_dossier(load(output_directory / "evaluation.json"), output_directory, ["json"])
    assert "dossier.html" in paths
    assert read_files(output_directory) == original_files


def test_evaluation_without_manifest_renders_in_its_directory(small_evaluation, tmp_path):
    (tmp_path / "evaluation.json").write_text(small_evaluation.to_json(), encoding="utf-8")
    write_dossier(load(tmp_path / "evaluation.json"), tmp_path, ["html"])
    assert_files_match_manifest(tmp_path)


@pytest.mark.parametrize("file_name", ["dossier.html", "dossier.pdf", "evaluation.json", "manifest.json"])
def test_user_file_with_reserved_name_is_not_replaced(output_directory, next_evaluation, file_name):
    (output_directory / file_name).write_text('{"user content": true}')
    original_files = read_files(output_directory)
    with pytest.raises(InputError) as prepare_error:
        prepare_output(output_directory, ["json"])
    with pytest.raises(InputError) as write_error:
        write_dossier(next_evaluation, output_directory, ["json"])
    for error in (prepare_error.value, write_error.value):
        assert error.code == "output_errors.unrecognized_file"
        assert error.message.arguments["path"] == str(output_directory / file_name)
    assert read_files(output_directory) == original_files


def test_prepare_output_rejects_unknown_format_with_suggestion(tmp_path):
    with pytest.raises(InputError) as error:
        prepare_output(tmp_path, ["pfd"])
    assert error.value.code == "output_errors.unknown_format"
    assert error.value.message.arguments["suggestion"].arguments == {"name": "pdf"}


def test_prepare_output_rejects_directory_below_a_file(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError) as error:
        prepare_output(tmp_path / "file" / "child", ["json"])
    assert error.value.code == "output_errors.unwritable_directory"
    assert error.value.message.arguments["reason"] == os.strerror(errno.ENOTDIR)


def test_prepare_output_creates_no_directory(tmp_path):
    prepare_output(tmp_path / "new" / "child", ["json"])
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("injected_error", "expected_type"),
    [(OSError(errno.ENOSPC, "No space left on device"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_error_during_staging_preserves_previous_dossier(
    output_directory, next_evaluation, monkeypatch, injected_error, expected_type
):
    original_files, synced_descriptors = read_files(output_directory), []

    def fail_on_second_call(descriptor):
        synced_descriptors.append(descriptor)
        if len(synced_descriptors) == 2:
            raise injected_error

    monkeypatch.setattr(os, "fsync", fail_on_second_call)
    with pytest.raises(expected_type):
        write_dossier(next_evaluation, output_directory, ["html"])
    assert read_files(output_directory) == original_files
    assert len(list(output_directory.iterdir())) == len(original_files)


def test_sigint_during_renames_does_not_stop_them(output_directory, next_evaluation, monkeypatch):
    original_replace = Path.replace

    def replace_with_sigint(path, target):
        if path.name == "dossier.html":
            time.sleep(0.1)  # Gives the main thread time to block on the worker.
            os.kill(os.getpid(), signal.SIGINT)
        return original_replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_with_sigint)
    with pytest.raises(KeyboardInterrupt):
        write_dossier(next_evaluation, output_directory, ["html"])
    assert_files_match_manifest(output_directory)
    assert load(output_directory / "evaluation.json").settings_file == next_evaluation.settings_file


@pytest.mark.parametrize("function_name", ["fsync", "replace"])
def test_next_run_recovers_from_sigkill(output_directory, next_evaluation, function_name):
    original_files = read_files(output_directory)
    assert run_python(KILLED_RUN_SCRIPT, output_directory, function_name).returncode == -signal.SIGKILL
    if function_name == "fsync":
        assert read_files(output_directory) == original_files
    write_dossier(next_evaluation, output_directory, ["html"])
    assert_files_match_manifest(output_directory)
    assert len(list(output_directory.iterdir())) == len(original_files)


def test_missing_pango_error_suggests_formats_without_pdf(tmp_path):
    script = """
import sys, cffi, square_ai.output

def fail_to_load(*arguments):
    raise OSError("cannot load library")

cffi.FFI.dlopen = fail_to_load
try:
    square_ai.output.prepare_output(sys.argv[1])
except square_ai.InputError as error:
    print(error.code, error)
"""
    code, message = run_python(script, tmp_path).stdout.split(maxsplit=1)
    assert code == "reports_errors.pango_not_installed"
    assert "--format json,html" in message
