"""Monitoring and review: the status of each risk relative to the previous audit. No risk is ever dropped."""

from collections.abc import Sequence
from enum import IntEnum

from square_ai.measures import MEASURES
from square_ai.messages import Message, join_sentences
from square_ai.records import Evaluation, Finding, Risk
from square_ai.records.audit_diff import AuditDiff
from square_ai.records.harm_ids import HarmId
from square_ai.records.risk_register import FindingKey, RiskHistoryEntry, RiskStatus
from square_ai.risk.grade_changes import describe_grade_increase, find_grade_decrease, find_grade_increase
from square_ai.risk.likelihood_scale import Likelihood
from square_ai.risk.remeasurement import find_current_findings, find_remeasurement_gap
from square_ai.risk.risk_review import RiskReview, is_model_check


class _EvidenceStrength(IntEnum):
    """What the primary finding of a risk shows."""

    DATA = 0
    WARNING = 1
    PROVISIONAL = 2
    ESTABLISHED = 3


def update_risk_history(previous: Evaluation, current: Evaluation, comparison: AuditDiff) -> list[Risk]:
    """Return the risks of both audits, each with its status and history. `comparison` is their difference."""
    risks_by_id = {risk.id: risk for risk in current.risks}
    for old_risk in previous.risks:
        new_risk = risks_by_id.get(old_risk.id)
        review = RiskReview(old_risk, previous, current)
        if old_risk.origin == "person":
            risk = _with_status(old_risk, "unchanged") if old_risk.is_open else old_risk
        elif new_risk and new_risk.findings:
            risk = _update_recurring_risk(review, new_risk, comparison)
        else:
            risk = _update_undetected_risk(review, comparison)
        history_entry = RiskHistoryEntry(
            date=previous.date,
            status=old_risk.status,
            likelihood=old_risk.assessed.likelihood,
            consequence=old_risk.assessed.consequence,
        )
        risks_by_id[old_risk.id] = risk.with_changes(history=(*old_risk.history, history_entry))
    return list(risks_by_id.values())


def _update_recurring_risk(review: RiskReview, new_risk: Risk, comparison: AuditDiff) -> Risk:
    """Return the state of a risk that both audits list and the findings of the current one indicate."""
    old_risk, current = review.old_risk, review.current
    # The checks that `current` did not repeat must still be repeated before the risk can close.
    pending_keys = [key for key in old_risk.signs if old_risk.is_open and find_remeasurement_gap(key, current)]
    new_risk = new_risk.with_changes(signs=_merge_keys(new_risk.signs, pending_keys))
    if not old_risk.is_open:
        return _with_status(new_risk, "worse", Message("risks_history.reopened"))
    if reason := _find_deterioration(review, new_risk, comparison):
        if (new_risk.assessed.likelihood or 0) < (old_risk.assessed.likelihood or 0):
            new_risk = _retain_likelihood(old_risk, new_risk)
        return _with_status(new_risk, "worse", reason)

    if any(key in pending_keys for key in review.tracked_keys[:1]):
        return _attach_findings(_update_undetected_risk(review, comparison), new_risk)
    if review.improved_key:
        title = _describe_check(review.improved_key)
        return _with_status(new_risk, "better", Message("risks_history.significant_improvement", title=title))
    if review.is_rating_obsolete:
        return _with_status(new_risk, "unchanged", Message("risks_history.rated_by_revised_rules"))
    is_weaker = _get_evidence_strength(new_risk) < min(_get_evidence_strength(old_risk), _EvidenceStrength.PROVISIONAL)
    if is_weaker and _is_unresolved(review):
        return _attach_findings(_update_undetected_risk(review, comparison), new_risk)
    if review.is_primary_check_resolved or not review.is_primary_check_testable:
        return _with_grade_status(old_risk, new_risk)

    retained_risk = _retain_likelihood(old_risk, new_risk).with_changes(
        title=old_risk.title,
        provisional=old_risk.provisional and new_risk.provisional,
        signs=_merge_keys(old_risk.signs, new_risk.signs),
        rated_estimates=review.rated_estimates,
    )
    return _with_grade_status(old_risk, retained_risk)


