"""Names, addresses and identifiers that are injected into the data reach no output of the command."""

import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from pypdf import PdfReader
from support.audit_builders import make_random_table

CANARY_VALUES = ("Zzyzx", "example.org", "77001", "5550", "secretword", "Tinyville")
SETTINGS = """
data:
  train: {path: people.csv, where: s < 0.4}
  test: {path: people.csv, where: s >= 0.4}
id: account
label: y
score: s
cutoff: 0.6
favorable: 1
sensitive: [g, h]
features: [town, note, phone]
frameworks: [nyc-ll144]
"""


@pytest.fixture
def run_cli(tmp_path):
    table = make_random_table(0, rows=600)
    rows = np.arange(600).astype(str)
    table["name"] = "Zzyzx " + rows
    table["email"] = "person" + rows + "@example.org"
    table["account"] = "77001" + np.char.zfill(rows, 5)
    table["phone"] = "+1 202 5550" + np.char.zfill(rows, 3)
    table["note"] = "secretword " + table.g
    table["town"] = np.where(table.index % 50, "Elsewhere", "Tinyville")
    table.to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "audit.yaml").write_text(SETTINGS)

    def run_subprocess(*arguments):
        process = subprocess.run(
            [sys.executable, "-m", "square_ai", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        return process.returncode, process.stdout + process.stderr

    return run_subprocess


def extract_file_text(file):
    if file.suffix == ".pdf":
        pdf = PdfReader(file)
        attached = [content.decode() for contents in pdf.attachments.values() for content in contents]
        return "".join([*(page.extract_text() for page in pdf.pages), *attached])
    if file.suffix == ".xlsx":
        with zipfile.ZipFile(file) as workbook:
            return "".join(workbook.read(part).decode() for part in workbook.namelist())
    return file.read_text(encoding="utf-8")


def find_leaks(text):
    # Digits must start a word to count, since hashes and fractions contain arbitrary digit sequences.
    return [
        canary for canary in CANARY_VALUES if re.search(rf"(?<![\w.+/]){canary}" if canary.isdigit() else canary, text)
    ]


def test_audit_outputs_contain_no_personal_data(run_cli, tmp_path):
    assert find_leaks(extract_file_text(tmp_path / "people.csv")) == list(CANARY_VALUES)
    status, terminal_output = run_cli("audit", "audit.yaml")
    outputs = {file.name: extract_file_text(file) for file in (tmp_path / "dossier").iterdir()} | {
        "terminal": terminal_output
    }
    assert (status, {"dossier.pdf", "dossier.html", "evaluation.json"} - outputs.keys()) == (0, set())
    assert {name: leaked for name, text in outputs.items() if (leaked := find_leaks(text))} == {}


def test_init_outputs_contain_no_personal_data(run_cli, tmp_path):
    status, terminal_output = run_cli("init", "people.csv", "-o", "first.yaml")
    assert (status, find_leaks(terminal_output + extract_file_text(tmp_path / "first.yaml"))) == (0, [])


@pytest.mark.parametrize(
    "flags",
    [
        ["--sensitive", "email"],
        ["--label", "name"],
        ["--prediction", "account"],
        ["--strata", "phone"],
        ["--weight", "name"],
    ],
    ids=lambda flags: flags[0],
)
def test_error_messages_contain_no_personal_data(run_cli, flags):
    status, terminal_output = run_cli("audit", "people.csv", *flags, "--format", "json")
    assert (status, find_leaks(terminal_output)) == (2, [])
