"""The rows of tables that give a measure's value in each slice of the data: a stratum or a period."""

from dataclasses import dataclass

from square_ai.records import MeasurementPart
from square_ai.reports.compared_rates import ComparedRates, find_gap_rates


@dataclass(frozen=True)
class SliceRow:
    part: MeasurementPart
    compared_rates: ComparedRates
    """The rates whose difference is the slice's gap. Empty if `is_rounded`."""
    is_rounded: bool
    """True if a group of the slice is suppressed to protect a small group. Format 1 has rounded values for these."""


def build_slice_row(part: MeasurementPart) -> SliceRow:
    is_rounded = any(group.withheld == "protective" for group in part.groups)
    return SliceRow(part, compared_rates=[] if is_rounded else find_gap_rates(part), is_rounded=is_rounded)


def rank_by_evidence(row: SliceRow) -> tuple[float, float]:
    """Return a sort key that orders slices by descending lower confidence limit, and then by descending value.

    Sorting by value alone would favor the slices with the fewest rows.
    """
    lower_limit, _ = row.part.interval or (0, 0)
    return -lower_limit, -(row.part.value or 0)
