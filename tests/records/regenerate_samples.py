"""Store a sample of the current formats: `python tests/records/regenerate_samples.py`.

Run it when a format's number rises. A released format's directory never changes, since users have such files.
"""

import datetime
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import square_ai
from square_ai.output.dossier_writer import SigningContext, prepare_output, write_edition
from square_ai.output.signing_keys import encode_public_key
from square_ai.records.signer_identity import Signer

SETTINGS = """\
format: 1
system: {name: Screening, version: 1.3, purpose: Pre-screen applicants, owner: Credit risk, impact: 4}
data:
  test: {path: data.parquet, where: y >= 0, missing: "?"}
label: y
prediction: r
favorable: 1
sensitive: g
columns:
  g: {values: [a, b], population: {a: 0.5, b: 0.5}}
judge_by: {measures: [fairness.equalized_odds], reason: The labels are verified}
criteria:
  completeness.feature: {min: 0.9, reason: "Data policy, section 2"}
risk_criteria: {appetite: medium}
frameworks: [nyc-ll144]
only: [fairness.equalized_odds, completeness.feature, correctness.baseline_gain]
"""


def write_sample(sample_directory):
    from support.register_builders import MISSING_DATA_TITLE, DossierDirectory, freeze_date, make_release_table

    Path("audit.yaml").write_text(SETTINGS)
    directory = DossierDirectory(Path("dossier"))
    with freeze_date("2027-01-10"):
        make_release_table("very unfair").to_parquet("data.parquet")
        directory.write_initial_audit(square_ai.evaluate("audit.yaml"))
    with directory.edit_sheet() as sheet:
        sheet.set_cells({"Owner": "Credit risk", "Treatment": "remove the source", "Due date": "2027-05-31"})
        sheet.set_cells({"Accepted by": "Head of data", "Accepted on": "2027-01-20"}, MISSING_DATA_TITLE)
        sheet.add_risk("Outage", {"Likelihood": 2, "Consequence": 3})
    day = datetime.date(2027, 2, 1)
    with freeze_date(day.isoformat()):
        make_release_table("unfair").to_parquet("data.parquet")
        key = Ed25519PrivateKey.generate()
        signer = Signer(name="Internal audit", role=None, date=day, public_key=encode_public_key(key.public_key()))
        output = prepare_output(directory.path, ["json"])
        write_edition(square_ai.evaluate("audit.yaml"), output, signing_context=SigningContext(signer, key.sign))
    directory.set_cells({"Notes": "Not yet read"})
    shutil.rmtree(sample_directory, ignore_errors=True)
    shutil.copytree(directory.path, sample_directory)
    shutil.copy("audit.yaml", sample_directory)


if __name__ == "__main__":
    tests_directory = Path(__file__).resolve().parents[1]
    sys.path.insert(0, str(tests_directory))
    with TemporaryDirectory() as temporary_directory, chdir(temporary_directory):
        write_sample(
            tests_directory / "records" / "samples" / f"format-{square_ai.Evaluation.model_fields['format'].default}"
        )
