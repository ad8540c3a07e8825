"""Measures under sample weights and with several rows per person."""

import numpy as np
import pytest
from fairlearn import metrics as fairlearn_metrics
from sklearn import metrics
from support.audit_builders import (
    audit_table,
    get_finding,
    get_measurement,
    make_confusion_table,
    make_error_free_table,
    make_random_table,
)

import square_ai

STATISTICAL_PARITY = "fairness.statistical_parity"


@pytest.fixture(scope="module", params=[1e-7, 1e6])
def table(request):
    """A table whose weights depend on the label, are 0 in the first rows, and have the scale `request.param`."""
    table = make_random_table(3)
    weights = np.random.default_rng(0).lognormal(table.y, 1) * request.param
    return table.assign(w=np.where(table.index > 5, weights, 0))


@pytest.fixture(scope="module")
def evaluation(table):
    return audit_table(table, score="s", weight="w")


def test_weighted_correctness_measures_match_scikit_learn(table, evaluation):
    prediction_metrics = {
        "accuracy": metrics.accuracy_score,
        "precision": metrics.precision_score,
        "f1": metrics.f1_score,
        "mcc": metrics.matthews_corrcoef,
        "balanced_accuracy": metrics.balanced_accuracy_score,
    }
    score_metrics = {
        "roc_auc": metrics.roc_auc_score,
        "average_precision": metrics.average_precision_score,
        "brier": metrics.brier_score_loss,
        "log_loss": metrics.log_loss,
    }
    expected = {name: metric(table.y, table.r, sample_weight=table.w) for name, metric in prediction_metrics.items()}
    expected |= {name: metric(table.y, table.s, sample_weight=table.w) for name, metric in score_metrics.items()}
    actual = {name: get_measurement(evaluation, f"correctness.{name}").value for name in expected}
    assert actual == pytest.approx(expected)


def test_weighted_equalized_odds_matches_fairlearn(table, evaluation):
    expected = fairlearn_metrics.equalized_odds_difference(
        table.y, table.r, sensitive_features=table.g, sample_weight=table.w
    )
    assert get_measurement(evaluation, "fairness.equalized_odds", ["g"], "max_min").value == pytest.approx(expected)


def test_weighted_balance_is_range_of_weighted_mean_scores(table, evaluation):
    mean_scores = [np.average(rows.s, weights=rows.w) for _, rows in table[table.y == 1].groupby("g")]
    assert get_measurement(evaluation, "fairness.balance_positive", ["g"]).value == pytest.approx(np.ptp(mean_scores))


def test_row_order_does_not_change_weighted_measurements(table, evaluation):
    shuffled_evaluation = audit_table(table.sample(frac=1, random_state=0), score="s", weight="w")
    assert shuffled_evaluation.measurements == evaluation.measurements


def test_concentrated_weights_make_verdict_inconclusive():
    table = make_error_free_table(a=(5000, 10000), b=(5000, 10000))
    uniform_table = table.assign(w=3)
    concentrated_table = table.assign(w=np.where(table.index % 1000 == 0, 1e4, 1))
    assert get_finding(audit_table(uniform_table, weight="w"), STATISTICAL_PARITY).verdict == "pass"
    assert get_finding(audit_table(concentrated_table, weight="w"), STATISTICAL_PARITY).verdict == "inconclusive"


@pytest.mark.parametrize("invalid_weight", [None, "-1", "heavy"])
def test_invalid_weight_raises_input_error(invalid_weight):
    table = make_error_free_table(a=(50, 100)).assign(w="1")
    table.loc[3, "w"] = invalid_weight
    with pytest.raises(square_ai.InputError) as error:
        audit_table(table, weight="w")
    message = error.value.message
    assert message.code == "analyzers_errors.invalid_weights"
    assert (message.arguments["column"], message.arguments["row_count"]) == ("w", 1)


def test_group_with_enough_rows_but_too_few_persons_is_suppressed():
    table = make_confusion_table(a=(40, 10, 10, 40), b=(40, 10, 10, 40), c=(10, 0, 0, 10))
    # The 20 rows of group c belong to two persons.
    table["person"] = table.index.where(table.g != "c", table.y + 1000)
    evaluation = audit_table(table, id="person")
    assert get_measurement(evaluation, STATISTICAL_PARITY, ["g"], "max_min").groups[2].withheld == "small"
