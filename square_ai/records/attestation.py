"""A person's declaration about something that no table can show."""

import datetime

from square_ai.records.measurement import ClauseCitation
from square_ai.settings import FrozenModel

EXPIRY_MEASURE_ID = "attestation.expiry"
"""The `measure` of the finding on an expired attestation. That finding has no data set."""


class EvidenceFile(FrozenModel):
    path: str
    sha256: str


class Attestation(FrozenModel):
    subject: str
    """The name of the characteristic or control."""
    statement: str
    by: str
    date: datetime.date
    expires: datetime.date | None
    expired: bool
    numerator: int | None
    denominator: int | None
    evidence: tuple[EvidenceFile, ...]
    clauses: tuple[ClauseCitation, ...]
