"""Agreement with AIF360. It compares two groups, so each disparity is the absolute value of its difference."""

import numpy as np
import pytest
from aif360.datasets import BinaryLabelDataset
from aif360.metrics import ClassificationMetric
from support.audit_builders import audit_table, get_measurement, make_random_table


def build_reference_metric(table, weight_column):
    """Return AIF360's metrics of `table`, with group 1 as the privileged one."""
    columns = ["g", "y", weight_column] if weight_column else ["g", "y"]
    labels = BinaryLabelDataset(
        df=table[columns], label_names=["y"], protected_attribute_names=["g"], instance_weights_name=weight_column
    )
    outputs = labels.copy()
    outputs.labels = table[["r"]].to_numpy(float)
    outputs.scores = table[["s"]].to_numpy()
    return ClassificationMetric(labels, outputs, unprivileged_groups=[{"g": 0}], privileged_groups=[{"g": 1}])


def compute_disparity(metric):
    return abs(metric(privileged=True) - metric(privileged=False))


@pytest.mark.parametrize("weight_column", [None, "w"])
def test_fairness_notions_match_aif360(weight_column):
    table = make_random_table(3)
    table["g"] = (table.g == "a").astype(int)
    table["w"] = np.random.default_rng(0).lognormal(size=len(table))
    reference = build_reference_metric(table, weight_column)

    def compute_error_ratio(privileged):
        return reference.num_false_negatives(privileged) / reference.num_false_positives(privileged)

    expected = {
        ("statistical_parity", "max_min"): abs(reference.statistical_parity_difference()),
        ("equal_opportunity", "max_min"): abs(reference.equal_opportunity_difference()),
        ("predictive_equality", "max_min"): abs(reference.false_positive_rate_difference()),
        ("equalized_odds", "max_min"): reference.equalized_odds_difference(),
        ("overall_accuracy", "max_min"): abs(reference.error_rate_difference()),
        ("predictive_parity", "max_min"): abs(reference.false_discovery_rate_difference()),
        ("conditional_use_accuracy", "max_min"): max(
            compute_disparity(reference.precision), compute_disparity(reference.negative_predictive_value)
        ),
        ("treatment_equality", None): compute_disparity(compute_error_ratio),
        ("balance_positive", None): compute_disparity(reference.generalized_true_positive_rate),
        ("balance_negative", None): compute_disparity(reference.generalized_false_positive_rate),
        ("impact_ratio", None): min(reference.disparate_impact(), 1 / reference.disparate_impact()),
        ("worst_off", None): min(reference.selection_rate(privileged=True), reference.selection_rate(privileged=False)),
    }
    evaluation = audit_table(table, score="s", favorable=1, weight=weight_column, only="fairness")
    actual = {
        (notion, method): get_measurement(evaluation, f"fairness.{notion}", ["g"], method).value
        for notion, method in expected
    }
    assert actual == pytest.approx(expected)
    assert min(expected.values()) > 0
