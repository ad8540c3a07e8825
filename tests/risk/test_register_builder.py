"""The risks that the findings of one audit open: their identity, rating, cause and treatments."""

import pytest
from support.audit_builders import audit_table, get_finding, make_confusion_table, make_error_free_table

BASELINE_CELLS = (4000, 1000, 1000, 4000)


def audit_single_risk(table, **settings):
    """Audit `table`, and return its only risk."""
    (risk,) = audit_table(table, favorable=1, **settings).risks
    return risk


def test_disparity_detected_by_three_notions_is_one_risk():
    evaluation = audit_table(make_confusion_table(a=BASELINE_CELLS, b=(4800, 200, 3000, 2000)), favorable=1)
    (risk,) = evaluation.risks
    failed_ids = {finding.id for finding in evaluation.findings if finding.verdict == "fail"}
    # The selection rates also violate the warning level on the impact ratio.
    (impact_ratio,) = (finding for finding in evaluation.findings if finding.measure == "fairness.impact_ratio")
    assert set(risk.findings) == failed_ids | {impact_ratio.id}
    assert (len(failed_ids), risk.affected, risk.owner) == (3, (("b",),), None)
    assert risk.effect.arguments["groups"] == [["b"]]
    assert {"change the likelihood", "change the consequences"} <= {treatment.option for treatment in risk.treatments}


def test_risk_id_depends_only_on_harm_and_attribute():
    table = make_error_free_table(a=(600, 1000), b=(200, 1000))
    risk_id = audit_single_risk(table).id
    assert audit_single_risk({"later": make_error_free_table(x=(40, 80), z=(4000, 8000))}).id == risk_id
    assert audit_single_risk(table.rename(columns={"g": "h"}), sensitive="h").id != risk_id


@pytest.mark.parametrize(("percent_a", "percent_b", "likelihood"), [(57, 43, 3), (61, 39, 4), (66, 34, 5), (12, 5, 4)])
@pytest.mark.parametrize("scale", [100, 400])
def test_likelihood_on_many_rows_depends_on_effect_size(percent_a, percent_b, likelihood, scale):
    table = make_error_free_table(a=(percent_a * scale, 100 * scale), b=(percent_b * scale, 100 * scale))
    assert audit_single_risk(table, only="fairness").likelihood == likelihood


def test_likelihood_follows_widest_gap_when_another_pair_is_more_significant():
    evaluation = audit_table(make_error_free_table(a=(11400, 20000), b=(8600, 20000), c=(15, 150)), favorable=1)
    assert get_finding(evaluation, "fairness.statistical_parity").disparity.lower == ("b",)
    assert evaluation.risks[0].likelihood == 5


def test_consequence_and_level_require_impact_setting():
    table = make_error_free_table(a=(630, 1000), b=(370, 1000))
    unrated_risk = audit_single_risk(table)
    assert (unrated_risk.consequence, unrated_risk.level) == (None, None)
    assert unrated_risk.response.code == "risks.declare_impact"
    levels = [audit_single_risk(table, system={"impact": impact}).level for impact in range(1, 6)]
    assert levels == ["low", "medium", "high", "high", "critical"]


def test_undersized_group_with_disparity_is_cited_as_cause_and_rates_higher():
    risk_without_disparity = audit_single_risk(make_error_free_table(a=(2500, 5000), b=(30, 60)))
    evaluation = audit_table(make_error_free_table(a=(2500, 5000), b=(5, 60)), favorable=1)
    (risk,) = evaluation.risks
    size_finding = get_finding(evaluation, "diversity.category_size")
    assert risk_without_disparity.likelihood < risk.likelihood
    assert size_finding.id in risk.findings
    assert (risk.cause.code, risk.cause.arguments["groups"]) == ("risks.cause_established_link", [["b"]])
    assert size_finding.id in risk.cause.arguments["finding_ids"]


def test_undersized_group_is_not_cited_as_cause_of_another_groups_disparity():
    risk = audit_single_risk(make_error_free_table(a=(2500, 5000), b=(1000, 5000), c=(30, 60)))
    assert (risk.cause.code, risk.cause.arguments) == ("risks.cause_unknown_for_groups", {"groups": [["b"]]})


