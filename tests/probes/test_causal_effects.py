"""The total effect and the effect on the treated, on tables whose effects are known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference
from support.audit_builders import get_finding, get_measurement
from support.causal_strata import (
    EFFECT_ON_TREATED,
    SIMPSON_TABLE,
    TOTAL_EFFECT,
    audit_effects,
    get_part_values,
    make_stratified_table,
)

import square_ai


def get_total_effect(evaluation):
    return get_measurement(evaluation, TOTAL_EFFECT, ["g"])


def test_total_effect_under_simpsons_paradox_has_adjusted_sign():
    total_effect = get_total_effect(audit_effects(SIMPSON_TABLE))
    rate_as_a = (357 * 81 / 87 + 343 * 192 / 263) / 700
    rate_as_b = (357 * 234 / 270 + 343 * 55 / 80) / 700
    assert get_part_values(total_effect) == pytest.approx({"a": rate_as_a, "b": rate_as_b}, abs=1e-6)
    assert total_effect.value == pytest.approx(rate_as_a - rate_as_b, abs=1e-6)
    assert total_effect.sample is None

    (remark,) = total_effect.remark.find_all("fairness.total_effect_on_rate")
    assert (remark.arguments["higher_group"], remark.arguments["higher_value"]) == (["a"], 0.83)
    assert remark.arguments["event"].code == "summaries.positive_prediction"
    assert (remark.arguments["higher_observed_value"], remark.arguments["lower_observed_value"]) == (0.78, 0.83)
    adjustment = total_effect.assumptions[1]
    assert (adjustment.code, adjustment.arguments) == ("probes.effect_adjusted_by_strata", {"columns": ["z"]})


def test_effect_on_treated_under_simpsons_paradox_has_adjusted_sign():
    measurement = get_measurement(audit_effects(SIMPSON_TABLE), EFFECT_ON_TREATED, ["g"])
    effect_on_a = (273 - 87 * 234 / 270 - 263 * 55 / 80) / 350
    effect_on_b = (289 - 270 * 81 / 87 - 80 * 192 / 263) / 350
    assert get_part_values(measurement) == pytest.approx({"a": effect_on_a, "b": effect_on_b}, abs=1e-6)


@pytest.mark.parametrize(("added_per_thousand", "expected_verdict"), [(0, "pass"), (200, "fail")])
def test_effect_verdict_with_confounded_gap_fails_only_if_attribute_is_cause(added_per_thousand, expected_verdict):
    table = make_stratified_table(
        (0, "a", 800, 4000),
        (0, "b", 200 + added_per_thousand, 1000),
        (1, "a", 700, 1000),
        (1, "b", 2800 + 4 * added_per_thousand, 4000),
    )
    evaluation = audit_effects(table, criteria={TOTAL_EFFECT: {"max": 0.1}, EFFECT_ON_TREATED: {"max": 0.1}})
    for measure_id in (TOTAL_EFFECT, EFFECT_ON_TREATED):
        measurement = get_measurement(evaluation, measure_id, ["g"])
        assert measurement.value == pytest.approx(added_per_thousand / 1000, abs=1e-6)
        assert get_finding(evaluation, measure_id).verdict == expected_verdict


def test_total_effect_without_confounder_equals_fairlearn_parity_difference():
    total_effect = get_total_effect(audit_effects(SIMPSON_TABLE, {"g": ["z", "r"], "z": ["r"]}))
    expected = demographic_parity_difference(SIMPSON_TABLE.r, SIMPSON_TABLE.r, sensitive_features=SIMPSON_TABLE.g)
    assert total_effect.value == pytest.approx(expected)


def test_total_effect_from_score_and_cutoff_equals_effect_from_prediction():
    scored_table = SIMPSON_TABLE.assign(s=SIMPSON_TABLE.r * 0.5 + 0.2).drop(columns="r")
    evaluation = audit_effects(scored_table, {"z": ["g", "s"], "g": ["s"]}, prediction=None, score="s", cutoff=0.7)
    assert get_total_effect(evaluation) == get_total_effect(audit_effects(SIMPSON_TABLE))


@pytest.mark.parametrize(
    ("graph", "expected_code", "expected_arguments"),
    [
        ({"u": ["g", "r"], "g": ["r"]}, "probes.graph_attribute_confounded", {"attribute": "g", "confounders": ["u"]}),
        ({"g": ["z"], "z": ["g", "r"]}, "probes.graph_has_cycle", {"cycle": "z → g → z"}),
        ({"z": ["r"]}, "probes.graph_omits_attribute", {"attribute": "g"}),
        ({"z": ["g"]}, "probes.graph_prediction_has_no_causes", {}),
        ({"z": ["r"], "r": ["g"]}, "probes.graph_prediction_causes_attribute", {"attribute": "g"}),
    ],
)
def test_unidentifiable_effect_is_undefined_with_reason(graph, expected_code, expected_arguments):
    measurements = audit_effects(SIMPSON_TABLE, graph, unobserved=["u"]).measurements
    assert len(measurements) == 2
    for measurement in measurements:
        assert measurement.value is None
        assert (measurement.reason.code, measurement.reason.arguments) == (expected_code, expected_arguments)


@pytest.mark.parametrize(
    ("graph", "is_adjusted"),
    [
        ({"u": ["g", "z"], "z": ["r"], "g": ["r"]}, True),
        ({"u": ["g", "z"], "v": ["z", "r"], "g": ["r"]}, False),  # Adjusting for the collider would open a path.
        ({"z": ["g"], "g": ["r"]}, False),
    ],
)
def test_adjustment_includes_node_only_if_it_blocks_backdoor_path(graph, is_adjusted):
    rates = get_part_values(get_total_effect(audit_effects(SIMPSON_TABLE, graph, unobserved=["u", "v"])))
    assert (rates["a"] > rates["b"]) == is_adjusted


def test_effects_without_covariate_overlap_are_undefined():
    z = np.random.default_rng(0).normal(size=2000)
    continuous_table = pd.DataFrame({"z": z, "g": np.where(z > 0, "a", "b"), "r": (z > 0.3).astype(int)})
    discrete_table = make_stratified_table((0, "a", 20, 100), (1, "b", 60, 100))
    for table in (continuous_table, discrete_table):
        reasons = [measurement.reason for measurement in audit_effects(table).measurements]
        assert [(reason.code, reason.arguments) for reason in reasons] == [
            ("probes.no_overlap", {"columns": ["z"]})
        ] * 2


def test_total_effect_with_omitted_group_is_inconclusive_unless_group_is_exempt():
    balanced_cells = [(stratum, group, 1000, 2000) for stratum, group in product((0, 1), "ab")]
    table = make_stratified_table(*balanced_cells, (0, "c", 50, 100))
    criteria = {TOTAL_EFFECT: {"max": 0.1}}
    without_exemption = audit_effects(table, criteria=criteria)
    with_exemption = audit_effects(table, criteria=criteria, columns={"g": {"exempt": {"c": "New"}}})
    assert get_finding(without_exemption, TOTAL_EFFECT).verdict == "inconclusive"
    assert get_finding(with_exemption, TOTAL_EFFECT).verdict == "pass"


def test_total_effect_omits_groups_with_suppressed_cell():
    large_cells = [("x", group, 400, 1000) for group in "abcd"]
    small_cells = [("y", "a", 10, 20), ("y", "b", 10, 25), ("y", "c", 10, 30), ("y", "d", 1, 2)]
    table = make_stratified_table(*large_cells, *small_cells)
    evaluation = audit_effects(table, sensitive=["g", "z"], only=["fairness"])
    cells = get_measurement(evaluation, "fairness.statistical_parity", ["g", "z"], "max_min").groups
    suppressed_groups = {cell.group[0] for cell in cells if cell.withheld}
    assert len(suppressed_groups) == 2
    assert set(get_part_values(get_total_effect(evaluation))) == set("abcd") - suppressed_groups


def test_graph_node_without_column_raises_error_suggesting_unobserved():
    with pytest.raises(square_ai.InputError) as error:
        audit_effects(SIMPSON_TABLE, {"talent": ["g", "r"]})
    arguments = error.value.message.arguments
    assert error.value.code == "preprocessing_errors.missing_column"
    assert (arguments["column"], arguments["hint"].code) == ("talent", "probes_errors.unobserved_node_hint")
