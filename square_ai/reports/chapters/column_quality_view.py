"""The table of the columns with missing or invalid cells."""

from dataclasses import dataclass

from square_ai.records import MeasureDefinition, Measurement
from square_ai.records.measure_metadata import DossierSection
from square_ai.reports.evaluation_index import VERDICTS, EvaluationIndex
from square_ai.reports.grouping import group_by, group_by_attributes, group_by_measure
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_COLUMNS = 10
_DEFECT_FREE_RANK = (VERDICTS.index("pass"), 0)
"""The rank of a check that has no defective cell and no adverse verdict. A worse check has a lower rank."""


@dataclass(frozen=True)
class ColumnCheck:
    """The result of one measure on one column of one data set."""

    measurement: Measurement
    defect_count: int
    """The number of missing or invalid cells."""


@dataclass(frozen=True)
class ColumnRow:
    name: str
    by_dataset: dict[str, dict[str, ColumnCheck]]
    """By data set, and then by measure ID."""


@dataclass(frozen=True)
class ColumnDefectTable:
    checked_column_counts: dict[str, int]
    """By measure ID, for the measures that checked at least one column."""
    rows: TruncatedList[ColumnRow]
    """The columns with a defect or an adverse verdict, the worst first."""
    defect_free_column_count: int
    headings: dict[str, str]
    """By measure ID."""

    def __bool__(self) -> bool:
        return bool(self.checked_column_counts)


def build_column_defect_table(index: EvaluationIndex) -> ColumnDefectTable:
    measure_ids = index.list_measures(DossierSection.COLUMN_FAULTS)
    definitions = {measure_id: index.get_definition(measure_id) for measure_id in measure_ids}
    checks = [
        ColumnCheck(measurement, _count_defects(measurement, definitions[measurement.measure]))
        for measurement in index.list_measurements()
        if measurement.measure in definitions and measurement.denominator
    ]

    checks_by_column = group_by(checks, lambda check: check.measurement.attributes[0])
    ranks = {name: _rank_column(index, column_checks) for name, column_checks in checks_by_column.items()}
    defective_columns = [name for name, rank in ranks.items() if rank < _DEFECT_FREE_RANK]
    defective_columns.sort(key=lambda name: ranks[name])

    measurements_by_measure = group_by_measure(check.measurement for check in checks)
    return ColumnDefectTable(
        checked_column_counts={
            measure_id: len(group_by_attributes(measurements_by_measure[measure_id]))
            for measure_id in measure_ids
            if measure_id in measurements_by_measure
        },
        rows=truncate_list((_build_row(name, checks_by_column[name]) for name in defective_columns), MAX_COLUMNS),
        defect_free_column_count=len(checks_by_column) - len(defective_columns),
        headings={
            measure_id: definition.display.value_heading or definition.title
            for measure_id, definition in definitions.items()
        },
    )


def _count_defects(measurement: Measurement, definition: MeasureDefinition) -> int:
    """Return the number of defective cells: the numerator if lower is better, and otherwise its complement."""
    numerator = measurement.numerator or 0
    return numerator if definition.better == "lower" else (measurement.denominator or 0) - numerator


def _rank_column(index: EvaluationIndex, checks: list[ColumnCheck]) -> tuple[int, float]:
    """Return the sort key of a column's worst check: its verdict's rank, and then its negated share of defects."""
    return min(
        (
            index.rank_severity(check.measurement).verdict_rank,
            -check.defect_count / (check.measurement.denominator or 1),
        )
        for check in checks
    )


def _build_row(name: str, checks: list[ColumnCheck]) -> ColumnRow:
    by_dataset: dict[str, dict[str, ColumnCheck]] = {}
    for check in checks:
        by_dataset.setdefault(check.measurement.dataset, {})[check.measurement.measure] = check
    return ColumnRow(name, by_dataset)
