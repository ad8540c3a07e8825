"""The chapter on group fairness: the gaps between groups, and the rates from which they are computed."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records import Measurement, MeasurementPart, measure_ids
from square_ai.records.measure_metadata import Chapter, DossierSection
from square_ai.reports.chapters.calibration_view import CalibrationChart, build_calibration_charts
from square_ai.reports.evaluation_index import EvaluationIndex, is_fairness_measure
from square_ai.reports.grouping import group_by, group_by_attributes, group_by_dataset, group_by_measure
from square_ai.reports.rate_charts import RateChart, build_rate_chart
from square_ai.reports.slice_tables import SliceRow, build_slice_row, rank_by_evidence
from square_ai.reports.truncation import TruncatedList, truncate_list
from square_ai.settings import TRAINING_DATASET_NAME

MAX_CLASS_RATES = 5
MAX_INTERSECTIONS = 4
MAX_STRATA = 6
MAX_DETAILED_ATTRIBUTES = 4
"""The number of attributes with a table of strata, and the number with a calibration chart."""

_NOTION_SECTIONS = (DossierSection.RATE_GAPS, DossierSection.OTHER_GAPS, DossierSection.SCORE_GAPS)
_CHARTED_RATE_NAMES = ("selection", "tpr", "fpr", "ppv", "npv", "accuracy", "mean_prediction", "mean_error", "mae")


@dataclass(frozen=True)
class StrataTable:
    """The conditional statistical parity of one attribute."""

    measurement: Measurement
    rows: TruncatedList[SliceRow]
    weighted_mean: MeasurementPart | None
    """The mean of the gaps of all strata, or None if it is undefined."""
    pooled_gap: Measurement | None
    """The statistical parity of all rows together, or None if it was not measured."""


@dataclass(frozen=True)
class DatasetFairness:
    """The fairness of the model's output on one data set."""

    dataset: str
    is_judged: bool
    """False for the training set."""
    notion_ids_by_bias: dict[str | None, list[str]]
    """The IDs of the measured notions, by their `Bias`. The key is None if the evaluation gives none."""
    main_notion_ids: list[str]
    """The notions that are `always_shown` or have a finding, or all notions if there is no such one."""
    single_attributes: list[tuple[str, ...]]
    intersections: TruncatedList[tuple[str, ...]]
    rate_charts: list[RateChart]
    clusterings: dict[str, Measurement]
    """The treatment groups, by attribute."""
    strata_tables: TruncatedList[StrataTable]
    calibration_charts: TruncatedList[CalibrationChart]
    subgroup_searches: list[Measurement]
    unknown_group_bounds: list[Measurement]


@dataclass(frozen=True)
class FairnessView:
    is_screening: bool
    """True if default criteria were applied because the user selected no notion."""
    rate_titles: dict[str, Message]
    """By rate name, for the rates that a finding compares."""
    datasets: list[DatasetFairness]
    """The judged data sets first."""
    skipped_measures: dict[Message, list[str]]
    """The titles of the fairness measures that could not run, by their required inputs."""
    label_gap_id: str = measure_ids.LABEL_GAP
    """The ID of the measure that the table of gaps shows as its reference row."""

    def __bool__(self) -> bool:
        return bool(self.datasets)

    @property
    def judged_datasets(self) -> list[DatasetFairness]:
        return [results for results in self.datasets if results.is_judged]

    @property
    def paradox_attributes(self) -> list[str]:
        """The attributes with a warning of Simpson's paradox in a judged data set."""
        gaps = [table.measurement for results in self.judged_datasets for table in results.strata_tables]
        return list(dict.fromkeys(gap.attributes[0] for gap in gaps if gap.has_simpsons_paradox))


def build_fairness_view(index: EvaluationIndex) -> FairnessView:
    findings = index.evaluation.findings
    measurements_by_dataset = group_by_dataset(index.list_measurements(Chapter.FAIRNESS))
    datasets = [
        _build_dataset_fairness(index, dataset, measurements)
        for dataset, measurements in measurements_by_dataset.items()
    ]
    return FairnessView(
        is_screening=any(finding.screening for finding in findings),
        rate_titles={finding.disparity.rate: finding.disparity.title for finding in findings if finding.disparity},
        datasets=sorted(datasets, key=lambda results: not results.is_judged),
        skipped_measures=index.group_skipped_measures(is_fairness_measure),
    )


