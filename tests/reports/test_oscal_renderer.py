"""The OSCAL output, validated with compliance-trestle."""

import json

import pytest
from support.audit_builders import audit_table, make_error_free_table
from support.register_builders import MISSING_DATA_TITLE, audit_release, get_risk
from trestle.core.validator_factory import validator_factory
from trestle.oscal.assessment_results import AssessmentResults

from square_ai import write_dossier

pytestmark = pytest.mark.usefixtures("fixed_audit_date")


def load_validated_result(output_directory):
    """Assert that `oscal.json` passes all of trestle's validators, and return its only result as JSON."""
    path = output_directory / "oscal.json"
    model = AssessmentResults.oscal_read(path)
    assert all(validator.model_is_valid(model, True, None) for validator in validator_factory.get_all())
    (result,) = json.loads(path.read_bytes())["assessment-results"]["results"]
    return result


def get_properties(oscal_object):
    return {entry["name"]: entry["value"] for entry in oscal_object["props"]}


def test_oscal_links_findings_risks_and_workbook_entries(dossier_directory):
    with dossier_directory.edit_sheet() as sheet:
        sheet.set_cells(
            {"Owner": "Credit\nrisk", "Plan": "Retrain", "Due date": "2027-05-31", "Treatment": "share, retain"}
        )
        sheet.set_cells({"Accepted by": "Head of data", "Accepted on": "2027-01-10"}, MISSING_DATA_TITLE)
        sheet.add_risk("Unrated\nrisk", {})
    evaluation = dossier_directory.write_evaluation(formats=["oscal"])
    result = load_validated_result(dossier_directory.path)

    risks_by_id = {get_properties(risk)["risk-id"]: risk for risk in result["risks"]}
    fairness_risk = risks_by_id[get_risk(evaluation).id]
    assert get_properties(fairness_risk)["owner"] == "Credit risk"
    assert fairness_risk["status"] == "remediating"
    assert fairness_risk["deadline"].startswith("2027-05-31")
    assert risks_by_id[get_risk(evaluation, MISSING_DATA_TITLE).id]["status"] == "deviation-approved"

    (finding,) = (entry for entry in result["findings"] if entry["target"]["target-id"] == "fairness.equalized_odds")
    assert finding["target"]["status"]["state"] == "not-satisfied"
    assert finding["related-risks"] == [{"risk-uuid": fairness_risk["uuid"]}]

    related_uuids = [link["observation-uuid"] for link in fairness_risk["related-observations"]]
    (observation,) = (entry for entry in result["observations"] if entry["uuid"] in related_uuids)
    assert float(get_properties(observation)["value"]) == pytest.approx(0.8 - 0.55)

    dossier_directory.write_evaluation(audit_release("fair", "2027-02-01"), ["oscal"])
    statuses_by_uuid = {risk["uuid"]: risk["status"] for risk in load_validated_result(dossier_directory.path)["risks"]}
    assert statuses_by_uuid[fairness_risk["uuid"]] == "closed"


def test_inconclusive_finding_is_exported_only_as_observation(tmp_path):
    evaluation = audit_table(make_error_free_table(a=(6, 12), b=(5, 12)), only=["fairness.statistical_parity"])
    write_dossier(evaluation, tmp_path, ["oscal"])
    result = load_validated_result(tmp_path)
    assert [get_properties(observation)["verdict"] for observation in result["observations"]] == ["inconclusive"]
    assert "findings" not in result


def test_audit_without_criteria_is_valid_and_has_no_risks(tmp_path):
    write_dossier(audit_release("fair", only=["correctness.f1"], criteria={}), tmp_path, ["oscal"])
    assert "risks" not in load_validated_result(tmp_path)


def test_markdown_in_group_names_is_escaped(tmp_path):
    table = make_error_free_table(**{"[a](b)\n": (600, 1000), "<i>*b*": (200, 1000)})
    write_dossier(audit_table(table, frameworks=["eu-ai-act"], system={"name": " two\nlines "}), tmp_path, ["oscal"])
    assert r"\<i\>\*b\*" in load_validated_result(tmp_path)["risks"][0]["description"]
