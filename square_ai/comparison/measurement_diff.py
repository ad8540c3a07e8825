"""Changes of measurements and of groups' rates, tested for significance."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from square_ai.comparison.subject_keys import DatasetRenames, SubjectKey
from square_ai.messages import Message
from square_ai.records import Evaluation, GroupName, Interval, MeasureDefinition, Measurement
from square_ai.records.audit_diff import MeasurementChange
from square_ai.settings import TRAINING_DATASET_NAME
from square_ai.stats.proportion_intervals import compute_proportion_interval
from square_ai.summaries.rate_definitions import MODEL_RATES

_RATE_TITLES = {rate.name: rate.title for rate in MODEL_RATES}


@dataclass(frozen=True)
class MeasurementChanges:
    significant: tuple[MeasurementChange, ...]
    """Whole measurements before groups' rates, and deteriorations first."""
    insignificant: tuple[MeasurementChange, ...]
    """Only of the main estimates."""
    untested_count: int
    """The number of changed values that lack a confidence interval in one of the audits."""


class _GroupRateKey(NamedTuple):
    """Identifies a group's rate. It has no measure, since several measures report the same rate."""

    dataset: str
    attributes: tuple[str, ...]
    group: GroupName
    rate_name: str


_EstimateKey = SubjectKey | _GroupRateKey


@dataclass(frozen=True)
class _ComparedEstimate:
    """The value of `measurement` or, if `group` is set, of one rate of that group."""

    measurement: Measurement
    quantity_title: str
    """The title of the measure or of the rate."""
    value: float
    interval: Interval | None
    better: Literal["higher", "lower"] | None = None
    group: GroupName | None = None


def find_measurement_changes(old: Evaluation, new: Evaluation, renames: DatasetRenames) -> MeasurementChanges:
    """Compare the estimates that both audits have. A change is significant if the two intervals do not overlap.

    Two audits often share rows, and this test is valid for any dependence between them.
    """
    old_estimates = _collect_estimates(old, renames)
    main_keys = _collect_main_keys(old, renames) | _collect_main_keys(new, {})
    significant, insignificant, untested_count = [], [], 0
    for key, new_estimate in _collect_estimates(new, {}).items():
        old_estimate = old_estimates.get(key)
        if old_estimate is None or math.isclose(old_estimate.value, new_estimate.value):
            continue
        if not (old_estimate.interval and new_estimate.interval):
            untested_count += 1
        elif _are_disjoint(old_estimate.interval, new_estimate.interval):
            change = _build_change(old_estimate, new_estimate)
            significant.append(change.with_changes(direction=_get_direction(old_estimate, new_estimate)))
        elif key in main_keys:
            insignificant.append(_build_change(old_estimate, new_estimate))
    significant.sort(key=lambda change: (change.group is not None, change.direction != "worse", len(change.attributes)))
    insignificant.sort(key=lambda change: (change.attributes, change.group is not None))
    return MeasurementChanges(tuple(significant), tuple(insignificant), untested_count)


def _are_disjoint(first_interval: Interval, second_interval: Interval) -> bool:
    (first_lower, first_upper), (second_lower, second_upper) = first_interval, second_interval
    return first_upper < second_lower or second_upper < first_lower


def _get_direction(old: _ComparedEstimate, new: _ComparedEstimate) -> Literal["better", "worse"] | None:
    """Return whether the change is an improvement, or None if neither direction is preferable."""
    if new.better is None:
        return None
    has_increased = new.value > old.value
    return "better" if has_increased == (new.better == "higher") else "worse"


def _build_change(old: _ComparedEstimate, new: _ComparedEstimate) -> MeasurementChange:
    return MeasurementChange(
        measure=new.measurement.measure,
        dataset=new.measurement.dataset,
        attributes=new.measurement.attributes,
        title=_describe_estimate(new),
        group=new.group,
        old=old.value,
        old_interval=old.interval,
        new=new.value,
        new_interval=new.interval,
        rounded=new.group is None and bool(old.measurement.rounded or new.measurement.rounded),
    )


def _describe_estimate(estimate: _ComparedEstimate) -> Message:
    title, attributes = estimate.quantity_title, estimate.measurement.attributes
    if estimate.group is not None:
        return Message("comparison.group_rate_title", rate_title=title, attributes=attributes, group=estimate.group)
    if attributes:
        return Message("findings.title_with_attributes", measure_title=title, attributes=attributes)
    return Message("findings.title", measure_title=title)


def _collect_main_keys(evaluation: Evaluation, renames: DatasetRenames) -> set[_EstimateKey]:
    """Return the keys of the estimates whose change is reported even if it is not significant.

    They are the model's headline measures, each judged estimate, and the two rates of a gap that violates a criterion.
    """
    headline_ids = {definition.id for definition in evaluation.definitions if definition.display.headline}
    keys: set[_EstimateKey] = {
        SubjectKey.from_record(measurement, renames)
        for measurement in evaluation.measurements
        if measurement.measure in headline_ids and measurement.dataset != TRAINING_DATASET_NAME
    }
    for finding in evaluation.findings:
        if not finding.interval or finding.verdict == "observation":
            continue
        key = SubjectKey.from_record(finding, renames)
        keys.add(key)
        if finding.beyond and finding.disparity:
            for group in (finding.disparity.higher, finding.disparity.lower):
                keys.add(_GroupRateKey(key.dataset, key.attributes, group, finding.disparity.rate))
    return keys


def _collect_estimates(evaluation: Evaluation, renames: DatasetRenames) -> dict[_EstimateKey, _ComparedEstimate]:
    """Return each measurement by its judged method, and the published rates of the groups of single attributes."""
    definitions = {definition.id: definition for definition in evaluation.definitions}
    estimates: dict[_EstimateKey, _ComparedEstimate] = {}
    for measurement in evaluation.measurements:
        definition = definitions.get(measurement.measure)
        if definition is None or not _has_judged_method(measurement, definition):
            continue
        key = SubjectKey.from_record(measurement, renames)
        if measurement.value is not None:
            interval = measurement.interval or compute_proportion_interval(
                measurement.value, measurement.numerator, measurement.denominator
            )
            estimates[key] = _ComparedEstimate(
                measurement, definition.title, measurement.value, interval, definition.better
            )
        if len(measurement.attributes) == 1:
            estimates.update(_collect_group_rates(measurement, key))
    return estimates


def _has_judged_method(measurement: Measurement, definition: MeasureDefinition) -> bool:
    return measurement.method is None or measurement.method in definition.methods[:1]


def _collect_group_rates(measurement: Measurement, key: SubjectKey) -> dict[_EstimateKey, _ComparedEstimate]:
    """Return the model's rates for each group of `measurement`, whose key is `key`."""
    estimates: dict[_EstimateKey, _ComparedEstimate] = {}
    for result in measurement.groups:
        for rate in result.rates:
            if rate.value is not None and rate.name in _RATE_TITLES:
                estimate = _ComparedEstimate(
                    measurement, _RATE_TITLES[rate.name], rate.value, rate.interval, group=result.group
                )
                estimates[_GroupRateKey(key.dataset, key.attributes, result.group, rate.name)] = estimate
    return estimates
