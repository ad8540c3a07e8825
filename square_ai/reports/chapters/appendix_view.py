"""The appendix: the details that an auditor needs only to reproduce the results."""

from calendar import timegm
from dataclasses import dataclass
from typing import NamedTuple

from square_ai.messages import Message
from square_ai.records import ClauseCitation, GroupResult, MeasureDefinition, Measurement
from square_ai.records.measure_metadata import Chapter
from square_ai.reports.chapters.fairness_view import DatasetFairness, FairnessView
from square_ai.reports.evaluation_index import EvaluationIndex, is_fairness_measure
from square_ai.reports.truncation import TruncatedList, truncate_list

MAX_CORRELATED_GROUPS = 6

MeasurementsByMethod = dict[str | None, Measurement]


@dataclass(frozen=True)
class MethodTable:
    """The main fairness notions of one data set, by every disparity method."""

    dataset: str
    methods: list[str]
    results: dict[tuple[str, ...], dict[str, MeasurementsByMethod]]
    """By attributes, and then by measure ID."""


class MatrixGroup(NamedTuple):
    matrix_index: int
    """The group's row and column in `Measurement.correlations` and `Measurement.distances`."""
    group: GroupResult


@dataclass(frozen=True)
class CorrelationTable:
    measurement: Measurement
    groups: TruncatedList[MatrixGroup]
    """Truncated to the largest groups."""


@dataclass(frozen=True)
class FormulaEntry:
    definition: MeasureDefinition
    citations: list[ClauseCitation]
    """The clauses that give the measure's formula or a standard's ID for it. Empty if no standard defines it."""


@dataclass(frozen=True)
class AppendixView:
    method_tables: list[MethodTable]
    correlation_tables: list[CorrelationTable]
    formulas: list[FormulaEntry]
    skipped_measures: dict[Message, list[str]]
    """The titles of the measures that could not run, by their required inputs."""
    source_date_epoch: int
    """The value of `SOURCE_DATE_EPOCH` that reproduces the audit's date."""


def build_appendix_view(index: EvaluationIndex, fairness: FairnessView) -> AppendixView:
    method_tables = [_build_method_table(index, results) for results in fairness.judged_datasets]
    clusterings = [clustering for results in fairness.judged_datasets for clustering in results.clusterings.values()]
    measured_ids = {measurement.measure for measurement in index.list_measurements()}
    definitions = [definition for definition in index.evaluation.definitions if definition.id in measured_ids]
    return AppendixView(
        method_tables=[table for table in method_tables if table.results],
        correlation_tables=[
            _build_correlation_table(clustering) for clustering in clusterings if len(clustering.correlations) > 1
        ],
        formulas=[_build_formula_entry(definition) for definition in definitions],
        skipped_measures=_group_skipped_measures(index, has_fairness_chapter=bool(fairness)),
        source_date_epoch=timegm(index.evaluation.date.timetuple()),
    )


def _group_skipped_measures(index: EvaluationIndex, *, has_fairness_chapter: bool) -> dict[Message, list[str]]:
    """Return the titles of the skipped measures by their required inputs, without those that another chapter lists.

    If the audit has neither predictions nor scores, one entry counts all measures of the model.
    """
    evaluation = index.evaluation
    if evaluation.settings.prediction or evaluation.settings.score:
        return index.group_skipped_measures(
            lambda measure_id: not (has_fairness_chapter and is_fairness_measure(measure_id))
        )

    model_measure_ids = {
        definition.id
        for definition in evaluation.definitions
        if definition.of_model or is_fairness_measure(definition.id)
    }
    titles_by_inputs = index.group_skipped_measures(lambda measure_id: measure_id not in model_measure_ids)
    if measure_count := sum(skipped.measure in model_measure_ids for skipped in evaluation.unmeasured):
        title = Message("reports.skipped_model_measures", measure_count=measure_count)
        titles_by_inputs[Message("reports.required_model_output")] = [title]
    return titles_by_inputs


def _build_method_table(index: EvaluationIndex, fairness: DatasetFairness) -> MethodTable:
    notion_ids = {
        notion_id for notion_id in fairness.main_notion_ids if len(index.get_definition(notion_id).methods) > 1
    }
    # The index has only the judged method.
    measurements = [
        measurement
        for measurement in index.evaluation.measurements
        if measurement.measure in notion_ids
        and measurement.dataset == fairness.dataset
        and measurement.attributes in fairness.single_attributes
    ]
    results: dict[tuple[str, ...], dict[str, MeasurementsByMethod]] = {}
    for measurement in measurements:
        by_measure = results.setdefault(measurement.attributes, {})
        by_measure.setdefault(measurement.measure, {})[measurement.method] = measurement
    methods = dict.fromkeys(measurement.method for measurement in measurements if measurement.method)
    return MethodTable(fairness.dataset, list(methods), results)


def _build_correlation_table(clustering: Measurement) -> CorrelationTable:
    groups_with_rates = [group for group in clustering.groups if group.rates]
    matrix_groups = [MatrixGroup(matrix_index, group) for matrix_index, group in enumerate(groups_with_rates)]
    largest_groups = truncate_list(matrix_groups, MAX_CORRELATED_GROUPS, lambda entry: -entry.group.n)
    return CorrelationTable(clustering, largest_groups)


def _build_formula_entry(definition: MeasureDefinition) -> FormulaEntry:
    # The standards on data quality identify a measure by an ID, and the others by a clause.
    is_defined_by_clause = definition.section.chapter is not Chapter.INPUT_QUALITY
    citations = [
        citation
        for citation in definition.clauses
        if citation.measure_id or (is_defined_by_clause and citation.relation != "supports")
    ]
    return FormulaEntry(definition, citations)
