"""Recommending the fairness notions that fit the facts declared under `context`."""

from collections.abc import Sequence

from square_ai.evaluator.measure_runner import DatasetSummaries
from square_ai.evaluator.notion_conflicts import find_notion_conflicts
from square_ai.measures import Measure
from square_ai.messages import Message, join_sentences
from square_ai.records import measure_ids
from square_ai.records.fairness_guidance import FairnessGuidance, NotionRecommendation
from square_ai.settings import TRAINING_DATASET_NAME, Settings
from square_ai.tasks import get_declared_task


def build_fairness_guidance(
    measures: Sequence[Measure], datasets: Sequence[DatasetSummaries], settings: Settings
) -> FairnessGuidance | None:
    """Return the profiles of the notions among `measures`, a recommendation, and the conflicts in the test sets.

    Returns None if `measures` has no fairness notion or `settings` have no sensitive attribute.
    """
    profiles = tuple(measure.notion_profile for measure in measures if measure.notion_profile)
    if not profiles or not settings.sensitive:
        return None
    test_datasets = [dataset for dataset in datasets if dataset.name != TRAINING_DATASET_NAME]
    conflicts = tuple(conflict for dataset in test_datasets for conflict in find_notion_conflicts(dataset))
    return FairnessGuidance(notions=profiles, recommendation=_recommend_notions(settings), conflicts=conflicts)


def _recommend_notions(settings: Settings) -> NotionRecommendation | None:
    """Return one or two notions with the reasons for them, or None if `context` is not set."""
    context = settings.context
    if context is None:
        return None
    reasons_by_notion = {}
    if context.past_disparity or not context.labels_trusted:
        premise = Message("guidance.past_disparity" if context.labels_trusted else "guidance.untrusted_labels")
        if settings.strata:
            notion, conclusion = measure_ids.CONDITIONAL_STATISTICAL_PARITY, Message("guidance.use_conditional_parity")
        else:
            notion, conclusion = measure_ids.STATISTICAL_PARITY, Message("guidance.use_statistical_parity")
        reasons_by_notion[notion] = join_sentences([premise, conclusion])
    if context.labels_trusted:
        recommendation = get_declared_task(settings).recommend_notion(context.harmful_error)
        reasons_by_notion[recommendation.measure_id] = recommendation.reason

    reasons = list(reasons_by_notion.values())
    if len(reasons_by_notion) > 1:
        reasons.append(Message("guidance.notions_may_conflict"))
    return NotionRecommendation(measures=tuple(reasons_by_notion), reasons=tuple(reasons))
