"""Auditing the model's own outputs, and its failures on missing values."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score

import square_ai
from square_ai.errors import InputError
from square_ai.probes import model_predictions

FAILURES = "robustness.missing_value_failures"
FEATURES = ["x", "is_male"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, is_male = rng.normal(size=1000), rng.integers(2, size=1000)
    label = (x + 2 * is_male + rng.normal(size=1000) > 1).astype(int)
    return pd.DataFrame({"x": x, "is_male": is_male, "sex": np.where(is_male, "M", "F"), "y": label})


@pytest.fixture(scope="module")
def estimator(table):
    return LogisticRegression().fit(table[FEATURES], table.y)


def audit_model(data, model, **overrides):
    settings = {"features": FEATURES, "label": "y", "sensitive": ["sex"], "only": ["correctness"]}
    return square_ai.evaluate(data, model=model, **settings | overrides)


def get_value(evaluation, measure_id):
    return next(measurement.value for measurement in evaluation.measurements if measurement.measure == measure_id)


def test_own_predictions_are_audited_and_recorded(table, estimator):
    evaluation = audit_model(table, estimator, only=None)
    expected_accuracy = accuracy_score(table.y, estimator.predict(table[FEATURES]))
    assert get_value(evaluation, "correctness.accuracy") == pytest.approx(expected_accuracy)
    verdicts = {finding.measure: finding.verdict for finding in evaluation.findings}
    assert verdicts["fairness.statistical_parity"] == "fail"
    assert verdicts[FAILURES] == "observation"  # LogisticRegression raises on NaN.
    (dataset,) = evaluation.inputs
    assert (dataset.has_model_outputs, dataset.columns) == (True, 4)
    assert "preprocessing.model_outputs_computed" in [notice.code for notice in dataset.notices]


def test_model_gets_only_used_rows_in_batches(table, estimator, tmp_path, monkeypatch):
    monkeypatch.setattr(model_predictions, "_MAX_BATCH_ROWS", 300)
    table.to_csv(tmp_path / "data.csv", index=False)
    batch_sizes = []

    def predict(frame):
        batch_sizes.append(len(frame))
        return estimator.predict(frame)

    evaluation = audit_model(tmp_path / "data.csv", predict, where="x > -1")
    used_rows = table[table.x > -1]
    assert (max(batch_sizes), sum(batch_sizes)) == (300, len(used_rows))
    expected_accuracy = accuracy_score(used_rows.y, estimator.predict(used_rows[FEATURES]))
    assert get_value(evaluation, "correctness.accuracy") == pytest.approx(expected_accuracy)


@pytest.mark.parametrize("positive", [0, 1])
def test_cutoff_audits_own_scores(table, estimator, positive):
    evaluation = audit_model(table, estimator, cutoff=0.5, positive=positive, features=None)
    expected_auc = roc_auc_score(table.y, estimator.predict_proba(table[FEATURES])[:, 1])
    assert get_value(evaluation, "correctness.roc_auc") == pytest.approx(expected_auc)


def test_own_regression_outputs_are_audited(table):
    evaluation = audit_model(table, lambda frame: frame.x / 3, task="regression")
    assert get_value(evaluation, "correctness.mae") == pytest.approx(mean_absolute_error(table.y, table.x / 3))


@pytest.mark.parametrize(
    ("model", "settings", "code"),
    [
        (lambda frame: frame.x, {}, "own_outputs_not_classes"),
        (lambda frame: frame.x > 0, {"features": None}, "features_required"),
        (lambda frame: frame.absent, {}, "model_failed"),
        (None, {"prediction": "model(features)"}, "model_required"),
    ],
)
def test_unusable_model_is_refused(table, model, settings, code):
    with pytest.raises(InputError) as error:
        audit_model(table, model, **settings)
    assert error.value.code == f"probes_errors.{code}"


@pytest.mark.parametrize(
    ("model", "expected_rate"),
    [
        (lambda frame: frame.x.astype(int), 1),
        (lambda frame: frame.x * 2, 1),
        (lambda frame: frame.x.fillna(frame.x.mean() // 100), 0),
    ],
)
def test_failures_on_missing_values(table, model, expected_rate):
    evaluation = audit_model(table, model, task="regression", only=[FAILURES])
    assert get_value(evaluation, FAILURES) == expected_rate
    assert [finding.verdict for finding in evaluation.findings] == ["observation"] * expected_rate
