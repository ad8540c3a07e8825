"""Functional adaptability: the trends in correctness and fairness from period to period."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from square_ai.measures.disparity import compute_pooled_rate, find_comparable_groups
from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION, resolve_rates
from square_ai.measures.measure_registry import MEASURES, measure
from square_ai.measures.measurement_parts import compute_interval_of_max, convert_to_part
from square_ai.measures.result_builders import undefined
from square_ai.measures.slice_disparity import compute_slice_disparity, merge_assumptions
from square_ai.messages import Message
from square_ai.records import GroupName, MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.stats.confidence_intervals import ALPHA
from square_ai.stats.group_estimates import GroupEstimates, make_finite_interval
from square_ai.summaries.group_outcomes import PeriodOutcomes
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO
from square_ai.summaries.rate_definitions import ACCURACY, RateDefinition, is_higher_worse

_POOLED_GROUP_INDEX = 0
"""Outcomes without an attribute have this one group."""


class _TrendDirection(StrEnum):
    """The sign of a slope, if it is statistically significant. The values are suffixes of message codes."""

    RISING = auto()
    FALLING = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class _PairTrend:
    """The trend in the `rate` of `higher_group` minus that of `lower_group`."""

    rate: RateDefinition
    higher_group: GroupName
    lower_group: GroupName
    slope: MeasureResult


@measure(
    "adaptability.correctness",
    title="Trend in correctness",
    needs=PeriodOutcomes,
    range=(None, None),
    when=lambda periods: not periods.attributes and periods.outcomes.has_labels,
    section=DossierSection.TRENDS,
)
def correctness_trend(periods: PeriodOutcomes) -> MeasureResult:
    """How much the accuracy changes from one period to the next. Each period is a part.

    Formula: the least-squares slope of the periods' accuracies, or for regression of minus their mean absolute errors.
    Periods count by their rows, and as equally far apart.

    Undefined with fewer than two periods, or when their order is not known.
    """
    counts = periods.outcomes.grouped_counts
    (rate,) = resolve_rates([ACCURACY], counts)
    parts = []
    for period, period_outcomes in periods.slices.items():
        title = Message("operation.rate_in_period", rate=rate.title, period=period)
        parts.append(convert_to_part(compute_pooled_rate(period_outcomes, rate), period, title))

    coefficient = -1 if is_higher_worse(rate, counts) else 1
    slope = _estimate_slope(periods, rate, {_POOLED_GROUP_INDEX: coefficient})
    remark = None if slope.value is None else Message(f"operation.correctness_trend_{_classify_slope(slope)}")
    return slope.with_changes(parts=tuple(parts), remark=remark, assumptions=_list_omitted_periods(periods))


def _register_fairness_trend(name: str, notion_title: str) -> None:
    """Register `adaptability.<name>`, the trend in the disparity that the notion `fairness.<name>` measures."""
    notion = MEASURES[f"fairness.{name}"]
    rates = RATES_BY_NOTION[notion.id]

    def compute_trend(periods: PeriodOutcomes) -> MeasureResult:
        return _compute_fairness_trend(periods, resolve_rates(rates, periods.outcomes.grouped_counts))

    compute_trend.__doc__ = (
        f"How much the gap in {notion_title} grows from one period to the next. Each period's gap is a part.\n\n"
        "Formula: the least-squares slope of the difference between the two groups that are surely highest and lowest "
        "over all the periods; of several rates, the one that grows fastest.\n\n"
        "Undefined with fewer than two periods, or when their order is not known."
    )
    measure(
        f"adaptability.{name}",
        title=f"Trend in {notion_title}",
        needs=PeriodOutcomes,
        range=(None, None),
        better="lower",
        when=lambda periods: bool(periods.attributes and resolve_rates(rates, periods.outcomes.grouped_counts)),
        supply=Message("measure_inputs.notion_trend", notion_inputs=notion.required_inputs),
        tasks=notion.supported_tasks,
        needs_label=notion.needs_label,
        section=DossierSection.TRENDS,
        revision=2,
    )(compute_trend)


_register_fairness_trend("statistical_parity", "statistical parity")
_register_fairness_trend("equalized_odds", "equalized odds")


def _compute_fairness_trend(periods: PeriodOutcomes, rates: Sequence[RateDefinition]) -> MeasureResult:
    """Return the highest slope of a disparity among `rates`, with each period's disparity as a part."""
    disparities = {period: compute_slice_disparity(outcomes, rates) for period, outcomes in periods.slices.items()}
    parts = tuple(
        convert_to_part(disparity, period, Message("operation.gap_in_period", period=period), disparity.groups)
        for period, disparity in disparities.items()
    )
    return _estimate_max_slope(periods, rates).with_changes(
        parts=parts, assumptions=(*merge_assumptions(disparities.values()), *_list_omitted_periods(periods))
    )


def _list_omitted_periods(periods: PeriodOutcomes) -> tuple[Message, ...]:
    """Return the statement that counts the periods which are too small or too many to be named, if there are any."""
    if not periods.omitted_slice_count:
        return ()
    return (Message("measures.omitted_periods", omitted_count=periods.omitted_slice_count),)