def test_same_gap_on_smaller_test_set_gives_provisional_risk():
    large_set_risk = audit_single_risk(make_error_free_table(a=(6000, 10000), b=(4500, 10000)))
    small_set_risk = audit_single_risk(make_error_free_table(a=(240, 400), b=(180, 400)))
    assert (large_set_risk.provisional, small_set_risk.provisional) == (False, True)
    assert (small_set_risk.id, small_set_risk.likelihood) == (large_set_risk.id, large_set_risk.likelihood)


def test_missing_values_in_several_columns_are_one_risk_whose_event_names_the_worst():
    table = make_confusion_table(a=BASELINE_CELLS, b=BASELINE_CELLS)
    feature = table.index.to_series() % 7
    table = table.assign(**{f"x{percent}": feature.mask(table.index % 100 < percent) for percent in (15, 30, 20)})
    risk = audit_single_risk(table)
    assert (risk.harm, risk.likelihood, len(risk.findings)) == ("missing data", 3, 4)
    (location,) = risk.event.find_all("risks.column_location")
    assert location.arguments["attributes"] == ["x30"]


@pytest.mark.parametrize("positive_cells", [(40000, 60000), (55000, 45000)], ids=["one rate", "both rates"])
def test_disparity_in_second_rate_does_not_lower_likelihood(positive_cells):
    table = make_confusion_table(a=(8700, 1300, 40000, 60000), b=(9850, 150, *positive_cells))
    assert audit_single_risk(table, only="fairness.equalized_odds").likelihood == 5


def test_affected_groups_include_those_worse_off_in_second_rate():
    table = make_confusion_table(a=(1400, 600, 200, 1800), b=(1400, 600, 800, 1200), c=(45, 0, 5, 45))
    assert audit_single_risk(table, only="fairness.equalized_odds").affected == (("b",), ("c",))


def test_rate_over_one_row_gives_no_risk_of_its_own():
    table = make_confusion_table(a=(9800, 100, 10, 90), c=(1980, 20, 1, 0))
    risk = audit_single_risk(table, only="fairness.equalized_odds")
    assert (risk.harm, risk.likelihood, risk.provisional) == ("fairness not demonstrated", 2, True)


@pytest.mark.parametrize(
    ("row_count", "first_code"), [(80, "risks.collect_rows"), (400, "risks.retrain_without_proxies")]
)
def test_data_collection_is_first_treatment_only_for_undersized_group(row_count, first_code):
    evaluation = audit_table(make_error_free_table(a=(4000, 5000), b=(row_count // 10, row_count)), favorable=1)
    actions = [treatment.action for treatment in evaluation.risks[0].treatments]
    assert actions[0].find_all(first_code)
    (instruction,) = (message for action in actions for message in action.find_all("risks.collect_rows"))
    assert instruction.arguments["groups"].arguments["groups"] == [["b"]]


def test_treatment_names_sensitive_attribute_that_is_model_input():
    table = make_error_free_table(a=(400, 500), b=(100, 500))
    evaluation = audit_table(table, features=["g"], only=["fairness.statistical_parity"])
    (action,) = evaluation.risks[0].treatments[0].action.find_all("risks.retrain_without_attributes")
    assert (action.code, action.arguments) == ("risks.retrain_without_attributes", {"attributes": ["g"]})


def test_cause_and_treatments_name_affected_group_and_not_another_undersized_one():
    # Group b has the established gap. Group c is undersized, and may be worse off in another notion.
    table = make_confusion_table(a=(4000, 1000, 1000, 4000), b=(4800, 200, 3000, 2000), c=(20, 10, 5, 25))
    risk = audit_single_risk(table)
    assert risk.affected == (("b",),)
    for message in (risk.cause, *(treatment.action for treatment in risk.treatments)):
        assert "“b”" in message
        assert "“c”" not in message


def test_cause_of_gap_in_regression_names_extreme_groups():
    table = make_error_free_table(a=(500, 1000), b=(500, 1000), c=(500, 1000))
    table = table.assign(y=table.index / 10, r=table.index / 10 + table.g.map({"a": 0, "b": -9, "c": -1}))
    table["r"] += table.index % 3
    criteria = {"fairness.calibration": {"max": 2}}
    (risk,) = audit_table(table, task="regression", only=["fairness.calibration"], criteria=criteria).risks
    assert sorted(risk.cause.arguments["groups"]) == [["a"], ["b"]]
