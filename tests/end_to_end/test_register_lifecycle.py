"""A register over a year of audits, workbook edits and signing, through the command."""

import datetime
import json

import pytest
from openpyxl.comments import Comment
from openpyxl.worksheet.datavalidation import DataValidation
from support.register_builders import (
    MISSING_DATA_TITLE,
    RELEASE_SETTINGS,
    UNEQUAL_TREATMENT_TITLE,
    WRONG_PREDICTIONS_TITLE,
    DossierDirectory,
    get_risk,
    make_release_table,
    to_epoch_string,
)

from square_ai import load

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

CUSTOM_RISK_TITLE = "The supplier stops its support"
PLAN = "Collect rows for b & retrain.\nThen <audit> again."


def apply_user_edits(sheet):
    sheet.set_cells({"Owner": "Credit risk", "Treatment": "remove the source", "Plan": PLAN, "Residual level": "low"})
    sheet.set_cells({"Due date": datetime.date(2027, 5, 31)})
    accepted = {"Accepted by": "Head of data", "Accepted on": "1 Feb 2027", "Review date": "2027-11-30"}
    sheet.set_cells(
        accepted | {"Consequence override": 2, "Override reason": "Données: x is rarely used"}, MISSING_DATA_TITLE
    )
    sheet.add_risk(CUSTOM_RISK_TITLE, {"Owner": '="Procure"&"ment"', "Likelihood": 2, "Consequence": "major"})
    sheet.worksheet.insert_cols(3)
    sheet.worksheet["C1"] = "Ticket"
    sheet.set_cells({"Ticket": "RISK-17"})
    sheet.get_cell("Plan").comment = Comment("Agreed in committee", "Secretary")
    sheet.workbook.create_sheet("Minutes")["A1"] = "=1+1"
    owners = DataValidation(type="list", formula1='"RISK-17,RISK-18"', sqref="C2:C50")
    sheet.worksheet.data_validations.dataValidation = [owners]


def test_workbook_entries_survive_three_audits_and_a_signature(
    run_command, tmp_path, monkeypatch, resave_in_libreoffice, make_key_pair
):
    dossier_directory, (private_key, public_key) = DossierDirectory(tmp_path / "dossier"), make_key_pair()
    roles = {"data": "data.parquet", "label": "y", "prediction": "r", "sensitive": "g"}
    (tmp_path / "audit.yaml").write_text(json.dumps(RELEASE_SETTINGS | roles))

    def run_audit_command(day, release, *flags):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", to_epoch_string(day))
        make_release_table(release).to_parquet(tmp_path / "data.parquet")
        return run_command("audit", "audit.yaml", "--format", "html", *flags)

    assert run_audit_command("2027-01-10", "unfair")[0] == 0
    (tmp_path / "january.json").write_bytes((dossier_directory.path / "evaluation.json").read_bytes())
    with dossier_directory.edit_sheet() as sheet:
        apply_user_edits(sheet)
    resave_in_libreoffice(dossier_directory.workbook_path)

    # By June the gap is closed, but at the price of predictions that are worse than chance.
    status, terminal_output = run_audit_command("2027-06-15", "useless", "--fail-on", "fail", "--allow-accepted")
    june = load(dossier_directory.path / "evaluation.json")
    assert {risk.title: risk.status for risk in june.risks} == {
        UNEQUAL_TREATMENT_TITLE: "no longer observed",
        MISSING_DATA_TITLE: "unchanged",
        WRONG_PREDICTIONS_TITLE: "new",
        CUSTOM_RISK_TITLE: "new",
    }
    assert status == 1
    assert f"exempts {get_risk(june, MISSING_DATA_TITLE).findings[0]}." in terminal_output
    assert f"triggered by {get_risk(june, WRONG_PREDICTIONS_TITLE).findings[0]}." in terminal_output

    status, terminal_output = run_command("compare", "january.json", "dossier")
    assert status == 0
    assert "fail → pass" in terminal_output
    assert "pass → fail" in terminal_output

    resave_in_libreoffice(dossier_directory.workbook_path)
    assert run_command("sign", "dossier", "--key", private_key, "--signer", "Internal audit")[0] == 0
    assert "Signed by Internal audit" in (dossier_directory.path / "dossier.html").read_text(encoding="utf-8")
    dossier_directory.set_cells({"Owner": "Modelling"}, WRONG_PREDICTIONS_TITLE)
    status, terminal_output = run_command("verify", "dossier", "--key", public_key, "--data", "audit.yaml")
    assert (status, "signed by “Internal audit” on 2027-06-15" in terminal_output) == (0, True)
    signed = dossier_directory.read_files()

    status, terminal_output = run_audit_command("2027-12-20", "fair")
    assert "archived in" in terminal_output
    assert "2027-11-30, has passed" in terminal_output
    (archived_edition,) = (dossier_directory.path / "signed").iterdir()
    assert DossierDirectory(archived_edition).read_files() == {
        name: content for name, content in signed.items() if name != "risks.xlsx"
    }
    assert run_command("verify", archived_edition, "--key", public_key)[0] == 0
    assert "is not signed" in run_command("verify", "dossier")[1]
    assert_user_edits_are_preserved(dossier_directory)


def assert_user_edits_are_preserved(dossier_directory):
    december, sheet = load(dossier_directory.path / "evaluation.json"), dossier_directory.load_sheet()
    owners = {
        UNEQUAL_TREATMENT_TITLE: "Credit risk",
        MISSING_DATA_TITLE: None,
        WRONG_PREDICTIONS_TITLE: "Modelling",
        CUSTOM_RISK_TITLE: "Procurement",
    }
    assert {risk.title: risk.owner for risk in december.risks} == owners
    assert {title: sheet.get_cell("Owner", title).value for title in owners} == owners
    assert get_risk(december).decision.model_dump(exclude_none=True) == {
        "treatment": ("remove the source",),
        "plan": PLAN,
        "due": datetime.date(2027, 5, 31),
        "residual_level": "low",
    }
    missing = get_risk(december, MISSING_DATA_TITLE)
    assert (missing.consequence, missing.acceptance.status) == (2, "lapsed")
    assert missing.decision.accepted_on == datetime.date(2027, 2, 1)
    assert get_risk(december, CUSTOM_RISK_TITLE).level == "medium"
    assert [str(history_entry.date) for history_entry in missing.history] == ["2027-01-10", "2027-06-15"]
    assert sheet.get_cell("Ticket").value == "RISK-17"
    assert sheet.get_cell("Plan").comment.text == "Agreed in committee"
    assert sheet.workbook["Minutes"]["A1"].value == "=1+1"
    rules = sheet.worksheet.data_validations.dataValidation
    assert [rule.formula1 for rule in rules if "C2" in rule.sqref] == ['"RISK-17,RISK-18"']
    assert len([rule for rule in rules if sheet.get_cell("Treatment").coordinate in rule.sqref]) == 1
    assert sorted(path.name for path in dossier_directory.path.glob("*.xlsx")) == ["risks.xlsx"]
    html = (dossier_directory.path / "dossier.html").read_text(encoding="utf-8")
    entered = [
        "Credit risk",
        "Procurement",
        "Head of data",
        "Données: x",
        "b &amp; retrain",
        "&lt;audit&gt;",
        CUSTOM_RISK_TITLE,
    ]
    assert [text for text in [*entered, "31 May 2027", "Changes since the last audit"] if text not in html] == []
