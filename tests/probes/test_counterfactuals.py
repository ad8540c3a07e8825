"""Counterfactual fairness, compared with the true counterfactuals of a simulated causal model."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import get_finding, get_measurement
from support.causal_simulation import simulate_hiring
from support.causal_strata import get_part_values

import square_ai

COUNTERFACTUAL = "fairness.counterfactual"
GRAPH = {"z": ["g", "x"], "g": ["x", "c"], "n": []}


def predict_from_number(features):
    return (features.x + features.n > 0.5).astype(int)


def predict_from_category(features):
    return ((features.c == "High") + features.n > 0.5).astype(int)


def audit_model(table, model, **overrides):
    settings = {
        "prediction": "r",
        "sensitive": ["g"],
        "features": ["x", "c", "n"],
        "causal_graph": GRAPH,
        "only": [COUNTERFACTUAL],
    }
    return square_ai.evaluate(table.assign(r=model(table)), model=model, **settings | overrides)


def get_counterfactual_measurement(evaluation):
    return get_measurement(evaluation, COUNTERFACTUAL, ["g"])


@pytest.mark.parametrize("model", [predict_from_number, predict_from_category])
def test_counterfactual_rate_through_mediator_matches_true_rate(model):
    table, counterfactual_features = simulate_hiring(6000)
    true_rate = (model(table) != model(counterfactual_features)).mean()
    evaluation = audit_model(table, model)
    measurement = get_counterfactual_measurement(evaluation)
    lower, upper = measurement.interval
    assert measurement.value == pytest.approx(true_rate, abs=0.02)
    assert 0.1 < lower < true_rate < upper
    assert get_finding(evaluation, COUNTERFACTUAL).verdict == "observation"


def test_counterfactual_rate_of_model_on_non_descendant_is_zero():
    table, _ = simulate_hiring(3000)
    criteria = {COUNTERFACTUAL: {"max": 0.01}}
    evaluation = audit_model(table, lambda features: (features.n > 0).astype(int), criteria=criteria)
    finding = get_finding(evaluation, COUNTERFACTUAL)
    assert (finding.value, finding.verdict) == (0, "pass")


def test_counterfactual_rate_of_model_that_subtracts_group_effect_is_near_zero():
    def predict_from_residual(features):
        return (features.x - (features.g == "b") > 0).astype(int)

    table, _ = simulate_hiring(6000)
    measurement = get_counterfactual_measurement(audit_model(table, predict_from_residual, features=["x", "g"]))
    assert measurement.value < 0.03
    assert measurement.interval[0] == 0


def test_counterfactual_rate_through_mediator_chain_matches_true_rate():
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=6000)
    mediator_noise, feature_noise = rng.normal(size=(2, 6000))
    mediator = groups + mediator_noise
    table = pd.DataFrame({"g": groups, "m": mediator, "x": 2 * mediator + feature_noise})
    predictions_by_group = np.array([2 * (group + mediator_noise) + feature_noise > 2 for group in range(3)])
    true_rate = (predictions_by_group != predictions_by_group[0]).any(axis=0).mean()

    evaluation = audit_model(
        table, lambda features: (features.x > 2).astype(int), features=["x"], causal_graph={"g": "m", "m": "x"}
    )
    assert get_counterfactual_measurement(evaluation).value == pytest.approx(true_rate, abs=0.025)


@pytest.mark.parametrize(
    ("graph", "expected_code", "expected_arguments"),
    [
        (GRAPH | {"u": ["g", "x"]}, "probes.graph_mediator_confounded", {"mediator": "x", "confounders": ["u"]}),
        (
            {"g": ["u"], "u": ["x", "c"], "n": []},
            "probes.graph_mediator_unobserved",
            {"attribute": "g", "nodes": ["u"]},
        ),
        ({"g": ["x", "c"]}, "probes.graph_omits_features", {"features": ["n"]}),
        ({"x": ["c"], "n": []}, "probes.graph_omits_attribute", {"attribute": "g"}),
    ],
)
def test_unidentifiable_counterfactual_is_undefined_with_reason(graph, expected_code, expected_arguments):
    table, _ = simulate_hiring(300)
    evaluation = audit_model(table, predict_from_number, causal_graph=graph, unobserved=["u"])
    reason = get_counterfactual_measurement(evaluation).reason
    assert (reason.code, reason.arguments) == (expected_code, expected_arguments)


def test_counterfactual_measure_without_graph_is_skipped():
    table, _ = simulate_hiring(300)
    evaluation = audit_model(table, predict_from_number, causal_graph=None)
    assert not evaluation.measurements
    assert evaluation.unmeasured[0].supply.find_all("summaries.inputs_counterfactuals")


@pytest.fixture
def supplied_table():
    """Recorded predictions in `r`, and counterfactual ones in `first` and `second`. Group c is below `min_group`."""
    rows = [("a", 1, "yes", None)] * 70 + [("a", 0, "no", 1)] * 30 + [("b", 0, "no", 0)] * 50 + [("c", 1, "no", 0)] * 3
    return pd.DataFrame(rows, columns=["g", "r", "first", "second"])


def audit_supplied_predictions(table):
    settings = {"prediction": "r", "sensitive": ["g"], "counterfactual_predictions": {"g": ["first", "second"]}}
    return square_ai.evaluate(table, only=[COUNTERFACTUAL], **settings)


def test_supplied_predictions_are_counted_exactly_without_small_groups(supplied_table):
    measurement = get_counterfactual_measurement(audit_supplied_predictions(supplied_table))
    assert (measurement.numerator, measurement.denominator, measurement.sample) == (30, 150, None)
    assert get_part_values(measurement) == {"a": 0.3, "b": 0}


def test_supplied_predictions_that_are_not_classes_raise_error(supplied_table):
    with pytest.raises(square_ai.InputError) as error:
        audit_supplied_predictions(supplied_table.assign(second=0.37))
    assert error.value.code == "probes_errors.counterfactual_predictions_not_classes"
    assert error.value.message.arguments["column"] == "second"
