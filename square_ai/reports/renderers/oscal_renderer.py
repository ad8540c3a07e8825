"""Rendering an evaluation as an OSCAL assessment-results document, for governance tools."""

import datetime
import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import NAMESPACE_OID, uuid5

from square_ai.messages import Message, join_sentences
from square_ai.messages.formatting import format_intersection
from square_ai.records import Evaluation, Finding, Risk
from square_ai.records.evaluation import EVALUATION_FILENAME
from square_ai.records.signer_identity import Signer

OSCAL_VERSION = "1.2.1"
_NAMESPACE = "urn:square-ai:oscal"
_OBJECTIVE_STATES = {"pass": "satisfied", "fail": "not-satisfied"}
"""OSCAL has only these two states, so a finding with any other verdict is exported only as an observation."""
_UNNAMED_SYSTEM_ID = "Unnamed system"
"""Part of the UUIDs of the risks of a system without a name, so it never changes."""
_VERSION_LENGTH = 12
"""The number of hexadecimal digits of the evaluation's SHA-256 that form the document's version."""

_JsonObject = dict[str, Any]
_Property = tuple[str, Any]
"""A name and a value. A tuple stands for several values."""


class _Remediation(NamedTuple):
    lifecycle: str
    title: str
    description: str


def render_oscal(evaluation: Evaluation, evaluation_sha256: str, signer: Signer | None = None) -> str:
    """Return the OSCAL document as JSON. The same arguments always give the same text."""
    document = _AssessmentResultsBuilder(evaluation, evaluation_sha256).build_document(signer)
    return json.dumps({"assessment-results": _prune_empty_values(document)}, indent=1, ensure_ascii=False) + "\n"


