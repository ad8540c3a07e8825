"""The chapter on the system in operation: robustness to perturbed inputs, trends over time, and human overrides."""

from dataclasses import dataclass
from typing import NamedTuple

from square_ai.messages import Message
from square_ai.records import Measurement, MeasurementPart
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.chart_axes import ChartAxis, list_plotted_values, make_numeric_axis, make_rate_axis
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.forest_plots import MeasurePlots, build_forest_plots
from square_ai.reports.rate_charts import RateChart, build_rate_chart
from square_ai.reports.result_tables import ResultTable, build_result_table
from square_ai.reports.slice_tables import SliceRow, build_slice_row
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_TRENDS = 5
MAX_PLOTTED_PERIODS = 120
MAX_LISTED_PERIODS = 6


@dataclass(frozen=True)
class TrendChart:
    """The trend of a gap if `measurement` has attributes, and otherwise that of the model's correctness."""

    measurement: Measurement
    axis: ChartAxis
    plotted_periods: tuple[MeasurementPart, ...]
    """The latest periods."""
    rows: TruncatedList[SliceRow]
    """The table beside the chart: the first, the highest, the lowest and the latest periods."""


class GroupOverrides(NamedTuple):
    measurement: Measurement
    chart: RateChart


@dataclass(frozen=True)
class OperationView:
    robustness_plots: list[MeasurePlots]
    trend_charts: TruncatedList[TrendChart]
    period_changes: ResultTable
    overall_overrides: list[Measurement]
    group_overrides: list[GroupOverrides]

    def __bool__(self) -> bool:
        return bool(self.section_names)

    @property
    def section_names(self) -> list[str]:
        """The sections that have content, by the names of their templates in `chapters/operation/`."""
        content_by_section = {
            "robustness": self.robustness_plots,
            "trends": self.trend_charts or self.period_changes.measures,
            "overrides": self.overall_overrides or self.group_overrides,
        }
        return [name for name, content in content_by_section.items() if content]

    @property
    def title(self) -> Message:
        """The chapter's title, which lists its sections. It is not capitalized."""
        sections = [Message(f"reports.section_{name}") for name in self.section_names]
        return Message("reports.title_operation", sections=sections)


def build_operation_view(index: EvaluationIndex) -> OperationView:
    trends = index.list_output_measurements(*index.list_measures(DossierSection.TRENDS))
    period_changes = index.list_output_measurements(*index.list_measures(DossierSection.PERIOD_CHANGES))
    overrides = index.list_output_measurements(*index.list_measures(DossierSection.OVERRIDES))
    return OperationView(
        robustness_plots=build_forest_plots(index, DossierSection.ROBUSTNESS),
        trend_charts=truncate_list(
            [_build_trend_chart(index, trend) for trend in trends],
            MAX_TRENDS,
            lambda chart: (bool(chart.measurement.attributes), index.rank_severity(chart.measurement)),
        ),
        period_changes=build_result_table(index, period_changes),
        overall_overrides=[override for override in overrides if not override.attributes],
        group_overrides=[_build_group_overrides(index, override) for override in overrides if override.attributes],
    )


def _build_group_overrides(index: EvaluationIndex, measurement: Measurement) -> GroupOverrides:
    rate_names = [part.name for part in measurement.parts]
    return GroupOverrides(measurement, build_rate_chart(index, [measurement], rate_names))


def _build_trend_chart(index: EvaluationIndex, measurement: Measurement) -> TrendChart:
    plotted_periods = measurement.parts[-MAX_PLOTTED_PERIODS:]
    values = list_plotted_values(plotted_periods)
    if measurement.attributes:
        axis = make_numeric_axis([*values, 0])
    elif index.task.compares_proportions:
        axis = make_rate_axis(values)
    else:
        axis = make_numeric_axis(values)
    return TrendChart(measurement, axis, plotted_periods, _build_period_rows(measurement.parts))


def _build_period_rows(periods: tuple[MeasurementPart, ...]) -> TruncatedList[SliceRow]:
    """Return a row for each of `periods`. Truncation prefers the first, the lowest and the highest, then the latest."""
    ascending = sorted((period for period in periods if period.value is not None), key=lambda period: period.value or 0)
    required_names = {period.name for period in (*periods[:1], *ascending[:1], *ascending[-1:])}
    period_indices = {period.name: period_index for period_index, period in enumerate(periods)}
    return truncate_list(
        map(build_slice_row, periods),
        MAX_LISTED_PERIODS,
        lambda row: (row.part.name not in required_names, -period_indices[row.part.name]),
    )
