"""The differences between two audits."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binomtest
from support.audit_builders import audit_table, make_confusion_table
from support.register_builders import RELEASE_SETTINGS, audit_release, make_release_table

from square_ai import compare, sign

pytestmark = pytest.mark.usefixtures("fixed_audit_date")

EQUALIZED_ODDS = "fairness.equalized_odds"


def list_gap_directions(diff):
    return [change.direction for change in diff.shifts if change.measure == EQUALIZED_ODDS and not change.group]


def audit_with_max_gap(release, max_gap, date="2027-01-10"):
    return audit_release(release, date, criteria=RELEASE_SETTINGS["criteria"] | {EQUALIZED_ODDS: {"max": max_gap}})


def test_repeated_audit_has_no_changes():
    diff = compare(audit_release("unfair"), audit_release("unfair", "2027-02-01"))
    assert (diff.changes, diff.verdicts, diff.shifts, diff.untested) == ((), (), (), 0)


def test_fixed_disparity_changes_verdict_gap_and_group_rate():
    diff = compare(audit_release("unfair"), audit_release("fair"))
    assert [(change.measure, change.old, change.new) for change in diff.verdicts] == [(EQUALIZED_ODDS, "fail", "pass")]
    (rate_change,) = (change for change in diff.shifts if change.group)
    assert (rate_change.group, rate_change.old, rate_change.new) == (("b",), 0.55, 0.8)
    assert rate_change.old_interval == pytest.approx(tuple(binomtest(550, 1000).proportion_ci()), abs=2e-3)
    assert list_gap_directions(diff) == ["better"]


def test_introduced_disparity_has_direction_worse():
    assert list_gap_directions(compare(audit_release("fair"), audit_release("unfair"))) == ["worse"]


def test_independent_samples_of_one_system_rarely_differ_significantly():
    rng = np.random.default_rng(0)
    evaluations = []
    for _ in range(10):
        cells = {group: rng.multinomial(400, [0.4, 0.1, 0.2, 0.3]) for group in "ab"}
        evaluations.append(audit_table(make_confusion_table(**cells), only=[EQUALIZED_ODDS, "correctness.accuracy"]))
    significant_counts = [len(compare(old, new).shifts) for old, new in combinations(evaluations, 2)]
    estimate_count = 6  # accuracy, the gap, and two rates for each group
    assert np.mean(significant_counts) / estimate_count < 0.025


@pytest.mark.parametrize(
    ("old_criterion", "new_criterion", "warning_code"),
    [
        ({"max": 0.1}, {"max": 0.3}, "comparison.criterion_loosened"),
        ({"max": 0.3}, {"max": 0.1}, None),
        ({"max": 0.1}, None, "comparison.criterion_removed"),
        ({"max": 0.1, "max_ratio": 1.2}, {"max": 0.1}, "comparison.criterion_loosened"),
        ({"max": 0.1}, [{"max": 0.1}, {"max": 0.3, "attributes": ["g"]}], "comparison.criterion_loosened"),
    ],
)
def test_criterion_change_has_warning_only_if_loosened(old_criterion, new_criterion, warning_code):
    old = audit_release("unfair", criteria={EQUALIZED_ODDS: old_criterion})
    new = audit_release("unfair", criteria={EQUALIZED_ODDS: new_criterion})
    (change,) = compare(old, new).changes
    assert (change.kind, change.measure) == ("criterion", EQUALIZED_ODDS)
    assert (change.warning.code if change.warning else None) == warning_code


@pytest.mark.parametrize(
    ("overrides", "subject", "warning_code"),
    [
        ({"where": "age > 20"}, "data.data.where", "comparison.affects_rows"),
        ({"columns": {"age": {"bands": [50]}}}, "columns.age.bands", "comparison.affects_groups"),
        ({"cutoff": 0.6}, "cutoff", "comparison.affects_predictions"),
        ({"system": {"name": "Screening", "impact": 2}}, "system.impact", "comparison.impact_lowered"),
        ({"risk_criteria": {"appetite": "high"}}, "risk_criteria.appetite", "comparison.appetite_raised"),
        ({"risk_criteria": {"matrix": [["low"] * 5] * 5}}, "risk_criteria.matrix", "comparison.matrix_lowered"),
    ],
)
def test_setting_change_that_can_improve_results_has_warning(overrides, subject, warning_code):
    table = make_release_table("unfair").rename(columns={"r": "s"})
    table["age"] = table.index % 60 + 18
    settings = RELEASE_SETTINGS | {
        "prediction": None,
        "score": "s",
        "cutoff": 0.5,
        "sensitive": "age",
        "columns": {"age": {"bands": [40]}},
    }
    diff = compare(audit_table(table, **settings), audit_table(table, **settings | overrides))
    assert [(change.subject, change.warning.code) for change in diff.changes_with_warnings] == [(subject, warning_code)]


def test_terminal_and_dossier_show_loosened_criterion_and_changed_gap(run_command, tmp_path):
    (tmp_path / "old.json").write_text(audit_release("unfair").to_json(), encoding="utf-8")
    (tmp_path / "new.json").write_text(audit_with_max_gap("very unfair", 0.7).to_json(), encoding="utf-8")
    compare_status, output = run_command("compare", "old.json", "new.json")
    render_status, _ = run_command("render", "new.json", "--against", "old.json", "-o", "out", "--format", "html")
    assert (compare_status, render_status) == (0, 0)
    for text in (output, (tmp_path / "out" / "dossier.html").read_text(encoding="utf-8")):
        assert [phrase for phrase in ("Loosened", "0.250", "0.500", "worse") if phrase not in text] == []

    missing_file_status, _ = run_command("compare", "old.json", "absent.json")
    assert missing_file_status == 2


def test_insignificant_changes_of_main_estimates_are_reported():
    settings = {"only": [EQUALIZED_ODDS, "correctness"], "favorable": 1}
    old = audit_table(make_confusion_table(a=(40, 10, 10, 40), b=(40, 10, 21, 29)), **settings)
    new = audit_table(make_confusion_table(a=(40, 10, 10, 40), b=(40, 10, 17, 33)), **settings)
    diff = compare(old, new)
    values = {
        (change.measure, change.group): (change.old, change.new) for change in diff.within_noise if not change.direction
    }
    assert values["correctness.accuracy", None] == pytest.approx((149 / 200, 153 / 200))
    assert values[EQUALIZED_ODDS, None] == pytest.approx((11 / 50, 7 / 50))
    assert values[EQUALIZED_ODDS, ("b",)] == pytest.approx((29 / 50, 33 / 50))
    assert diff.shifts == ()
    assert diff.risks == ()
    assert "Accuracy, in data: 0.745 (" in str(diff)


def test_comparison_after_drafts_is_against_signed_edition(dossier_directory, make_key_pair, run_command):
    status, _ = run_command("compare", dossier_directory.path)
    assert status == 2

    private_key_path, public_key_path = make_key_pair()
    sign(dossier_directory.path, private_key_path, "Internal audit", formats=["json"])
    for date in ("2027-02-01", "2027-02-02"):
        dossier_directory.write_evaluation(audit_with_max_gap("unfair", 0.5, date))
    _, output = run_command("compare", dossier_directory.path)
    assert output.startswith("Since the signed audit of 2027-01-10")
    assert "Loosened" in output

    status, output = run_command("verify", dossier_directory.path, "--key", public_key_path)
    (signed_directory,) = (dossier_directory.path / "signed").iterdir()
    assert status == 1
    assert str(signed_directory) in output


def test_headline_makes_no_claim_about_unhashed_data():
    diff = compare(audit_release("unfair"), audit_release("fair"))
    assert diff.headline.endswith("noise and the settings and criteria are the same.")
    assert diff.unhashed == ("data",)


def test_change_of_long_list_shows_only_distinct_items():
    old = audit_release("unfair", missing=list("cdefghij"))
    new = audit_release("unfair", missing=list("cdefghi"))
    (change,) = compare(old, new).changes
    assert change.old.code == "comparison.distinct_and_shared_items"
    assert change.old.arguments == {"items": '["j"]', "shared_count": 7}
    assert (change.new.code, change.new.arguments) == ("comparison.shared_items", {"shared_count": 7})
