"""Regression."""

from collections.abc import Iterable

from square_ai.messages import Message
from square_ai.records import Criterion, measure_ids
from square_ai.settings import Settings
from square_ai.tasks.loss_functions import ABSOLUTE_LOSS, FloatArray
from square_ai.tasks.presentation import Presentation
from square_ai.tasks.task import DerivedVariable, Task, TaskNotionAdvice, ValueRange

_MEAN_KINDS_BY_RATE_KIND = {"selection": "mean_prediction", "accuracy": "mae"}
_FAMILIES_IN_LABEL_UNITS = ("fairness", "adaptability")
"""Their measures are differences between means, so ranges and default limits stated for proportions do not apply."""


class RegressionTask(Task):
    """Labels and predictions are numbers. Groups are compared by their means, in the units of the label."""

    name = "regression"
    loss_function = ABSOLUTE_LOSS
    derived_variables = (
        DerivedVariable("error", "{error}", degree=1),
        DerivedVariable("absolute_error", "ABS({error})", degree=1),
        DerivedVariable("squared_error", "({error} * {error})", degree=2),
        DerivedVariable("squared_label", "({label} * {label})", degree=2),
    )

    @property
    def presentation(self) -> Presentation:
        return Presentation(
            statistic_name=Message("tasks.regression_statistic"),
            statistic_heading=Message("tasks.regression_statistic_heading"),
            parity_statistic=Message("tasks.regression_parity_statistic"),
            correctness_statistic=Message("tasks.regression_correctness_statistic"),
            slope_qualifier=Message("tasks.regression_slope_qualifier"),
            intervention_heading=Message("tasks.regression_intervention_heading"),
            suppression_note=Message("tasks.regression_suppression_note"),
            scope_note=Message("tasks.regression_scope_note"),
            error_note=Message("tasks.regression_error_note"),
            unmeasured_notions_note=Message("tasks.regression_unmeasured_notions_note"),
            max_gap_columns=3,
            max_inline_verdict_columns=0,
        )

    def describe_gap(self, settings: Settings) -> Message:
        return Message("tasks.regression_gap_definition", label=settings.label)

    def get_class_columns(self, settings: Settings) -> dict[str, str | None]:
        return {}

    def get_numeric_columns(self, settings: Settings) -> dict[str, str | None]:
        return {"label": settings.label, "prediction": self.get_score_column(settings)}

    def get_score_column(self, settings: Settings) -> str | None:
        return settings.prediction or settings.score

    def get_rate_kind(self, kind: str) -> str | None:
        return _MEAN_KINDS_BY_RATE_KIND.get(kind)

    def get_value_range(self, family: str, declared_range: ValueRange) -> ValueRange:
        minimum, _ = declared_range
        return (minimum, None) if family in _FAMILIES_IN_LABEL_UNITS else declared_range

    def filter_default_criteria(self, criteria: Iterable[Criterion]) -> list[Criterion]:
        return [
            criterion
            for criterion in criteria
            if criterion.standardized or criterion.measure.partition(".")[0] not in _FAMILIES_IN_LABEL_UNITS
        ]

    def recommend_notion(self, harmful_error: str) -> TaskNotionAdvice:
        return TaskNotionAdvice(measure_ids.OVERALL_ACCURACY, Message("tasks.regression_notion_reason"))

    def compute_prediction_scale(self, predictions: FloatArray) -> float:
        import numpy as np

        return float(np.nanstd(predictions))
