"""Task lookup and resolution, and the invariants that every registered task must satisfy."""

import subprocess
import sys
from typing import get_args

import pytest

from square_ai.settings import Settings
from square_ai.summaries.rate_definitions import MODEL_RATES, get_task_rate
from square_ai.tasks import (
    ANY_TASK,
    BINARY,
    CLASSIFICATION,
    REGRESSION,
    TASKS_BY_NAME,
    find_tasks_with_rates,
    get_declared_task,
    resolve_task,
)


def test_each_value_of_the_task_setting_selects_its_task():
    setting_values = get_args(Settings.model_fields["task"].annotation)
    assert set(setting_values) == set(TASKS_BY_NAME)
    for value in setting_values:
        assert get_declared_task(Settings.model_construct(task=value)).name == value


@pytest.mark.parametrize(
    ("declared_name", "has_positive_class", "class_count", "expected_name"),
    [
        ("classification", True, 2, "binary"),
        ("classification", False, 3, "multiclass"),
        ("classification", False, 2, "classification"),
        ("classification", False, 0, "classification"),
        ("classification", False, None, "classification"),
        ("binary", False, 2, "classification"),
        ("multiclass", True, 2, "binary"),
        ("regression", False, 0, "regression"),
    ],
)
def test_resolve_task_follows_the_classes_in_the_data(declared_name, has_positive_class, class_count, expected_name):
    settings = Settings.model_construct(task=declared_name)
    task = resolve_task(settings, has_positive_class=has_positive_class, class_count=class_count)
    assert task.name == expected_name


@pytest.mark.parametrize(
    ("task_names", "expected_names"),
    [
        (BINARY, {"binary", "classification"}),
        (CLASSIFICATION - BINARY, {"multiclass", "classification"}),
        (REGRESSION, {"regression"}),
        (ANY_TASK, set(TASKS_BY_NAME)),
    ],
)
def test_is_compatible_with_matches_declared_task_names(task_names, expected_names):
    assert {name for name, task in TASKS_BY_NAME.items() if task.is_compatible_with(task_names)} == expected_names


def test_find_tasks_with_rates_requires_an_equivalent_of_every_rate():
    assert find_tasks_with_rates(["selection", "accuracy"]) == ANY_TASK
    assert find_tasks_with_rates(["selection", "tpr"]) == CLASSIFICATION


@pytest.mark.parametrize("task", TASKS_BY_NAME.values(), ids=list(TASKS_BY_NAME))
def test_every_rate_kind_of_a_task_is_defined(task):
    for rate in MODEL_RATES:
        task_rate = get_task_rate(rate, task)
        assert (task_rate and task_rate.kind) == task.get_rate_kind(rate.kind)


@pytest.mark.parametrize("task", TASKS_BY_NAME.values(), ids=list(TASKS_BY_NAME))
def test_label_and_prediction_are_read_as_either_classes_or_numbers(task):
    settings = Settings.model_construct(label="y", prediction="r")
    columns = [*task.get_class_columns(settings).values(), *task.get_numeric_columns(settings).values()]
    assert (columns.count("y"), columns.count("r")) == (1, 1)


def test_importing_tasks_does_not_import_numpy():
    script = "import sys, square_ai.tasks; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
