"""The interface that every prediction task implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from square_ai.messages import Message
from square_ai.records import Criterion
from square_ai.settings import Settings
from square_ai.tasks.loss_functions import FloatArray, LossFunction
from square_ai.tasks.presentation import Presentation

Tasks = frozenset[str]
"""A set of task names, as in the `tasks` of a measure or a summary."""
ValueRange = tuple[float | None, float | None]
"""Lower and upper bound; None is unbounded."""


@dataclass(frozen=True)
class DerivedVariable:
    """A per-row quantity whose moments the grouped count aggregates."""

    name: str
    sql_template: str
    """An SQL expression with the placeholders `{label}` and `{error}`, both in scaled units."""
    degree: int
    """The power of the label's unit that the quantity has: 1 for an error, 2 for a squared error."""


@dataclass(frozen=True)
class TaskNotionAdvice:
    """The ID of a recommended fairness measure, and the sentence that justifies it."""

    measure_id: str
    reason: Message


class Task(ABC):
    """What a model predicts, and everything in an audit that depends on it. Instances are stateless.

    The defaults describe a task without classes.
    """

    name: ClassVar[str]
    """The value of the `task` setting that selects it."""
    loss_function: ClassVar[LossFunction]
    """The per-row error of a prediction."""
    derived_variables: ClassVar[tuple[DerivedVariable, ...]] = ()
    """Aggregated if a data set has both a numeric label and a numeric prediction."""

    has_classes: ClassVar[bool] = False
    """True if labels and predictions are encoded as class indices."""
    has_positive_class: ClassVar[bool] = False
    """True if the classes are (negative, positive), so that scores and a decision threshold are meaningful."""
    min_class_count: ClassVar[int] = 0
    """The number of classes that the task implies, even if fewer occur in the data."""
    allows_numbered_classes: ClassVar[bool] = False
    """True if a label column of many distinct integers holds classes and is not rejected as continuous."""

    compares_proportions: ClassVar[bool] = False
    """True if the statistics compared between groups are event counts divided by row counts."""
    supports_pairwise_tests: ClassVar[bool] = False
    """True if a fairness notion is judged by a test on each pair of groups, which `max_ratio` requires."""

    @property
    @abstractmethod
    def presentation(self) -> Presentation:
        """The terms and table layout that reports use for this task."""

    @property
    def is_one_vs_rest(self) -> bool:
        """True if a rate is computed once per class, against all other classes."""
        return self.has_classes and not self.has_positive_class

    def is_compatible_with(self, task_names: Tasks) -> bool:
        """Return whether a measure or summary declared for `task_names` can apply to this task."""
        return self.name in task_names

    @abstractmethod
    def describe_gap(self, settings: Settings) -> Message:
        """Return the sentence that defines a gap between groups, for an audit with `settings`."""

    @abstractmethod
    def get_class_columns(self, settings: Settings) -> dict[str, str | None]:
        """Return the columns of `settings` that hold classes, by role; None for a role without a column."""

    @abstractmethod
    def get_numeric_columns(self, settings: Settings) -> dict[str, str | None]:
        """Return the label and prediction columns of `settings` that hold numbers, by role; None if not set."""

    @abstractmethod
    def get_score_column(self, settings: Settings) -> str | None:
        """Return the column of `settings` that holds the model's continuous output, if there is one."""

    def validate_settings(self, settings: Settings) -> None:
        """Raise `InputError` if `settings` contradict the task. By default any are accepted."""
        return

    def should_reject_third_class(self, settings: Settings, predicted_class_count: int) -> bool:
        """Return whether a third class is an input error, given `settings` and `predicted_class_count`."""
        return False

    @abstractmethod
    def get_rate_kind(self, kind: str) -> str | None:
        """Return the kind of rate that this task compares in place of the classification rate `kind`.

        None means that the task has no equivalent, so fairness notions built on `kind` do not apply.
        """

    @abstractmethod
    def get_value_range(self, family: str, declared_range: ValueRange) -> ValueRange:
        """Return the range under this task of a measure in `family` that is registered with `declared_range`."""

    @abstractmethod
    def filter_default_criteria(self, criteria: Iterable[Criterion]) -> list[Criterion]:
        """Return those of the default `criteria` whose limits are meaningful for this task."""

    @abstractmethod
    def recommend_notion(self, harmful_error: str) -> TaskNotionAdvice:
        """Return the fairness notion to judge by if labels are trusted, given the setting `context.harmful_error`."""

    @abstractmethod
    def compute_prediction_scale(self, predictions: FloatArray) -> float:
        """Return the unit of `change_tolerance` for these `predictions`; 0 makes every difference a change."""
