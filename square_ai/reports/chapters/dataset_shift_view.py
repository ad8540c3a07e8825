"""The comparison of each data set with the baseline: the training set, or the first data set if there is none."""

from dataclasses import dataclass

from square_ai.records import Measurement
from square_ai.records.measure_ids import ABSENT_GROUPS, LEAKAGE, SHIFT
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by_attributes, group_by_dataset, group_by_measure
from square_ai.reports.truncation import TruncatedList, truncate_list
from square_ai.settings import TRAINING_DATASET_NAME

MAX_COLUMNS = 5


@dataclass(frozen=True)
class ShiftRow:
    """The shift of one column by each method, in the order in which the measure `SHIFT` declares its methods."""

    jensen_shannon: Measurement
    psi: Measurement
    kolmogorov_smirnov: Measurement
    unseen_categories: Measurement | None = None
    """None in an evaluation of format 1."""


@dataclass(frozen=True)
class DatasetComparison:
    dataset: str
    baseline: str
    column_shifts: TruncatedList[ShiftRow]
    """The worst first."""
    leakage: Measurement | None
    absent_groups: list[Measurement]
    """For each attribute, the groups that only one of the two data sets contains."""


def build_dataset_comparisons(index: EvaluationIndex) -> list[DatasetComparison]:
    baseline = TRAINING_DATASET_NAME if TRAINING_DATASET_NAME in index.datasets else index.datasets[0]
    measure_ids = index.list_measures(DossierSection.DATASET_COMPARISON)
    # The index has only the judged method.
    measurements = [measurement for measurement in index.evaluation.measurements if measurement.measure in measure_ids]
    return [
        _build_comparison(index, dataset, baseline, dataset_measurements)
        for dataset, dataset_measurements in group_by_dataset(measurements).items()
    ]


def _build_comparison(
    index: EvaluationIndex, dataset: str, baseline: str, measurements: list[Measurement]
) -> DatasetComparison:
    by_measure = group_by_measure(measurements)
    column_shifts = [ShiftRow(*methods) for methods in group_by_attributes(by_measure.get(SHIFT, [])).values()]
    column_shifts.sort(key=lambda shift: index.rank_severity(shift.jensen_shannon))
    return DatasetComparison(
        dataset=dataset,
        baseline=baseline,
        column_shifts=truncate_list(column_shifts, MAX_COLUMNS),
        leakage=by_measure[LEAKAGE][0] if LEAKAGE in by_measure else None,
        absent_groups=by_measure.get(ABSENT_GROUPS, []),
    )
