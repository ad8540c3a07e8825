"""The comparison with a baseline installation: `python -m benchmarks --baseline PYTHON`."""

import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[1]

# A fake `square-ai` that writes one metric with an incorrect value.
MISMATCHED_EXECUTABLE = """\
#!/bin/sh
for output_directory; do :; done  # the last argument
mkdir "$output_directory"
cat >"$output_directory/evaluation.json" <<END
{"settings": {"only": []}, "unmeasured": [],
 "measurements": [{"measure": "completeness.feature", "attributes": ["age"], "numerator": -1}]}
END
"""


def run_benchmarks(baseline_python):
    options = ["--baseline", baseline_python, "--cases", "data-10k", "--rows", "500", "--repeats", "1"]
    command = [sys.executable, "-m", "benchmarks", *options]
    return subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, text=True)


def test_baseline_comparison_reports_ratio_of_times():
    process = run_benchmarks(sys.executable)
    assert process.returncode == 0, process.stderr
    header, _, row = ([cell.strip() for cell in line.split("|")] for line in process.stdout.splitlines())
    cells = dict(zip(header, row, strict=True))
    checkout_seconds = float(cells["Time"].removesuffix(" s"))
    baseline_seconds = float(cells["Baseline time"].removesuffix(" s"))
    ratio, _, _ = cells["Time over baseline (range)"].partition("×")
    assert cells["Case"] == "data-10k"
    assert float(ratio) == pytest.approx(checkout_seconds / baseline_seconds, rel=0.05)


def test_baseline_with_different_metrics_is_an_error(tmp_path):
    executable = tmp_path / "square-ai"
    executable.write_text(MISMATCHED_EXECUTABLE, encoding="utf-8")
    executable.chmod(0o755)
    process = run_benchmarks(tmp_path / "python")
    assert process.returncode == 1
    assert "'completeness.feature age' is -1 in the baseline and 500 in this checkout" in process.stderr


def test_baseline_without_square_ai_is_a_usage_error(tmp_path):
    process = run_benchmarks(tmp_path / "python")
    assert process.returncode == 2
    assert f"{tmp_path / 'square-ai'} does not exist" in process.stderr
