"""Merging what users entered in the workbook into the risk register."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any

from square_ai.messages import Message
from square_ai.records import Risk, RiskCriteria
from square_ai.records.risk_register import RiskAssessment, RiskDecision, WorkbookEdits
from square_ai.risk.acceptance import evaluate_acceptance
from square_ai.risk.risk_matrix import apply_risk_matrix, rank_risks

_DESCRIPTION_FIELDS = ("cause", "event", "effect")


def apply_decisions(
    risks: Iterable[Risk],
    previous_risks: Iterable[Risk],
    edits: WorkbookEdits,
    criteria: RiskCriteria,
    today: datetime.date,
) -> tuple[Risk, ...]:
    """Return `risks` and those that only the workbook has, with their owners and decisions, rated and ranked again.

    For each field, `edits` take precedence over `previous_risks`, and those over the values in `risks`.
    """
    previous_risks_by_id = {risk.id: risk for risk in previous_risks}
    updated_risks = []
    for risk in _add_workbook_risks(risks, edits):
        snapshot = edits.snapshot_risks.get(risk.id)
        previous_risk = previous_risks_by_id.get(risk.id)
        user_fields = {
            **_get_user_fields(risk),
            **_get_user_fields(previous_risk or snapshot or risk),
            **edits.edited_fields.get(risk.id, {}),
        }
        updated_risk = apply_risk_matrix(_apply_user_fields(risk, user_fields), criteria)
        known_states = [state for state in (snapshot, previous_risk, risk) if state]
        acceptance = evaluate_acceptance(updated_risk, known_states, today)
        updated_risks.append(updated_risk.with_changes(acceptance=acceptance))
    return rank_risks(updated_risks)


def _add_workbook_risks(risks: Iterable[Risk], edits: WorkbookEdits) -> list[Risk]:
    """Return `risks`, followed by the other risks of the workbook's snapshot and those that a user added."""
    risks_by_id = {risk.id: risk for risk in risks}
    for risk_id, snapshot in edits.snapshot_risks.items():
        if risk_id not in risks_by_id:
            risks_by_id[risk_id] = _restore_from_snapshot(snapshot)
    for risk_id in edits.edited_fields:
        if risk_id not in risks_by_id:
            risks_by_id[risk_id] = Risk(id=risk_id, origin="person", title=risk_id)
    return list(risks_by_id.values())


def _restore_from_snapshot(snapshot: Risk) -> Risk:
    """Return a risk that no available evaluation lists. If an audit opened it, its status is "not measured"."""
    if snapshot.origin == "person" or not snapshot.is_open:
        return snapshot
    reason = Message("risks_history.source_audit_missing")
    return snapshot.with_changes(findings=(), status="not measured", status_reason=reason)


def _get_user_fields(risk: Risk) -> dict[str, Any]:
    """Return the owner and the decision's fields of `risk` by name, without those that are None."""
    fields = {"owner": risk.owner, **dict(risk.decision)}
    return {name: value for name, value in fields.items() if value is not None}


def _apply_user_fields(risk: Risk, fields: Mapping[str, Any]) -> Risk:
    """Return `risk` with the owner and decision in `fields`, where an absent name means an empty cell."""
    decision = RiskDecision(**{name: fields.get(name) for name in RiskDecision.model_fields})
    risk = risk.with_changes(owner=fields.get("owner"), decision=decision)
    return _apply_manual_risk_fields(risk, fields) if risk.origin == "person" else risk


def _apply_manual_risk_fields(risk: Risk, fields: Mapping[str, Any]) -> Risk:
    """Apply the `fields` that are editable only in a risk that a user added: its text, grades and status."""
    texts = {name: Message.from_text(fields[name] or "") for name in _DESCRIPTION_FIELDS if name in fields}
    if fields.get("title"):
        texts["title"] = Message.from_text(fields["title"])
    assessment = RiskAssessment(
        likelihood=fields.get("likelihood", risk.assessed.likelihood),
        consequence=fields.get("consequence", risk.assessed.consequence),
    )
    risk = risk.with_changes(assessed=assessment, **texts)

    is_closed = fields.get("closed")
    if is_closed is True and risk.is_open:
        return risk.with_changes(status="no longer observed", status_reason=Message("risks_history.closed_by_user"))
    if is_closed is False and not risk.is_open:
        return risk.with_changes(status="unchanged", status_reason=None)
    return risk
