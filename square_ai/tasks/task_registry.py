"""The known tasks, and how an audit's task follows from its settings and its data."""

from collections.abc import Collection

from square_ai.settings import Settings
from square_ai.tasks.binary import BinaryTask
from square_ai.tasks.classification_task import UnspecifiedClassificationTask
from square_ai.tasks.multiclass import MulticlassTask
from square_ai.tasks.regression import RegressionTask
from square_ai.tasks.task import Task, Tasks

_SPECIFIC_TASKS = (BinaryTask(), MulticlassTask(), RegressionTask())
TASKS_BY_NAME: dict[str, Task] = {task.name: task for task in (UnspecifiedClassificationTask(), *_SPECIFIC_TASKS)}
"""One task for each value of the `task` setting."""

BINARY: Tasks = frozenset({BinaryTask.name})
REGRESSION: Tasks = frozenset({RegressionTask.name})
CLASSIFICATION: Tasks = frozenset(task.name for task in _SPECIFIC_TASKS if task.has_classes)
ANY_TASK: Tasks = frozenset(task.name for task in _SPECIFIC_TASKS)


def get_declared_task(settings: Settings) -> Task:
    """Return the task that `settings.task` names.

    Only the data decides whether a classification has a positive class. For `has_positive_class`, `is_one_vs_rest`
    and `presentation`, use the result of `resolve_task`.
    """
    return TASKS_BY_NAME[settings.task]


def resolve_task(settings: Settings, *, has_positive_class: bool, class_count: int | None = None) -> Task:
    """Return the task of an audit with `settings`, once its labels and predictions have been read.

    `has_positive_class` is True if there are two classes and the positive one is known. `class_count` is the number
    of classes in the data, or None if it is not known.
    """
    declared_task = get_declared_task(settings)
    if not declared_task.has_classes:
        return declared_task
    if has_positive_class:
        return TASKS_BY_NAME[BinaryTask.name]
    if class_count is not None and class_count >= MulticlassTask.min_class_count:
        return TASKS_BY_NAME[MulticlassTask.name]
    return TASKS_BY_NAME[UnspecifiedClassificationTask.name]


def find_tasks_with_rates(rate_kinds: Collection[str]) -> Tasks:
    """Return the names of the tasks that have an equivalent of every classification rate in `rate_kinds`."""
    return frozenset(task.name for task in _SPECIFIC_TASKS if all(task.get_rate_kind(kind) for kind in rate_kinds))
