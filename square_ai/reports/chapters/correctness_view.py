"""The chapter on the functional correctness of the model."""

from dataclasses import dataclass

from square_ai.records import Measurement, ScoreCurve, measure_ids
from square_ai.records.measure_metadata import Chapter, DossierSection
from square_ai.reports.chart_axes import UNIT_AXIS, ChartAxis, make_zero_based_axis
from square_ai.reports.class_report import ClassReport, build_class_report
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by_dataset
from square_ai.reports.result_tables import ResultTable, build_result_table
from square_ai.settings import TRAINING_DATASET_NAME

_CURVE_ORDER = ("roc", "precision_recall", "calibration", "gain", "lift")


@dataclass(frozen=True)
class CurveChart:
    curve: ScoreCurve
    x_axis: ChartAxis
    y_axis: ChartAxis


@dataclass(frozen=True)
class DatasetPerformance:
    """The main results on one data set. A result is None if it was not measured."""

    dataset: str
    accuracy: Measurement | None
    majority_accuracy: Measurement | None
    mae: Measurement | None
    r2: Measurement | None
    class_report: ClassReport | None
    curve_charts: list[CurveChart]


@dataclass(frozen=True)
class CorrectnessView:
    result_table: ResultTable
    performances: list[DatasetPerformance]
    """One for each data set other than the training set."""
    training_dataset: str | None
    """The name of the training set if it has results, which are shown but not judged."""
    has_f_beta: bool

    def __bool__(self) -> bool:
        return bool(self.result_table)


def build_correctness_view(index: EvaluationIndex) -> CorrectnessView:
    measurements = index.list_measurements(Chapter.CORRECTNESS)
    measurements_by_dataset = group_by_dataset(measurements)
    return CorrectnessView(
        result_table=build_result_table(index, measurements),
        performances=[
            _build_performance(index, dataset, dataset_measurements)
            for dataset, dataset_measurements in measurements_by_dataset.items()
            if dataset != TRAINING_DATASET_NAME
        ],
        training_dataset=TRAINING_DATASET_NAME if TRAINING_DATASET_NAME in measurements_by_dataset else None,
        has_f_beta=bool(index.list_measurements_of(measure_ids.F_BETA)),
    )


def _build_performance(index: EvaluationIndex, dataset: str, measurements: list[Measurement]) -> DatasetPerformance:
    return DatasetPerformance(
        dataset=dataset,
        accuracy=index.get_measurement(measure_ids.ACCURACY, dataset),
        majority_accuracy=index.get_measurement(measure_ids.MAJORITY_ACCURACY, dataset),
        mae=index.get_measurement(measure_ids.MAE, dataset),
        r2=index.get_measurement(measure_ids.R2, dataset),
        class_report=build_class_report(measurements, index.list_measures(DossierSection.CLASS_METRICS)),
        curve_charts=_build_curve_charts(measurements),
    )


def _build_curve_charts(measurements: list[Measurement]) -> list[CurveChart]:
    """Return a chart for each nonempty curve of `measurements`, in `_CURVE_ORDER`."""
    curves = {curve.name: curve for measurement in measurements for curve in measurement.curves if curve.points}
    charts = []
    for curve in sorted(curves.values(), key=lambda curve: _CURVE_ORDER.index(curve.name)):
        y_axis = make_zero_based_axis(y for _, y in curve.points) if curve.name == "lift" else UNIT_AXIS
        charts.append(CurveChart(curve, x_axis=UNIT_AXIS, y_axis=y_axis))
    return charts
