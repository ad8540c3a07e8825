"""Target leakage, differential missingness, sentinel values, and column names that indicate identifiers."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from support.audit_builders import get_finding, get_measurement

import square_ai


def measure_target_leakage(table, **settings):
    evaluation = square_ai.evaluate(table, label="y", only=["relevance.label_leak"], **settings)
    return get_measurement(evaluation, "relevance.label_leak")


@pytest.mark.parametrize("base_rate", [0.02, 0.25, 0.5])
def test_target_leakage_names_leaking_features_only(base_rate):
    rng = np.random.default_rng(0)
    row_count = 2000
    labels = rng.random(row_count) < base_rate
    table = pd.DataFrame(
        {
            "y": labels,
            "copy": np.where(labels, "left", "stayed"),
            "refund": rng.random(row_count) + labels,
            "reason": np.where(labels, [f"reason {index}" for index in range(row_count)], None),
            "predictive": rng.normal(size=row_count) + 2 * labels,
            "noise": rng.random(row_count),
            "name": [f"person {index}" for index in range(row_count)],
        }
    )
    measurement = measure_target_leakage(pd.concat([table, table]))
    assert (measurement.numerator, measurement.denominator) == (3, 6)
    assert measurement.remark.code == "data_quality.leaking_features"
    assert measurement.remark.arguments == {"columns": ["copy", "refund", "reason"]}
    assert measure_target_leakage(table, features=["predictive", "noise"]).value == 0


@pytest.mark.parametrize(("error_count", "expected_value"), [(50, 1), (51, 0)])
def test_target_leakage_requires_balanced_accuracy_of_95_percent(error_count, expected_value):
    # With equal classes and an error rate e in each, it is 1 - e: here 0.95 and 0.949. Tau is (1 - 2e)², under 0.85.
    noisy_labels = [1] * error_count + [0] * 1000 + [1] * (1000 - error_count)
    table = pd.DataFrame({"y": [0] * 1000 + [1] * 1000, "copy": noisy_labels})
    assert measure_target_leakage(table).value == expected_value


def test_target_leakage_detects_rescaled_regression_label():
    labels = np.random.default_rng(0).normal(size=500)
    assert measure_target_leakage(pd.DataFrame({"y": labels, "cents": 100 * labels}), task="regression").value == 1


def test_target_leakage_with_too_few_minority_rows_is_undefined():
    labels = [0] * 100 + [1] * 19
    measurement = measure_target_leakage(pd.DataFrame({"x": labels, "y": labels}))
    assert (measurement.value, measurement.reason.code) == (None, "data_quality.too_few_minority_rows")


@pytest.mark.parametrize(("missing_count", "group_size"), [(2, 5), (5, 20), (6, 20), (7, 20), (45, 300), (90, 300)])
def test_differential_missingness_is_zero_unless_significant(missing_count, group_size):
    present_count = group_size - missing_count
    incomes = [None] * missing_count + [1.0] * present_count + [None] * 50 + [1.0] * 950
    table = pd.DataFrame({"g": ["a"] * group_size + ["b"] * 1000, "income": incomes})
    evaluation = square_ai.evaluate(table, sensitive="g")

    p_value = chi2_contingency([[missing_count, present_count], [50, 950]]).pvalue
    is_significant = missing_count >= 5 and p_value < 0.001 / 2
    expected_gap = missing_count / group_size - 0.05 if is_significant else 0
    has_finding = any(finding.measure == "completeness.by_group" for finding in evaluation.findings)
    assert get_measurement(evaluation, "completeness.by_group", ["income"]).value == pytest.approx(expected_gap)
    assert has_finding == (round(expected_gap, 9) > 0.1)


def list_sentinel_attributes(evaluation):
    return [
        measurement.attributes for measurement in evaluation.measurements if measurement.measure == "completeness.codes"
    ]


def test_outlying_nines_are_sentinel_values_unless_declared():
    table = pd.DataFrame(
        {
            "age": [*range(18, 68), 999, 999, 999, -99, -99, -99],
            "not_outlying": [*range(500, 550), *[999] * 6],
            "too_rare": [*range(54), 999, 999],
        }
    )
    evaluation = square_ai.evaluate(table)
    assert list_sentinel_attributes(evaluation) == [("age",)]
    assert get_finding(evaluation, "completeness.codes", ["age"]).value == pytest.approx(6 / 56)

    columns = {"age": {"missing": ["-99"], "max": 999}}
    assert list_sentinel_attributes(square_ai.evaluate(table, columns=columns)) == []


def test_identifier_columns_are_detected_by_name():
    identifier_columns = ["Last Name", "customer_name", "PhoneNumber"]
    other_columns = ["Product name", "phone", "has_last_name"]
    table = pd.DataFrame(dict.fromkeys(identifier_columns + other_columns, ("a", "b")))
    measurement = get_measurement(square_ai.evaluate(table), "confidentiality.identifiers")
    assert measurement.numerator == 3
    assert measurement.remark.code == "data_quality.identifier_columns"
    assert measurement.remark.arguments == {"columns": identifier_columns}