def _find_deterioration(review: RiskReview, new_risk: Risk, comparison: AuditDiff) -> Message | None:
    """Return the significant difference or changed verdict by which `new_risk` is worse; None if there is neither."""
    old_risk = review.old_risk
    increase = find_grade_increase(old_risk.assessed, new_risk.assessed)
    has_likelihood_increased = increase is not None and increase.dimension == "likelihood"
    if review.worsened_key:
        if increase:
            return describe_grade_increase(increase)
        return Message("risks_history.significant_deterioration", title=_describe_check(review.worsened_key))

    old_strength, new_strength = _get_evidence_strength(old_risk), _get_evidence_strength(new_risk)
    is_stronger = new_strength > old_strength
    if increase and has_likelihood_increased and (is_stronger or review.is_newly_adverse(new_risk.signs[0])):
        return describe_grade_increase(increase)
    if is_stronger and new_strength == _EvidenceStrength.ESTABLISHED and old_risk.provisional:
        return Message("risks_history.established")
    primary_finding = next(finding for finding in review.current.findings if finding.id == new_risk.findings[0])
    if primary_finding.verdict == "fail" and _has_moved_to_other_groups(
        old_risk, new_risk, primary_finding, comparison
    ):
        return Message("risks_history.affects_other_groups", groups=new_risk.affected)
    return None


def _get_evidence_strength(risk: Risk) -> _EvidenceStrength:
    if not risk.signs or not is_model_check(risk.signs[0]):
        return _EvidenceStrength.DATA
    if (risk.assessed.likelihood or 0) <= Likelihood.UNLIKELY:
        return _EvidenceStrength.WARNING
    return _EvidenceStrength.PROVISIONAL if risk.provisional else _EvidenceStrength.ESTABLISHED


def _retain_likelihood(old_risk: Risk, new_risk: Risk) -> Risk:
    """Return `new_risk` with the likelihood of `old_risk`."""
    old_grade, new_grade = old_risk.assessed.likelihood, new_risk.assessed.likelihood
    if old_grade is None or old_grade == new_grade:
        return new_risk
    retention = Message("risks_history.retained_likelihood", old_grade=old_grade, new_grade=new_grade)
    return new_risk.with_changes(
        assessed=new_risk.assessed.with_changes(likelihood=old_grade),
        likelihood_reason=join_sentences([retention, new_risk.likelihood_reason]),
    )


def _attach_findings(retained_risk: Risk, new_risk: Risk) -> Risk:
    """Return `retained_risk`, which has the previous audit's description, with the findings of `new_risk`."""
    signs = _merge_keys(retained_risk.signs, new_risk.signs)
    return retained_risk.with_changes(findings=new_risk.findings, signs=signs, has_earlier_description=True)


def _with_grade_status(old_risk: Risk, risk: Risk, unchanged_reason: Message | None = None) -> Risk:
    """Return `risk` with the status that its grades have relative to those of `old_risk`."""
    if increase := find_grade_increase(old_risk.assessed, risk.assessed):
        return _with_status(risk, "worse", describe_grade_increase(increase))
    if decrease := find_grade_decrease(old_risk.assessed, risk.assessed):
        return _with_status(risk, "better", Message(f"risks_history.decreased_{decrease.dimension}"))
    return _with_status(risk, "unchanged", unchanged_reason)


def _describe_check(key: FindingKey) -> Message:
    return Message(
        "findings.title_with_attributes" if key.attributes else "findings.title",
        measure_title=MEASURES[key.measure].title,
        attributes=key.attributes,
    )


def _has_moved_to_other_groups(old_risk: Risk, new_risk: Risk, primary_finding: Finding, comparison: AuditDiff) -> bool:
    """Return True if `primary_finding` is a disparity, and both risks name affected groups with none in common."""
    if not (primary_finding.disparity and old_risk.affected and new_risk.affected):
        return False
    # Groups that were only rebinned or renamed may consist of the same people.
    column_key_prefixes = tuple(f"columns.{attribute}." for attribute in new_risk.attributes)
    if any(change.subject.startswith(column_key_prefixes) for change in comparison.changes_with_warnings):
        return False
    return set(new_risk.affected).isdisjoint(old_risk.affected)


def _is_unresolved(review: RiskReview) -> bool:
    """Return True if a tracked check neither passes nor has improved significantly, so that the harm may persist.

    A smaller test set must neither close nor lower a risk that a larger one showed.
    """
    if review.is_rating_obsolete:
        return False
    if review.improved_key and review.old_risk.harm != HarmId.UNDEMONSTRATED_FAIRNESS:
        return False
    return any(finding.beyond or finding.verdict == "inconclusive" for finding in review.tracked_findings)


