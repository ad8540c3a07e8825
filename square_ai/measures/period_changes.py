"""Functional adaptability: the total change in correctness and fairness, across the periods or in the last one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from square_ai.measures.disparity import find_comparable_groups
from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION, resolve_rates
from square_ai.measures.measure_registry import MEASURES, measure
from square_ai.measures.result_builders import undefined
from square_ai.messages import Message
from square_ai.records import MeasureResult, measure_ids
from square_ai.records.measure_metadata import DossierSection
from square_ai.stats.array_types import FloatArray, IntArray
from square_ai.stats.confidence_intervals import ALPHA, IntervalEstimates
from square_ai.stats.group_estimates import make_finite_interval
from square_ai.stats.period_contrasts import build_last_period_contrast, build_trend_contrast, combine_estimates
from square_ai.summaries.group_outcomes import PeriodOutcomes
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO
from square_ai.summaries.rate_definitions import ACCURACY, RateDefinition, is_higher_worse

_CONTRAST_BUILDERS = {"last_period": build_last_period_contrast, "across_periods": build_trend_contrast}
"""The keys are suffixes of message codes."""
_MAX_GROUP_COUNT = 30
"""Time and memory are proportional to the number of periods times the square of the number of groups."""


@dataclass(frozen=True)
class _Change:
    """One candidate for the largest deterioration."""

    value: float
    lower_bound: float
    """Bonferroni-corrected for all candidates, because any of them can raise the lower bound of their maximum."""
    upper_bound: float
    remark: Message


class _TimeSeries:
    """The estimates of `rate` for the groups at `group_indices`. Arrays have shape (groups, periods).

    Attributes:
        sizes: The effective sample sizes. They are 0 where a group's rate is unknown or rests on too few rows.
        omitted_share: The share of the rate's rows that enter no estimate.
    """

    def __init__(self, periods: PeriodOutcomes, rate: RateDefinition, group_indices: IntArray) -> None:
        slices = periods.slices.values()
        self._estimates = [rate.estimate_by_group(outcomes)[group_indices] for outcomes in slices]
        row_counts = np.column_stack([estimates.row_count for estimates in self._estimates])
        # A suppressed period enters at the middle of its range. A suppressed group's value depends on the other groups.
        is_known = np.column_stack([outcomes.shown[group_indices] for outcomes in slices]) | (not periods.attributes)
        sizes = np.column_stack([estimates.effective_size for estimates in self._estimates])
        self.sizes: FloatArray = np.where(is_known & (row_counts >= periods.outcomes.min_group_size), sizes, 0)
        total_row_count = rate.estimate_by_group(periods.outcomes).row_count[: len(periods.outcomes.shown)].sum()
        self.omitted_share = float(1 - row_counts[self.sizes > 0].sum() / max(total_row_count, 1))

    def compute_intervals(self, tail: float, row_indices: IntArray) -> IntervalEstimates:
        """Return the estimates with shape (len(row_indices), groups per row × periods), and 0 where `sizes` is."""
        intervals = [estimates.compute_intervals(tail) for estimates in self._estimates]
        stacked = np.stack([(entry.value, entry.lower_bound, entry.upper_bound) for entry in intervals], axis=-1)
        selected = np.where(self.sizes > 0, stacked, 0)[:, row_indices]
        return IntervalEstimates(*selected.reshape(len(stacked), len(row_indices), -1))


@measure(
    "adaptability.correctness_decline",
    title="Decline in correctness",
    needs=PeriodOutcomes,
    range=(None, None),
    better="lower",
    when=lambda periods: not periods.attributes and periods.outcomes.has_labels,
    section=DossierSection.PERIOD_CHANGES,
)
def correctness_decline(periods: PeriodOutcomes) -> MeasureResult:
    """How far the accuracy has fallen, across the periods or in the last one. For regression, how far the mean absolute
    error has risen.

    Formula: the larger of two declines: from the first period to the last along the least-squares line, and from the
    mean of the earlier periods to the last one. Periods count by their rows.

    Undefined with fewer than two periods, or when their order is not known.
    """
    if reason := _explain_unusable_periods(periods):
        return undefined(reason)
    counts = periods.outcomes.grouped_counts
    (rate,) = resolve_rates([ACCURACY], counts)
    pooled_indices = np.zeros(1, dtype=np.int64)
    series = _TimeSeries(periods, rate, pooled_indices)
    if np.count_nonzero(series.sizes) < 2:
        return undefined(Message("operation.too_few_periods"))

    sign = 1 if is_higher_worse(rate, counts) else -1
    corrected = series.compute_intervals(ALPHA / 2 / len(_CONTRAST_BUILDERS), pooled_indices)
    uncorrected = series.compute_intervals(ALPHA / 2, pooled_indices)
    changes = []
    for contrast_name, build_contrast in _CONTRAST_BUILDERS.items():
        start, end = build_contrast(series.sizes)
        decline = combine_estimates(sign * (end - start), corrected)
        remark = Message(
            f"operation.correctness_change_{contrast_name}",
            rate=rate.title,
            start=(start * corrected.value).sum(),
            end=(end * corrected.value).sum(),
        )
        upper_bound = combine_estimates(sign * (end - start), uncorrected).upper_bound.item()
        changes.append(_Change(decline.value.item(), decline.lower_bound.item(), upper_bound, remark))
    return _build_max_change(changes, series.omitted_share)


def _register_gap_growth(notion_id: str, measure_id: str, notion_title: str) -> None:
    """Register `measure_id`, the growth of the disparity that the notion `notion_id` measures."""
    notion, rates = MEASURES[notion_id], RATES_BY_NOTION[notion_id]

    def compute_growth(periods: PeriodOutcomes) -> MeasureResult:
        return _compute_gap_growth(periods, resolve_rates(rates, periods.outcomes.grouped_counts))

    compute_growth.__doc__ = (
        f"How far a gap in {notion_title} has grown, across the periods or in the last one.\n\n"
        "Formula: the largest increase in the absolute difference between two groups: from the first period to the "
        "last along the\nleast-squares line, or from the mean of the earlier periods to the last one. "
        f"The {_MAX_GROUP_COUNT} largest groups are compared.\n\n"
        "Undefined with fewer than two periods, or when their order is not known."
    )
    measure(
        measure_id,
        title=f"Growth of the gap in {notion_title}",
        needs=PeriodOutcomes,
        range=(None, None),
        better="lower",
        when=lambda periods: bool(periods.attributes and resolve_rates(rates, periods.outcomes.grouped_counts)),
        supply=Message("measure_inputs.notion_trend", notion_inputs=notion.required_inputs),
        tasks=notion.supported_tasks,
        needs_label=notion.needs_label,
        section=DossierSection.PERIOD_CHANGES,
    )(compute_growth)


_register_gap_growth(measure_ids.STATISTICAL_PARITY, "adaptability.statistical_parity_growth", "statistical parity")
_register_gap_growth(measure_ids.EQUALIZED_ODDS, "adaptability.equalized_odds_growth", "equalized odds")


def _explain_unusable_periods(periods: PeriodOutcomes) -> Message | None:
    if not periods.is_chronological:
        return Message("operation.unordered_periods")
    return Message("operation.too_few_periods") if len(periods.slices) < 2 else None


def _compute_gap_growth(periods: PeriodOutcomes, rates: Sequence[RateDefinition]) -> MeasureResult:
    """Return the largest growth of the gap between two groups in one of `rates`."""
    if reason := _explain_unusable_periods(periods):
        return undefined(reason)
    changes: list[_Change] = []
    omitted_share = 0.0
    for rate in rates:
        group_indices = find_comparable_groups(periods.outcomes, rate)
        size_order = np.argsort(-periods.outcomes.grouping.group_sizes[group_indices], kind="stable")
        group_indices = group_indices[size_order[:_MAX_GROUP_COUNT]]
        series = _TimeSeries(periods, rate, group_indices)
        changes += _iter_gap_changes(periods, rate, series, group_indices, rate_count=len(rates))
        omitted_share = max(omitted_share, series.omitted_share)
    if not changes:
        return undefined(Message("operation.too_few_periods"))
    return _build_max_change(changes, omitted_share)


def _iter_gap_changes(
    periods: PeriodOutcomes, rate: RateDefinition, series: _TimeSeries, group_indices: IntArray, rate_count: int
) -> Iterator[_Change]:
    """Yield, for each contrast, the change of the pair of groups whose gap grows most, with the bounds of all pairs.

    For the difference d of an ordered pair, min(d_end − d_start, d_end + d_start) is d_end − |d_start|. Its maximum
    over both orders is the growth of |d|, so a gap that narrows or only changes its sign does not count.
    """
    is_used = (series.sizes > 0).astype(int)
    has_common_periods = (is_used @ is_used.T >= 2) & ~np.eye(len(is_used), dtype=bool)
    pairs = np.argwhere(has_common_periods)
    if not len(pairs):
        return
    # Both groups get the same weights, so that a change common to them cancels even if their shares of the rows vary.
    with np.errstate(divide="ignore"):
        weights = 1 / (1 / series.sizes[pairs]).sum(axis=1)
    corrected = series.compute_intervals(ALPHA / 2 / (len(pairs) * rate_count * len(_CONTRAST_BUILDERS)), pairs)
    # The minimum of two upper bounds fails if either does, so each gets half of the error probability.
    uncorrected = series.compute_intervals(ALPHA / 4, pairs)

    for contrast_name, build_contrast in _CONTRAST_BUILDERS.items():
        start, end = (np.hstack([coefficients, -coefficients]) for coefficients in build_contrast(weights))
        terms = np.stack([end - start, end + start])
        growth = combine_estimates(terms, corrected)
        values = growth.value.min(axis=0)
        lower_bounds = growth.lower_bound.min(axis=0)
        # A small pair has the widest changes by chance, so a pair whose growth is significant is named first.
        named_index = lower_bounds.argmax() if lower_bounds.max() > 0 else values.argmax()
        higher_group, lower_group = map(periods.outcomes.grouping.get_group_name, group_indices[pairs[named_index]])
        remark = Message(
            f"operation.gap_change_{contrast_name}",
            rate=rate.title,
            higher_group=higher_group,
            lower_group=lower_group,
            start=start[named_index] @ corrected.value[named_index],
            end=end[named_index] @ corrected.value[named_index],
        )
        upper_bound = combine_estimates(terms, uncorrected).upper_bound.min(axis=0).max()
        yield _Change(float(values.max()), float(lower_bounds.max()), float(upper_bound), remark)


def _build_max_change(changes: Sequence[_Change], omitted_share: float) -> MeasureResult:
    """Return the maximum of `changes`. The remark is that of the strongest significant one, or else of the largest."""
    strongest = max(changes, key=lambda change: change.lower_bound)
    largest = max(changes, key=lambda change: change.value)
    coverage_warning = None
    if omitted_share > MAX_MISSING_RATIO:
        coverage_warning = Message("operation.rows_outside_trend", omitted_share=omitted_share)
    return MeasureResult(
        value=largest.value,
        interval=make_finite_interval(strongest.lower_bound, max(change.upper_bound for change in changes)),
        remark=(strongest if strongest.lower_bound > 0 else largest).remark,
        partial=coverage_warning,
    )
