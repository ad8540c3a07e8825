"""A model comes from the Python API or from `--model`, and never from the settings file."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.causal_simulation import simulate_hiring

import square_ai

SETTINGS_TEXT = "data: rows.csv\nfeatures: [x]\nprediction: r\nonly: [robustness.noise]\n"
MODEL_SOURCE = """
open("imported", "w").close()

def predict(rows):
    return (rows.x > 0).astype(int)
"""


@pytest.fixture(autouse=True)
def _working_directory_with_model(tmp_path, monkeypatch):
    """Write a table, and the module `user_model`, which creates the file `imported` when it is imported."""
    monkeypatch.chdir(tmp_path)
    table = simulate_hiring(300)[0]
    table.assign(r=(table.x > 0).astype(int)).to_csv("rows.csv", index=False)
    Path("user_model.py").write_text(MODEL_SOURCE)


def test_model_flag_imports_from_the_working_directory():
    Path("audit.yaml").write_text(SETTINGS_TEXT)
    arguments = ["audit", "audit.yaml", "--model", "user_model:predict", "--format", "json"]
    # With -P, as in the installed command, Python does not add the working directory to `sys.path`.
    subprocess.run([sys.executable, "-P", "-m", "square_ai", *arguments], check=True, capture_output=True)
    (noise_measurement,) = square_ai.load("dossier/evaluation.json").measurements
    assert 0 < noise_measurement.value < 0.1


def test_model_key_in_settings_file_is_rejected_without_an_import(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("audit.yaml").write_text(f"{SETTINGS_TEXT}model: user_model:predict\n")
    with pytest.raises(square_ai.InputError, match="model"):
        square_ai.evaluate("audit.yaml")
    assert not Path("imported").exists()
