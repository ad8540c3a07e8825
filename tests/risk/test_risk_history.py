"""The status of risks from one audit to the next. The fixture `folder` starts with an audit of the "unfair" release."""

import random

import pytest
from support.audit_builders import audit_table, make_confusion_table
from support.register_builders import RELEASE_SETTINGS, DossierDirectory, audit_release, get_risk, make_release_table

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

JANUARY, FEBRUARY, MARCH = "2027-01-10", "2027-02-01", "2027-03-01"


@pytest.fixture
def empty_directory(tmp_path):
    return DossierDirectory(tmp_path)


def audit_small_test_set(true_positive_count, **settings):
    """Audit 50 positive rows per group, of which the model finds 40 in group a and `true_positive_count` in group b."""
    table = make_confusion_table(a=(40, 10, 10, 40), b=(40, 10, 50 - true_positive_count, true_positive_count))
    return audit_table(table, **RELEASE_SETTINGS | settings)


def audit_true_positive_count(true_positive_count):
    """Audit 1,000 positive rows per group, of which the model finds 800 in group a and `true_positive_count` in b."""
    table = make_confusion_table(a=(800, 200, 200, 800), b=(800, 200, 1000 - true_positive_count, true_positive_count))
    return audit_table(table, **RELEASE_SETTINGS)


@pytest.mark.parametrize(
    ("releases", "status"),
    [
        (["unfair"], "new"),
        (["unfair", "unfair"], "unchanged"),
        (["unfair", "very unfair"], "worse"),
        (["very unfair", "unfair"], "better"),
        (["unfair", "fair"], "no longer observed"),
        (["unfair", "fair", "fair"], "no longer observed"),
        (["unfair", "fair", "unfair"], "worse"),
    ],
)
def test_status_follows_sequence_of_releases(empty_directory, releases, status):
    for release, date in zip(releases, [JANUARY, FEBRUARY, MARCH], strict=False):
        risk = get_risk(empty_directory.write_evaluation(audit_release(release, date)))
    assert (risk.status, risk.id) == (status, get_risk(audit_release("unfair")).id)
    assert len(risk.history) == len(releases) - 1


@pytest.mark.parametrize(
    ("settings", "reason_code"),
    [
        ({"only": ["completeness.feature"]}, "risks_history.not_remeasured"),
        ({"sensitive": []}, "risks_history.not_remeasured"),
        ({"prediction": None}, "risks_history.not_remeasured"),
        ({"criteria": {"fairness.equalized_odds": None}}, "risks_history.criterion_removed"),
        ({"min_group": 3000}, "risks_history.not_remeasured"),
        ({"columns": {"g": {"recode": {"b": "a"}}}}, "risks_history.not_remeasured"),
        ({"where": "g = 'a'"}, "risks_history.not_remeasured"),
    ],
    ids=str,
)
def test_unmeasured_risk_stays_open_until_remeasured(dossier_directory, settings, reason_code):
    risk = get_risk(dossier_directory.write_evaluation(audit_release("unfair", FEBRUARY, **settings)))
    assert (risk.status, risk.level) == ("not measured", get_risk(audit_release("unfair")).level)
    assert risk.status_reason.code == reason_code
    assert get_risk(dossier_directory.write_evaluation(audit_release("fair", MARCH))).status == "no longer observed"


def test_risk_closed_by_loosened_criterion_reports_it(dossier_directory):
    evaluation = audit_release("unfair", FEBRUARY, criteria={"fairness.equalized_odds": {"max": 0.5}})
    risk = get_risk(dossier_directory.write_evaluation(evaluation))
    assert risk.status_reason.find_all("risks_history.criterion_loosened")


def test_renamed_test_set_counts_as_remeasurement(empty_directory):
    empty_directory.write_evaluation(audit_table({"winter": make_release_table("unfair")}, **RELEASE_SETTINGS))
    evaluation = audit_table({"spring": make_release_table("fair")}, **RELEASE_SETTINGS)
    assert get_risk(empty_directory.write_evaluation(evaluation)).status == "no longer observed"


@pytest.mark.parametrize("seed", range(3))
def test_random_sequence_of_audits_preserves_every_risk_and_owner(dossier_directory, seed):
    rng = random.Random(seed)
    expected_owners = {}
    for date in (FEBRUARY, MARCH, FEBRUARY, MARCH):
        with dossier_directory.edit_sheet() as sheet:
            titles = [cell.value for cell in sheet.worksheet["B"][1:]]
            expected_owners = dict.fromkeys(titles) | expected_owners
            edited_title = rng.choice(titles)
            expected_owners[edited_title] = f"Team {rng.random()}"
            sheet.set_cells({"Owner": expected_owners[edited_title]}, edited_title)
        release = rng.choice(["fair", "unfair", "very unfair", "useless"])
        evaluation = dossier_directory.write_evaluation(audit_release(release, date))
        assert expected_owners.items() <= {(risk.title, risk.owner) for risk in evaluation.risks}


