"""The chapter on the quality of the input data: its cells, its groups and its shift between data sets."""

from dataclasses import dataclass

from square_ai.records import Measurement
from square_ai.records.attestation import Attestation
from square_ai.records.measure_metadata import Chapter, DossierSection
from square_ai.reports.chapters.column_quality_view import ColumnDefectTable, build_column_defect_table
from square_ai.reports.chapters.dataset_shift_view import DatasetComparison, build_dataset_comparisons
from square_ai.reports.chapters.intersection_view import IntersectionHeatmap, build_intersection_heatmap
from square_ai.reports.chapters.missing_data_view import MissingnessChart, build_missingness_chart
from square_ai.reports.chapters.representation_view import (
    BalanceTable,
    GroupShareChart,
    build_balance_table,
    build_group_share_chart,
)
from square_ai.reports.evaluation_index import EvaluationIndex
from square_ai.reports.grouping import group_by, group_by_dataset, group_by_measure
from square_ai.reports.result_tables import ResultTable, build_result_table


@dataclass(frozen=True)
class DataQualityView:
    table_results: ResultTable
    """The measures of a data set as a whole."""
    column_defects: ColumnDefectTable
    declared_checks: dict[str, list[Measurement]]
    """By measure ID, the measurements whose parts are the user's rules and reference tables."""
    missingness_chart: MissingnessChart | None
    coverage_results: ResultTable
    """The measures of the size and the representation of the groups."""
    share_chart: GroupShareChart
    intersection_heatmap: IntersectionHeatmap | None
    balance_table: BalanceTable
    dataset_comparisons: list[DatasetComparison]
    attestations: tuple[Attestation, ...]
    appendix_results: dict[str, dict[str, Measurement]]
    """By measure ID and data set, the worst measurement of each measure that is shown only in the appendix."""
    has_measurements: bool

    def __bool__(self) -> bool:
        return self.has_measurements or bool(self.attestations)


def build_data_quality_view(index: EvaluationIndex) -> DataQualityView:
    measurements = index.list_measurements(Chapter.INPUT_QUALITY)
    check_ids = index.list_measures(DossierSection.DECLARED_CHECKS)
    tabular_results = _select_tabular_results(index, measurements)
    chapter_measure_ids = _find_chapter_measures(index, tabular_results)
    chapter_results = [result for result in tabular_results if result.measure in chapter_measure_ids]
    appendix_results = [result for result in tabular_results if result.measure not in chapter_measure_ids]
    results_by_section = group_by(chapter_results, lambda result: index.get_definition(result.measure).section)
    return DataQualityView(
        table_results=build_result_table(index, results_by_section.get(DossierSection.TABLE_QUALITY, [])),
        column_defects=build_column_defect_table(index),
        declared_checks=group_by_measure(check for check in measurements if check.measure in check_ids),
        missingness_chart=build_missingness_chart(index),
        coverage_results=build_result_table(index, results_by_section.get(DossierSection.GROUP_COVERAGE, [])),
        share_chart=build_group_share_chart(measurements),
        intersection_heatmap=build_intersection_heatmap(index),
        balance_table=build_balance_table(index, measurements),
        dataset_comparisons=build_dataset_comparisons(index),
        attestations=index.evaluation.attestations,
        appendix_results={
            measure_id: _select_worst_by_dataset(index, results)
            for measure_id, results in group_by_measure(appendix_results).items()
        },
        has_measurements=bool(measurements),
    )


def _select_tabular_results(index: EvaluationIndex, measurements: list[Measurement]) -> list[Measurement]:
    """Return the `measurements` that belong in a result table. One of an intersection does only if it was judged."""
    measure_ids = index.list_measures(DossierSection.TABLE_QUALITY, DossierSection.GROUP_COVERAGE)
    return [
        measurement
        for measurement in measurements
        if measurement.measure in measure_ids and (len(measurement.attributes) < 2 or index.get_finding(measurement))
    ]


def _find_chapter_measures(index: EvaluationIndex, measurements: list[Measurement]) -> set[str]:
    """Return the IDs of the measures that have a finding or are `always_shown`. The others go to the appendix."""
    return {
        measurement.measure
        for measurement in measurements
        if index.get_definition(measurement.measure).display.always_shown or index.get_finding(measurement)
    }


def _select_worst_by_dataset(index: EvaluationIndex, measurements: list[Measurement]) -> dict[str, Measurement]:
    return {
        dataset: min(results, key=index.rank_severity) for dataset, results in group_by_dataset(measurements).items()
    }
