"""Attestations: recorded with their evidence, never counted as passed, and a finding once expired."""

import hashlib

import pytest
from support.audit_builders import audit_table, make_confusion_table
from support.register_builders import freeze_date

from square_ai import InputError

FAIR_TABLE = make_confusion_table(a=(4000, 1000, 1000, 4000), b=(4000, 1000, 1000, 4000))
ATTESTATION = {"statement": "Backups restore.", "by": "Platform team", "date": "2023-01-10"}


@pytest.fixture(autouse=True)
def audit_date():
    with freeze_date("2023-11-14"):
        yield


def get_statuses(evaluation, characteristic):
    """Return the distinct (status, judged) of `characteristic` in all standards."""
    return {(entry.status, entry.judged) for entry in evaluation.characteristics if entry.name == characteristic}


def test_attestation_is_recorded_as_declared_without_finding(tmp_path):
    evidence_path = tmp_path / "log.txt"
    evidence_path.write_bytes(b"restored")
    details = {"evidence": [evidence_path], "numerator": 3, "denominator": 4, "expires": "2023-11-14"}
    attestations = {"Recoverability": ATTESTATION | details, "8.13": ATTESTATION, "completeness": ATTESTATION}
    evaluation = audit_table(FAIR_TABLE, attestations=attestations)

    assert get_statuses(evaluation, "recoverability") == {("declared", False)}
    assert get_statuses(evaluation, "completeness") == {("measured", True)}
    assert evaluation.findings == audit_table(FAIR_TABLE).findings
    recoverability, backup_control, _ = evaluation.attestations
    assert recoverability.evidence[0].sha256 == hashlib.sha256(b"restored").hexdigest()
    citations = [(citation.standard, citation.title) for citation in backup_control.clauses]
    assert citations == [("ISO/IEC 27002:2022", "information backup")]


def test_expired_attestation_gives_failing_finding_and_risk():
    evaluation = audit_table(FAIR_TABLE, attestations={"recoverability": ATTESTATION | {"expires": "2023-11-13"}})
    finding = evaluation.findings[0]
    assert (finding.verdict, {citation.clause for citation in finding.clauses}) == ("fail", {"5.3.3", "6.4.3"})
    assert get_statuses(evaluation, "recoverability") == {("not_assessed", False)}
    assert [risk.findings for risk in evaluation.risks] == [(finding.id,)]


@pytest.mark.parametrize(
    ("attestations", "code", "arguments"),
    [
        ({"recoverabilty": ATTESTATION}, "common.suggestion", {"name": "recoverability"}),
        ({"portability": ATTESTATION | {"date": "2024-01-01"}}, "criteria_errors.attestation_postdated", {}),
        ({"portability": ATTESTATION | {"date": "last May"}}, "settings.type_date", {}),
        (
            {"portability": ATTESTATION | {"evidence": "absent.pdf"}},
            "criteria_errors.evidence_not_a_file",
            {"path": "absent.pdf"},
        ),
        ({"portability": ATTESTATION | {"numerator": 3}}, "settings.incomplete_ratio", {}),
        (
            {"portability": {"statement": "It moves.", "date": "2023-01-10"}},
            "settings.missing_nested_key",
            {"key": "by"},
        ),
    ],
)
def test_invalid_attestation_is_rejected(attestations, code, arguments):
    with pytest.raises(InputError) as error:
        audit_table(FAIR_TABLE, attestations=attestations)
    (message,) = error.value.message.find_all(code)
    assert arguments.items() <= message.arguments.items()
