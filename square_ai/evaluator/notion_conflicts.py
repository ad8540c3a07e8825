"""Finding the fairness notions that cannot hold together because two groups' base rates differ."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from square_ai.evaluator.group_pair import GroupPair
from square_ai.evaluator.measure_runner import DatasetSummaries
from square_ai.measures.disparity import find_comparable_groups
from square_ai.messages import Message, join_sentences
from square_ai.records import measure_ids
from square_ai.records.fairness_guidance import NotionConflict
from square_ai.stats.confidence_intervals import Bound, compute_bonferroni_tail, compute_pairwise_difference_bounds
from square_ai.summaries import NEGATIVE, POSITIVE, GroupOutcomes
from square_ai.summaries.rate_definitions import BASE_RATE, FPR, MEAN_SCORE_BY_LABEL, TPR, RateDefinition


class _Incompatibility(NamedTuple):
    measure_ids: tuple[str, ...]
    explanation: Message


def find_notion_conflicts(dataset: DatasetSummaries) -> Iterator[NotionConflict]:
    """Yield the conflicts on each sensitive attribute of a binary task whose base rates differ significantly."""
    for outcomes in dataset.summaries:
        if not isinstance(outcomes, GroupOutcomes):
            continue
        if not (outcomes.grouping.is_marginal and outcomes.grouped_counts.task.has_positive_class):
            continue
        pair = _find_widest_base_rate_gap(outcomes)
        if pair is None:
            continue
        for incompatibility in (_find_error_rate_incompatibility(pair), _find_calibration_incompatibility(pair)):
            if incompatibility:
                yield NotionConflict(
                    dataset=dataset.name,
                    attributes=outcomes.attributes,
                    measures=incompatibility.measure_ids,
                    statement=join_sentences([_describe_base_rates(pair), incompatibility.explanation]),
                )


def _find_widest_base_rate_gap(outcomes: GroupOutcomes) -> GroupPair | None:
    """Return the pair whose base rate gap has the highest lower confidence bound, or None if no bound is positive."""
    group_indices = find_comparable_groups(outcomes, BASE_RATE)
    estimates = BASE_RATE.estimate_by_group(outcomes)[group_indices]
    intervals = estimates.compute_intervals(compute_bonferroni_tail(len(group_indices)))
    lower_bounds = compute_pairwise_difference_bounds(intervals, intervals, Bound.LOWER)
    if lower_bounds.max(initial=0) <= 0:
        return None
    row, column = np.unravel_index(lower_bounds.argmax(), lower_bounds.shape)
    return GroupPair(outcomes, BASE_RATE, group_indices[row], group_indices[column])


def _describe_base_rates(pair: GroupPair) -> Message:
    higher_rate, lower_rate = pair.estimates.value
    return Message(
        "guidance.base_rates",
        higher_rate=higher_rate,
        higher_group=pair.higher_group,
        lower_rate=lower_rate,
        lower_group=pair.lower_group,
    )


def _compute_pooled_rate(rate: RateDefinition, pair: GroupPair) -> float | None:
    """Return `rate` over both groups of `pair` together, or None if it is undefined for both."""
    estimates = replace(pair, rate=rate).estimates
    total_weight = estimates.weight_sum.sum()
    return float(np.nansum(estimates.value * estimates.weight_sum) / total_weight) if total_weight else None


def _find_error_rate_incompatibility(pair: GroupPair) -> _Incompatibility | None:
    """Show what equalized odds at the pooled error rates would imply for the base rates of `pair`.

    Returns None if those rates are undefined or equal, or if one group would get no positive prediction.
    """
    tpr, fpr = _compute_pooled_rate(TPR, pair), _compute_pooled_rate(FPR, pair)
    if tpr is None or fpr is None or tpr == fpr:
        return None
    base_rates = pair.estimates.value
    selection_rates = base_rates * tpr + (1 - base_rates) * fpr
    if not selection_rates.all():
        return None
    # If either rate is 0, both groups have the same positive predictive value.
    implication = Message(
        "guidance.implied_predictive_values" if tpr and fpr else "guidance.implied_selection_rates",
        tpr=tpr,
        fpr=fpr,
        selection_rates=selection_rates,
        predictive_values=base_rates * tpr / selection_rates,
    )
    notions = (measure_ids.EQUALIZED_ODDS, measure_ids.STATISTICAL_PARITY)
    is_determined_by_label = {tpr, fpr} == {0, 1}
    if is_determined_by_label:
        return _Incompatibility(notions, join_sentences([implication, Message("guidance.odds_exclude_parity")]))
    explanation = join_sentences([implication, Message("guidance.odds_exclude_parity_and_use_accuracy")])
    return _Incompatibility((*notions, measure_ids.CONDITIONAL_USE_ACCURACY), explanation)


def _find_calibration_incompatibility(pair: GroupPair) -> _Incompatibility | None:
    """Show that balanced scores would not average to the base rates of `pair`, as calibrated scores must.

    Returns None unless the scores are probabilities and imperfect (Kleinberg, Mullainathan and Raghavan).
    """
    score_bands = pair.outcomes.grouped_counts.score_bands
    if not (score_bands and score_bands.has_probability_scores):
        return None
    positive_mean = _compute_pooled_rate(MEAN_SCORE_BY_LABEL[POSITIVE], pair)
    negative_mean = _compute_pooled_rate(MEAN_SCORE_BY_LABEL[NEGATIVE], pair)
    if positive_mean is None or negative_mean is None or np.allclose([positive_mean, negative_mean], [1, 0]):
        return None
    base_rates = pair.estimates.value
    explanation = Message(
        "guidance.calibration_excludes_balance",
        positive_mean=positive_mean,
        negative_mean=negative_mean,
        group_means=base_rates * positive_mean + (1 - base_rates) * negative_mean,
    )
    notions = (measure_ids.WELL_CALIBRATION, measure_ids.BALANCE_POSITIVE, measure_ids.BALANCE_NEGATIVE)
    return _Incompatibility(notions, explanation)
