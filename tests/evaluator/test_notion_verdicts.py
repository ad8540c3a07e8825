"""Every group fairness notion passes on equal groups, fails on a disadvantaged one, and passes if that is exempt."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import audit_compas, audit_table, get_finding, make_confusion_table

GAP_NOTIONS = [
    "statistical_parity",
    "equalized_odds",
    "conditional_use_accuracy",
    "overall_accuracy",
    "equal_opportunity",
    "predictive_equality",
    "predictive_parity",
    "total",
    "conditional_statistical_parity",
    "calibration",
    "well_calibration",
    "balance_positive",
    "balance_negative",
    "subgroups",
]
CRITERIA = {f"fairness.{notion}": {"max": 0.1} for notion in GAP_NOTIONS} | {
    "fairness.treatment_equality": {"max": 0.5},
    "fairness.impact_ratio": {"min": 0.8},
    "fairness.worst_off": {"min": 0.4},
}
CALIBRATED_CELLS = (2000, 500, 500, 2000)
DISADVANTAGED_CELLS = (2400, 30, 2300, 30)


def make_stratified_table(**cells_by_group):
    """Return two strata `k` that each have every group's (TN, FP, FN, TP), with a score `s` of 0.2 or 0.8."""
    stratum = make_confusion_table(**cells_by_group)
    table = pd.concat([stratum.assign(k="u"), stratum.assign(k="v")], ignore_index=True)
    return table.assign(s=0.2 + 0.6 * table.r)


def audit_all_notions(table, **settings):
    return audit_table(table, score="s", strata="k", favorable=1, criteria=CRITERIA, only="fairness", **settings)


def get_verdicts(evaluation):
    return {measure_id: get_finding(evaluation, measure_id).verdict for measure_id in CRITERIA}


def test_equal_groups_pass_every_notion():
    evaluation = audit_all_notions(make_stratified_table(a=CALIBRATED_CELLS, b=CALIBRATED_CELLS))
    assert get_verdicts(evaluation) == dict.fromkeys(CRITERIA, "pass")


def test_disadvantaged_group_fails_every_notion_and_opens_one_risk():
    evaluation = audit_all_notions(make_stratified_table(a=CALIBRATED_CELLS, b=CALIBRATED_CELLS, c=DISADVANTAGED_CELLS))
    assert get_verdicts(evaluation) == dict.fromkeys(CRITERIA, "fail")
    assert len(evaluation.risks) == 1
    (extremes,) = get_finding(evaluation, "fairness.balance_positive").statement.find_all("measures.extreme_groups")
    assert extremes.arguments["highest"].arguments == {"group": ["a"], "estimate": "0.680", "row_count": 5000}


def test_compas_disparity_that_fails_ten_notions_opens_one_risk():
    notions = [
        "statistical_parity",
        "equalized_odds",
        "equal_opportunity",
        "predictive_equality",
        "total",
        "balance_positive",
        "balance_negative",
        "treatment_equality",
        "subgroups",
    ]
    criteria = {f"fairness.{notion}": {"max": 0.01} for notion in notions} | {"fairness.impact_ratio": {"min": 0.9}}
    evaluation = audit_compas(sensitive=["race"], criteria=criteria, only="fairness")
    assert len({finding.measure for finding in evaluation.findings if finding.verdict == "fail"}) == 10
    assert len(evaluation.risks) == 1


def test_exempt_group_affects_measurements_but_no_verdict():
    exempt_cells = tuple(count // 10 for count in DISADVANTAGED_CELLS)
    table = make_stratified_table(a=CALIBRATED_CELLS, b=CALIBRATED_CELLS, c=exempt_cells)
    evaluation = audit_all_notions(table, columns={"g": {"exempt": {"c": "A pilot"}}})
    assert get_verdicts(evaluation) == dict.fromkeys(CRITERIA, "pass")
    assert {get_finding(evaluation, measure_id).notes[-1].arguments["reason"] for measure_id in CRITERIA} == {"A pilot"}
    (impact_ratio,) = (entry for entry in evaluation.measurements if entry.measure == "fairness.impact_ratio")
    assert impact_ratio.value == pytest.approx(6 / 476 / 0.5)


def test_missing_scores_prevent_pass_only_of_score_based_notions():
    table = make_stratified_table(a=CALIBRATED_CELLS, b=CALIBRATED_CELLS)
    table["s"] = table.s.mask((table.g == "b") & (np.arange(len(table)) % 4 == 0))
    verdicts = get_verdicts(audit_all_notions(table))
    assert {measure_id for measure_id, verdict in verdicts.items() if verdict != "pass"} == {
        "fairness.calibration",
        "fairness.well_calibration",
        "fairness.balance_positive",
        "fairness.balance_negative",
    }
