"""Measures of a multiclass task, compared with scikit-learn and Fairlearn where they define them."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn_metrics
from sklearn import metrics
from support.audit_builders import audit_table, get_finding, get_measurement, make_confusion_table, make_random_table

import square_ai
from square_ai.measures import MEASURES
from square_ai.summaries import Confusion

STATISTICAL_PARITY = "fairness.statistical_parity"
CLASSES = list("pqrs")


@pytest.fixture(scope="module")
def table():
    """30% of the predictions are random, and half of group b's predictions of class q are changed to s."""
    rng, row_count = np.random.default_rng(5), 6000
    groups = rng.choice(["a", "b"], row_count)
    labels = rng.choice(CLASSES, row_count, p=[0.4, 0.3, 0.2, 0.1])
    predictions = np.where(rng.random(row_count) < 0.3, rng.choice(CLASSES, row_count), labels)
    predictions[(groups == "b") & (predictions == "q") & (rng.random(row_count) < 0.5)] = "s"
    return pd.DataFrame({"g": groups, "y": labels, "r": predictions})


@pytest.fixture(scope="module")
def evaluation(table):
    return audit_table(table, favorable="q")


def test_whole_matrix_measures_match_scikit_learn(table, evaluation):
    expected = {
        "accuracy": metrics.accuracy_score(table.y, table.r),
        "mcc": metrics.matthews_corrcoef(table.y, table.r),
        "baseline_gain": metrics.balanced_accuracy_score(table.y, table.r) - 1 / len(CLASSES),
    }
    actual = {name: get_measurement(evaluation, f"correctness.{name}").value for name in expected}
    assert actual == pytest.approx(expected)
    matrix = get_measurement(evaluation, "correctness.accuracy").class_matrix
    assert np.array_equal(matrix.rows, metrics.confusion_matrix(table.y, table.r, labels=matrix.classes))


@pytest.mark.parametrize(
    ("name", "metric"),
    [("precision", metrics.precision_score), ("recall", metrics.recall_score), ("f1", metrics.f1_score)],
)
def test_averages_and_per_class_values_match_scikit_learn(table, evaluation, name, metric):
    averages = [metric(table.y, table.r, average=average) for average in ("macro", "weighted", "micro")]
    per_class_values = metric(table.y, table.r, average=None)
    parts = get_measurement(evaluation, f"correctness.{name}").parts
    assert [part.value for part in parts] == pytest.approx([*averages, *per_class_values])


def test_equalized_odds_is_maximum_of_one_vs_rest_disparities(table, evaluation):
    disparities = [
        fairlearn_metrics.equalized_odds_difference(table.y == name, table.r == name, sensitive_features=table.g)
        for name in CLASSES
    ]
    finding = get_finding(evaluation, "fairness.equalized_odds")
    assert (finding.value, finding.verdict) == (pytest.approx(max(disparities)), "fail")
    assert (finding.disparity.rate, finding.disparity.worse_off) == ("tpr:q", ("b",))


def test_mutual_information_uses_joint_distribution_of_all_classes(table, evaluation):
    measurement = get_measurement(evaluation, STATISTICAL_PARITY, ["g"], "mutual_information")
    assert measurement.value == pytest.approx(metrics.mutual_info_score(table.g, table.r) / np.log(2))


def test_rare_third_label_raises_input_error_that_suggests_multiclass():
    table = make_confusion_table(a=(40, 10, 10, 40)).astype({"y": str})
    table.loc[0, "y"] = "pending"
    with pytest.raises(square_ai.InputError, match="task: multiclass") as error:
        audit_table(table)
    (message,) = error.value.message.find_all("preprocessing_errors.too_many_classes")
    assert message.arguments["class_count"] == 3


def test_bootstrap_intervals_over_many_small_classes_cover_true_values():
    """The 20 classes are equally frequent, equally often predicted, and 95% correct."""
    class_count = 20
    classes = tuple(map(str, range(class_count)))
    cell_probabilities = np.where(np.eye(class_count), 0.95, 0.05 / (class_count - 1)) / class_count
    true_values = {"precision": 0.95, "recall": 0.95, "mcc": (0.95 - 0.05) / (1 - 0.05), "kl_divergence": 0}
    samples = np.random.default_rng(0).multinomial(400, cell_probabilities.ravel(), size=40)
    confusions = [
        Confusion(classes=classes, binary=False, rows=matrix, weight_sums=matrix, squared_weight_sums=matrix)
        for matrix in samples.reshape(-1, class_count, class_count)
    ]
    for name, true_value in true_values.items():
        intervals = [MEASURES[f"correctness.{name}"].formula(confusion).interval for confusion in confusions]
        coverage = np.mean([lower_bound <= true_value <= upper_bound for lower_bound, upper_bound in intervals])
        assert coverage >= 0.85, name


def test_local_law_144_selects_favorable_class():
    table = make_random_table(0)
    table["r"] = np.digitize(table.s, [0.4, 0.6])
    evaluation = audit_table(table, label=None, favorable=2, frameworks="nyc-ll144", only="fairness.ll144_selection")
    rates = (table.r == 2).groupby(table.g).mean()
    measurement = get_measurement(evaluation, "fairness.ll144_selection", ["g"])
    assert measurement.value == pytest.approx(rates.min() / rates.max())


def test_finding_on_six_failing_classes_describes_two_and_lists_four():
    row_indices = np.arange(6000)
    groups = row_indices % 2
    # Group 0 gets only the classes u, v and w, and group 1 only x, y and z.
    predictions = np.array(list("uvwxyz"))[row_indices // 2 % 3 + 3 * groups]
    evaluation = audit_table(pd.DataFrame({"g": groups, "r": predictions}), label=None, only=STATISTICAL_PARITY)
    notes = get_finding(evaluation, STATISTICAL_PARITY).notes
    assert [note.code for note in notes].count("findings.other_failing_rate") == 1
    (class_list,) = (note for note in notes if note.code == "findings.other_failing_classes")
    assert len(class_list.arguments["classes"]) == 4
