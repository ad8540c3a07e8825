"""Forest plots: a measurement with the estimate and the confidence interval of each of its parts."""

from collections.abc import Iterable
from dataclasses import dataclass

from square_ai.records import MeasureDefinition, Measurement, MeasurementPart
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.chart_axes import ChartAxis, list_plotted_values, make_numeric_axis, make_rate_axis
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_PLOTS_PER_MEASURE = 4
MAX_PARTS = 5


@dataclass(frozen=True)
class ForestPlotView:
    measurement: Measurement
    parts: TruncatedList[MeasurementPart]
    axis: ChartAxis


@dataclass(frozen=True)
class MeasurePlots:
    """The results of one measure."""

    plots: TruncatedList[ForestPlotView]
    undefined_measurements: list[Measurement]


def build_forest_plots(index: EvaluationIndex, section: DossierSection) -> list[MeasurePlots]:
    """Return the plots of each measure in `section` that has a measurement."""
    measure_plots = []
    for measure_id in index.list_measures(section):
        measurements = index.list_output_measurements(measure_id)
        if not measurements:
            continue
        plots = [_build_plot(index, measurement) for measurement in measurements if measurement.value is not None]
        measure_plots.append(
            MeasurePlots(
                plots=truncate_list(plots, MAX_PLOTS_PER_MEASURE, lambda plot: index.rank_severity(plot.measurement)),
                undefined_measurements=[measurement for measurement in measurements if measurement.value is None],
            )
        )
    return measure_plots


def _build_plot(index: EvaluationIndex, measurement: Measurement) -> ForestPlotView:
    definition = index.get_definition(measurement.measure)
    ranks = {part.name: rank for rank, part in enumerate(_sort_by_priority(measurement.parts, definition))}
    parts = truncate_list(measurement.parts, MAX_PARTS, lambda part: ranks[part.name])
    is_proportion = definition.unit == "share" or (definition.unit == "prediction" and index.task.compares_proportions)
    make_axis = make_rate_axis if is_proportion else make_numeric_axis
    return ForestPlotView(measurement, parts, make_axis([0, *list_plotted_values(parts)]))


def _sort_by_priority(parts: Iterable[MeasurementPart], definition: MeasureDefinition) -> list[MeasurementPart]:
    """Return `parts` in the order of `definition.display.part_priority`, the most important first.

    For example, a feature survey needs its lowest parts, a proxy its largest, and a causal effect both extremes.
    """
    ascending = sorted(parts, key=lambda part: part.value or 0)
    match definition.display.part_priority:
        case "lowest":
            return ascending
        case "extremes":
            return [*ascending[:1], *reversed(ascending[1:])]
        case "magnitude":
            return sorted(ascending, key=lambda part: -abs(part.value or 0))
