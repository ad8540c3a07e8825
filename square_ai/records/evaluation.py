"""The result of an audit: `evaluation.json`, and the only input of every renderer."""

import datetime
import json
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from square_ai.checksums import compute_sha256
from square_ai.errors import InputError
from square_ai.messages import Message, join_sentences
from square_ai.records.attestation import Attestation
from square_ai.records.audit_diff import AuditDiff
from square_ai.records.consistency_checks import find_inconsistencies
from square_ai.records.dataset_info import BinaryClasses, DatasetInfo
from square_ai.records.fairness_guidance import FairnessGuidance
from square_ai.records.finding import CharacteristicCoverage, ClauseCoverage, Criterion, Finding, StandardInfo
from square_ai.records.measurement import MeasureDefinition, Measurement, Revision, SkippedMeasure
from square_ai.records.migrations import EVALUATION_MIGRATIONS
from square_ai.records.mitigation_plan import Mitigations
from square_ai.records.risk_register import Risk, RiskCriteria
from square_ai.records.serialization import read_record
from square_ai.records.verdict_summary import summarize_findings
from square_ai.settings import FrozenModel, Settings

if TYPE_CHECKING:
    import pandas as pd

EVALUATION_FILENAME = "evaluation.json"


class Evaluation(FrozenModel):
    format: Literal[2] = 2
    date: datetime.date
    versions: dict[str, str]
    """The versions of square-ai, Python and the libraries that compute."""
    settings_file: str | None
    """The name of the `audit.yaml`, when there was one."""
    settings: Settings
    classes: BinaryClasses | None
    inputs: tuple[DatasetInfo, ...]
    """The data sets, in the order of the settings."""
    risks: tuple[Risk, ...]
    """In order of decreasing priority."""
    risk_criteria: RiskCriteria
    comparison: AuditDiff | None = None
    """The changes since the previous audit."""
    findings: tuple[Finding, ...]
    """Sorted and numbered by the priority of their verdict."""
    verdict_revision: Revision = 1
    """The revision of the rules and default criteria that gave the verdicts of `findings`."""
    criteria: tuple[Criterion, ...]
    """The criteria that were applied."""
    attestations: tuple[Attestation, ...] = ()
    guidance: FairnessGuidance | None = None
    remedies: Mitigations = Mitigations()
    characteristics: tuple[CharacteristicCoverage, ...]
    standards: tuple[StandardInfo, ...]
    clauses: tuple[ClauseCoverage, ...]
    """Every clause of every map in use, characteristics included."""
    definitions: tuple[MeasureDefinition, ...]
    """The definition of every selected measure."""
    unmeasured: tuple[SkippedMeasure, ...]
    """The selected measures that fit the task and could not run."""
    measurements: tuple[Measurement, ...]

    @property
    def open_risks(self) -> list[Risk]:
        return [risk for risk in self.risks if risk.is_open]

    @property
    def accepted_finding_ids(self) -> set[str]:
        """The IDs of the findings all of whose risks have an acceptance in force."""
        accepted_ids = {finding_id for risk in self.risks if risk.is_accepted for finding_id in risk.findings}
        unaccepted_ids = {finding_id for risk in self.risks if not risk.is_accepted for finding_id in risk.findings}
        return accepted_ids - unaccepted_ids

    @property
    def settings_sha256(self) -> str:
        return hash_settings(self.settings.model_dump(mode="json"))

    @property
    def headline(self) -> Message:
        """The counts of verdicts and risks, and whether the model or its fairness was not judged."""
        if not self.findings:
            return Message("records.nothing_judged")
        return join_sentences([*summarize_findings(self.findings, self.definitions), self._summarize_risks()])

    def _summarize_risks(self) -> Message:
        open_count = len(self.open_risks)
        open_risks = Message("records.risk_count", count=open_count) if open_count else Message("records.no_risks")
        if closed_count := len(self.risks) - open_count:
            return Message("records.register_with_closed_risks", open_risks=open_risks, closed_count=closed_count)
        return Message("records.register", open_risks=open_risks)

    def to_json(self) -> str:
        """Return the content of `evaluation.json`."""
        return self.model_dump_json(indent=1) + "\n"

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each measurement, with its verdict if it was judged."""
        import pandas as pd

        first_methods = {definition.id: definition.methods[0] for definition in self.definitions if definition.methods}
        verdicts = {}
        for finding in self.findings:
            method = finding.method or first_methods.get(finding.measure)
            verdicts[finding.measure, finding.dataset, finding.attributes, method] = finding.verdict
        rows = []
        for measurement in self.measurements:
            key = (measurement.measure, measurement.dataset, measurement.attributes)
            verdict = verdicts.get((*key, measurement.method))
            low, high = measurement.interval or (None, None)
            rows.append((*key, measurement.method, measurement.value, low, high, verdict, measurement.reason))
        columns = ["measure", "dataset", "attributes", "method", "value", "low", "high", "verdict", "reason"]
        return pd.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.headline}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        risks = "".join(
            f"<li><b>{escape(risk.title)}</b> ({risk.rating_summary})<br>{escape(risk.event)}</li>"
            for risk in self.open_risks
        )
        title = self.settings.system.name or Message("records.unnamed_audit")
        # The classes stop Jupyter from reading the user's dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><h4>{escape(title)}</h4>'
            f"<p>{escape(self.headline)}</p><ol>{risks}</ol></div>"
        )


def hash_settings(stored_settings: Any) -> str:
    """Return the SHA-256 of the settings as `evaluation.json` stores them, so that YAML comments do not change it."""
    return compute_sha256(json.dumps(stored_settings, sort_keys=True).encode())


def load(path: str | PathLike[str]) -> Evaluation:
    """Open a stored `evaluation.json`."""
    evaluation = read_record(
        path, Evaluation, filename=EVALUATION_FILENAME, command="audit", migrations=EVALUATION_MIGRATIONS
    )
    if inconsistency := next(find_inconsistencies(evaluation), None):
        raise InputError(Message("record_errors.inconsistent", path=path, inconsistency=inconsistency))
    return evaluation
