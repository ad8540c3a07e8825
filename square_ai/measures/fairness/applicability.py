"""The preconditions that several fairness measures share, and the phrases that name their required inputs."""

from square_ai.messages import Message
from square_ai.summaries import GroupOutcomes

GROUP_CLASSIFICATION_INPUTS = Message("measure_inputs.group_classification")
GROUP_SCORE_INPUTS = Message("measure_inputs.group_scores")


def has_single_attribute(outcomes: GroupOutcomes) -> bool:
    """Return False for an intersection of attributes."""
    return len(outcomes.attributes) == 1


def has_predicted_classes(outcomes: GroupOutcomes) -> bool:
    """Return True if `outcomes` is grouped by one attribute and its predictions are classes."""
    return has_single_attribute(outcomes) and outcomes.has_predictions and outcomes.grouped_counts.task.has_classes


def has_confusion_matrices(outcomes: GroupOutcomes) -> bool:
    """Return True if `outcomes` is grouped by one attribute and has both labels and predicted classes."""
    return has_predicted_classes(outcomes) and outcomes.has_labels


def supports_score_measures(outcomes: GroupOutcomes) -> bool:
    """Return True if `outcomes` is grouped by one attribute and has scores and binary labels."""
    return (
        has_single_attribute(outcomes)
        and outcomes.has_labels
        and outcomes.grouped_counts.task.has_positive_class
        and outcomes.grouped_counts.score_bands is not None
    )
