"""Prediction tasks. A `Task` owns what differs between them; other packages query it and never test its identity."""

from square_ai.tasks.task import DerivedVariable, Task, Tasks
from square_ai.tasks.task_registry import (
    ANY_TASK,
    BINARY,
    CLASSIFICATION,
    REGRESSION,
    TASKS_BY_NAME,
    find_tasks_with_rates,
    get_declared_task,
    resolve_task,
)

__all__ = [
    "ANY_TASK",
    "BINARY",
    "CLASSIFICATION",
    "REGRESSION",
    "TASKS_BY_NAME",
    "DerivedVariable",
    "Task",
    "Tasks",
    "find_tasks_with_rates",
    "get_declared_task",
    "resolve_task",
]
