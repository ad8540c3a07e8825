"""Recording the user's attestations. One never counts as measured or passed, and an expired one fails."""

import datetime
import hashlib
from collections.abc import Iterable
from pathlib import Path

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records import ClauseCitation, Criterion, Finding
from square_ai.records.attestation import EXPIRY_MEASURE_ID, Attestation, EvidenceFile
from square_ai.settings import AuditRequest
from square_ai.standards import QualityModel
from square_ai.standards.clause_lookup import index_attestable_clauses


def build_attestations(
    request: AuditRequest, quality_model: QualityModel, audit_date: datetime.date
) -> tuple[Attestation, ...]:
    """Return the entries of the `attestations` setting, with their clauses and the hashes of their evidence.

    Raises `InputError` if one is dated after `audit_date` or an evidence file is unreadable.
    """
    attestations = []
    for subject, entry in request.settings.attestations.items():
        if entry.date > audit_date:
            raise InputError(
                Message(
                    "criteria_errors.attestation_postdated", subject=subject, date=entry.date, audit_date=audit_date
                )
            )
        clauses = index_attestable_clauses(quality_model)[subject.casefold()]
        attestation = Attestation(
            subject=clauses[0].title,
            statement=entry.statement,
            by=entry.by,
            date=entry.date,
            expires=entry.expires,
            expired=entry.expires is not None and entry.expires < audit_date,
            numerator=entry.numerator,
            denominator=entry.denominator,
            evidence=tuple(_hash_evidence_file(path, request.base_directory, subject) for path in entry.evidence),
            clauses=tuple(
                ClauseCitation(standard=clause.standard, clause=clause.clause, title=clause.title, relation="supports")
                for clause in clauses
            ),
        )
        attestations.append(attestation)
    return tuple(attestations)


def _hash_evidence_file(path: str, base_directory: Path, subject: str) -> EvidenceFile:
    """Return `path` with the SHA-256 of its content. `subject` names the attestation in errors."""
    resolved_path = base_directory / Path(path).expanduser()
    try:
        # Reading a device or a pipe might never end.
        if not resolved_path.is_file():
            raise InputError(Message("criteria_errors.evidence_not_a_file", subject=subject, path=path))
        with resolved_path.open("rb") as file:
            return EvidenceFile(path=path, sha256=hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        message = Message("criteria_errors.evidence_unreadable", subject=subject, path=path, cause=error.strerror)
        raise InputError(message) from None


def build_expiry_findings(attestations: Iterable[Attestation]) -> list[Finding]:
    """Return a failing finding for each expired attestation. Its ID is empty until `build_findings` numbers it."""
    return [_build_expiry_finding(attestation) for attestation in attestations if attestation.expired]


def _build_expiry_finding(attestation: Attestation) -> Finding:
    statement = Message(
        "findings.attestation_expired",
        subject=attestation.subject,
        author=attestation.by,
        date=attestation.date,
        expiry_date=attestation.expires,
    )
    return Finding(
        id="",
        measure=EXPIRY_MEASURE_ID,
        dataset="",
        attributes=(attestation.subject,),
        verdict="fail",
        title=Message("findings.expired_attestation_title", subject=attestation.subject),
        statement=statement,
        criterion=Criterion(measure=EXPIRY_MEASURE_ID, text=Message("criteria.not_expired"), origin="user"),
        value=None,
        interval=None,
        beyond=True,
        clauses=attestation.clauses,
    )
