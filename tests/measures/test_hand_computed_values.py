"""Measures on tables whose values can be computed by hand."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import (
    audit_table,
    expand_counts,
    get_finding,
    get_measurement,
    make_confusion_table,
    make_error_free_table,
    make_random_table,
)

import square_ai
from square_ai.demo import DEMO_SETTINGS_PATH
from square_ai.summaries.rate_definitions import PPV


def test_balance_indices_of_three_to_one_split_match_formulas():
    evaluation = square_ai.evaluate(pd.DataFrame({"g": ["a"] * 30 + ["b"] * 10}), sensitive=["g"])
    expected = {
        "diversity.gini": 2 * (1 - 10 / 16),
        "diversity.shannon": 2 - 0.75 * np.log2(3),
        "diversity.simpson": 16 / 10 - 1,
        "balance.imbalance_ratio": 1 / 3,
        "completeness.minimum": 1,
        "completeness.maximum": 40 / 60,
        "diversity.category_size": 1,
    }
    actual = {measure_id: get_measurement(evaluation, measure_id, ["g"]).value for measure_id in expected}
    assert actual == pytest.approx(expected)


def test_declared_group_without_rows_lowers_coverage_measures():
    population = {"a": 0.5, "b": 0.4, "c": 0.1}
    evaluation = audit_table(make_error_free_table(a=(50, 200), b=(50, 200)), columns={"g": {"population": population}})
    completeness = get_measurement(evaluation, "completeness.minimum", ["g"])
    assert (completeness.numerator, completeness.denominator) == (2, 3)
    assert {group.group: group.n for group in completeness.groups}[("c",)] == 0
    assert get_measurement(evaluation, "balance.imbalance_ratio", ["g"]).value == 0
    assert get_measurement(evaluation, "representativeness.ratio", ["g"]).value == 0
    assert get_finding(evaluation, "diversity.category_size").groups == (("c",),)


def test_representativeness_is_lowest_ratio_of_data_share_to_population_share():
    table = make_error_free_table(a=(50, 300), b=(50, 100))
    evaluation = audit_table(table, columns={"g": {"population": {"a": 0.5, "b": 0.5}}})
    finding = get_finding(evaluation, "representativeness.ratio")
    assert (finding.value, finding.verdict, finding.groups) == (0.5, "fail", (("b",),))


def test_minimum_completeness_counts_possible_groups_without_listing_them():
    attributes = [f"a{index}" for index in range(8)]
    column = [f"v{value}" for value in range(20)] * 10
    evaluation = square_ai.evaluate(pd.DataFrame(dict.fromkeys(attributes, column)), sensitive=attributes)
    completeness = get_measurement(evaluation, "completeness.minimum", attributes)
    assert (completeness.numerator, completeness.denominator, len(completeness.groups)) == (20, 20**8, 20)


def test_disparities_are_zero_for_equal_rates_in_unequal_groups():
    evaluation = audit_table(make_confusion_table(a=(400, 100, 200, 300), b=(40, 10, 20, 30), c=(4, 1, 2, 3)))
    disparities = [
        measurement.value
        for measurement in evaluation.measurements
        if measurement.measure.startswith("fairness") and measurement.method
    ]
    assert disparities == pytest.approx([0] * 36, abs=1e-12)


def test_measures_without_positive_predictions_are_null_with_reason():
    evaluation = audit_table(make_confusion_table(a=(60, 0, 40, 0), b=(50, 0, 50, 0)))
    precision = get_measurement(evaluation, "correctness.precision")
    mcc = get_measurement(evaluation, "correctness.mcc")
    divergence = get_measurement(evaluation, "correctness.kl_divergence")
    predictive_parity = get_measurement(evaluation, "fairness.predictive_parity", ["g"], "max_min")
    for measurement in (precision, mcc, divergence, predictive_parity):
        assert (measurement.value, measurement.interval) == (None, None)
    assert precision.reason == predictive_parity.reason == PPV.undefined_reason
    assert mcc.reason.code == "correctness.constant_classes"
    assert divergence.reason.code == "correctness.infinite_divergence"

    # Of this notion's two rates, the negative predictive value is still defined.
    use_accuracy = get_measurement(evaluation, "fairness.conditional_use_accuracy", ["g"], "max_min")
    assert use_accuracy.value == pytest.approx(0.1)


def test_calibration_error_is_row_weighted_mean_over_bins():
    counts = pd.DataFrame([(0.2, 1, 30), (0.2, 0, 70), (0.9, 1, 210), (0.9, 0, 90)], columns=["s", "y", "n"])
    evaluation = square_ai.evaluate(expand_counts(counts), label="y", score="s")
    measurement = get_measurement(evaluation, "correctness.calibration_error")
    assert measurement.value == pytest.approx(0.25 * 0.1 + 0.75 * 0.2)
    assert measurement.curves[0].points == ((0.2, 0.3), (0.9, 0.7))


def test_log_loss_of_constant_score_one_half_is_log_two():
    table = make_random_table(0, 30).assign(s=0.5, y=np.arange(30) < 22)
    measurement = get_measurement(audit_table(table, score="s", only="correctness.log_loss"), "correctness.log_loss")
    _, upper_bound = measurement.interval
    assert (measurement.value, upper_bound) == pytest.approx((np.log(2), np.log(2)))


def test_injected_cell_defects_are_counted_exactly():
    table = pd.DataFrame({"id": range(200), "g": ["a", "b"] * 100, "age": "40", "note": "x", "y": "1"})
    table.loc[:2, "age"] = "200"
    table.loc[3:4, "age"] = "forty"
    table.loc[5:14, "age"] = None
    table.loc[20:26, "note"] = "?"
    table.loc[[30, 32], "g"] = "A"
    table.loc[40:43, "y"] = None
    table.loc[199] = table.loc[197]
    evaluation = square_ai.evaluate(table, id="id", label="y", sensitive="g", columns={"age": {"min": 0, "max": 120}})
    expected_counts = {
        ("completeness.value", ()): (986, 1000),
        ("completeness.record", ()): (186, 200),
        ("completeness.label", ()): (196, 200),
        ("completeness.feature", ("age",)): (190, 200),
        ("completeness.placeholders", ("note",)): (7, 200),
        ("accuracy.syntactic", ("age",)): (188, 190),
        ("accuracy.range", ("age",)): (185, 190),
        ("consistency.format", ("g",)): (198, 200),
        ("consistency.duplicates", ()): (1, 200),
        ("consistency.duplicates", ("id",)): (1, 200),
    }
    measurements = {key: get_measurement(evaluation, *key) for key in expected_counts}
    actual_counts = {key: (measurement.numerator, measurement.denominator) for key, measurement in measurements.items()}
    assert actual_counts == expected_counts


def test_adult_training_set_matches_values_computed_with_pandas():
    evaluation = square_ai.evaluate(DEMO_SETTINGS_PATH)
    expected = {
        ("completeness.value", ()): 0.991274,
        ("completeness.record", ()): 30162 / 32561,
        ("consistency.duplicates", ()): 24 / 32561,
        ("diversity.gini", ("sex",)): 0.885478,
        ("diversity.simpson", ("race",)): 0.087762,
        ("balance.imbalance_ratio", ("race",)): 0.009743,
        ("completeness.maximum", ("sex", "race")): 0.169819,
    }
    actual = {key: get_measurement(evaluation, *key, dataset="train").value for key in expected}
    assert actual == pytest.approx(expected, abs=1e-6)
