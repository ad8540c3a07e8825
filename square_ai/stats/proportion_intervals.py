"""The sampling interval of a value that was published as an exact count."""

import math

from square_ai.stats.confidence_intervals import compute_binomial_interval


def compute_proportion_interval(
    value: float | None, numerator: int | None, denominator: int | None
) -> tuple[float, float] | None:
    """Return the binomial interval of `value` if it is the proportion `numerator / denominator`, and otherwise None.

    An exact proportion is published without an interval, yet it varies by chance between two samples of rows.
    """
    if value is None or numerator is None or not denominator:
        return None
    is_proportion = 0 <= numerator <= denominator and math.isclose(value, numerator / denominator)
    return compute_binomial_interval(numerator, denominator) if is_proportion else None
