"""Agreement with scikit-learn, SciPy and Fairlearn on random tables."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from fairlearn import metrics as fairlearn_metrics
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster, metrics
from support.audit_builders import audit_table, get_measurement, make_random_table

FALSE_POSITIVE_COST = 2
FALSE_NEGATIVE_COST = 7
DBSCAN_EPS = 0.1
DEFAULT_TREATMENT_DISTANCE = 0.1


@pytest.fixture(scope="module", params=range(4))
def table(request):
    return make_random_table(request.param)


@pytest.fixture(scope="module")
def evaluation(table):
    parameters = {
        "false_positive_cost": FALSE_POSITIVE_COST,
        "false_negative_cost": FALSE_NEGATIVE_COST,
        "dbscan_eps": DBSCAN_EPS,
    }
    return audit_table(table, score="s", sensitive=["g", "h"], parameters=parameters)


def test_correctness_measures_match_scikit_learn(table, evaluation):
    labels, predictions, scores = table.y, table.r, table.s
    costs = FALSE_POSITIVE_COST * (predictions > labels) + FALSE_NEGATIVE_COST * (predictions < labels)
    expected = {
        "accuracy": metrics.accuracy_score(labels, predictions),
        "precision": metrics.precision_score(labels, predictions),
        "recall": metrics.recall_score(labels, predictions),
        "specificity": metrics.recall_score(labels, predictions, pos_label=0),
        "f1": metrics.f1_score(labels, predictions),
        "f_beta": metrics.fbeta_score(labels, predictions, beta=2),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, predictions),
        "baseline_gain": metrics.balanced_accuracy_score(labels, predictions, adjusted=True) / 2,
        "majority_accuracy": labels.value_counts(normalize=True).max(),
        "mcc": metrics.matthews_corrcoef(labels, predictions),
        "kl_divergence": stats.entropy(np.bincount(labels), np.bincount(predictions)),
        "expected_cost": costs.mean(),
        "roc_auc": metrics.roc_auc_score(labels, scores),
        "average_precision": metrics.average_precision_score(labels, scores),
        "brier": metrics.brier_score_loss(labels, scores),
        "log_loss": metrics.log_loss(labels, scores),
    }
    actual = {name: get_measurement(evaluation, f"correctness.{name}").value for name in expected}
    assert actual == pytest.approx(expected)


def test_accuracy_confusion_matrix_and_interval_match_libraries(table, evaluation):
    accuracy = get_measurement(evaluation, "correctness.accuracy")
    expected_cells = metrics.confusion_matrix(table.y, table.r).ravel().tolist()
    assert list(accuracy.confusion.model_dump().values()) == expected_cells
    correct_count = int((table.y == table.r).sum())
    assert accuracy.interval == pytest.approx(stats.binomtest(correct_count, len(table)).proportion_ci())


def test_curve_points_lie_on_scikit_learn_curves(table, evaluation):
    points_by_curve = {
        curve.name: curve.points for measurement in evaluation.measurements for curve in measurement.curves
    }
    fpr, tpr, _ = metrics.roc_curve(table.y, table.s, drop_intermediate=False)
    precision, recall, _ = metrics.precision_recall_curve(table.y, table.s)
    selection_rate = tpr * table.y.mean() + fpr * (1 - table.y.mean())
    reference_curves = {
        "roc": (fpr, tpr),
        "precision_recall": (recall, precision),
        "gain": (selection_rate, tpr),
        "lift": (selection_rate[1:], tpr[1:] / selection_rate[1:]),
    }
    for name, coordinates in reference_curves.items():
        reference_points = np.transpose(coordinates)
        assert len(points_by_curve[name]) > 20
        for point in points_by_curve[name]:
            distances = np.abs(reference_points - point).max(axis=1)
            assert distances.min() < 1e-4


@pytest.mark.parametrize("attributes", [["g"], ["y"], ["g", "h"]])
def test_shannon_diversity_matches_scipy_entropy(table, evaluation, attributes):
    group_sizes = table.value_counts(attributes)
    expected = stats.entropy(group_sizes, base=len(group_sizes))
    assert get_measurement(evaluation, "diversity.shannon", attributes).value == pytest.approx(expected)


@pytest.mark.parametrize("attributes", [["g"], ["g", "h"]])
def test_max_min_disparities_match_fairlearn(table, evaluation, attributes):
    reference_functions = {
        "statistical_parity": fairlearn_metrics.demographic_parity_difference,
        "equalized_odds": fairlearn_metrics.equalized_odds_difference,
        "equal_opportunity": fairlearn_metrics.true_positive_rate_difference,
        "predictive_equality": fairlearn_metrics.false_positive_rate_difference,
        "overall_accuracy": fairlearn_metrics.accuracy_score_difference,
        "predictive_parity": fairlearn_metrics.make_derived_metric(
            metric=metrics.precision_score, transform="difference"
        ),
    }
    for notion, compute_difference in reference_functions.items():
        expected = compute_difference(table.y, table.r, sensitive_features=table[attributes])
        assert get_measurement(evaluation, f"fairness.{notion}", attributes, "max_min").value == pytest.approx(expected)


def test_clustering_disparity_methods_match_scikit_learn(table, evaluation):
    rates = table.groupby(["g", "h"]).r.mean().to_numpy()
    points = rates[:, np.newaxis]
    mean_pairwise = np.mean([abs(left - right) for left, right in combinations(rates, 2)])
    centroids = cluster.KMeans(2, n_init=50, random_state=0).fit(points).cluster_centers_
    cluster_labels = cluster.DBSCAN(eps=DBSCAN_EPS, min_samples=1).fit_predict(points)
    if cluster_labels.max() == 1:
        dbscan = abs(rates[cluster_labels == 0].mean() - rates[cluster_labels == 1].mean())
    else:
        dbscan = mean_pairwise

    expected = {"mean_pairwise": mean_pairwise, "kmeans": np.ptp(centroids), "dbscan": dbscan}
    actual = {
        method: get_measurement(evaluation, "fairness.statistical_parity", ["g", "h"], method).value
        for method in expected
    }
    assert actual == pytest.approx(expected)


def compute_conditional_information(table, outcome, condition):
    """Return I(g; outcome | condition) in nats."""
    return sum(
        len(rows) / len(table) * metrics.mutual_info_score(rows.g, rows[outcome])
        for _, rows in table.groupby(condition)
    )


def test_mutual_information_method_matches_scikit_learn(table, evaluation):
    expected_nats = {
        "statistical_parity": metrics.mutual_info_score(table.g, table.r),
        "equalized_odds": compute_conditional_information(table, outcome="r", condition="y"),
        "conditional_use_accuracy": compute_conditional_information(table, outcome="y", condition="r"),
        "overall_accuracy": metrics.mutual_info_score(table.g, table.r == table.y),
    }
    for notion, nats in expected_nats.items():
        measurement = get_measurement(evaluation, f"fairness.{notion}", ["g"], "mutual_information")
        assert measurement.value == pytest.approx(nats / np.log(2))


def test_treatment_groups_match_fairlearn_rates_and_scipy_linkage(table, evaluation):
    rate_functions = {
        "selection": fairlearn_metrics.selection_rate,
        "tpr": fairlearn_metrics.true_positive_rate,
        "fpr": fairlearn_metrics.false_positive_rate,
        "ppv": metrics.precision_score,
        "npv": partial(metrics.precision_score, pos_label=0),
        "accuracy": metrics.accuracy_score,
    }
    measurement = get_measurement(evaluation, "fairness.treatment_groups", ["g"])
    group_names = np.array([group.group[0] for group in measurement.groups])
    metric_frame = fairlearn_metrics.MetricFrame(
        metrics=rate_functions, y_true=table.y, y_pred=table.r, sensitive_features=table.g
    )
    expected_vectors = metric_frame.by_group.loc[group_names].to_numpy()

    actual_vectors = np.array([[rate.value for rate in group.rates] for group in measurement.groups])
    assert actual_vectors == pytest.approx(expected_vectors)
    assert np.array(measurement.correlations) == pytest.approx(np.corrcoef(expected_vectors))
    assert np.array(measurement.distances) == pytest.approx(squareform(pdist(expected_vectors, "chebyshev")))

    cluster_labels = fcluster(
        linkage(expected_vectors, "complete", "chebyshev"), DEFAULT_TREATMENT_DISTANCE, "distance"
    )
    expected_clusters = {
        frozenset((name,) for name in group_names[cluster_labels == label]) for label in cluster_labels
    }
    assert {frozenset(group_cluster.groups) for group_cluster in measurement.clusters} == expected_clusters
