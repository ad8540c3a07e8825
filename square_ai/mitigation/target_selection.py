"""Selects the data set that gets collection plans, and the attributes and notions that get trade-off frontiers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from square_ai.data import AnalysisContext
from square_ai.data.analyzers.cutoff_interval_counts import count_outcomes_between_cutoffs
from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.evaluator import CriteriaResolver, MeasurementContext
from square_ai.evaluator.criteria import get_default_max_gap
from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION
from square_ai.messages import Message
from square_ai.mitigation.collection_plan import iter_dataset_plans
from square_ai.mitigation.threshold_options import MAX_POSSIBLE_GAP
from square_ai.mitigation.tradeoff_frontier import compute_frontier, select_candidate_thresholds
from square_ai.records import Finding, Risk, measure_ids
from square_ai.records.mitigation_plan import CollectionPlan, TradeoffFrontier
from square_ai.settings import TRAINING_DATASET_NAME, Settings
from square_ai.stats.rank_statistics import count_concordant_pairs
from square_ai.summaries import UNKNOWN, IntArray, Scores
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO
from square_ai.summaries.score_histograms import CutoffHistogram

_DEFAULT_NOTION = measure_ids.EQUALIZED_ODDS
_MIN_AUC = 0.4
"""A lower AUC means that the score is inverted. An uninformative score can fall slightly below 0.5 by chance."""


@dataclass(frozen=True)
class MitigationInput:
    """The aggregates of one data set that mitigations are computed from, after the data set is closed."""

    summary_builder: SummaryBuilder
    histograms: Mapping[str, CutoffHistogram] = field(default_factory=dict)
    """By sensitive attribute. Empty if no thresholds are searched on this data set."""
    skip_reason: Message | None = None
    """Why `histograms` is empty, if that is because a threshold search would mislead."""


def build_mitigation_input(context: AnalysisContext, scores: Scores | None) -> MitigationInput:
    """Return the data set's input to mitigation, making the extra pass over its rows if it can have frontiers.

    Frontiers need scores, sensitive attributes, an audit without `only`, and data that the model was not trained on.
    """
    settings = context.collection.settings
    summary_builder = context.summary_builder
    if scores is None or settings.only or not settings.sensitive or context.dataset_name == TRAINING_DATASET_NAME:
        return MitigationInput(summary_builder)
    thresholds = select_candidate_thresholds(scores)
    if len(thresholds) == 0:
        return MitigationInput(summary_builder)
    if skip_reason := _find_skip_reason(summary_builder.pooled_confusion_counts, scores):
        return MitigationInput(summary_builder, skip_reason=skip_reason)
    context.on_progress(Message("mitigation.progress", dataset=context.dataset_name))
    return MitigationInput(summary_builder, histograms=dict(count_outcomes_between_cutoffs(context, thresholds)))


def _find_skip_reason(confusion_counts: IntArray, scores: Scores) -> Message | None:
    """Return why a threshold search on `scores` would mislead, or None. `confusion_counts` is label × prediction."""
    unlabeled_count, labeled_count = confusion_counts[UNKNOWN].sum(), confusion_counts[:UNKNOWN].sum()
    if unlabeled_count > MAX_MISSING_RATIO * (unlabeled_count + labeled_count):
        return Message("mitigation.missing_labels", max_ratio=MAX_MISSING_RATIO)
    if scores.row_counts.sum() < (1 - MAX_MISSING_RATIO) * labeled_count:
        return Message("mitigation.missing_scores", max_ratio=MAX_MISSING_RATIO)
    min_concordant_count = _MIN_AUC * scores.positives.sum() * scores.negatives.sum()
    if count_concordant_pairs(scores.positives, scores.negatives) < min_concordant_count:
        return Message("mitigation.inverted_scores")
    return None


def build_collection_plans(
    inputs: Mapping[str, MitigationInput],
    contexts: Sequence[MeasurementContext],
    criteria: CriteriaResolver,
    settings: Settings,
) -> tuple[CollectionPlan, ...]:
    """Return the plans for the training set or, if `inputs` has none, for its first data set."""
    if not settings.sensitive:
        return ()
    dataset_name = TRAINING_DATASET_NAME if TRAINING_DATASET_NAME in inputs else next(iter(inputs))
    dataset_contexts = [context for context in contexts if context.dataset.name == dataset_name]
    return tuple(iter_dataset_plans(inputs[dataset_name].summary_builder, dataset_contexts, criteria, settings))


def build_frontiers(
    inputs: Mapping[str, MitigationInput],
    findings: Sequence[Finding],
    risks: Sequence[Risk],
    criteria: CriteriaResolver,
    settings: Settings,
) -> tuple[TradeoffFrontier, ...]:
    """Return a frontier for each data set in `inputs` that can have one, each sensitive attribute and each notion."""
    findings_by_id = {finding.id: finding for finding in findings}
    # A risk's first finding has priority, because that is the gap which the risk's owner is asked to close.
    primary_findings = [findings_by_id[risk.findings[0]] for risk in risks]
    ranked_findings = [*primary_findings, *findings]
    frontiers: list[TradeoffFrontier] = []
    for dataset_name, mitigation_input in inputs.items():
        frontiers += _iter_dataset_frontiers(dataset_name, mitigation_input, ranked_findings, criteria, settings)
    return tuple(frontiers)


def _iter_dataset_frontiers(
    dataset_name: str,
    mitigation_input: MitigationInput,
    ranked_findings: list[Finding],
    criteria: CriteriaResolver,
    settings: Settings,
) -> Iterator[TradeoffFrontier]:
    """Yield one data set's frontiers. If it has a skip reason, they state only that reason."""
    attributes = settings.sensitive if mitigation_input.skip_reason else tuple(mitigation_input.histograms)
    for attribute in attributes:
        attribute_findings = [
            finding
            for finding in ranked_findings
            if finding.dataset == dataset_name and finding.attributes == (attribute,)
        ]
        for notion in _select_notions(attribute_findings, criteria):
            notion_findings = [finding for finding in attribute_findings if finding.measure == notion]
            needs_mitigation = not notion_findings or any(finding.beyond for finding in notion_findings)
            frontier = TradeoffFrontier(
                dataset=dataset_name, attribute=attribute, measure=notion, wanted=needs_mitigation
            )
            if mitigation_input.skip_reason:
                yield frontier.with_changes(reason=mitigation_input.skip_reason)
            else:
                yield compute_frontier(
                    frontier,
                    histogram=mitigation_input.histograms[attribute],
                    counts=mitigation_input.summary_builder.grouped_counts,
                    settings=settings,
                    max_allowed_gap=_get_max_allowed_gap(notion_findings),
                )


def _select_notions(ranked_findings: list[Finding], criteria: CriteriaResolver) -> list[str]:
    """Return the searchable notions under `judge_by`, else the first that a finding violates, else the default."""
    if selected_notions := [notion for notion in criteria.selected_notions if _is_searchable(notion)]:
        return selected_notions
    for finding in ranked_findings:
        if finding.beyond and _is_searchable(finding.measure):
            return [finding.measure]
    return [_DEFAULT_NOTION]


def _is_searchable(measure_id: str) -> bool:
    """Return whether the measure is a fairness notion on one rate or two, as `find_group_thresholds` requires."""
    return len(RATES_BY_NOTION.get(measure_id, ())) in (1, 2)


def _get_max_allowed_gap(findings: list[Finding]) -> float:
    """Return the first `max` among the criteria of `findings`, or else the default; at most `MAX_POSSIBLE_GAP`."""
    limits = (finding.criterion.max for finding in findings if finding.criterion.max is not None)
    return min(next(limits, get_default_max_gap()), MAX_POSSIBLE_GAP)
