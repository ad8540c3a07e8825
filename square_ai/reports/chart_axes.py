"""The ranges and ticks of chart axes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from square_ai.records import GroupRate, MeasurementPart


@dataclass(frozen=True)
class ChartAxis:
    """A linear axis from `low` to `high`, with three ticks."""

    low: float
    high: float
    is_percentage: bool = False
    """True if the ticks are labeled as percentages."""

    @property
    def ticks(self) -> tuple[float, float, float]:
        return self.low, (self.low + self.high) / 2, self.high

    def to_position(self, value: float) -> float:
        """Return the position of `value` as a percentage of the axis length, clamped to [0, 100], with one decimal."""
        fraction = (value - self.low) / (self.high - self.low)
        return round(100 * min(max(fraction, 0), 1), 1)


UNIT_AXIS = ChartAxis(0, 1)


def make_rate_axis(rates: Iterable[float]) -> ChartAxis:
    """Return a percentage axis that contains `rates`, or spans 0% to 100% if there are none.

    It spans an even number of whole tenths. The minimum is two, so that a negligible gap never fills the chart.
    """
    values = list(rates)
    if not values:
        return ChartAxis(0, 1, is_percentage=True)
    low_tenths, high_tenths = math.floor(10 * min(values)), math.ceil(10 * max(values))
    while not _is_positive_even(high_tenths - low_tenths):
        if low_tenths > 0:
            low_tenths -= 1
        else:
            high_tenths += 1
    return ChartAxis(low_tenths / 10, high_tenths / 10, is_percentage=True)


def make_numeric_axis(numbers: Iterable[float]) -> ChartAxis:
    """Return an axis that contains `numbers`, which may have any unit.

    Its limits are multiples of a power of ten. They differ by an even number of steps, so the middle tick is one too.
    """
    values = list(numbers) or [0]
    min_value, max_value = min(values), max(values)
    value_range = (max_value - min_value) or abs(max_value) or 1
    step = 10.0 ** math.floor(math.log10(value_range / 2))
    low_steps, high_steps = math.floor(min_value / step), math.ceil(max_value / step)
    while not _is_positive_even(high_steps - low_steps):
        high_steps += 1
    return ChartAxis(low_steps * step, high_steps * step)


def make_zero_based_axis(values: Iterable[float]) -> ChartAxis:
    """Return an axis from 0 to the next positive even number at or above `values`, so the middle tick is an integer."""
    return ChartAxis(0, 2 * max(1, math.ceil(max(values, default=0) / 2)))


def list_plotted_values(estimates: Iterable[GroupRate | MeasurementPart]) -> list[float]:
    """Return the value and the confidence limits of each defined estimate, all of which its axis must contain."""
    values: list[float] = []
    for estimate in estimates:
        if estimate.value is not None:
            values += [estimate.value, *(estimate.interval or ())]
    return values


def _is_positive_even(number: int) -> bool:
    return number > 0 and number % 2 == 0
