"""What the published counts imply about the suppressed cells of one table: a range for each rate."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from square_ai.stats.array_types import BoolArray, FloatArray, IntArray
from square_ai.stats.count_bounds import MarginTotals, propagate_count_bounds
from square_ai.summaries.grouped_counts import CountEntries, SumColumn

RateClassifier = Callable[[Mapping[str, IntArray]], tuple[BoolArray, BoolArray]]
"""Maps the codes of count entries to two masks: the entries in a rate's denominator, and those with its event."""

_EVENT, _NON_EVENT, _OUTSIDE_DENOMINATOR = range(3)
_CATEGORY_COUNT = 3


class MarginRemainders(NamedTuple):
    """For each published group of one margin, its counts minus those of its published cells."""

    cell_group_indices: IntArray
    """For each suppressed cell, its group in the margin; UNKNOWN if that group is not published."""
    entries: CountEntries
    """Coded by "group" and by outcome."""


class RateRanges(NamedTuple):
    """Arrays with one element for each suppressed cell. The rates are NaN where the denominator may be empty."""

    min_rates: FloatArray
    max_rates: FloatArray
    min_denominators: FloatArray


@dataclass(frozen=True)
class SuppressedCells:
    """The sizes of a table's suppressed cells and the published sums over them. It holds no cell's own outcomes."""

    group_indices: IntArray
    """For each cell, its group in the `GroupOutcomes` that holds this object, or UNKNOWN if it is none of them."""
    sizes: FloatArray
    margins: tuple[MarginRemainders, ...]
    range_cache: dict[Hashable, RateRanges] = field(default_factory=dict, repr=False)
    """Shared by the slices of one table."""

    def compute_rate_ranges(self, cache_key: Hashable, classify_entries: RateClassifier) -> RateRanges:
        """Return the range of the rate that `classify_entries` defines and `cache_key` identifies."""
        if cache_key not in self.range_cache:
            margins = [_sum_by_category(margin, classify_entries) for margin in self.margins]
            lower, upper = propagate_count_bounds(self.sizes, margins, _CATEGORY_COUNT)
            min_denominators = self.sizes - upper[_OUTSIDE_DENOMINATOR]
            is_defined = min_denominators > 0
            with np.errstate(divide="ignore", invalid="ignore"):
                min_rates = lower[_EVENT] / (lower[_EVENT] + upper[_NON_EVENT])
                max_rates = upper[_EVENT] / (upper[_EVENT] + lower[_NON_EVENT])
            self.range_cache[cache_key] = RateRanges(
                np.where(is_defined, min_rates, np.nan), np.where(is_defined, max_rates, np.nan), min_denominators
            )
        return self.range_cache[cache_key]


def _sum_by_category(margin: MarginRemainders, classify_entries: RateClassifier) -> MarginTotals:
    """Return the rows of each group of `margin` with the event, without it, and outside the denominator."""
    codes = margin.entries.codes
    is_in_denominator, is_event = classify_entries(codes)
    categories = np.where(is_in_denominator, np.where(is_event, _EVENT, _NON_EVENT), _OUTSIDE_DENOMINATOR)
    totals = np.zeros((_CATEGORY_COUNT, margin.cell_group_indices.max() + 1))
    np.add.at(totals, (categories, codes["group"]), margin.entries.sums[:, SumColumn.ROW_COUNT])
    return MarginTotals(margin.cell_group_indices, totals)
