"""The disparity between groups within one slice of the rows: a stratum or a period."""

from collections.abc import Iterable, Sequence

from square_ai.disclosure.published_rates import build_published_groups
from square_ai.measures.coverage_warnings import describe_uncovered_groups, list_suppression_assumptions
from square_ai.measures.disparity import compute_rate_disparity, list_weighting_assumptions
from square_ai.measures.measurement_parts import combine_parts_by_max
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.summaries import GroupOutcomes
from square_ai.summaries.rate_definitions import RateDefinition


def compute_slice_disparity(
    slice_outcomes: GroupOutcomes, rates: Sequence[RateDefinition], comparison_count: int = 1
) -> MeasureResult:
    """Return the maximum disparity over `rates`, Bonferroni-corrected for `comparison_count` comparisons per rate.

    A suppressed group enters as a range or not at all, and the result's assumptions say which.
    """
    parts = [
        compute_rate_disparity(slice_outcomes, rate, comparison_count=comparison_count * len(rates)) for rate in rates
    ]
    return combine_parts_by_max(parts).with_changes(
        groups=build_published_groups(slice_outcomes, rates),
        partial=describe_uncovered_groups(slice_outcomes, rates),
        assumptions=(*list_weighting_assumptions(slice_outcomes), *list_suppression_assumptions(slice_outcomes, rates)),
    )


def merge_assumptions(results: Iterable[MeasureResult]) -> tuple[Message, ...]:
    """Return the distinct assumptions of `results`, in order of first occurrence."""
    return tuple(dict.fromkeys(assumption for result in results for assumption in result.assumptions))
