"""The analyzers of groups, labels, predictions and scores."""

from collections.abc import Iterator
from dataclasses import replace

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.preconditions import require_columns
from square_ai.data.analyzers.score_direction import validate_score_direction
from square_ai.data.analyzers.stacked_models import validate_single_model
from square_ai.messages import Message
from square_ai.summaries import (
    NEGATIVE,
    UNKNOWN,
    Confusion,
    Distribution,
    GroupOutcomes,
    LabelCompleteness,
    Scores,
    Summary,
)
from square_ai.summaries.group_outcomes import (
    HiringOutcomes,
    OverrideOutcomes,
    PeriodOutcomes,
    RegressionResiduals,
    StratifiedOutcomes,
    SubgroupOutcomes,
)
from square_ai.summaries.missing_input import InputKind, MissingInput


@register_analyzer(
    produces=[
        Distribution,
        LabelCompleteness,
        GroupOutcomes,
        HiringOutcomes,
        RegressionResiduals,
        Confusion,
        SubgroupOutcomes,
        OverrideOutcomes,
        StratifiedOutcomes,
        PeriodOutcomes,
    ],
    order=200,
    is_data_quality=False,
    always_runs=True,
)
def analyze_grouped_counts(context: AnalysisContext) -> Iterator[Summary]:
    """Yield the summaries of the grouped counts, which every audit computes.

    Raises `InputError` for stacked models or an inverted score, which would invalidate them.
    """
    dataset, counts = context.dataset, context.summary_builder.grouped_counts
    validate_single_model(dataset, counts)
    validate_score_direction(counts, None, dataset.settings, dataset.display_name)
    return context.summary_builder.iter_summaries()


def _check_binary_label(context: AnalysisContext) -> MissingInput | None:
    """Require that `label`, if it is set, has two classes of which one is positive."""
    label = context.collection.settings.label
    if label and not context.collection.label_encoder.task.has_positive_class:
        return MissingInput(InputKind.BINARY_LABEL, (label,))
    return None


@register_analyzer(
    produces=[Scores],
    preconditions=[require_columns("score"), require_columns("label"), _check_binary_label],
    order=210,
    is_data_quality=False,
)
def analyze_scores(context: AnalysisContext) -> Iterator[Scores]:
    """Yield the label counts at each distinct score, without the rows of suppressed groups."""
    context.on_progress(Message("analyzers.counting_scores", dataset=context.dataset_name))
    builder = context.summary_builder
    scores = context.collection.count_labels_by_score(
        context.dataset_name, builder.min_group_size, builder.suppression.excluded_groups
    )
    if scores is not None:
        validate_score_direction(builder.grouped_counts, scores, context.dataset.settings, context.dataset.display_name)
        predicted_negative_count = int(builder.pooled_confusion_counts[:UNKNOWN, NEGATIVE].sum())
        yield replace(scores, predicted_negative_count=predicted_negative_count)
