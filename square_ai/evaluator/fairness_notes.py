"""The notes that explain or qualify the verdict on a fairness notion."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from square_ai.evaluator.disparity_statements import describe_disparity, describe_label_disparity
from square_ai.evaluator.group_comparison import GroupComparison
from square_ai.evaluator.group_pair import GroupPair, build_disparity
from square_ai.evaluator.required_sample_size import SampleSizeRequirement
from square_ai.messages import Message
from square_ai.records import GroupName
from square_ai.settings import Settings
from square_ai.summaries import UNKNOWN, GroupOutcomes

_MAX_FAILURE_NOTES = 6


def describe_other_failures(comparison: GroupComparison, primary_pair: GroupPair, settings: Settings) -> list[Message]:
    """Describe the widest failing pair of each other rate, and of the rate of `primary_pair` if it is wider."""
    pairs = comparison.find_widest_failing_pairs()
    other_rates = [pair.rate for pair in pairs if pair.rate is not primary_pair.rate]
    # The rates of many classes fail in nearly the same words, so only one more is described and the rest are named.
    is_multiclass = primary_pair.rate.target_class_name is not None
    summarized_rates = other_rates[1:] if is_multiclass else []

    notes = []
    for pair in pairs:
        if pair.rate is primary_pair.rate:
            if (build_disparity(pair).gap or 0) > (build_disparity(primary_pair).gap or 0):
                notes.append(Message("findings.wider_gap", disparity=describe_disparity(pair, settings)))
        elif pair.rate not in summarized_rates:
            disparity = describe_disparity(pair, settings)
            notes.append(Message("findings.other_failing_rate", rate_title=pair.rate.title, disparity=disparity))
    if summarized_rates:
        classes = dict.fromkeys((str(rate.target_class_name),) for rate in summarized_rates)
        notes.append(Message("findings.other_failing_classes", classes=list(classes)))
    return notes[:_MAX_FAILURE_NOTES]


def describe_background(comparison: GroupComparison, primary_pair: GroupPair, settings: Settings) -> list[Message]:
    """Return the notes that do not affect the verdict: on the labels, `favorable`, repeated IDs and exemptions."""
    outcomes = comparison.outcomes
    notes = []
    if comparison.violates_criterion:
        if label_disparity := describe_label_disparity(primary_pair, settings):
            notes.append(label_disparity)
        if primary_pair.worse_off_index is None and outcomes.grouped_counts.favorable_class_index is None:
            notes.append(Message("findings.favorable_not_declared"))
    if outcomes.grouped_counts.has_repeated_ids:
        notes.append(Message("findings.clustered_intervals"))

    exempt_indices_by_reason = defaultdict(list)
    for index, reason in outcomes.exemption_reasons.items():
        exempt_indices_by_reason[reason].append(index)
    for reason, indices in exempt_indices_by_reason.items():
        groups = _get_group_names(outcomes, indices)
        notes.append(Message("findings.exempt_groups_in_value", groups=groups, reason=reason))
    return notes


def describe_group_coverage(comparison: GroupComparison, equivalent_indices: list[int]) -> list[Message]:
    """State among which groups the criterion is met, and which groups have too few rows to be judged."""
    outcomes = comparison.outcomes
    notes = []
    if len(equivalent_indices) > 1:
        group_sizes = outcomes.grouping.group_sizes
        row_share = group_sizes[equivalent_indices].sum() / (group_sizes.sum() + outcomes.row_counts[UNKNOWN])
        groups = _get_group_names(outcomes, equivalent_indices)
        notes.append(Message("findings.equivalent_groups", groups=groups, row_share=row_share))
    if undersized_indices := np.flatnonzero(comparison.is_undersized).tolist():
        groups = _get_group_names(outcomes, undersized_indices)
        notes.append(Message("findings.undersized_rates", groups=groups, min_row_count=outcomes.min_group_size))
    return notes


def describe_sample_size(requirement: SampleSizeRequirement | None, outcomes: GroupOutcomes) -> Message:
    """State how many more rows of which groups would make the verdict conclusive, or that none would."""
    if requirement is None or not requirement.additional_row_count:
        return Message("findings.no_conclusive_sample_size")
    return Message(
        "findings.required_sample_size",
        groups=_get_group_names(outcomes, requirement.undersized_indices),
        additional_row_count=requirement.additional_row_count,
        group_size=requirement.group_size,
    )


def describe_significant_difference(pair: GroupPair) -> Message:
    """State that the rates of `pair` differ significantly, although it neither passes nor fails."""
    groups = [pair.higher_group, pair.lower_group]
    return Message("findings.significant_difference", groups=groups, rate_title=pair.rate.title)


def _get_group_names(outcomes: GroupOutcomes, indices: Iterable[int]) -> list[GroupName]:
    return [outcomes.grouping.get_group_name(index) for index in indices]