def _update_undetected_risk(review: RiskReview, comparison: AuditDiff) -> Risk:
    """Return the state of the previous audit's risk if the current audit does not rate it anew.

    It keeps its title and likelihood, and loses its finding IDs, which refer to the previous audit.
    """
    old_risk, current = review.old_risk, review.current
    consequence = current.settings.system.impact or old_risk.assessed.consequence
    risk = old_risk.with_changes(findings=(), assessed=old_risk.assessed.with_changes(consequence=consequence))
    if not old_risk.is_open:
        return risk
    risk = risk.with_changes(rated_estimates=review.rated_estimates)
    if reason := _find_missing_evidence(old_risk, current):
        return _with_status(risk, "not measured", reason)

    findings = [finding for key in old_risk.signs for finding in find_current_findings(key, current)]
    adverse_ids = list(dict.fromkeys(finding.id for finding in findings if finding.beyond))
    if _is_superseded(review) or (adverse_ids and not _is_unresolved(review) and _is_chance(adverse_ids, current)):
        return _with_status(risk, "no longer observed", _describe_reassignment(adverse_ids, current))
    if _is_unresolved(review) and not any(finding.beyond for finding in review.tracked_findings):
        return _with_grade_status(old_risk, risk, Message("risks_history.underpowered"))
    if adverse_ids:
        return _with_grade_status(old_risk, risk, _describe_reassignment(adverse_ids, current))
    return _with_status(risk, "no longer observed", _describe_closure(old_risk, findings, current, comparison))


def _is_superseded(review: RiskReview) -> bool:
    """Return True if the risk is that fairness is not demonstrated, and each of its open checks is in another risk."""
    if review.old_risk.harm != HarmId.UNDEMONSTRATED_FAIRNESS:
        return False
    open_findings = [finding for finding in review.tracked_findings if finding.verdict != "pass"]
    return bool(open_findings) and all(finding.beyond for finding in open_findings)


def _is_chance(finding_ids: list[str], current: Evaluation) -> bool:
    """Return True if `current` counts all of `finding_ids` under the risk that fairness is not demonstrated."""
    return any(
        risk.harm == HarmId.UNDEMONSTRATED_FAIRNESS and set(finding_ids) <= set(risk.findings) for risk in current.risks
    )


def _find_missing_evidence(old_risk: Risk, current: Evaluation) -> Message | None:
    """Return why `current` cannot show whether `old_risk` persists, or None if it can."""
    if not old_risk.signs:
        return Message("risks_history.evidence_not_recorded")
    for key in old_risk.signs:
        if reason := find_remeasurement_gap(key, current):
            return reason
    return None


def _describe_reassignment(finding_ids: list[str], current: Evaluation) -> Message:
    """State which other risks of `current` list the findings that used to indicate this one."""
    risk_ids = [risk.id for risk in current.risks if not set(finding_ids).isdisjoint(risk.findings)]
    return Message(
        "risks_history.reassigned" if risk_ids else "risks_history.unassigned",
        finding_ids=finding_ids,
        risk_ids=risk_ids,
    )


def _describe_closure(old_risk: Risk, findings: list[Finding], current: Evaluation, comparison: AuditDiff) -> Message:
    """State that `old_risk` is no longer observed, with each caveat about its current `findings` and the settings."""
    sentences = [Message("risks_history.within_criteria", date=current.date)]
    if any(finding.verdict == "inconclusive" for finding in findings):
        sentences.append(Message("risks_history.verdict_inconclusive"))
    changes = comparison.changes_with_warnings
    loosened_measures = {change.measure for change in changes if change.kind == "criterion"}
    if any(key.measure in loosened_measures for key in old_risk.signs):
        sentences.append(Message("risks_history.criterion_loosened"))
    if changed_settings := [change.subject for change in changes if change.kind == "setting"]:
        sentences.append(Message("risks_history.settings_changed", keys=changed_settings))
    return join_sentences(sentences)


def _merge_keys(first_keys: Sequence[FindingKey], second_keys: Sequence[FindingKey]) -> tuple[FindingKey, ...]:
    """Concatenate both sequences without duplicates."""
    return tuple(dict.fromkeys([*first_keys, *second_keys]))


def _with_status(risk: Risk, status: RiskStatus, reason: Message | None = None) -> Risk:
    return risk.with_changes(status=status, status_reason=reason)
