"""Tables of measurements, with a row for each measure and attribute set, and the data sets side by side."""

from collections.abc import Iterable
from dataclasses import dataclass

from square_ai.records import Measurement, SamplingInfo
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by, group_by_attributes, group_by_measure
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_ROWS_PER_MEASURE = 6
MIN_COLLAPSED_ROWS = 5


@dataclass(frozen=True)
class ResultRow:
    attributes: tuple[str, ...]
    by_dataset: dict[str, Measurement]


@dataclass(frozen=True)
class MeasureRows:
    measure_id: str
    rows: TruncatedList[ResultRow]
    """The worst first."""
    collapsed_value: float | None
    """The value that all of `rows.rest` have, or None if they were omitted only for space."""


@dataclass(frozen=True)
class ResultTable:
    datasets: list[str]
    measures: list[MeasureRows]
    has_intervals: bool
    has_counts: bool
    titles_by_sample: dict[SamplingInfo, list[str]]
    """The titles of the measures that were computed on each sample of rows."""

    def __bool__(self) -> bool:
        return bool(self.measures)

    @property
    def columns_per_dataset(self) -> int:
        """The value and the verdict, and the interval and the count if the table has them."""
        return 2 + int(self.has_intervals) + int(self.has_counts)


def build_result_table(index: EvaluationIndex, measurements: list[Measurement]) -> ResultTable:
    measured_datasets = {measurement.dataset for measurement in measurements}
    by_sample = group_by(measurements, lambda measurement: measurement.sample)
    return ResultTable(
        datasets=[dataset for dataset in index.datasets if dataset in measured_datasets],
        measures=[_build_measure_rows(index, results) for results in group_by_measure(measurements).values()],
        has_intervals=any(measurement.interval for measurement in measurements),
        has_counts=any(measurement.denominator for measurement in measurements),
        titles_by_sample={sample: _list_titles(index, results) for sample, results in by_sample.items() if sample},
    )


def _list_titles(index: EvaluationIndex, measurements: Iterable[Measurement]) -> list[str]:
    """Return the distinct measure titles of `measurements`."""
    return list(dict.fromkeys(index.get_title(measurement.measure) for measurement in measurements))


def _build_measure_rows(index: EvaluationIndex, measurements: list[Measurement]) -> MeasureRows:
    """Return the rows for the `measurements` of one measure.

    Rows that share the best value and have no adverse finding are collapsed into one line, if there are at least
    `MIN_COLLAPSED_ROWS` of them and all other rows fit.
    """
    measure_id = measurements[0].measure
    worst_first = sorted(measurements, key=index.rank_severity)
    rows = [
        ResultRow(attributes, {result.dataset: result for result in results})
        for attributes, results in group_by_attributes(worst_first).items()
    ]
    best_value = worst_first[-1].value

    def is_collapsible(row: ResultRow) -> bool:
        return all(_is_passing_at_value(index, result, best_value) for result in row.by_dataset.values())

    collapsible_count = sum(map(is_collapsible, rows))
    other_count = len(rows) - collapsible_count
    if collapsible_count >= MIN_COLLAPSED_ROWS and other_count <= MAX_ROWS_PER_MEASURE:
        return MeasureRows(measure_id, truncate_list(rows, other_count, is_collapsible), collapsed_value=best_value)
    return MeasureRows(measure_id, truncate_list(rows, MAX_ROWS_PER_MEASURE), collapsed_value=None)


def _is_passing_at_value(index: EvaluationIndex, measurement: Measurement, value: float | None) -> bool:
    """Return True if `measurement` is defined, equals `value`, and either passed or was not judged."""
    if value is None or measurement.value != value:
        return False
    finding = index.get_finding(measurement)
    return finding is None or finding.verdict == "pass"
