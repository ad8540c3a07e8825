"""Binary classification."""

from dataclasses import replace

from square_ai.messages import EMPTY_MESSAGE, Message
from square_ai.settings import Settings
from square_ai.tasks.classification_task import ClassificationTask
from square_ai.tasks.presentation import Presentation


class BinaryTask(ClassificationTask):
    """Two classes, of which one is positive. Rates are computed for the positive class only."""

    name = "binary"
    has_positive_class = True
    min_class_count = 2

    @property
    def presentation(self) -> Presentation:
        return replace(
            super().presentation,
            intervention_heading=Message("tasks.binary_intervention_heading"),
            one_vs_rest_note=EMPTY_MESSAGE,
        )

    def describe_gap(self, settings: Settings) -> Message:
        return Message("tasks.binary_gap_definition")

    def should_reject_third_class(self, settings: Settings, predicted_class_count: int) -> bool:
        return True
