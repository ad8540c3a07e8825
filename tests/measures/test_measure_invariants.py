"""Invariants that hold for every registered measure."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import audit_table, get_finding, make_random_table

from square_ai.measures import MEASURES

ROW_COUNT = 4000
SETTINGS = {
    "score": "s",
    "sensitive": ["g", "h"],
    "columns": {"h": {"population": {"left": 0.4, "right": 0.6}}, "s": {"min": 0.1}},
    "parameters": {"false_positive_cost": 1, "false_negative_cost": 3},
}


def collect_values(evaluation):
    """Return each measurement's value by (measure ID, attributes, method)."""
    return {
        (measurement.measure, measurement.attributes, measurement.method): measurement.value
        for measurement in evaluation.measurements
    }


@pytest.fixture(scope="module")
def table():
    return make_random_table(7, ROW_COUNT)


@pytest.fixture(scope="module")
def evaluation(table):
    return audit_table(table, **SETTINGS)


def test_every_measure_of_task_is_measured_once_or_listed_as_unmeasured(evaluation):
    reported_ids = {entry.measure for entry in (*evaluation.measurements, *evaluation.unmeasured)}
    assert reported_ids == {measure.id for measure in MEASURES.values() if "binary" in measure.supported_tasks}
    assert len(collect_values(evaluation)) == len(evaluation.measurements)


def test_every_value_is_within_its_range_and_interval(evaluation):
    for measurement in evaluation.measurements:
        min_value, max_value = MEASURES[measurement.measure].range
        assert measurement.value == np.clip(measurement.value, min_value, max_value), measurement.measure
        if measurement.interval is not None:
            lower_bound, upper_bound = measurement.interval
            assert lower_bound <= measurement.value <= upper_bound, measurement.measure


def test_every_definition_has_formula_paragraph(evaluation):
    assert [entry.id for entry in evaluation.definitions if "\n\nFormula: " not in entry.description] == []


def test_row_order_does_not_change_evaluation(table, evaluation):
    shuffled_table = table.sample(frac=1, random_state=0)
    assert audit_table(shuffled_table, **SETTINGS).to_json() == evaluation.to_json()


def test_renaming_groups_and_classes_does_not_change_values(table, evaluation):
    class_names = {0: "zebra", 1: "aardvark"}
    group_names = dict(zip("abcdef", "zyxwvu", strict=True))
    renamed_table = table.assign(g=table.g.map(group_names), y=table.y.map(class_names), r=table.r.map(class_names))
    original_values = collect_values(evaluation)
    renamed_values = collect_values(audit_table(renamed_table, positive="aardvark", **SETTINGS))

    # The label and the prediction have become text columns, to which other column measures apply.
    unshared_keys = renamed_values.keys() ^ original_values.keys()
    assert {attributes for _, attributes, _ in unshared_keys} <= {("y",), ("r",)}
    shared_keys = renamed_values.keys() & original_values.keys()
    expected = {key: original_values[key] for key in shared_keys}
    assert {key: renamed_values[key] for key in shared_keys} == pytest.approx(expected)


def test_doubling_table_changes_only_row_count_measures(table, evaluation):
    original_values = collect_values(evaluation)
    doubled_values = collect_values(audit_table(pd.concat([table, table]), **SETTINGS))
    changed_keys = [key for key, value in original_values.items() if doubled_values[key] != pytest.approx(value)]

    # These are 1 − distinct / rows, and only the rows have doubled.
    duplication_ids = {"consistency.duplicates", "efficiency.wasted_space", "similarity.sample"}
    assert {measure_id for measure_id, _, _ in changed_keys} - {"diversity.category_size"} == duplication_ids
    for measure_id in duplication_ids:
        key = (measure_id, (), None)
        assert 1 - doubled_values[key] == pytest.approx((1 - original_values[key]) / 2)


@pytest.mark.parametrize("column", ["g", "y", "r", "s"])
def test_column_with_one_non_null_value_gives_reasons_and_no_fairness_pass(table, column):
    sparse_table = table.head(300).assign(**{column: table[column].head(1)})
    evaluation = audit_table(sparse_table, score="s")
    for measurement in evaluation.measurements:
        assert (measurement.value is None) == (measurement.reason is not None), measurement.measure
    assert get_finding(evaluation, "fairness.equalized_odds").verdict != "pass"


@pytest.mark.parametrize(
    ("task", "columns", "supported_id", "unsupported_id"),
    [
        ("binary", {}, "correctness.roc_auc", "correctness.mae"),
        ("multiclass", {"y": [0, 1, 2, 0] * 1000, "r": [0, 1, 2, 2] * 1000}, "fairness.worst_off", "correctness.brier"),
        ("regression", {"y": range(ROW_COUNT)}, "robustness.added_error", "fairness.equalized_odds"),
    ],
)
def test_measure_of_other_task_is_listed_as_unmeasured_only_if_selected(
    table, task, columns, supported_id, unsupported_id
):
    task_table = table.assign(**columns)
    evaluation = audit_table(task_table, task=task)
    unmeasured_ids = {entry.measure for entry in evaluation.unmeasured}
    assert supported_id in unmeasured_ids
    assert unsupported_id not in unmeasured_ids
    assert all(task in MEASURES[measurement.measure].supported_tasks for measurement in evaluation.measurements)

    selective_evaluation = audit_table(task_table, task=task, only=[unsupported_id])
    assert selective_evaluation.unmeasured[0].measure == unsupported_id
