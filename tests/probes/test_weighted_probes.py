"""The probes with sample weights, repeated IDs, multiclass predictions and regression."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import get_measurement
from support.causal_simulation import simulate_hiring
from support.causal_strata import EFFECT_ON_TREATED, SIMPSON_TABLE, TOTAL_EFFECT, audit_effects, get_part_values

import square_ai

RATE_MEASURE_IDS = ["fairness.counterfactual", "robustness.missing_values", "robustness.lost_accuracy"]


def predict_hiring(features):
    return (features.x > 0.5).astype(int)


def measure_rates(table, **overrides):
    """Return the measurements with `missing_share` 1, under which the changed predictions are not random."""
    settings = {
        "label": "y",
        "prediction": "r",
        "sensitive": "g",
        "features": "x",
        "parameters": {"missing_share": 1},
        "counterfactual_predictions": {"g": "counterfactual"},
        "only": RATE_MEASURE_IDS,
    }
    return square_ai.evaluate(table, model=predict_hiring, **settings | overrides).measurements


@pytest.fixture(scope="module")
def table():
    table, counterfactual_features = simulate_hiring(800)
    labels = (table.x + table.n > 0).astype(int)
    return table.assign(r=predict_hiring, counterfactual=predict_hiring(counterfactual_features), y=labels)


def test_weighted_effects_equal_those_of_duplicated_rows_with_wider_intervals():
    weights = 1 + 3 * (SIMPSON_TABLE.z == "small") * SIMPSON_TABLE.r
    weighted_evaluation = audit_effects(SIMPSON_TABLE.assign(w=weights), weight="w")
    duplicated_evaluation = audit_effects(SIMPSON_TABLE.loc[SIMPSON_TABLE.index.repeat(weights)])
    for measure_id in (TOTAL_EFFECT, EFFECT_ON_TREATED):
        weighted = get_measurement(weighted_evaluation, measure_id, ["g"])
        duplicated = get_measurement(duplicated_evaluation, measure_id, ["g"])
        assert get_part_values(weighted) == pytest.approx(get_part_values(duplicated), abs=1e-5)
        assert np.ptp(weighted.parts[0].interval) > np.ptp(duplicated.parts[0].interval)


def test_weighted_rates_equal_weighted_averages(table):
    weights = np.where(table.index % 10, np.exp(table.x / 2), 0)
    # With `x` missing in every row, the model always predicts 0.
    added_errors = (table.y != 0).astype(int) - (table.y != table.r)
    row_values = [table.r != table.counterfactual, table.r == 1, added_errors]
    expected_rates = [np.average(values, weights=weights) for values in row_values]
    measurements = measure_rates(table.assign(w=weights), weight="w")
    assert [measurement.value for measurement in measurements] == pytest.approx(expected_rates)


def test_duplicated_rows_with_same_id_change_neither_values_nor_intervals(table):
    settings = {"causal_graph": {"z": ["g", "x"], "g": ["x"]}, "only": [*RATE_MEASURE_IDS, TOTAL_EFFECT]}
    original_measurements = measure_rates(table, **settings)
    duplicated_measurements = measure_rates(pd.concat([table.reset_index()] * 4), id="index", **settings)
    for original, duplicated in zip(original_measurements, duplicated_measurements, strict=True):
        assert duplicated.value == pytest.approx(original.value, abs=0.002)
        assert duplicated.interval == pytest.approx(original.interval, abs=0.003)


def test_regression_effects_under_confounding_have_adjusted_sign():
    table, _ = simulate_hiring(3000)
    table["r"] = 5000 + 100 * (table.g == "b") - 400 * table.z + 200 * table.n
    assert table.groupby("g").r.mean().diff()["b"] < -100
    evaluation = audit_effects(table, task="regression")
    total_effect = get_measurement(evaluation, TOTAL_EFFECT, ["g"])
    effect_on_treated = get_measurement(evaluation, EFFECT_ON_TREATED, ["g"])
    lower, upper = total_effect.interval
    assert 50 < lower < 100 < upper < 150
    assert get_part_values(total_effect) == pytest.approx({"a": 5000, "b": 5100}, abs=25)
    assert get_part_values(effect_on_treated) == pytest.approx({"a": -100, "b": 100}, abs=25)
    assert total_effect.remark.find_all("fairness.total_effect_on_mean")


def test_multiclass_effect_is_on_favorable_class_and_undefined_without_one():
    unfavorable_classes = np.where(SIMPSON_TABLE.index % 2, "same", "worse")
    table = SIMPSON_TABLE.assign(r=np.where(SIMPSON_TABLE.r, "cured", unfavorable_classes))
    binary_effect = get_measurement(audit_effects(SIMPSON_TABLE), TOTAL_EFFECT, ["g"])
    favorable_effect = get_measurement(audit_effects(table, favorable="cured"), TOTAL_EFFECT, ["g"])
    undefined_effect = get_measurement(audit_effects(table), TOTAL_EFFECT, ["g"])
    assert get_part_values(favorable_effect) == pytest.approx(get_part_values(binary_effect))
    assert undefined_effect.reason.code == "probes.effect_needs_favorable_class"
