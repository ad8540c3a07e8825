"""The evidence that an audit has for each clause and characteristic of the standards in use."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from square_ai.measures import select_measures
from square_ai.messages import Message
from square_ai.records import CharacteristicCoverage, ClauseCitation, ClauseCoverage, Finding, Measurement
from square_ai.records.attestation import EXPIRY_MEASURE_ID, Attestation
from square_ai.records.finding import JUDGED_VERDICTS
from square_ai.settings import Settings
from square_ai.standards import QualityModel
from square_ai.standards.quality_model import MappedClause


class _CoverageStatus(NamedTuple):
    status: Literal["measured", "declared", "not_assessed", "not_applicable"]
    reason: Message | None
    """None if the status is "measured"."""


def build_clause_coverage(
    quality_model: QualityModel, measurements: Sequence[Measurement], findings: Sequence[Finding]
) -> list[ClauseCoverage]:
    """Return each clause of `quality_model` with those of its measures that have a value, and its findings."""
    measured_ids = {measurement.measure for measurement in measurements if measurement.value is not None}
    return [
        ClauseCoverage(
            standard=clause.standard,
            clause=clause.clause,
            title=clause.title,
            source=clause.source,
            summary=clause.summary,
            records=clause.evidence_kinds,
            needed=clause.external_evidence,
            measures=tuple(measure_id for measure_id in clause.measure_ids if measure_id in measured_ids),
            findings=tuple(finding.id for finding in findings if _is_finding_on_clause(finding, clause)),
        )
        for clause in quality_model.clauses
    ]


def build_characteristic_coverage(
    quality_model: QualityModel,
    clause_coverages: Sequence[ClauseCoverage],
    findings: Sequence[Finding],
    settings: Settings,
    attestations: Sequence[Attestation],
) -> list[CharacteristicCoverage]:
    """Return the status of each characteristic. `clause_coverages` has one entry per clause of `quality_model`."""
    judged_finding_ids = {
        finding.id
        for finding in findings
        if finding.verdict in JUDGED_VERDICTS and finding.measure != EXPIRY_MEASURE_ID
    }
    characteristics = []
    for clause, coverage in zip(quality_model.clauses, clause_coverages, strict=True):
        if not clause.is_characteristic:
            continue
        status, reason = _determine_status(clause, coverage, settings, attestations)
        characteristic = CharacteristicCoverage(
            standard=clause.standard,
            name=clause.title,
            clause=clause.clause,
            status=status,
            judged=not judged_finding_ids.isdisjoint(coverage.findings),
            measures=coverage.measures,
            findings=coverage.findings,
            reason=reason,
        )
        characteristics.append(characteristic)
    return characteristics


def _determine_status(
    clause: MappedClause, coverage: ClauseCoverage, settings: Settings, attestations: Sequence[Attestation]
) -> _CoverageStatus:
    """Return the status of the characteristic `clause`. No attestation or waiver overrides a measurement."""
    if coverage.measures:
        return _CoverageStatus("measured", None)

    clause_attestations = [attestation for attestation in attestations if _is_cited(clause, attestation.clauses)]
    for attestation in clause_attestations:
        if not attestation.expired:
            reason = Message("findings.characteristic_attested", author=attestation.by, date=attestation.date)
            return _CoverageStatus("declared", reason)
    if clause_attestations:
        reason = Message("findings.characteristic_attestation_expired", expiry_date=clause_attestations[0].expires)
        return _CoverageStatus("not_assessed", reason)

    waivers = {name.casefold(): waiver for name, waiver in settings.not_applicable.items()}
    if waiver := waivers.get(clause.title.casefold()):
        return _CoverageStatus("not_applicable", Message.from_text(waiver))
    selected_ids = {measure.id for measure in select_measures(settings.only)}
    if clause.measure_ids and selected_ids.isdisjoint(clause.measure_ids):
        return _CoverageStatus("not_assessed", Message("findings.characteristic_excluded"))
    required_inputs = None if clause.required_inputs is None else Message.from_text(clause.required_inputs)
    return _CoverageStatus("not_assessed", required_inputs)


def _is_finding_on_clause(finding: Finding, clause: MappedClause) -> bool:
    if finding.measure == EXPIRY_MEASURE_ID:
        return _is_cited(clause, finding.clauses)
    return finding.measure in clause.measure_ids


def _is_cited(clause: MappedClause, citations: Sequence[ClauseCitation]) -> bool:
    clause_key = (clause.standard, clause.clause, clause.title)
    return any((citation.standard, citation.clause, citation.title) == clause_key for citation in citations)