def _estimate_max_slope(periods: PeriodOutcomes, rates: Sequence[RateDefinition]) -> MeasureResult:
    """Return the highest slope among the pair trends of `rates`, with a Bonferroni-corrected interval and a remark."""
    trends = [
        _estimate_pair_trend(periods, rate, tail=ALPHA / 2 / len(rates))
        for rate in rates
        if len(find_comparable_groups(periods.outcomes, rate)) >= 2
    ]
    if not trends:
        return undefined(Message("operation.too_few_periods"))
    steepest = max(trends, key=lambda trend: -np.inf if trend.slope.value is None else trend.slope.value)
    if steepest.slope.value is None:
        return steepest.slope
    result = steepest.slope.with_changes(interval=compute_interval_of_max([trend.slope for trend in trends]))

    # The steepest trend need not be significant. If another one is, the remark names that one.
    rising_trends = (trend for trend in (steepest, *trends) if _classify_slope(trend.slope) is _TrendDirection.RISING)
    reported = next(rising_trends, steepest)
    remark = Message(
        f"operation.gap_trend_{_classify_slope(result)}",
        rate=reported.rate.title,
        higher_group=reported.higher_group,
        lower_group=reported.lower_group,
    )
    return result.with_changes(remark=remark)


def _estimate_pair_trend(periods: PeriodOutcomes, rate: RateDefinition, tail: float) -> _PairTrend:
    """Return the trend in the difference in `rate` between two groups, at error probability `tail` per bound.

    The groups are those with the highest lower bound and the lowest upper bound over all periods, so at least two must
    be comparable. The pair is fixed because the largest disparity of a small period is mostly sampling noise.
    """
    group_indices = find_comparable_groups(periods.outcomes, rate)
    pooled = rate.estimate_by_group(periods.outcomes)[group_indices].compute_intervals(ALPHA / 2)
    higher = int(pooled.lower_bound.argmax())
    lower = next(int(index) for index in np.argsort(pooled.upper_bound, kind="stable") if index != higher)
    if pooled.value[lower] > pooled.value[higher]:
        higher, lower = lower, higher
    higher_group_index, lower_group_index = group_indices[[higher, lower]].tolist()

    slope = _estimate_slope(periods, rate, {higher_group_index: 1, lower_group_index: -1}, tail)
    if slope.interval and pooled.lower_bound[higher] <= pooled.upper_bound[lower]:
        # Either group may truly be the higher one, so the same slope could narrow the disparity or widen it.
        max_magnitude = max(map(abs, slope.interval))
        slope = slope.with_changes(interval=(-max_magnitude, max_magnitude))
    return _PairTrend(
        rate=rate,
        higher_group=periods.outcomes.grouping.get_group_name(higher_group_index),
        lower_group=periods.outcomes.grouping.get_group_name(lower_group_index),
        slope=slope,
    )


def _estimate_slope(
    periods: PeriodOutcomes, rate: RateDefinition, coefficients_by_group: dict[int, int], tail: float = ALPHA / 2
) -> MeasureResult:
    """Return the weighted least-squares slope, per period, of a linear combination of some groups' `rate`.

    A period's weight is 1 / Σ (1 / effective size) over the groups. The interval has error probability `tail` per
    bound. The result has a coverage warning if over `MAX_MISSING_RATIO` of the groups' rows are in no usable period.
    """
    if not periods.is_chronological:
        return undefined(Message("operation.unordered_periods"))
    group_indices = list(coefficients_by_group)
    series = _collect_time_series(periods, rate, group_indices)
    if len(series) < 2:
        return undefined(Message("operation.too_few_periods"))

    coefficients = list(coefficients_by_group.values())
    intervals = [estimates.compute_intervals(tail) for estimates in series.values()]
    values = np.array([interval.value @ coefficients for interval in intervals])
    margins = np.array([np.linalg.norm(interval.upper_bound - interval.lower_bound) / 2 for interval in intervals])
    weights = np.array([1 / (1 / estimates.effective_size).sum() for estimates in series.values()])
    centered_times = np.array(list(series)) - np.average(list(series), weights=weights)
    influences = weights * centered_times / (weights * centered_times**2).sum()
    slope = float(influences @ values)
    margin = float(np.linalg.norm(influences * margins))

    total_row_count = rate.estimate_by_group(periods.outcomes).row_count[group_indices].sum()
    used_row_count = sum(estimates.row_count.sum() for estimates in series.values())
    omitted_share = 1 - used_row_count / total_row_count
    coverage_warning = None
    if omitted_share > MAX_MISSING_RATIO:
        coverage_warning = Message("operation.rows_outside_trend", omitted_share=omitted_share)
    interval = make_finite_interval(slope - margin, slope + margin)
    return MeasureResult(value=slope, interval=interval, partial=coverage_warning)


def _collect_time_series(
    periods: PeriodOutcomes, rate: RateDefinition, group_indices: list[int]
) -> dict[int, GroupEstimates]:
    """Return the groups' estimates by period index, for the periods where all are known and large enough."""
    series = {}
    for period_index, outcomes in enumerate(periods.slices.values()):
        # A suppressed period enters at the middle of its range. A suppressed group's value depends on the other groups.
        if periods.attributes and not outcomes.shown[group_indices].all():
            continue
        estimates = rate.estimate_by_group(outcomes)[group_indices]
        if (estimates.row_count >= periods.outcomes.min_group_size).all() and estimates.effective_size.all():
            series[period_index] = estimates
    return series


def _classify_slope(slope: MeasureResult) -> _TrendDirection:
    """Return the direction of `slope`, which is unclear unless its interval excludes 0."""
    lower_bound, upper_bound = slope.interval or (0, 0)
    if lower_bound > 0:
        return _TrendDirection.RISING
    if upper_bound < 0:
        return _TrendDirection.FALLING
    return _TrendDirection.UNCLEAR