class _AssessmentResultsBuilder:
    """Builds the JSON objects of one document. They may contain None and empty values, which the caller prunes."""

    def __init__(self, evaluation: Evaluation, evaluation_sha256: str) -> None:
        self._evaluation = evaluation
        self._evaluation_sha256 = evaluation_sha256
        self._timestamp = _format_timestamp(evaluation.date)
        self._system_name = _normalize_whitespace(evaluation.settings.system.name or "")
        self._tool_uuid = self._derive_uuid("tool")
        self._origin = {"actors": [{"type": "party", "actor-uuid": self._tool_uuid}]}
        self._evaluation_uuid = self._derive_uuid("evaluation")

    def build_document(self, signer: Signer | None) -> _JsonObject:
        system = self._evaluation.settings.system
        system_name = self._system_name or Message("oscal.unnamed_system")
        signature = [("signed-by", signer.display_name), ("signer-key-sha256", signer.fingerprint)] if signer else []
        resources = self._build_resources()
        return {
            "uuid": self._derive_uuid("document", signature, signer.date if signer else None),
            "metadata": {
                "title": _escape_markdown(Message("oscal.document_title", system_name=system_name)),
                "last-modified": _format_timestamp(signer.date) if signer else self._timestamp,
                "version": self._evaluation_sha256[:_VERSION_LENGTH],
                "oscal-version": OSCAL_VERSION,
                "props": _build_properties(
                    [("system-version", system.version), ("model-id", system.model_id), *signature]
                ),
                "parties": [{"uuid": self._tool_uuid, "type": "organization", "name": "square-ai"}],
            },
            "import-ap": {"href": f"#{self._evaluation_uuid}"},
            "results": [self._build_result(system_name, resources)],
            "back-matter": {"resources": resources},
        }

    def _build_result(self, system_name: str, resources: list[_JsonObject]) -> _JsonObject:
        findings = self._evaluation.findings
        objective_ids = dict.fromkeys(_to_token(finding.measure) for finding in findings)
        objectives = [{"objective-id": objective_id} for objective_id in objective_ids]
        return {
            "uuid": self._derive_uuid("result"),
            "title": _escape_markdown(Message("oscal.result_title", system_name=system_name)),
            "description": _escape_markdown(self._evaluation.headline),
            "start": self._timestamp,
            "links": [{"href": f"#{resource['uuid']}", "rel": "reference"} for resource in resources],
            "reviewed-controls": {
                "description": Message("oscal.reviewed_controls"),
                "control-selections": [{"include-controls": [{"control-id": "square-ai.criteria"}]}],
                "control-objective-selections": [{"include-objectives": objectives}],
            },
            "observations": [self._build_observation(finding) for finding in findings],
            "risks": [self._build_risk(risk) for risk in self._evaluation.risks],
            "findings": [self._build_finding(finding) for finding in findings if finding.verdict in _OBJECTIVE_STATES],
        }

    def _build_resources(self) -> list[_JsonObject]:
        """Return a resource for `evaluation.json`, and one for each data set."""
        evaluation_hash = {"algorithm": "SHA-256", "value": self._evaluation_sha256}
        evaluation_resource = {
            "uuid": self._evaluation_uuid,
            "title": Message("oscal.evaluation_title"),
            "rlinks": [{"href": EVALUATION_FILENAME, "hashes": [evaluation_hash]}],
        }
        dataset_resources = [
            {
                "uuid": self._derive_uuid("data", dataset_info.dataset),
                "title": _format_title(Message("oscal.dataset_title", dataset=dataset_info.dataset)),
                "props": _build_properties([("sha256", dataset_info.sha256), ("rows-used", dataset_info.rows_used)]),
            }
            for dataset_info in self._evaluation.inputs
        ]
        return [evaluation_resource, *dataset_resources]

    def _build_observation(self, finding: Finding) -> _JsonObject:
        lower_limit, upper_limit = finding.interval or (None, None)
        citations = dict.fromkeys(
            f"{citation.standard} {citation.clause} ({citation.title})" for citation in finding.clauses
        )
        properties: list[_Property] = [
            ("finding-id", finding.id),
            ("verdict", finding.verdict),
            ("measure", finding.measure),
            ("dataset", finding.dataset),
            ("attributes", format_intersection(finding.attributes)),
            ("value", finding.value),
            ("interval-low", lower_limit),
            ("interval-high", upper_limit),
            ("criterion", finding.criterion.text),
            ("criterion-origin", finding.criterion.origin),
            ("clause", tuple(citations)),
        ]
        evidence = {
            "href": f"#{self._evaluation_uuid}",
            "description": Message("oscal.evidence", finding_id=finding.id),
        }
        return {
            "uuid": self._derive_uuid("observation", finding.id),
            "title": _format_title(finding.title),
            "description": _escape_markdown(Message("common.sentences", sentences=[finding.statement, *finding.notes])),
            "props": _build_properties(properties),
            "methods": ["TEST"],
            "origins": [self._origin],
            "relevant-evidence": [evidence],
            "collected": self._timestamp,
        }

    def _build_finding(self, finding: Finding) -> _JsonObject:
        related_risks = [risk for risk in self._evaluation.risks if finding.id in risk.findings]
        return {
            "uuid": self._derive_uuid("finding", finding.id),
            "title": _format_title(Message("oscal.finding_title", finding_id=finding.id, title=finding.title)),
            "description": _escape_markdown(finding.statement),
            "target": {
                "type": "objective-id",
                "target-id": _to_token(finding.measure),
                "description": _escape_markdown(finding.criterion.text),
                "status": {"state": _OBJECTIVE_STATES[finding.verdict], "reason": finding.verdict},
            },
            "related-observations": self._link_observations([finding.id]),
            "related-risks": [{"risk-uuid": self._derive_risk_uuid(risk)} for risk in related_risks],
        }

    def _build_risk(self, risk: Risk) -> _JsonObject:
        ratings = {"likelihood": risk.likelihood, "consequence": risk.consequence, "level": risk.level}
        facets = [
            {"name": name, "system": _NAMESPACE, "value": str(rating)} for name, rating in ratings.items() if rating
        ]
        description = join_sentences([risk.event, risk.cause]).strip()
        return {
            "uuid": self._derive_risk_uuid(risk),
            "title": _format_title(risk.title),
            "description": _escape_markdown(description or risk.title),
            "statement": _escape_markdown(risk.effect or risk.title),
            "props": _build_properties(_list_risk_properties(risk)),
            "status": _get_risk_status(risk),
            "characterizations": [{"origin": self._origin, "facets": facets}] if facets else None,
            "deadline": _format_timestamp(risk.decision.due) if risk.decision.due else None,
            "remediations": [
                {
                    "uuid": self._derive_uuid(risk.id, remediation_index),
                    "lifecycle": remediation.lifecycle,
                    "title": remediation.title,
                    "description": _escape_markdown(remediation.description),
                }
                for remediation_index, remediation in enumerate(_list_remediations(risk))
            ],
            "related-observations": self._link_observations(risk.findings),
        }

    def _link_observations(self, finding_ids: Iterable[str]) -> list[_JsonObject]:
        return [{"observation-uuid": self._derive_uuid("observation", finding_id)} for finding_id in finding_ids]

    def _derive_uuid(self, *names: object) -> str:
        """Return a UUID that depends only on the evaluation and on `names`."""
        return str(uuid5(NAMESPACE_OID, json.dumps([self._evaluation_sha256, *names], default=str)))

    def _derive_risk_uuid(self, risk: Risk) -> str:
        """Return a UUID that is the same in every audit of the system, so that a tool can track `risk`."""
        return str(uuid5(NAMESPACE_OID, json.dumps([_NAMESPACE, self._system_name or _UNNAMED_SYSTEM_ID, risk.id])))


