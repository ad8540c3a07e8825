"""Comparing an evaluation's measurements and verdicts with those recomputed from the data.

A stored result is compared only if this installation defines it as the audit did: `Definition.revision` decides that
for a measure, and `Evaluation.verdict_revision` for the verdicts. A mismatch is attributed to the data only if the
software versions are the audit's too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from square_ai.messages import Message
from square_ai.output.audit_reproduction import run_stored_audit
from square_ai.output.result_matching import is_same_result
from square_ai.records import Evaluation, Measurement, MeasurementKey

_SAMPLING_LIBRARIES = ("duckdb", "numpy", "pyspark")
"""Their hash functions and random streams select the sampled rows, and may change between versions."""


@dataclass(frozen=True)
class RecomputationResult:
    """The result of `verify --data`."""

    agreeing: int
    """The number of stored measurements that equal their recomputation."""
    not_redone: dict[str, Message]
    """For each skipped measure, by its ID, what is required to recompute it, such as the model."""
    faults: tuple[Message, ...]
    """The verification errors."""
    verdicts_checked: bool = False
    """False if the verdicts were not compared, as when the audit followed another revision of the verdict rules."""


class _MeasuredSubject(NamedTuple):
    """What a measurement or a finding is about. It identifies the same result in two evaluations."""

    measure_id: str
    dataset: str
    attributes: tuple[str, ...]

    @classmethod
    def from_record(cls, record: MeasurementKey) -> Self:
        return cls(record.measure, record.dataset, record.attributes)

    def to_message(self) -> Message:
        if not self.attributes:
            return Message("verification.subject", measure_id=self.measure_id, dataset=self.dataset)
        return Message(
            "verification.subject_with_attributes",
            measure_id=self.measure_id,
            attributes=self.attributes,
            dataset=self.dataset,
        )


def recompute_results(stored: Evaluation, data: Any, model: Any) -> RecomputationResult:
    """Audit `data` and `model` under the settings of `stored`, and compare the numbers, codes and verdicts."""
    recomputed = run_stored_audit(stored, data, model)
    if hash_errors := tuple(_iter_hash_errors(stored, recomputed)):
        return RecomputationResult(agreeing=0, not_redone={}, faults=hash_errors)
    if row_count_errors := list(_iter_row_count_errors(stored, recomputed)):
        errors_with_notice = _add_version_notice(row_count_errors, stored, recomputed)
        return RecomputationResult(agreeing=0, not_redone={}, faults=errors_with_notice)

    mismatches = _find_mismatches(stored, recomputed)
    skipped_measures = _find_skipped_measures(stored, recomputed, mismatches, has_model=model is not None)
    # A later release, or a model that the audit lacked, may add measures. Only the stored ones are compared.
    compared = [measurement for measurement in stored.measurements if measurement.measure not in skipped_measures]
    if not compared:
        error = Message("verification.nothing_recomputed")
        return RecomputationResult(agreeing=0, not_redone=skipped_measures, faults=(error,))
    compared_ids = {measurement.measure for measurement in compared}

    is_same_software = not _list_changed_software(stored, recomputed)
    errors = list(_iter_measurement_errors(mismatches, compared_ids, is_same_software=is_same_software))
    has_same_verdict_rules = stored.verdict_revision == recomputed.verdict_revision
    if has_same_verdict_rules:
        errors += _iter_verdict_errors(stored, recomputed, compared_ids, is_same_software=is_same_software)
    matching_keys = set(map(_get_measurement_key, compared)) - set(map(_get_measurement_key, mismatches))
    return RecomputationResult(
        agreeing=len(matching_keys),
        not_redone=skipped_measures,
        faults=_add_version_notice(errors, stored, recomputed),
        verdicts_checked=has_same_verdict_rules,
    )


def _iter_hash_errors(stored: Evaluation, recomputed: Evaluation) -> Iterator[Message]:
    """Yield an error for each input whose file hash differs. A table in memory has no hash."""
    current_inputs = {source.dataset: source for source in recomputed.inputs}
    for audited in stored.inputs:
        current = current_inputs[audited.dataset]
        hash_pairs = [(audited.sha256, current.sha256), (audited.predictions_sha256, current.predictions_sha256)]
        if any(expected and actual and expected != actual for expected, actual in hash_pairs):
            yield Message("verification.input_hash_mismatch", path=current.path, dataset=audited.dataset)


def _iter_row_count_errors(stored: Evaluation, recomputed: Evaluation) -> Iterator[Message]:
    """Yield an error for each input whose count of read or used rows differs."""
    current_inputs = {source.dataset: source for source in recomputed.inputs}
    for audited in stored.inputs:
        current = current_inputs[audited.dataset]
        if (audited.rows_read, audited.rows_used) != (current.rows_read, current.rows_used):
            yield Message(
                "verification.row_count_mismatch",
                dataset=audited.dataset,
                stored_used_count=audited.rows_used,
                stored_read_count=audited.rows_read,
                recomputed_used_count=current.rows_used,
                recomputed_read_count=current.rows_read,
            )


def _get_measurement_key(measurement: Measurement) -> tuple[_MeasuredSubject, str | None]:
    """Return the subject and the method, which together are unique among the measurements of an evaluation."""
    return _MeasuredSubject.from_record(measurement), measurement.method


def _find_mismatches(stored: Evaluation, recomputed: Evaluation) -> list[Measurement]:
    """Return the measurements that differ, as recomputed, and those that only one of the evaluations has."""
    stored_by_key = {_get_measurement_key(measurement): measurement for measurement in stored.measurements}
    recomputed_by_key = {_get_measurement_key(measurement): measurement for measurement in recomputed.measurements}
    return [
        measurement
        for key, measurement in (stored_by_key | recomputed_by_key).items()
        if not is_same_result(stored_by_key.get(key), recomputed_by_key.get(key))
    ]


def _find_skipped_measures(
    stored: Evaluation, recomputed: Evaluation, mismatches: Collection[Measurement], *, has_model: bool
) -> dict[str, Message]:
    """Return what is required to recompute each stored measure that this run cannot reproduce, by measure ID.

    `mismatches` is the result of `_find_mismatches`, and `has_model` is True if the recomputation had a model.
    """
    from square_ai.measures import MEASURES

    stored_revisions = {definition.id: definition.revision for definition in stored.definitions}
    current_revisions = {definition.id: definition.revision for definition in recomputed.definitions}
    recomputed_keys = set(map(_get_measurement_key, recomputed.measurements))
    incomplete_ids = {item.measure for item in mismatches if _get_measurement_key(item) not in recomputed_keys}
    mismatched_ids = {mismatch.measure for mismatch in mismatches}
    sampled_ids = {measurement.measure for measurement in recomputed.measurements if measurement.sample}
    changed_samplers = [name for name in _list_changed_software(stored, recomputed) if name in _SAMPLING_LIBRARIES]

    requirements: dict[str, Message] = {}
    for measure_id in dict.fromkeys(measurement.measure for measurement in stored.measurements):
        if measure_id not in current_revisions:
            requirements[measure_id] = Message("verification.requires_definition")
            continue
        measure, stored_revision = MEASURES[measure_id], stored_revisions.get(measure_id, 1)
        if stored_revision != current_revisions[measure_id]:
            requirements[measure_id] = Message(
                "verification.requires_revision", stored_revision=stored_revision, current_revision=measure.revision
            )
        elif measure.summary_type.needs_model and not has_model and measure_id in incomplete_ids:
            requirements[measure_id] = measure.required_inputs
        elif changed_samplers and measure_id in mismatched_ids & sampled_ids:
            versions = _list_versions(stored, changed_samplers)
            requirements[measure_id] = Message("verification.requires_sampler_versions", versions=versions)
    return requirements


def _iter_measurement_errors(
    mismatches: Sequence[Measurement], measure_ids: Collection[str], *, is_same_software: bool
) -> Iterator[Message]:
    """Yield one error for each subject among the `mismatches` of `measure_ids`, however many methods differ."""
    subjects = [_MeasuredSubject.from_record(mismatch) for mismatch in mismatches if mismatch.measure in measure_ids]
    for subject in dict.fromkeys(subjects):
        yield Message(
            "verification.measurement_contradicts_data" if is_same_software else "verification.measurement_differs",
            subject=subject.to_message(),
        )


def _iter_verdict_errors(
    stored: Evaluation, recomputed: Evaluation, measure_ids: Collection[str], *, is_same_software: bool
) -> Iterator[Message]:
    """Yield an error for each finding on `measure_ids` whose verdict differs, or that only one evaluation has."""
    stored_verdicts = _collect_verdicts(stored, measure_ids)
    recomputed_verdicts = _collect_verdicts(recomputed, measure_ids)
    no_verdict = Message("verification.no_verdict")
    for subject in recomputed_verdicts | stored_verdicts:
        if stored_verdicts.get(subject) != recomputed_verdicts.get(subject):
            yield Message(
                "verification.verdict_contradicts_data" if is_same_software else "verification.verdict_differs",
                subject=subject.to_message(),
                stored_verdict=stored_verdicts.get(subject, no_verdict),
                recomputed_verdict=recomputed_verdicts.get(subject, no_verdict),
            )


def _collect_verdicts(evaluation: Evaluation, measure_ids: Collection[str]) -> dict[_MeasuredSubject, str]:
    findings = [finding for finding in evaluation.findings if finding.measure in measure_ids]
    return {_MeasuredSubject.from_record(finding): finding.verdict for finding in findings}


def _add_version_notice(errors: list[Message], stored: Evaluation, recomputed: Evaluation) -> tuple[Message, ...]:
    """Return `errors`, preceded by the difference in software versions if there is one that may explain them."""
    changed_names = _list_changed_software(stored, recomputed)
    if not errors or not changed_names:
        return tuple(errors)
    notice = Message(
        "verification.software_changed",
        stored_versions=_list_versions(stored, changed_names),
        current_versions=_list_versions(recomputed, changed_names),
    )
    return (notice, *errors)


def _list_changed_software(stored: Evaluation, recomputed: Evaluation) -> list[str]:
    """Return the names that both evaluations list in `versions`, with different values."""
    return [name for name, version in stored.versions.items() if recomputed.versions.get(name, version) != version]


def _list_versions(evaluation: Evaluation, software_names: Sequence[str]) -> list[str]:
    """Return each of `software_names` with its version in `evaluation`, such as "duckdb 1.1.0"."""
    return [f"{name} {evaluation.versions[name]}" for name in software_names]
