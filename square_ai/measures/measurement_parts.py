"""Conversions between a result and its parts: one for each rate, class, stratum or period."""

from collections.abc import Sequence

from square_ai.messages import Message
from square_ai.records import GroupResult, Interval, MeasurementPart, MeasureResult


def convert_to_part(
    result: MeasureResult, name: str, title: Message, groups: tuple[GroupResult, ...] = ()
) -> MeasurementPart:
    """Return a part with the value, interval, reason and counts of `result`."""
    return MeasurementPart(
        name=name,
        title=title,
        value=result.value,
        interval=result.interval,
        reason=result.reason,
        numerator=result.numerator,
        denominator=result.denominator,
        groups=groups,
    )


def combine_parts_by_max(parts: Sequence[MeasurementPart]) -> MeasureResult:
    """Return a result that lists `parts` and has their maximum value.

    If no part has a value, the result is undefined for the same reason as the first part.
    """
    values = [part.value for part in parts if part.value is not None]
    if not values:
        reason = parts[0].reason if parts else Message("measures.no_parts")
        return MeasureResult(value=None, reason=reason, parts=tuple(parts))
    return MeasureResult(value=max(values), interval=compute_interval_of_max(parts), parts=tuple(parts))


def compute_interval_of_max(estimates: Sequence[MeasurementPart | MeasureResult]) -> Interval | None:
    """Return the highest lower bound and the highest upper bound among the `estimates` that have a value.

    Return None if none has a value, or if one has a value but no interval.
    """
    defined_estimates = [estimate for estimate in estimates if estimate.value is not None]
    intervals = [estimate.interval for estimate in defined_estimates if estimate.interval]
    if not intervals or len(intervals) < len(defined_estimates):
        return None
    lower_bounds, upper_bounds = zip(*intervals, strict=True)
    return max(lower_bounds), max(upper_bounds)