@pytest.mark.parametrize("data_measures", [[], ["diversity.category_size"]])
def test_smaller_test_set_neither_closes_nor_lowers_established_risk(dossier_directory, data_measures):
    measures = RELEASE_SETTINGS["only"] + data_measures
    risk = get_risk(
        dossier_directory.write_evaluation(audit_small_test_set(37, only=measures, parameters={"category_size": 200}))
    )
    assert bool(risk.findings) == bool(data_measures)
    assert (risk.is_open, risk.level) == (True, get_risk(audit_release("unfair")).level)
    assert risk.status_reason.code == "risks_history.underpowered"

    conclusive_evaluation = audit_release("fair", MARCH, only=measures)
    assert get_risk(dossier_directory.write_evaluation(conclusive_evaluation)).status == "no longer observed"


def test_provisional_risk_keeps_title_and_rating_while_verdict_is_inconclusive(empty_directory):
    settings = {"only": ["fairness.equalized_odds", "diversity.category_size"], "parameters": {"category_size": 200}}
    old_risk = get_risk(empty_directory.write_evaluation(audit_small_test_set(27, **settings)))
    assert (old_risk.provisional, old_risk.level) == (True, "high")
    assert audit_small_test_set(39, **settings).risks[0].title != old_risk.title

    evaluation = empty_directory.write_evaluation(audit_small_test_set(39, **settings))
    new_risk = get_risk(evaluation)
    assert (new_risk.level, new_risk.status, new_risk.has_current_description) == ("high", "unchanged", False)
    assert evaluation.comparison.risks == ()
    assert (
        get_risk(empty_directory.write_evaluation(audit_release("fair", MARCH, **settings))).status
        == "no longer observed"
    )


def test_insignificant_difference_changes_neither_likelihood_nor_status(empty_directory):
    evaluations = [audit_true_positive_count(count) for count in (550, 580)]
    assert [get_risk(evaluation).likelihood for evaluation in evaluations] == [4, 3]
    for evaluation in (*evaluations, *evaluations):
        stored_evaluation = empty_directory.write_evaluation(evaluation)
        assert get_risk(stored_evaluation).likelihood == 4
    assert (get_risk(stored_evaluation).status, stored_evaluation.comparison.risks) == ("unchanged", ())


def test_drift_in_insignificant_steps_is_detected(empty_directory):
    evaluations = [empty_directory.write_evaluation(audit_true_positive_count(count)) for count in (600, 550, 500)]
    assert [get_risk(evaluation).status for evaluation in evaluations] == ["new", "unchanged", "worse"]
    assert [get_risk(evaluation).likelihood for evaluation in evaluations] == [3, 3, 4]


def test_status_ignores_notion_that_is_not_judged(empty_directory):
    judge_by = {"measures": ["fairness.equal_opportunity"], "reason": "A missed positive is the harm"}
    # Equalizing the true positive rates widens the gap in the false positive rates from 0.15 to 0.4.
    for confusion in [(650, 350, 450, 550), (400, 600, 200, 800)]:
        table = make_confusion_table(a=(800, 200, 200, 800), b=confusion)
        evaluation = audit_table(table, **RELEASE_SETTINGS | {"only": ["fairness"], "judge_by": judge_by})
        risk = get_risk(empty_directory.write_evaluation(evaluation))
    assert (risk.status, risk.likelihood) == ("better", 2)


def test_undemonstrated_fairness_stays_open_until_its_checks_pass(empty_directory):
    evaluations = [audit_small_test_set(32), audit_small_test_set(39), audit_release("fair", MARCH)]
    risks = [get_risk(empty_directory.write_evaluation(item), "Fairness not demonstrated") for item in evaluations]
    assert [risk.status for risk in risks] == ["new", "unchanged", "no longer observed"]


def test_provisional_rating_by_earlier_verdict_rules_is_not_retained(empty_directory):
    empty_directory.write_evaluation(audit_small_test_set(27).with_changes(verdict_revision=1))
    assert get_risk(empty_directory.write_evaluation(audit_small_test_set(32))).status == "no longer observed"


def test_undersized_group_does_not_worsen_risk_whose_disparity_is_fixed(empty_directory):
    settings = RELEASE_SETTINGS | {"only": [*RELEASE_SETTINGS["only"], "diversity.category_size"]}
    for true_positive_count in (290, 400):
        table = make_confusion_table(a=(36, 9, 9, 36), b=(400, 100, 500 - true_positive_count, true_positive_count))
        evaluation = empty_directory.write_evaluation(audit_table(table, **settings))
    (risk,) = (risk for risk in evaluation.risks if risk.attributes == ("g",))
    assert risk.status == "unchanged"
