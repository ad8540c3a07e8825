"""User controllability: how often the final decision overrides the prediction."""

from collections.abc import Sequence
from dataclasses import replace

from square_ai.measures.coverage_warnings import describe_missing_decisions, describe_uncovered_groups
from square_ai.measures.disparity import (
    attach_group_rates,
    compute_pooled_rate,
    compute_rate_disparity,
    find_comparable_groups,
)
from square_ai.measures.measure_registry import measure
from square_ai.measures.measurement_parts import convert_to_part
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.summaries import GroupOutcomes
from square_ai.summaries.group_outcomes import OverrideOutcomes
from square_ai.summaries.rate_definitions import OVERRIDE_RATE, RateDefinition


@measure(
    "controllability.override_rate",
    title="Override rate",
    needs=OverrideOutcomes,
    better=None,
    counts=Message("measure_inputs.ratio_overridden_decisions"),
    needs_label=False,
    section=DossierSection.OVERRIDES,
    revision=2,
)
def override_rate(overrides: OverrideOutcomes) -> MeasureResult:
    """How often the final decision differs from the prediction. None at all can mean that nobody really reviews them.

    Formula: rows whose decision differs from their prediction / rows with both. For an attribute it is the highest
    group's rate, and the gaps between the groups are its parts.

    Undefined when no row has both.
    """
    outcomes = overrides.outcomes
    directional_rates = _build_directional_rates() if outcomes.grouped_counts.task.has_positive_class else []
    if overrides.attributes:
        return _compute_max_group_override_rate(outcomes, [OVERRIDE_RATE, *directional_rates])
    parts = tuple(
        convert_to_part(compute_pooled_rate(outcomes, rate), rate.name, rate.title) for rate in directional_rates
    )
    result = compute_pooled_rate(outcomes, OVERRIDE_RATE)
    return result.with_changes(parts=parts, partial=describe_missing_decisions(outcomes))


def _build_directional_rates() -> list[RateDefinition]:
    """Return the override rates among the negative predictions and among the positive ones."""
    return [
        replace(
            OVERRIDE_RATE,
            kind="override_to_positive",
            title=Message("operation.overrides_to_positive"),
            denominator_filter=lambda codes: codes.is_known("decision") & codes.is_other_class("prediction"),
        ),
        replace(
            OVERRIDE_RATE,
            kind="override_to_negative",
            title=Message("operation.overrides_to_negative"),
            denominator_filter=lambda codes: codes.is_known("decision") & codes.is_target_class("prediction"),
        ),
    ]


def _compute_max_group_override_rate(outcomes: GroupOutcomes, rates: Sequence[RateDefinition]) -> MeasureResult:
    """Return the highest group's override rate, with the disparity in each of `rates` as a part."""
    group_indices = find_comparable_groups(outcomes, OVERRIDE_RATE)
    if not len(group_indices):
        return attach_group_rates(undefined(Message("operation.no_group_with_decisions")), outcomes, rates)
    estimates = OVERRIDE_RATE.estimate_by_group(outcomes)[group_indices]
    max_rate = float(estimates.value.max())
    highest_group = outcomes.grouping.get_group_name(group_indices[estimates.value.argmax()])
    # Any group can raise the lower bound of the maximum, so only that bound is Bonferroni-corrected.
    lower_bound = estimates.compute_intervals(ALPHA / 2 / len(group_indices)).lower_bound.max()
    upper_bound = estimates.compute_intervals(ALPHA / 2).upper_bound.max()
    result = MeasureResult(
        value=max_rate,
        interval=(lower_bound, upper_bound),
        remark=Message("operation.highest_override_rate", group=highest_group, value=max_rate),
        parts=tuple(compute_rate_disparity(outcomes, rate, comparison_count=len(rates)) for rate in rates),
    )
    coverage_warning = describe_uncovered_groups(outcomes, [OVERRIDE_RATE]) or describe_missing_decisions(outcomes)
    return attach_group_rates(result, outcomes, rates).with_changes(partial=coverage_warning)
