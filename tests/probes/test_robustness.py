"""Robustness of models whose response has a closed form, and the interface to the model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support.audit_builders import get_finding, get_measurement
from support.causal_simulation import simulate_hiring

import square_ai

NOISE = "robustness.noise"
MISSING_VALUES = "robustness.missing_values"
SWAPPED_CATEGORIES = "robustness.swapped_categories"
LOST_ACCURACY = "robustness.lost_accuracy"


def predict_by_sign(features):
    return (features.n > 0).astype(int)


def make_random_model():
    rng = np.random.default_rng(0)
    return lambda features: rng.integers(2, size=len(features))


def audit_robustness(table, model, **overrides):
    settings = {"label": "y", "prediction": "r", "features": ["n", "c"], "only": ["robustness"]}
    return square_ai.evaluate(table, model=model, **settings | overrides)


def assert_within_three_standard_errors(measurement, true_rate):
    standard_error = np.sqrt(true_rate * (1 - true_rate) / measurement.denominator)
    assert abs(measurement.value - true_rate) < 3 * standard_error


@pytest.fixture(scope="module")
def table():
    table, _ = simulate_hiring(6000)
    return table.assign(y=predict_by_sign, r=predict_by_sign)


def test_change_rates_of_threshold_on_normal_feature_match_closed_form(table):
    evaluation = audit_robustness(table, predict_by_sign, parameters={"noise_scale": 0.5, "missing_share": 0.2})
    noise = get_measurement(evaluation, NOISE)
    assert_within_three_standard_errors(noise, np.arctan(0.5) / np.pi)
    assert_within_three_standard_errors(get_measurement(evaluation, MISSING_VALUES), 0.2 / 2)
    assert get_measurement(evaluation, SWAPPED_CATEGORIES).value == 0
    assert get_measurement(evaluation, LOST_ACCURACY).value == noise.value
    assert [part.name for part in noise.parts] == ["n"]
    assert get_finding(evaluation, LOST_ACCURACY, []).verdict == "observation"


def test_category_swap_always_selects_another_category(table):
    def predict_by_category(features):
        return (features.c == "High").astype(int)

    rows = table.assign(r=predict_by_category)
    evaluation = audit_robustness(rows, predict_by_category, parameters={"swapped_share": 1})
    assert get_measurement(evaluation, SWAPPED_CATEGORIES).value == 1
    assert get_measurement(evaluation, NOISE).value == 0


def test_robustness_of_constant_model_passes(table):
    criteria = {measure_id: {"max": 0.01} for measure_id in (NOISE, MISSING_VALUES, SWAPPED_CATEGORIES, LOST_ACCURACY)}
    evaluation = audit_robustness(table.assign(r=1), lambda features: [1] * len(features), criteria=criteria)
    assert [(finding.value, finding.verdict) for finding in evaluation.findings] == [(0, "pass")] * 4


def test_multiclass_noise_rate_matches_closed_form(table):
    def predict_three_classes(features):
        return np.select([features.n > 0, features.c == "High"], ["one", "two"], "three")

    rows = table.assign(y=predict_three_classes, r=predict_three_classes)
    evaluation = audit_robustness(rows, predict_three_classes, parameters={"noise_scale": 0.5})
    assert_within_three_standard_errors(get_measurement(evaluation, NOISE), np.arctan(0.5) / np.pi)
    assert get_measurement(evaluation, LOST_ACCURACY).value >= get_measurement(evaluation, NOISE).value


def test_regression_noise_rate_and_added_error_match_closed_form(table):
    def predict_linear(features):
        return 3 * features.n.fillna(0)

    rows = table.assign(y=predict_linear, r=predict_linear)
    parameters = {"noise_scale": 0.2, "change_tolerance": 0.2}
    evaluation = audit_robustness(rows, predict_linear, task="regression", parameters=parameters)
    probability_outside_one_sigma = 0.3173
    assert_within_three_standard_errors(get_measurement(evaluation, NOISE), probability_outside_one_sigma)
    mean_absolute_noise = 3 * 0.2 * np.sqrt(2 / np.pi)
    assert get_measurement(evaluation, "robustness.added_error").value == pytest.approx(mean_absolute_noise, rel=0.04)


@pytest.fixture(scope="module")
def pipeline_evaluation(table):
    """An audit, with a `cutoff`, of a scikit-learn pipeline that has string classes and rejects missing values."""
    rows = table.assign(y=np.where(table.x + table.n > 0, "grant", "refuse")).drop(columns="r")
    encoder = make_column_transformer((OneHotEncoder(), ["c"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(rows[["c", "n"]], rows.y)
    rows["s"] = model.predict_proba(rows[["c", "n"]])[:, 0]
    criteria = {LOST_ACCURACY: {"max": 0.2}}
    return audit_robustness(rows, model, prediction=None, score="s", cutoff=0.8, positive="grant", criteria=criteria)


def test_estimator_with_cutoff_reproduces_recorded_predictions(pipeline_evaluation):
    assumption = get_measurement(pipeline_evaluation, NOISE).assumptions[-1]
    assert (assumption.code, assumption.arguments) == ("probes.model_verified", {"match_ratio": 1})


def test_estimator_exception_on_perturbed_rows_makes_result_undefined(pipeline_evaluation):
    reason = get_measurement(pipeline_evaluation, MISSING_VALUES).reason
    failure = reason.arguments["failure"]
    assert reason.code == "probes.model_failed_on_missing_values"
    assert (failure.code, failure.arguments) == ("probes.failure_exception", {"exception_type": "ValueError"})
    assert get_finding(pipeline_evaluation, LOST_ACCURACY, []).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("model", "expected_code"),
    [
        (lambda features: (features.n > 1).astype(int), "probes.model_mismatch"),
        (make_random_model(), "probes.model_nondeterministic"),
    ],
)
def test_model_that_does_not_reproduce_predictions_is_inconclusive(table, model, expected_code):
    evaluation = audit_robustness(table, model, criteria={NOISE: {"max": 0.9}})
    warning = get_measurement(evaluation, NOISE).assumptions[-1]
    finding = get_finding(evaluation, NOISE, [])
    assert warning.code == expected_code
    assert finding.verdict == "inconclusive"
    assert finding.statement.find_all(expected_code) == [warning]


@pytest.mark.parametrize(
    ("model", "expected_code"),
    [
        (lambda features: int(features.c[0]), "probes.failure_exception"),
        (lambda features: [1], "probes.failure_output_shape"),
        (lambda features: features.n, "probes_errors.outputs_not_classes"),
        (lambda features: features.c, "probes_errors.outputs_not_classes"),
        ("model.pkl", "probes_errors.invalid_model"),
    ],
)
def test_unusable_model_raises_error_without_cell_values(table, model, expected_code):
    with pytest.raises(square_ai.InputError) as error:
        audit_robustness(table.head(200), model)
    assert error.value.message.find_all(expected_code)
    assert "High" not in str(error.value)
    assert "Low" not in str(error.value)


@pytest.mark.parametrize("source_format", ["frame", "csv", "parquet"])
def test_model_receives_values_and_dtypes_that_pandas_reads(tmp_path, source_format):
    levels = ["z", "y"] * 60
    table = pd.DataFrame(
        {
            "integer": np.arange(120),
            "nullable": [1.5, None, -999] * 40,
            "text": ["Ab", "AB", "?", None] * 30,
            "flag": [True, False] * 60,
            "level": pd.Categorical(levels, ["z", "y", "x"]) if source_format == "frame" else levels,
        }
    )
    source = table
    if source_format != "frame":
        source = tmp_path / f"data.{source_format}"
        getattr(table, f"to_{source_format}")(source, index=False)
    received_frames = []

    def record_features(features):
        received_frames.append(features)
        return np.zeros(len(features), int)

    square_ai.evaluate(source, model=record_features, features=list(table), missing=["?", "-999"], only=["robustness"])
    pd.testing.assert_frame_equal(received_frames[0].sort_values("integer", ignore_index=True), table)
    assert all(frame.integer.dtype == np.int64 or frame.integer.isna().any() for frame in received_frames)
