"""The per-class results of a multiclass model, truncated so that 100 classes take no more space than 10."""

from dataclasses import dataclass

from square_ai.records import Measurement, MeasurementPart
from square_ai.records.measurement import MulticlassConfusionMatrix
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_CLASSES = 10
MAX_MISCLASSIFICATIONS = 6
_AVERAGE_NAMES = ("macro", "weighted", "micro")

_PartsByName = dict[str, MeasurementPart]


@dataclass(frozen=True)
class ClassRow:
    """One class, evaluated against the rest."""

    name: str
    correct_count: int
    label_count: int
    prediction_count: int
    parts: list[MeasurementPart | None]
    """One for each of `ClassReport.measure_ids`."""


@dataclass(frozen=True)
class Misclassification:
    """An off-diagonal cell of the confusion matrix."""

    label: str
    prediction: str
    row_count: int
    label_count: int
    """The number of rows with `label`, whatever their prediction."""


@dataclass(frozen=True)
class ClassReport:
    matrix: MulticlassConfusionMatrix
    measure_ids: list[str]
    rows: TruncatedList[ClassRow]
    """In matrix order if all classes fit, and otherwise the worst first."""
    averages: dict[str, list[MeasurementPart | None]]
    """By averaging method, one part for each of `measure_ids`."""
    misclassifications: list[Misclassification]
    """The most frequent ones, which replace a matrix that is too large to print."""


def build_class_report(measurements: list[Measurement], class_metric_ids: list[str]) -> ClassReport | None:
    """Return the report on the `measurements` of one data set, or None if none has a multiclass confusion matrix.

    `class_metric_ids` are the measures that have a part for each class.
    """
    matrices = (measurement.class_matrix for measurement in measurements if measurement.value is not None)
    matrix = next(filter(None, matrices), None)
    if matrix is None:
        return None

    parts_by_measure: dict[str, _PartsByName] = {}
    for measurement in measurements:
        if measurement.measure in class_metric_ids:
            parts_by_measure[measurement.measure] = {part.name: part for part in measurement.parts}

    rows = [_build_class_row(matrix, class_index, parts_by_measure) for class_index in range(len(matrix.classes))]
    if len(rows) > MAX_CLASSES:
        rows.sort(key=_get_lowest_value)
    return ClassReport(
        matrix=matrix,
        measure_ids=list(parts_by_measure),
        rows=truncate_list(rows, MAX_CLASSES),
        averages={name: _select_parts(parts_by_measure, name) for name in _AVERAGE_NAMES if parts_by_measure},
        misclassifications=_list_misclassifications(matrix)[:MAX_MISCLASSIFICATIONS],
    )


def _build_class_row(
    matrix: MulticlassConfusionMatrix, class_index: int, parts_by_measure: dict[str, _PartsByName]
) -> ClassRow:
    name = matrix.classes[class_index]
    return ClassRow(
        name=name,
        correct_count=matrix.rows[class_index][class_index],
        label_count=sum(matrix.rows[class_index]),
        prediction_count=sum(counts[class_index] for counts in matrix.rows),
        parts=_select_parts(parts_by_measure, f"class:{name}"),
    )


def _select_parts(parts_by_measure: dict[str, _PartsByName], part_name: str) -> list[MeasurementPart | None]:
    """Return the part named `part_name` of each measure, with None where a measure has none."""
    return [parts_by_name.get(part_name) for parts_by_name in parts_by_measure.values()]


def _get_lowest_value(row: ClassRow) -> float:
    """Return the minimum of the defined values of `row`, or 1 if it has none."""
    return min((part.value for part in row.parts if part and part.value is not None), default=1)


def _list_misclassifications(matrix: MulticlassConfusionMatrix) -> list[Misclassification]:
    """Return the nonzero off-diagonal cells of `matrix`, the most frequent first."""
    cells = []
    for label, counts in zip(matrix.classes, matrix.rows, strict=True):
        label_count = sum(counts)
        for prediction, row_count in zip(matrix.classes, counts, strict=True):
            if row_count and prediction != label:
                cells.append(Misclassification(label, prediction, row_count, label_count))
    return sorted(cells, key=lambda cell: -cell.row_count)
