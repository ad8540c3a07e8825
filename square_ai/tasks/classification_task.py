"""The behaviour that binary and multiclass classification share."""

from collections.abc import Iterable

from square_ai.messages import Message
from square_ai.records import Criterion, measure_ids
from square_ai.settings import Settings
from square_ai.tasks.loss_functions import ZERO_ONE_LOSS, FloatArray
from square_ai.tasks.presentation import Presentation
from square_ai.tasks.task import Task, TaskNotionAdvice, Tasks, ValueRange

_MEASURE_IDS_BY_HARMFUL_ERROR = {
    "false_negative": measure_ids.EQUAL_OPPORTUNITY,
    "false_positive": measure_ids.PREDICTIVE_EQUALITY,
    "both": measure_ids.EQUALIZED_ODDS,
}


class ClassificationTask(Task):
    """Labels and predictions are classes. Rates are one-vs-rest unless a subclass has a positive class."""

    has_classes = True
    compares_proportions = True
    supports_pairwise_tests = True
    loss_function = ZERO_ONE_LOSS

    @property
    def presentation(self) -> Presentation:
        return Presentation(
            statistic_name=Message("tasks.classification_statistic"),
            statistic_heading=Message("tasks.classification_statistic_heading"),
            parity_statistic=Message("tasks.classification_parity_statistic"),
            correctness_statistic=Message("tasks.classification_correctness_statistic"),
            intervention_heading=Message("tasks.classification_intervention_heading"),
            suppression_note=Message("tasks.classification_suppression_note"),
            one_vs_rest_note=Message("tasks.classification_one_vs_rest_note"),
            max_gap_columns=4,
            max_inline_verdict_columns=2,
        )

    def describe_gap(self, settings: Settings) -> Message:
        return Message("tasks.classification_gap_definition")

    def get_class_columns(self, settings: Settings) -> dict[str, str | None]:
        return {"label": settings.label, "prediction": settings.prediction, "decision": settings.decision}

    def get_numeric_columns(self, settings: Settings) -> dict[str, str | None]:
        return {}

    def get_score_column(self, settings: Settings) -> str | None:
        return settings.score

    def get_rate_kind(self, kind: str) -> str | None:
        return kind

    def get_value_range(self, family: str, declared_range: ValueRange) -> ValueRange:
        return declared_range

    def filter_default_criteria(self, criteria: Iterable[Criterion]) -> list[Criterion]:
        return [criterion for criterion in criteria if not criterion.standardized]

    def recommend_notion(self, harmful_error: str) -> TaskNotionAdvice:
        measure_id = _MEASURE_IDS_BY_HARMFUL_ERROR[harmful_error]
        return TaskNotionAdvice(measure_id, Message(f"tasks.notion_reason_{harmful_error}"))

    def compute_prediction_scale(self, predictions: FloatArray) -> float:
        return 0


class UnspecifiedClassificationTask(ClassificationTask):
    """Classification that may be binary or multiclass: the default setting, and data that does not decide it."""

    name = "classification"

    def is_compatible_with(self, task_names: Tasks) -> bool:
        return "binary" in task_names or "multiclass" in task_names

    def should_reject_third_class(self, settings: Settings, predicted_class_count: int) -> bool:
        # A third class may be a stray value, so it is accepted only if nothing indicates two classes.
        return bool(settings.score) or settings.positive is not None or predicted_class_count <= 2
