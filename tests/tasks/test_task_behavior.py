"""What the binary, multiclass and regression tasks return to their consumers."""

import numpy as np
import pytest

from square_ai.errors import InputError
from square_ai.evaluator.criteria import get_default_criteria
from square_ai.settings import Settings
from square_ai.tasks import TASKS_BY_NAME

BINARY_TASK = TASKS_BY_NAME["binary"]
REGRESSION_TASK = TASKS_BY_NAME["regression"]


def test_only_classification_without_a_positive_class_is_one_vs_rest():
    assert {name for name, task in TASKS_BY_NAME.items() if task.is_one_vs_rest} == {"classification", "multiclass"}


@pytest.mark.parametrize(
    ("task_name", "overrides", "predicted_class_count", "expected"),
    [
        ("binary", {}, 3, True),
        ("multiclass", {}, 2, False),
        ("classification", {}, 2, True),
        ("classification", {}, 3, False),
        ("classification", {"score": "s"}, 3, True),
        ("classification", {"positive": "yes"}, 3, True),
    ],
)
def test_expects_two_classes_depends_on_settings_and_predictions(task_name, overrides, predicted_class_count, expected):
    settings = Settings.model_construct(**overrides)
    assert TASKS_BY_NAME[task_name].should_reject_third_class(settings, predicted_class_count) is expected


@pytest.mark.parametrize("overrides", [{"score": "s"}, {"positive": "yes"}])
def test_multiclass_rejects_binary_settings(overrides):
    with pytest.raises(InputError) as error:
        TASKS_BY_NAME["multiclass"].validate_settings(Settings.model_construct(**overrides))
    assert error.value.code == "tasks.multiclass_with_binary_settings"


def test_regression_prefers_the_prediction_column_as_its_score():
    settings = Settings.model_construct(prediction="r", score="s")
    assert BINARY_TASK.get_score_column(settings) == "s"
    assert REGRESSION_TASK.get_score_column(settings) == "r"
    assert REGRESSION_TASK.get_score_column(Settings.model_construct(score="s")) == "s"


def test_regression_replaces_rates_with_means():
    rate_kinds = ("selection", "accuracy", "tpr")
    assert [REGRESSION_TASK.get_rate_kind(kind) for kind in rate_kinds] == ["mean_prediction", "mae", None]


def test_regression_removes_the_upper_bound_of_fairness_measures_only():
    assert REGRESSION_TASK.get_value_range("fairness", (0, 1)) == (0, None)
    assert REGRESSION_TASK.get_value_range("completeness", (0, 1)) == (0, 1)
    assert BINARY_TASK.get_value_range("fairness", (0, 1)) == (0, 1)


def test_regression_replaces_default_limits_on_proportions_with_standardized_ones():
    criteria = set(get_default_criteria())
    standardized = {criterion for criterion in criteria if criterion.standardized}
    on_gaps = {criterion for criterion in criteria if criterion.measure.startswith(("fairness.", "adaptability."))}
    assert standardized
    assert set(REGRESSION_TASK.filter_default_criteria(criteria)) == (criteria - on_gaps) | standardized
    assert set(BINARY_TASK.filter_default_criteria(criteria)) == criteria - standardized


@pytest.mark.parametrize(
    ("task", "harmful_error", "expected_id"),
    [
        (BINARY_TASK, "false_negative", "fairness.equal_opportunity"),
        (BINARY_TASK, "false_positive", "fairness.predictive_equality"),
        (BINARY_TASK, "both", "fairness.equalized_odds"),
        (REGRESSION_TASK, "false_negative", "fairness.overall_accuracy"),
    ],
)
def test_recommend_notion_selects_by_harmful_error(task, harmful_error, expected_id):
    assert task.recommend_notion(harmful_error).measure_id == expected_id


@pytest.mark.parametrize("harmful_error", ["false_negative", "false_positive", "both"])
def test_recommend_notion_gives_the_reason_for_the_harmful_error(harmful_error):
    assert BINARY_TASK.recommend_notion(harmful_error).reason.code == f"tasks.notion_reason_{harmful_error}"


def test_regression_gap_definition_names_the_label_column():
    definition = REGRESSION_TASK.describe_gap(Settings.model_construct(label="price"))
    assert (definition.code, definition.arguments) == ("tasks.regression_gap_definition", {"label": "price"})


def test_prediction_scale_is_zero_for_classes_and_the_standard_deviation_for_numbers():
    predictions = np.array([1.0, 5.0, np.nan])
    assert BINARY_TASK.compute_prediction_scale(predictions) == 0
    assert REGRESSION_TASK.compute_prediction_scale(predictions) == 2


@pytest.mark.parametrize(
    ("task", "expected_losses"), [(BINARY_TASK, [0, 1, 1, np.nan]), (REGRESSION_TASK, [0, 3, np.nan, np.nan])]
)
def test_loss_function_handles_missing_labels_and_predictions(task, expected_losses):
    labels = np.array([1, 3, 1, np.nan])
    predictions = np.array([1, 0, np.nan, 1])
    np.testing.assert_array_equal(task.loss_function.compute_losses(labels, predictions), expected_losses)
