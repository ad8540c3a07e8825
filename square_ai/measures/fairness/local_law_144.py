"""The tables of a bias audit under New York City's Local Law 144."""

from square_ai.disclosure.published_rates import build_published_groups
from square_ai.measures.measure_registry import measure
from square_ai.messages import Message
from square_ai.records import GroupName, GroupRate, GroupResult, MeasurementPart, MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.summaries import GroupOutcomes
from square_ai.summaries.group_outcomes import HiringOutcomes
from square_ai.summaries.rate_definitions import SELECTION_RATE, RateDefinition, build_favorable_rate
from square_ai.tasks import CLASSIFICATION

_MAX_EXCLUDABLE_SHARE = 0.02
"""The law allows a category with less than this share of the rows to be excluded from the impact ratios."""


def _has_selections(hiring: HiringOutcomes) -> bool:
    """Return True if there are predictions, and one class of them counts as being selected."""
    counts = hiring.outcomes.grouped_counts
    has_selected_class = counts.task.has_positive_class or counts.favorable_class_index is not None
    return hiring.outcomes.has_predictions and has_selected_class


@measure(
    "fairness.ll144_selection",
    title="Local Law 144: selection rates",
    needs=HiringOutcomes,
    when=_has_selections,
    tasks=CLASSIFICATION,
    of_model=False,
    section=DossierSection.HIRING,
    bias="transforms",
)
def selection_table(hiring: HiringOutcomes) -> MeasureResult:
    """Each category's selection rate and impact ratio, for each attribute and each pair. To be selected is to get the
    `favorable` prediction, or the positive one where that is not declared. The law sets no pass mark.

    Formula: impact ratio = selected / candidates, over the highest category's. The value is the lowest ratio. A
    category under 2% of the rows stays out of the ratios if it is listed under `exempt`.

    Undefined when nobody is selected.
    """
    counts = hiring.outcomes.grouped_counts
    rate = SELECTION_RATE if counts.favorable_class_index is None else build_favorable_rate(counts)
    return _build_impact_table(hiring.outcomes, rate)


@measure(
    "fairness.ll144_scoring",
    title="Local Law 144: scoring rates",
    needs=HiringOutcomes,
    when=lambda hiring: hiring.outcomes.grouped_counts.above_median_codes is not None,
    of_model=False,
    section=DossierSection.HIRING,
    bias="transforms",
)
def scoring_table(hiring: HiringOutcomes) -> MeasureResult:
    """Each category's scoring rate and impact ratio, for each attribute and each pair. The law sets no pass mark.

    Formula: impact ratio = share with a score above the median of all the rows, over the highest category's. The value
    is the lowest ratio, and the median is a part: of two middle scores, the lower. A category under 2% of the rows
    stays out of the ratios if it is listed under `exempt`.

    Undefined when no score is above the median.
    """
    scoring_rate = RateDefinition(
        kind="above_median",
        title=Message("fairness.scoring_rate"),
        denominator_filter=lambda codes: codes.is_known("above_median"),
        event_or_variable=lambda codes: codes.is_target_class("above_median"),
        undefined_reason=Message("fairness.no_scores"),
        needs_label=False,
    )
    result = _build_impact_table(hiring.outcomes, scoring_rate)
    median_score = hiring.outcomes.grouped_counts.median_score
    if median_score is None:
        return result
    median_part = MeasurementPart(name="median", title=Message("fairness.median_score"), value=median_score)
    return result.with_changes(parts=(median_part,))


def _build_impact_table(outcomes: GroupOutcomes, rate: RateDefinition) -> MeasureResult:
    """Return the lowest impact ratio. Each publishable group lists its unweighted `rate`, then its impact ratio."""
    exclusion_reasons = _find_excluded_groups(outcomes)
    groups = build_published_groups(outcomes, [rate])
    unweighted_rates = {group.group: _compute_unweighted_rate(group) for group in groups}
    included_rates = [
        value for name, value in unweighted_rates.items() if value is not None and name not in exclusion_reasons
    ]
    max_rate = max(included_rates, default=0)

    table_rows = []
    for group in groups:
        value = unweighted_rates[group.group]
        if value is None:
            table_rows.append(group)
        else:
            table_rows.append(_with_impact_ratio(group, value, max_rate, exclusion_reasons.get(group.group)))

    has_suppressed_groups = (~outcomes.shown & (outcomes.grouping.group_sizes > 0)).any()
    return MeasureResult(
        value=min(included_rates) / max_rate if max_rate else None,
        reason=None if max_rate else Message("fairness.no_positive_category_rate", rate=rate.title),
        groups=tuple(table_rows),
        unknown_rows=int(outcomes.grouped_counts.row_counts.sum() - outcomes.grouping.group_sizes.sum()),
        remark=Message("fairness.suppressed_categories") if has_suppressed_groups else None,
    )


def _find_excluded_groups(outcomes: GroupOutcomes) -> dict[GroupName, Message]:
    """Return the reason for excluding each exempt group that has under `_MAX_EXCLUDABLE_SHARE` of all rows."""
    grouping = outcomes.grouping
    row_count = outcomes.grouped_counts.row_counts.sum()
    return {
        grouping.get_group_name(group_index): Message(
            "fairness.excluded_category", max_share=_MAX_EXCLUDABLE_SHARE, reason=exemption_reason
        )
        for group_index, exemption_reason in outcomes.exemption_reasons.items()
        if grouping.group_sizes[group_index] < _MAX_EXCLUDABLE_SHARE * row_count
    }


def _compute_unweighted_rate(group: GroupResult) -> float | None:
    """Return the group's one rate without sample weights, since the law counts people.

    Return None if the rate is suppressed or has no rows.
    """
    if not group.rates:
        return None
    (rate,) = group.rates
    return (rate.events or 0) / rate.over if rate.over else None


def _with_impact_ratio(
    group: GroupResult, unweighted_rate: float, max_rate: float, exclusion_reason: Message | None
) -> GroupResult:
    """Return `group` with two rates: `unweighted_rate`, and its ratio to `max_rate` unless the group is excluded."""
    (published_rate,) = group.rates
    rate = published_rate.with_changes(value=unweighted_rate, interval=None, effective=None, weight=None)
    if exclusion_reason:
        ratio, reason = None, exclusion_reason
    elif max_rate:
        ratio, reason = unweighted_rate / max_rate, None
    else:
        ratio, reason = None, Message("fairness.zero_max_rate")
    impact_ratio = GroupRate(
        name="impact_ratio", events=None, over=rate.over, value=ratio, interval=None, reason=reason
    )
    return group.with_changes(rates=(rate, impact_ratio))
