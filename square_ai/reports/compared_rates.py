"""The pair of group rates behind a gap, from which a reader can recompute it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from square_ai.records import GroupName, GroupRate, GroupResult, Measurement, MeasurementPart
from square_ai.reports.grouping import group_by

_RELATIVE_TOLERANCE = 1e-6


class LabeledRate(NamedTuple):
    """A rate with the name of its group."""

    group: GroupName
    rate: GroupRate


ComparedRates = list[LabeledRate]
"""The higher and then the lower rate of a gap. It is empty unless both are published."""


def find_extreme_rates(groups: Iterable[GroupResult]) -> list[ComparedRates]:
    """Return the highest and the lowest value of each rate that is defined for at least two of `groups`."""
    defined_rates = [
        LabeledRate(group.group, rate) for group in groups for rate in group.rates if rate.value is not None
    ]
    defined_rates.sort(key=lambda labeled: labeled.rate.value or 0)
    rates_by_name = group_by(defined_rates, lambda labeled: labeled.rate.name)
    return [[ascending[-1], ascending[0]] for ascending in rates_by_name.values() if len(ascending) > 1]


def find_gap_rates(gap: Measurement | MeasurementPart) -> ComparedRates:
    """Return the two rates whose difference is `gap.value`, or an empty list if it is 0 or no pair matches."""
    if not gap.value:
        return []
    for higher, lower in find_extreme_rates(gap.groups):
        difference = (higher.rate.value or 0) - (lower.rate.value or 0)
        if math.isclose(difference, gap.value, rel_tol=_RELATIVE_TOLERANCE):
            return [higher, lower]
    return []