def _build_dataset_fairness(index: EvaluationIndex, dataset: str, measurements: list[Measurement]) -> DatasetFairness:
    by_measure = group_by_measure(measurements)
    notion_ids = [measure_id for measure_id in index.list_measures(*_NOTION_SECTIONS) if measure_id in by_measure]
    main_notion_ids = [
        notion_id
        for notion_id in notion_ids
        if index.get_definition(notion_id).display.always_shown or any(map(index.get_finding, by_measure[notion_id]))
    ]

    # The attributes of a subgroup search are those that it searched, and are not an intersection.
    by_attributes = group_by_attributes(gap for gap in measurements if gap.measure != measure_ids.SUBGROUPS)
    verdict_ranks = {
        attributes: index.rank_worst_severity(gaps).verdict_rank for attributes, gaps in by_attributes.items()
    }
    single_attributes: list[tuple[str, ...]] = [attributes for attributes in by_attributes if len(attributes) == 1]
    intersections = [attributes for attributes in by_attributes if len(attributes) > 1]
    worst_attributes_first = sorted(single_attributes, key=lambda attributes: verdict_ranks[attributes])

    rate_charts = [_build_attribute_chart(index, by_attributes[attributes]) for attributes in single_attributes]
    clusterings = by_measure.get(measure_ids.TREATMENT_GROUPS, [])
    return DatasetFairness(
        dataset=dataset,
        is_judged=dataset != TRAINING_DATASET_NAME,
        notion_ids_by_bias=_group_notions_by_bias(index, notion_ids),
        main_notion_ids=main_notion_ids or notion_ids,
        single_attributes=single_attributes,
        intersections=truncate_list(
            intersections, MAX_INTERSECTIONS, lambda attributes: (verdict_ranks[attributes], len(attributes))
        ),
        rate_charts=[chart for chart in rate_charts if chart.axes],
        clusterings={result.attributes[0]: result for result in clusterings if len(result.attributes) == 1},
        strata_tables=_build_strata_tables(index, by_measure.get(measure_ids.CONDITIONAL_STATISTICAL_PARITY, [])),
        calibration_charts=truncate_list(
            build_calibration_charts(index, measurements),
            MAX_DETAILED_ATTRIBUTES,
            lambda chart: worst_attributes_first.index((chart.attribute,)),
        ),
        subgroup_searches=by_measure.get(measure_ids.SUBGROUPS, []),
        unknown_group_bounds=by_measure.get(measure_ids.UNKNOWN_BOUNDS, []),
    )


def _group_notions_by_bias(index: EvaluationIndex, notion_ids: list[str]) -> dict[str | None, list[str]]:
    guidance = index.evaluation.guidance
    bias_by_id: dict[str, str] = {notion.measure: notion.bias for notion in guidance.notions} if guidance else {}
    return group_by(notion_ids, bias_by_id.get)


def _build_attribute_chart(index: EvaluationIndex, measurements: list[Measurement]) -> RateChart:
    """Return the rate chart for the `measurements` of one attribute."""
    rate_gap_ids = index.list_measures(DossierSection.RATE_GAPS)
    rate_gaps = [gap for gap in measurements if gap.measure in rate_gap_ids]
    other_gaps = [gap for gap in measurements if gap.measure not in rate_gap_ids and gap.groups]
    rate_names = [*_select_class_rates(index, rate_gaps), *_CHARTED_RATE_NAMES]
    if not rate_gaps:
        rate_names.append("favorable")
    return build_rate_chart(index, [*rate_gaps, *other_gaps] or measurements, rate_names)


def _select_class_rates(index: EvaluationIndex, rate_gaps: list[Measurement]) -> list[str]:
    """Return the names of the one-versus-rest rates that a finding cites, and then of those that determine a gap.

    Such a name has the form `rate:class`. A multiclass task has too many of these rates to chart them all.
    """
    findings = filter(None, map(index.get_finding, rate_gaps))
    cited_names = [finding.disparity.rate for finding in findings if finding.disparity]
    largest_part_names = [max(gap.parts, key=lambda part: part.value or 0).name for gap in rate_gaps if gap.parts]
    class_rate_names = [name for name in dict.fromkeys(cited_names + largest_part_names) if ":" in name]
    return class_rate_names[:MAX_CLASS_RATES]


def _build_strata_tables(index: EvaluationIndex, measurements: list[Measurement]) -> TruncatedList[StrataTable]:
    """Return a table for each of `measurements`. Truncation prefers those with Simpson's paradox, then the worst."""
    return truncate_list(
        [_build_strata_table(index, measurement) for measurement in measurements],
        MAX_DETAILED_ATTRIBUTES,
        lambda table: (not table.measurement.has_simpsons_paradox, index.rank_severity(table.measurement)),
    )


def _build_strata_table(index: EvaluationIndex, measurement: Measurement) -> StrataTable:
    """Return the table of `measurement`. Truncation prefers the strata that give its value, then the best supported."""
    # Each stratum is a part with groups. The only part without groups is the weighted mean.
    rows = [build_slice_row(part) for part in measurement.parts if part.groups]
    weighted_mean = next((part for part in measurement.parts if not part.groups and part.value is not None), None)
    worst_names = {row.part.name for row in rows if row.part.value and row.part.value == measurement.value}
    return StrataTable(
        measurement=measurement,
        rows=truncate_list(rows, MAX_STRATA, lambda row: (row.part.name not in worst_names, rank_by_evidence(row))),
        weighted_mean=weighted_mean,
        pooled_gap=index.get_measurement(measure_ids.STATISTICAL_PARITY, measurement.dataset, measurement.attributes),
    )
