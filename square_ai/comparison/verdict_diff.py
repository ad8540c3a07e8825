"""Changes of verdicts, and of the likelihoods of the risks that follow from them."""

from typing import get_args

from square_ai.comparison.subject_keys import DatasetRenames, SubjectKey
from square_ai.records import Evaluation, Verdict
from square_ai.records.audit_diff import RiskChange, VerdictChange


def find_verdict_changes(old: Evaluation, new: Evaluation, renames: DatasetRenames) -> tuple[VerdictChange, ...]:
    """Return the findings that appeared, disappeared or changed their verdict, the most severe first."""
    old_findings = {SubjectKey.from_record(finding, renames): finding for finding in old.findings}
    new_findings = {SubjectKey.from_record(finding, {}): finding for finding in new.findings}
    changes = []
    for key, finding in (old_findings | new_findings).items():
        old_verdict = old_findings[key].verdict if key in old_findings else None
        new_verdict = new_findings[key].verdict if key in new_findings else None
        if old_verdict != new_verdict:
            change = VerdictChange(
                measure=finding.measure,
                dataset=finding.dataset,
                attributes=finding.attributes,
                title=finding.title,
                old=old_verdict,
                new=new_verdict,
            )
            changes.append(change)
    return tuple(sorted(changes, key=lambda change: (_get_severity_rank(change), len(change.attributes))))


def _get_severity_rank(change: VerdictChange) -> int:
    """Return the rank of the more severe of the two verdicts, from 0 for "fail". No finding ranks as a pass."""
    return min(get_args(Verdict).index(verdict or "pass") for verdict in (change.old, change.new))


def find_risk_changes(old: Evaluation, new: Evaluation) -> tuple[RiskChange, ...]:
    """Return the risks that the findings of only one audit indicate, or that have another assessed likelihood."""
    old_likelihoods, new_likelihoods = _get_assessed_likelihoods(old), _get_assessed_likelihoods(new)
    titles = {risk.id: risk.title for risk in (*old.risks, *new.risks)}
    return tuple(
        RiskChange(
            id=risk_id, title=titles[risk_id], old=old_likelihoods.get(risk_id), new=new_likelihoods.get(risk_id)
        )
        for risk_id in new_likelihoods | old_likelihoods
        if old_likelihoods.get(risk_id) != new_likelihoods.get(risk_id)
    )


def _get_assessed_likelihoods(evaluation: Evaluation) -> dict[str, int | None]:
    """Return the likelihood before overrides of each risk that `evaluation` shows or retains, by risk ID."""
    return {
        risk.id: risk.assessed.likelihood
        for risk in evaluation.risks
        if risk.findings or (risk.rated_estimates and risk.is_open and risk.status != "not measured")
    }
