"""Multiclass classification."""

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import Settings
from square_ai.tasks.classification_task import ClassificationTask


class MulticlassTask(ClassificationTask):
    """More than two classes. Rates are computed for each class against the rest."""

    name = "multiclass"
    min_class_count = 3
    allows_numbered_classes = True

    def validate_settings(self, settings: Settings) -> None:
        if settings.score or settings.positive is not None:
            raise InputError(Message("tasks.multiclass_with_binary_settings"))

    def should_reject_third_class(self, settings: Settings, predicted_class_count: int) -> bool:
        return False
