"""Turns the proposed options of a trade-off frontier into treatments of a risk."""

from collections.abc import Iterator, Sequence

from square_ai.messages import Message, join_sentences
from square_ai.mitigation.threshold_options import GROUP_THRESHOLDS, SHARED_THRESHOLD
from square_ai.records import Risk, Treatment
from square_ai.records.mitigation_plan import ObjectiveName, ThresholdOption, ThresholdStrategy, TradeoffFrontier

_MESSAGE_CODE_BY_OBJECTIVE: dict[ObjectiveName, str] = {
    "accuracy": "mitigation.objective_accuracy",
    "balanced accuracy": "mitigation.objective_balanced_accuracy",
    "cost-weighted accuracy": "mitigation.objective_cost_weighted_accuracy",
}


def add_threshold_treatments(risk: Risk, frontiers: Sequence[TradeoffFrontier]) -> Risk:
    """Return `risk` with the proposals of the first of `frontiers` that addresses it among its treatments.

    A shared threshold is listed before human review, which only reduces the consequences of a harm. Thresholds by group
    may be unlawful, so they are listed last.
    """
    frontier = next((frontier for frontier in frontiers if _is_relevant_to_risk(frontier, risk)), None)
    if frontier is None:
        return risk
    review_index = next(
        (index for index, treatment in enumerate(risk.treatments) if treatment.option == "change the consequences"),
        len(risk.treatments),
    )
    treatments = (
        *risk.treatments[:review_index],
        *_iter_treatments(frontier, SHARED_THRESHOLD),
        *risk.treatments[review_index:],
        *_iter_treatments(frontier, GROUP_THRESHOLDS),
    )
    return risk.with_changes(treatments=treatments)


def _is_relevant_to_risk(frontier: TradeoffFrontier, risk: Risk) -> bool:
    """Return whether `frontier` is on one of the risk's findings, and compares its first affected group, if any."""
    if risk.affected:
        first_level, *_ = risk.affected[0]
        if first_level not in frontier.groups:
            return False
    frontier_key = (frontier.measure, frontier.dataset, (frontier.attribute,))
    return any((key.measure, key.dataset, key.attributes) == frontier_key for key in risk.signs)


def _iter_treatments(frontier: TradeoffFrontier, strategy: ThresholdStrategy) -> Iterator[Treatment]:
    """Yield the proposed option of `strategy` if it narrows the gap on the holdout split without leveling down."""
    baseline = frontier.present
    if baseline is None or baseline.gap is None:
        return
    for option in frontier.options:
        narrows_gap = option.gap is not None and option.gap < baseline.gap
        if option.kind != strategy or not option.proposed or option.levels_down or not narrows_gap:
            continue
        action = Message(
            "mitigation.proposal_for_compared_groups" if frontier.left_out else "mitigation.proposal",
            action=_describe_thresholds(option, frontier.groups),
            gap_before=baseline.gap,
            gap_after=option.gap,
            objective=Message(_MESSAGE_CODE_BY_OBJECTIVE[frontier.merit]),
            objective_before=baseline.merit,
            objective_after=option.merit,
        )
        if strategy == GROUP_THRESHOLDS:
            action = join_sentences([action, Message("mitigation.group_threshold_caveat")])
        yield Treatment(option="change the likelihood", action=action)


def _describe_thresholds(option: ThresholdOption, groups: Sequence[str]) -> Message:
    """Return the instruction to apply the thresholds of `option` to the frontier's `groups`."""
    if option.kind == SHARED_THRESHOLD:
        return Message("mitigation.action_shared_threshold", threshold=option.cutoffs[0])
    thresholds = [
        Message("mitigation.group_threshold", threshold=threshold, group=[group])
        for threshold, group in zip(option.cutoffs, groups, strict=True)
    ]
    return Message("mitigation.action_group_thresholds", thresholds=thresholds)
