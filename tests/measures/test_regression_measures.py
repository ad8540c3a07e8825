"""Measures of a regression, compared with scikit-learn and NumPy."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support.audit_builders import audit_table, get_finding, get_measurement, make_random_table


def make_regression_table(seed, label_offset=0.0):
    """Return a table whose predictions are 2 too high on average, and noisier, in group b."""
    rng, row_count = np.random.default_rng(seed), 2000
    groups = rng.choice(["a", "b"], row_count)
    labels = label_offset + rng.normal(0, 10, row_count)
    weights = rng.random(row_count)
    errors = rng.normal(np.where(groups == "b", 2.0, 0.0), np.where(groups == "b", 5, 3))
    return pd.DataFrame({"g": groups, "y": labels, "w": weights, "r": labels + errors})


@pytest.mark.parametrize(("label_offset", "weight_column"), [(0, None), (1e9, None), (50, "w")])
def test_regression_measures_match_reference_values(label_offset, weight_column):
    table = make_regression_table(6, label_offset)
    evaluation = audit_table(table, task="regression", weight=weight_column)
    weights = table[weight_column] if weight_column else np.ones(len(table))
    errors = table.r - table.y

    expected = {
        "mae": metrics.mean_absolute_error(table.y, table.r, sample_weight=weights),
        "rmse": metrics.root_mean_squared_error(table.y, table.r, sample_weight=weights),
        "r2": metrics.r2_score(table.y, table.r, sample_weight=weights),
        "mean_error": np.average(errors, weights=weights),
    }
    actual = {name: get_measurement(evaluation, f"correctness.{name}").value for name in expected}
    assert actual == pytest.approx(expected)

    def compute_disparity(values):
        return np.ptp([np.average(values[table.g == group], weights=weights[table.g == group]) for group in "ab"])

    parity = get_measurement(evaluation, "fairness.statistical_parity", ["g"], "max_min")
    accuracy_equality = get_measurement(evaluation, "fairness.overall_accuracy", ["g"], "max_min")
    calibration = get_measurement(evaluation, "fairness.calibration", ["g"])
    assert parity.value == pytest.approx(compute_disparity(table.r - label_offset), abs=1e-5)
    assert accuracy_equality.value == pytest.approx(compute_disparity(errors.abs()))
    assert calibration.value == pytest.approx(compute_disparity(errors))

    # Measures in the label's units have no default criterion.
    judged_ids = [finding.measure for finding in evaluation.findings]
    judged_model_ids = {name for name in judged_ids if name.startswith(("fairness.", "correctness."))}
    assert judged_model_ids == {"correctness.r2", "fairness.calibration"}


def test_disparity_in_label_units_is_judged_by_custom_criterion():
    criteria = {"fairness.calibration": {"max": 1.2}}
    evaluation = audit_table(make_regression_table(7), task="regression", criteria=criteria)
    assert get_finding(evaluation, "fairness.calibration").verdict == "fail"
    assert [(risk.attributes, risk.likelihood) for risk in evaluation.risks] == [(("g",), 3)]


def test_subgroup_search_detects_only_injected_error_increase():
    rng = np.random.default_rng(0)
    table = make_random_table(0)
    predictions = rng.lognormal(size=len(table))
    baseline_errors = pd.Series(rng.normal(size=len(table)))

    def search_subgroups(errors):
        rows = table.assign(y=predictions - errors, r=predictions)
        evaluation = audit_table(rows, task="regression", sensitive=["g", "h"], only="fairness.subgroups")
        return get_measurement(evaluation, "fairness.subgroups", ["g", "h"])

    assert search_subgroups(baseline_errors).parts == ()

    is_in_subgroup = (table.g == "a") & (table.h == "left")
    errors = baseline_errors * np.where(is_in_subgroup, 3, 1)
    measurement = search_subgroups(errors)
    assert measurement.parts[0].name == "g = a and h = left"
    assert measurement.value == pytest.approx(
        errors[is_in_subgroup].abs().mean() - errors[~is_in_subgroup].abs().mean()
    )


def test_local_law_144_scoring_rate_uses_predictions_as_scores():
    table = make_random_table(0)
    table["r"] = 100 * table.s
    evaluation = audit_table(
        table, label=None, task="regression", frameworks="nyc-ll144", only="fairness.ll144_scoring"
    )
    rates = (table.r > table.r.median()).groupby(table.g).mean()
    measurement = get_measurement(evaluation, "fairness.ll144_scoring", ["g"])
    assert measurement.value == pytest.approx(rates.min() / rates.max())