def _get_risk_status(risk: Risk) -> str:
    """Return the OSCAL status that corresponds to `risk`."""
    if not risk.is_open:
        return "closed"
    if risk.is_accepted:
        return "deviation-approved"
    return "remediating" if risk.decision.plan else "open"


def _list_risk_properties(risk: Risk) -> list[_Property]:
    # The plan is exported as a remediation, and the due date as the deadline.
    decision_fields = [(name.replace("_", "-"), value) for name, value in risk.decision if name not in ("plan", "due")]
    return [
        ("risk-id", risk.id),
        ("trend", risk.status),
        ("provisional", "true" if risk.provisional else None),
        ("owner", risk.owner),
        *decision_fields,
        ("acceptance", risk.acceptance.status if risk.acceptance else None),
    ]


def _list_remediations(risk: Risk) -> list[_Remediation]:
    """Return the proposed treatments of `risk`, followed by the plan that a person entered, if any."""
    remediations = [_Remediation("recommendation", treatment.option, treatment.action) for treatment in risk.treatments]
    decision = risk.decision
    if decision.plan:
        title = ", ".join(decision.treatment) if decision.treatment else Message("oscal.plan_title")
        remediations.append(_Remediation("planned", title, decision.plan))
    return remediations


def _build_properties(properties: Iterable[_Property]) -> list[_JsonObject]:
    """Return an OSCAL property for each value in `properties` that is neither None nor blank."""
    oscal_properties = []
    for name, value in properties:
        for item in value if isinstance(value, tuple) else (value,):
            text = "" if item is None else _normalize_whitespace(str(item))
            if text:
                oscal_properties.append({"name": name, "ns": _NAMESPACE, "value": text})
    return oscal_properties


def _format_timestamp(date: datetime.date) -> str:
    return f"{date}T00:00:00+00:00"


def _format_title(text: str) -> str:
    """Return `text` as a single line of Markdown."""
    return _escape_markdown(_normalize_whitespace(text))


def _normalize_whitespace(text: str) -> str:
    return " ".join(text.split())


def _to_token(name: str) -> str:
    """Return `name` as an OSCAL token: invalid characters become `_`, and an invalid first character follows one."""
    return re.sub(r"[^A-Za-z0-9._-]|^(?=[0-9.-])", "_", name)


def _escape_markdown(text: str) -> str:
    """Escape `text` for a field that OSCAL parses as Markdown, where a group's name could become a link or a tag."""
    return re.sub(r"[\\*\[\]<>`~^&{}]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)


def _prune_empty_values(value: Any) -> Any:
    """Return `value` without its null and empty members at any depth, which OSCAL does not allow."""
    if isinstance(value, dict):
        members = {key: _prune_empty_values(member) for key, member in value.items()}
        return {key: member for key, member in members.items() if member}
    if isinstance(value, list):
        return [item for item in map(_prune_empty_values, value) if item]
    return value
