"""The calibration charts of the fairness chapter: the share of positive labels by score bin and group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from square_ai.records import GroupName, Measurement, MeasurementPart
from square_ai.records.measure_ids import CALIBRATION, WELL_CALIBRATION
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.compared_rates import ComparedRates, find_extreme_rates, find_gap_rates
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by_attributes
from square_ai.reports.rate_charts import GroupRow, build_group_rows
from square_ai.reports.truncation import TruncatedList

MAX_CURVES = 6


class CalibrationPoint(NamedTuple):
    bin_index: int
    positive_share: float


@dataclass(frozen=True)
class CalibrationChart:
    attribute: str
    bin_names: list[str]
    rows: TruncatedList[GroupRow]
    """The legend, with each group's mean scores."""
    curves: dict[GroupName, list[CalibrationPoint]]
    calibration_errors: dict[str, MeasurementPart]
    """By group name. Empty unless the scores are probabilities."""
    worst_bin: MeasurementPart | None
    """The bin with the largest gap, or None if no bin has a gap."""
    compared_rates: ComparedRates
    """The highest and the lowest share of positive labels in `worst_bin`."""
    is_gap_rate_difference: bool
    """True if the gap of `worst_bin` equals the difference of `compared_rates`."""


def build_calibration_charts(index: EvaluationIndex, measurements: list[Measurement]) -> list[CalibrationChart]:
    """Return a chart for each attribute with score gaps among the `measurements` of one data set."""
    if not index.task.has_positive_class:
        return []
    score_gap_ids = index.list_measures(DossierSection.SCORE_GAPS)
    score_gaps = [measurement for measurement in measurements if measurement.measure in score_gap_ids]
    charts = [_build_chart(index, gaps) for gaps in group_by_attributes(score_gaps).values()]
    return [chart for chart in charts if chart.rows]


def _build_chart(index: EvaluationIndex, score_gaps: list[Measurement]) -> CalibrationChart:
    parts_by_measure = {gap.measure: gap.parts for gap in score_gaps}
    bins = parts_by_measure.get(CALIBRATION, ())
    bins_with_gap = [score_bin for score_bin in bins if score_bin.value]
    worst_bin = max(bins_with_gap, key=lambda score_bin: score_bin.value or 0, default=None)
    extreme_rates = find_extreme_rates(worst_bin.groups) if worst_bin else []

    gaps_with_groups = [gap for gap in score_gaps if gap.groups]
    if not gaps_with_groups and bins:
        # Without the balance measures, only the bins list the groups.
        gaps_with_groups = [score_gaps[0].with_changes(groups=bins[0].groups)]

    return CalibrationChart(
        attribute=score_gaps[0].attributes[0],
        bin_names=[score_bin.name for score_bin in bins],
        rows=build_group_rows(index, gaps_with_groups, MAX_CURVES),
        curves=_build_curves(bins),
        calibration_errors={part.name: part for part in parts_by_measure.get(WELL_CALIBRATION, ())},
        worst_bin=worst_bin,
        compared_rates=extreme_rates[0] if extreme_rates else [],
        is_gap_rate_difference=bool(worst_bin and find_gap_rates(worst_bin)),
    )


def _build_curves(bins: Sequence[MeasurementPart]) -> dict[GroupName, list[CalibrationPoint]]:
    """Return each group's points, without the bins in which its rate is undefined or suppressed."""
    curves: dict[GroupName, list[CalibrationPoint]] = {}
    for bin_index, score_bin in enumerate(bins):
        for group in score_bin.groups:
            points = curves.setdefault(group.group, [])
            points.extend(CalibrationPoint(bin_index, rate.value) for rate in group.rates if rate.value is not None)
    return curves
