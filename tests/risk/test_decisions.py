"""Acceptances, overrides and manual risks from the workbook, and custom risk criteria.

The fixture `folder` starts with an audit of the "unfair" release.
"""

import pytest
from support.audit_builders import audit_table
from support.register_builders import (
    MISSING_DATA_TITLE,
    RELEASE_SETTINGS,
    UNEQUAL_TREATMENT_TITLE,
    audit_release,
    freeze_date,
    get_risk,
    make_release_table,
)

from square_ai import InputError

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

ACCEPTANCE_CELLS = {"Accepted by": "Head of risk", "Accepted on": "2027-01-10"}
FEBRUARY, MARCH = "2027-02-01", "2027-03-01"


def test_rendering_with_decisions_is_idempotent(dossier_directory):
    dossier_directory.set_cells(ACCEPTANCE_CELLS)
    dossier_directory.write_evaluation(audit_release("unfair", FEBRUARY))
    expected_files = dossier_directory.read_files()
    dossier_directory.write_evaluation()
    assert dossier_directory.read_files() == expected_files


@pytest.mark.parametrize("is_rendered_first", [False, True])
def test_acceptance_of_worsened_risk_lapses_until_renewed_with_new_date(dossier_directory, is_rendered_first):
    dossier_directory.set_cells(ACCEPTANCE_CELLS)
    if is_rendered_first:
        assert get_risk(dossier_directory.write_evaluation()).is_accepted
    acceptance = get_risk(dossier_directory.write_evaluation(audit_release("very unfair", FEBRUARY))).acceptance
    (increase,) = acceptance.reason.find_all("risks_history.increased_likelihood")
    assert increase.arguments == {"old_grade": 4, "new_grade": 5}

    dossier_directory.set_cells({"Accepted by": "Head of Risk"})
    assert get_risk(dossier_directory.write_evaluation(audit_release("unfair", MARCH))).acceptance.status == "lapsed"
    dossier_directory.set_cells({"Accepted on": MARCH})
    assert get_risk(dossier_directory.write_evaluation(audit_release("unfair", "2027-03-02"))).is_accepted


def test_acceptance_lapses_on_day_after_review_date(dossier_directory):
    dossier_directory.set_cells(ACCEPTANCE_CELLS | {"Review date": FEBRUARY})
    for date, status in [(FEBRUARY, "in force"), ("2027-02-02", "lapsed")]:
        with freeze_date(date):
            assert get_risk(dossier_directory.write_evaluation()).acceptance.status == status


def test_acceptance_without_date_accepts_no_findings(dossier_directory):
    with dossier_directory.edit_sheet() as sheet:
        sheet.set_cells(ACCEPTANCE_CELLS)
        sheet.set_cells({"Accepted by": "Head of data"}, MISSING_DATA_TITLE)
    evaluation = dossier_directory.write_evaluation()
    assert evaluation.accepted_finding_ids == set(get_risk(evaluation).findings)
    assert get_risk(evaluation, MISSING_DATA_TITLE).acceptance.status == "incomplete"


def test_acceptance_lapses_when_risk_affects_other_group(dossier_directory):
    dossier_directory.set_cells(ACCEPTANCE_CELLS)
    swapped_table = make_release_table("unfair").replace({"g": {"a": "b", "b": "a"}})
    risk = get_risk(dossier_directory.write_evaluation(audit_table(swapped_table, **RELEASE_SETTINGS)))
    assert (risk.likelihood, risk.is_accepted) == (4, False)
    assert risk.status_reason.code == "risks_history.affects_other_groups"
    assert risk.status_reason.arguments == {"groups": [["a"]]}


def test_postdated_acceptance_takes_effect_only_on_its_date(dossier_directory):
    dossier_directory.set_cells(ACCEPTANCE_CELLS | {"Accepted on": MARCH})
    assert not get_risk(dossier_directory.write_evaluation()).is_accepted
    assert get_risk(dossier_directory.write_evaluation(audit_release("unfair", MARCH))).is_accepted


def test_override_changes_level_and_rank_but_not_assessed_likelihood(dossier_directory):
    dossier_directory.set_cells({"Likelihood override": "rare", "Override reason": "Every refusal is reviewed"})
    evaluation = dossier_directory.write_evaluation(audit_release("unfair", FEBRUARY))
    risk = get_risk(evaluation)
    assert (risk.assessed.likelihood, risk.likelihood, risk.level) == (4, 1, "low")
    assert [risk.title for risk in evaluation.risks] == [MISSING_DATA_TITLE, UNEQUAL_TREATMENT_TITLE]


def test_manual_risk_can_be_added_renamed_closed_and_reopened(dossier_directory):
    with dossier_directory.edit_sheet() as sheet:
        sheet.add_risk("Outage", {"Likelihood": 5, "Consequence": 5})
    added_risk = get_risk(dossier_directory.write_evaluation(), "Outage")
    assert (added_risk.origin, added_risk.level) == ("person", "critical")

    dossier_directory.set_cells({"Status": "Closed", "Risk": "Long outage"}, "Outage")
    for date in (FEBRUARY, MARCH):
        closed_risk = get_risk(dossier_directory.write_evaluation(audit_release("unfair", date)), "Long outage")
        assert (closed_risk.id, closed_risk.is_open) == (added_risk.id, False)

    dossier_directory.set_cells({"Status": "open"}, "Long outage")
    assert get_risk(dossier_directory.write_evaluation(), "Long outage").is_open


def test_custom_risk_criteria_rate_risks_and_are_attributed_in_dossier(dossier_directory):
    criteria = {"matrix": [["medium"] * 5] * 5, "appetite": "medium", "likelihood": list("vwxyz"), "reason": "Policy 7"}
    risk = get_risk(
        dossier_directory.write_evaluation(audit_release("unfair", FEBRUARY, risk_criteria=criteria), ["html"])
    )
    assert (risk.level, risk.within_appetite) == ("medium", True)
    html = (dossier_directory.path / "dossier.html").read_text(encoding="utf-8")
    assert "The organisation set the likelihood, matrix and appetite" in html
    assert "Likelihood 4, y" in html


def test_custom_matrix_with_decreasing_levels_is_rejected():
    with pytest.raises(InputError) as error:
        audit_release("unfair", risk_criteria={"matrix": [["high"] * 5, *[["low"] * 5] * 4]})
    assert error.value.message.find_all("settings.matrix_not_monotonic")


@pytest.mark.parametrize(("due_date", "is_overdue"), [("2027-01-09", True), ("2027-01-10", False)])
def test_terminal_and_dossier_report_undecided_and_overdue_risks(dossier_directory, run_command, due_date, is_overdue):
    dossier_directory.set_cells({"Owner": "Credit risk", "Treatment": "avoid", "Due date": due_date})
    _, output = run_command("render", dossier_directory.path, "--format", "html")
    undecided_risk = get_risk(audit_release("unfair"), MISSING_DATA_TITLE)
    assert f"to be entered in risks.xlsx for {undecided_risk.id}." in output
    assert ("was due on" in output) == is_overdue
    assert ("Overdue" in (dossier_directory.path / "dossier.html").read_text(encoding="utf-8")) == is_overdue
