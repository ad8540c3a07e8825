"""Looking up, in the current audit, the checks that indicated a risk in a previous one."""

from collections.abc import Sequence

from square_ai.messages import Message
from square_ai.records import Evaluation, Finding, GroupName, Measurement, MeasurementKey
from square_ai.records.risk_register import FindingKey
from square_ai.settings import TRAINING_DATASET_NAME


def matches_key(subject: MeasurementKey, key: FindingKey) -> bool:
    """Return True if `subject` has the measure, data set and attributes of `key`."""
    return subject.dataset == key.dataset and _has_same_measure_and_attributes(subject, key)


def is_remeasurement(subject: MeasurementKey, key: FindingKey, current: Evaluation) -> bool:
    """Return True if `subject`, from the audit `current`, repeats the check `key` of a previous audit.

    A test set may have another name in each release, so if `current` has no data set of that name, any other counts.
    The training set neither replaces another data set nor is replaced.
    """
    is_renamed = key.dataset not in current.settings.data
    if is_renamed and TRAINING_DATASET_NAME not in (key.dataset, subject.dataset):
        return _has_same_measure_and_attributes(subject, key)
    return matches_key(subject, key)


def find_current_findings(key: FindingKey, current: Evaluation) -> list[Finding]:
    """Return the findings of `current` that repeat the check `key`."""
    return [finding for finding in current.findings if is_remeasurement(finding, key, current)]


def find_remeasurement_gap(key: FindingKey, current: Evaluation) -> Message | None:
    """Return why `current` cannot show whether the finding `key` persists, or None if it can."""
    findings = find_current_findings(key, current)
    measurements = [
        measurement
        for measurement in current.measurements
        if measurement.value is not None and is_remeasurement(measurement, key, current)
    ]
    if any(finding.verdict == "not_assessed" for finding in findings) or not (measurements or findings):
        return Message("risks_history.not_remeasured", check=_describe_check(key))
    if not findings and not _is_judged_without_finding(measurements, current):
        return Message("risks_history.criterion_removed", check=_describe_check(key))
    if uncovered_groups := _find_uncovered_groups(key, measurements, current):
        return Message("risks_history.groups_not_covered", check=_describe_check(key), groups=uncovered_groups)
    return None


def _has_same_measure_and_attributes(subject: MeasurementKey, key: FindingKey) -> bool:
    return subject.measure == key.measure and set(subject.attributes) == set(key.attributes)


def _is_judged_without_finding(measurements: Sequence[Measurement], current: Evaluation) -> bool:
    """Return True if `current` applied a criterion to `measurements` that raises no finding when it is met."""
    return any(
        criterion.is_silent_when_met(measurement) for criterion in current.criteria for measurement in measurements
    )


def _find_uncovered_groups(
    key: FindingKey, measurements: Sequence[Measurement], current: Evaluation
) -> list[GroupName]:
    """Return the groups of `key` that are exempt in `current`, or absent or undersized in its `measurements`."""
    group_results = []
    for measurement in measurements:
        group_results += [*measurement.groups, *(result for part in measurement.parts for result in part.groups)]
    # Sets, since the attributes of an intersection may be in another order.
    compared_groups = {frozenset(result.group) for result in group_results if result.n and result.withheld != "small"}
    exempt_values = {
        value for attribute in key.attributes for value in current.settings.get_column_settings(attribute).exempt
    }
    return [
        group
        for group in key.groups
        if (group_results and frozenset(group) not in compared_groups) or not exempt_values.isdisjoint(group)
    ]


def _describe_check(key: FindingKey) -> Message:
    if key.attributes:
        return Message("risks_history.check_of_attributes", measure=key.measure, attributes=key.attributes)
    return Message("risks_history.check", measure=key.measure)
