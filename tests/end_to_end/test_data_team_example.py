"""The CI gate in examples/data-team. The expected counts are those of the defects that make_export.py inserts."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from openpyxl import load_workbook
from support.audit_builders import get_measurement

import square_ai
from square_ai.scaffold import write_initial_settings

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "examples" / "data-team"
# The keys are (measure ID, *columns).
DEFECT_COUNTS_DETECTED_BY_DEFAULT = {
    ("relevance.label_leak",): 1,
    ("confidentiality.identifiers",): 2,
    ("completeness.feature", "Income"): 200,
    ("completeness.placeholders", "Plan"): 60,
    ("completeness.codes", "Age"): 9,
    ("accuracy.syntactic", "Monthly fee"): 7,
    ("consistency.format", "Gender"): 25,
    ("consistency.format", "Region"): 40,
    ("consistency.duplicates", "Customer ID"): 30 + 20,
}
DEFECT_COUNTS_REQUIRING_CONSTRAINTS = {
    ("accuracy.range", "Age"): 9,
    ("consistency.format", "Signed up"): 150,
    ("consistency.referential",): 60,
}
EXPECTED_GROUP_FINDINGS = {
    ("completeness.by_group", "Income"),
    ("diversity.category_size", "Gender"),
    ("balance.imbalance_ratio", "Gender"),
}


@pytest.fixture(autouse=True)
def _example_working_directory(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE_DIRECTORY, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("dossier"))
    monkeypatch.chdir(tmp_path)


def write_export(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["make_export.py", *arguments])
    runpy.run_path("make_export.py", run_name="__main__")


def run_gate():
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(["sh", "gate.sh"], env=os.environ | {"PATH": search_path}, capture_output=True, text=True)


def assert_reports_exactly(evaluation, expected_defect_counts):
    """Assert that only `expected_defect_counts` and the group findings do not pass, and that each count matches."""
    non_passing = {
        (finding.measure, *finding.attributes) for finding in evaluation.findings if finding.verdict != "pass"
    }
    assert non_passing == {*expected_defect_counts, *EXPECTED_GROUP_FINDINGS}
    for (measure_id, *columns), expected_count in expected_defect_counts.items():
        measurement = get_measurement(evaluation, measure_id, tuple(columns))
        # Depending on the measure, the numerator counts the valid items or the defective ones.
        defect_count = min(measurement.numerator, measurement.denominator - measurement.numerator)
        assert defect_count == expected_count, measure_id


def test_generated_settings_report_only_inserted_defects(monkeypatch):
    write_export(monkeypatch)
    write_initial_settings("export.xlsx", {}, Path("draft.yaml"))
    assert_reports_exactly(square_ai.evaluate("draft.yaml"), DEFECT_COUNTS_DETECTED_BY_DEFAULT)
    settings_text = Path("draft.yaml").read_text(encoding="utf-8")
    assert [value for value in ("Family", "example.org", "C00") if value in settings_text] == []


def test_declared_constraints_report_all_defects_and_rows_to_collect(monkeypatch):
    write_export(monkeypatch)
    evaluation = square_ai.evaluate("audit.yaml")
    assert_reports_exactly(evaluation, DEFECT_COUNTS_DETECTED_BY_DEFAULT | DEFECT_COUNTS_REQUIRING_CONSTRAINTS)
    assert evaluation.remedies.plans[0].get_scenario("criteria").rows == 100 - 30


def test_gate_fails_on_defects_without_disclosing_cell_values(monkeypatch):
    write_export(monkeypatch)
    process = run_gate()
    assert process.returncode == 1, process.stderr
    workbook_rows = [str(row) for sheet in load_workbook("dossier/risks.xlsx") for row in sheet.values]
    file_texts = [Path("dossier", name).read_text(encoding="utf-8") for name in ("evaluation.json", "dossier.html")]
    all_output = " ".join([process.stdout, process.stderr, *workbook_rows, *file_texts])
    assert [value for value in ("Family1", "@example.org", "C000000", "waived") if value in all_output] == []


def test_gate_passes_on_export_without_defects(monkeypatch):
    write_export(monkeypatch, "--mended")
    process = run_gate()
    assert process.returncode == 0, process.stdout + process.stderr
