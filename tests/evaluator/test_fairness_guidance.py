"""The profiles of the fairness notions, the recommendation among them, and the conflicts between them."""

import pytest
from support.audit_builders import audit_table, make_confusion_table, make_error_free_table

from square_ai.measures import select_measures

FAIR_TABLE = make_confusion_table(a=(4000, 1000, 1000, 4000), b=(4000, 1000, 1000, 4000))


def test_every_notion_has_profile():
    guidance = audit_table(FAIR_TABLE, only="fairness").guidance
    profiles = {profile.measure: (profile.scope, profile.bias) for profile in guidance.notions}
    assert set(profiles) == {measure.id for measure in select_measures(("fairness",))}
    assert profiles["fairness.equalized_odds"] == ("group", "preserves")
    assert profiles["fairness.counterfactual"] == ("individual", "transforms")
    assert profiles["fairness.subgroups"] == ("subgroup", "preserves")


@pytest.mark.parametrize(
    ("labels_trusted", "harmful_error", "past_disparity", "notions"),
    [
        (True, "false_negative", False, ["equal_opportunity"]),
        (True, "false_positive", False, ["predictive_equality"]),
        (True, "both", True, ["statistical_parity", "equalized_odds"]),
        (False, "both", False, ["statistical_parity"]),
    ],
)
def test_recommendation_follows_context_and_is_valid_judge_by(labels_trusted, harmful_error, past_disparity, notions):
    context = {"labels_trusted": labels_trusted, "harmful_error": harmful_error, "past_disparity": past_disparity}
    guidance = audit_table(FAIR_TABLE, context=context, only="fairness").guidance
    recommended_ids = guidance.recommendation.measures
    assert recommended_ids == tuple(f"fairness.{notion}" for notion in notions)

    biases = {profile.measure: profile.bias for profile in guidance.notions}
    assert (biases[recommended_ids[0]] == "preserves") == (labels_trusted and not past_disparity)

    findings = audit_table(FAIR_TABLE, judge_by={"measures": recommended_ids}, only="fairness").findings
    assert {finding.measure for finding in findings if finding.verdict == "pass"} == set(recommended_ids)


def test_equal_base_rates_give_no_conflict():
    assert audit_table(FAIR_TABLE).guidance.conflicts == ()


def test_unequal_base_rates_give_conflict_with_implied_rates():
    table = make_confusion_table(a=(4000, 1000, 1000, 4000), b=(6400, 1600, 400, 1600))
    (conflict,) = audit_table(table).guidance.conflicts
    (implication,) = conflict.statement.find_all("guidance.implied_predictive_values")
    assert implication.arguments["selection_rates"] == [0.5, 0.32]
    assert implication.arguments["predictive_values"] == [0.8, 0.5]


def test_error_free_model_has_no_conflict_with_conditional_use_accuracy():
    (conflict,) = audit_table(make_error_free_table(a=(600, 1000), b=(200, 1000))).guidance.conflicts
    assert conflict.measures == ("fairness.equalized_odds", "fairness.statistical_parity")


def test_unequal_base_rates_give_conflict_between_calibration_and_balance():
    table = make_confusion_table(a=(800, 200, 200, 800), b=(1280, 80, 320, 320))
    table["s"] = 0.2 + 0.6 * table.r
    (conflict,) = audit_table(table, prediction=None, score="s", only="fairness").guidance.conflicts
    assert conflict.measures[0] == "fairness.well_calibration"

    negative_mean, positive_mean = table.groupby("y").s.mean()
    expected_means = [round(rate * positive_mean + (1 - rate) * negative_mean, 3) for rate in (0.5, 0.32)]
    (explanation,) = conflict.statement.find_all("guidance.calibration_excludes_balance")
    assert explanation.arguments["group_means"] == expected_means
