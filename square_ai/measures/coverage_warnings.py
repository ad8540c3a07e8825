"""Warnings on the groups and rows that a comparison does not cover. They fill `MeasureResult.partial`."""

from collections.abc import Sequence

import numpy as np

from square_ai.messages import Message
from square_ai.summaries import UNKNOWN, FloatArray, GroupOutcomes
from square_ai.summaries.grouped_counts import MAX_MISSING_RATIO, SumColumn
from square_ai.summaries.rate_definitions import RateDefinition


def describe_uncovered_groups(outcomes: GroupOutcomes, rates: Sequence[RateDefinition]) -> Message | None:
    """Return a warning on the non-exempt groups in which one of `rates` is undefined or has too few rows.

    Return None if there are no such groups, or if `outcomes` is not grouped by exactly one sensitive attribute.
    """
    if not outcomes.grouping.is_marginal:
        return None
    is_uncovered = ~outcomes.is_compared
    for rate in rates:
        estimates = rate.estimate_by_group(outcomes)
        is_unusable = np.isnan(estimates.value) | (estimates.row_count < outcomes.min_group_size)
        is_uncovered |= is_unusable[:UNKNOWN]
    group_names = [
        outcomes.grouping.get_group_name(group_index)
        for group_index in np.flatnonzero(is_uncovered).tolist()
        if group_index not in outcomes.exemption_reasons
    ]
    if not group_names:
        return None
    return Message("measures.uncovered_groups", groups=group_names, min_group_size=outcomes.min_group_size)


def list_suppression_assumptions(outcomes: GroupOutcomes, rates: Sequence[RateDefinition]) -> tuple[Message, ...]:
    """Return the statements on how the compared groups that are suppressed enter a disparity in `rates`."""
    is_bounded = np.isfinite(_get_suppressed_values(outcomes, rates))
    range_assumption = Message("measures.suppressed_cell_bounded") if is_bounded.any() else None
    return tuple(filter(None, [range_assumption, describe_excluded_cells(outcomes, rates)]))


def describe_excluded_cells(outcomes: GroupOutcomes, rates: Sequence[RateDefinition]) -> Message | None:
    """Return a warning if a compared group is suppressed and has no range for one of `rates`, and otherwise None."""
    is_excluded = np.isnan(_get_suppressed_values(outcomes, rates))
    return Message("measures.suppressed_cell_excluded") if is_excluded.any() else None


def _get_suppressed_values(outcomes: GroupOutcomes, rates: Sequence[RateDefinition]) -> FloatArray:
    """Return the values of `rates` for the compared groups that are suppressed, with NaN where there is no range."""
    is_suppressed = outcomes.is_compared & ~outcomes.shown
    return np.array([rate.estimate_by_group(outcomes).value[:UNKNOWN][is_suppressed] for rate in rates])


def describe_missing_scores(outcomes: GroupOutcomes) -> Message | None:
    """Return a warning if too many of a compared group's rows with one label have no score, and otherwise None."""
    if not _has_excess_missing_values(outcomes, "band", conditioning_variable="label"):
        return None
    return Message("measures.missing_scores", max_missing_ratio=MAX_MISSING_RATIO)


def describe_missing_decisions(outcomes: GroupOutcomes) -> Message | None:
    """Return a warning if too many of a compared group's rows with one prediction have no decision, or else None."""
    if not _has_excess_missing_values(outcomes, "decision", conditioning_variable="prediction"):
        return None
    return Message("measures.missing_decisions", max_missing_ratio=MAX_MISSING_RATIO)


def _has_excess_missing_values(outcomes: GroupOutcomes, variable: str, *, conditioning_variable: str) -> bool:
    """Return True if `variable` is missing in over `MAX_MISSING_RATIO` of the rows of any cell.

    A cell is the rows of one compared group with one known value of `conditioning_variable`. Both variables are keys
    of `outcomes.entries.codes`.
    """
    conditioning_codes = outcomes.entries.codes[conditioning_variable]
    is_missing = outcomes.entries.codes[variable] == UNKNOWN
    for code in np.unique(conditioning_codes[conditioning_codes != UNKNOWN]):
        has_code = conditioning_codes == code
        row_counts = outcomes.sum_entries(has_code)[:UNKNOWN, SumColumn.ROW_COUNT]
        missing_counts = outcomes.sum_entries(has_code & is_missing)[:UNKNOWN, SumColumn.ROW_COUNT]
        if (missing_counts > MAX_MISSING_RATIO * row_counts)[outcomes.is_compared].any():
            return True
    return False
