"""Risk identification: grouping adverse findings into one risk per harm and set of attributes."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from square_ai.measures import MEASURES
from square_ai.measures.measure_families import get_family
from square_ai.records import Finding
from square_ai.records.harm_ids import HarmId
from square_ai.risk.disparity_evidence import DisparityEvidence
from square_ai.settings import Settings
from square_ai.tasks import Task, get_declared_task

_RISK_ID_DIGIT_COUNT = 6


@dataclass(frozen=True)
class RiskEvidence:
    """The findings that indicate one `harm` to the groups of `attributes`, however many measures detect it."""

    harm: HarmId
    attributes: tuple[str, ...]
    """Empty for a harm that concerns the whole system or its data."""
    task: Task
    findings: list[Finding] = field(default_factory=list)
    """The findings that determine the likelihood."""
    related_findings: list[Finding] = field(default_factory=list)
    """Findings on intersections that contain `attributes`, and disparities that are not significant themselves. They
    are listed, and do not affect the likelihood.
    """

    @property
    def risk_id(self) -> str:
        """A hash of `harm` and `attributes`. Users' workbooks are keyed by it, so it must never change."""
        key = json.dumps([self.harm.value, sorted(self.attributes)])
        return f"R-{hashlib.sha256(key.encode()).hexdigest()[:_RISK_ID_DIGIT_COUNT].upper()}"

    @property
    def model_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if is_model_finding(finding)]

    @property
    def data_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not is_model_finding(finding)]


class _RiskKey(NamedTuple):
    harm: HarmId
    attributes: tuple[str, ...]


def is_model_finding(finding: Finding) -> bool:
    """Return True if `finding` concerns the model's output, and False if it concerns the data or an attestation."""
    return finding.measure in MEASURES and MEASURES[finding.measure].of_model


def identify_risks(
    findings: Sequence[Finding], disparities: Mapping[str, DisparityEvidence], settings: Settings
) -> list[RiskEvidence]:
    """Return the evidence for each risk that `findings` indicate. Findings within their criterion are ignored.

    `disparities` has the significance of each comparison of groups, by finding ID. One that is not significant joins
    the risk of a significant one on its attributes, and otherwise the risk that fairness is not demonstrated.
    """
    task = get_declared_task(settings)
    chance_ids = {finding_id for finding_id, disparity in disparities.items() if not disparity.is_significant}
    adverse_findings = [finding for finding in findings if finding.beyond]
    # A finding can be attributed only to an earlier risk: significant findings and single attributes come first.
    adverse_findings.sort(
        key=lambda finding: (finding.id in chance_ids, len(finding.attributes), not is_model_finding(finding))
    )

    evidence_by_key: dict[_RiskKey, RiskEvidence] = {}
    for finding in adverse_findings:
        key = _get_risk_key(finding, settings)
        if finding.id in chance_ids:
            parents = [evidence for evidence in evidence_by_key.values() if _covers_disparity(evidence, finding)]
            key = _RiskKey(HarmId.UNDEMONSTRATED_FAIRNESS, attributes=())
        else:
            parents = [evidence for evidence in evidence_by_key.values() if _is_parent_risk(evidence, key, finding)]
        for parent in parents:
            parent.related_findings.append(finding)
        if not parents:
            evidence = evidence_by_key.setdefault(key, RiskEvidence(key.harm, key.attributes, task))
            evidence.findings.append(finding)
    return list(evidence_by_key.values())


def _covers_disparity(evidence: RiskEvidence, finding: Finding) -> bool:
    """Return True if `evidence` shows unequal output by attributes of `finding`, in a judged check if that is one."""
    if evidence.harm != HarmId.UNEQUAL_TREATMENT or not set(evidence.attributes) <= set(finding.attributes):
        return False
    return any(finding.criterion.warning or not parent.criterion.warning for parent in evidence.model_findings)


def _get_risk_key(finding: Finding, settings: Settings) -> _RiskKey:
    measure = MEASURES.get(finding.measure)
    if measure is None:  # An expired attestation is a finding without a registered measure.
        return _RiskKey(get_family(finding.measure).harm or HarmId.FAULTY_DATA, attributes=())
    if measure.compares_groups and finding.attributes and set(finding.attributes) <= set(settings.sensitive):
        return _RiskKey(HarmId.UNEQUAL_TREATMENT, finding.attributes)
    return _RiskKey(measure.harm, attributes=())


def _is_parent_risk(evidence: RiskEvidence, key: _RiskKey, finding: Finding) -> bool:
    """Return True if `evidence` already accounts for `finding`, which would otherwise belong to the risk `key`.

    A disparity in the output for one attribute recurs in every intersection that contains the attribute. It accounts
    for a finding there if it is a failure or has the same verdict.
    """
    if evidence.harm != key.harm or not set(evidence.attributes) < set(key.attributes):
        return False
    return any(parent.verdict in ("fail", finding.verdict) for parent in evidence.model_findings)
