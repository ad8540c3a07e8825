"""The evidence other than measurements that a dossier provides, or is missing, for the clauses of a framework."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records import Evaluation, Risk
from square_ai.records.finding import EvidenceKind
from square_ai.records.measure_metadata import Chapter
from square_ai.records.signer_identity import Signer
from square_ai.reports.evaluation_index import EvaluationIndex


@dataclass(frozen=True)
class ClauseEvidence:
    """The status of one kind of evidence. Partial evidence has both `provided` and `missing`."""

    chapter: str
    """The HTML `id` of the chapter that contains the evidence."""
    provided: Message | None = None
    missing: Message | None = None
    """What would complete the evidence."""


def collect_clause_evidence(index: EvaluationIndex, signer: Signer | None) -> dict[EvidenceKind, ClauseEvidence]:
    """Return the status of every `EvidenceKind`."""
    evaluation = index.evaluation
    return {
        **_collect_scope_evidence(evaluation),
        **_collect_result_evidence(index),
        **_collect_risk_evidence(evaluation),
        "changes": _describe_optional_evidence("changes", "changes", is_provided=bool(evaluation.comparison)),
        "signature": _describe_optional_evidence("limits", "signature", is_provided=bool(signer)),
    }


def _collect_scope_evidence(evaluation: Evaluation) -> dict[EvidenceKind, ClauseEvidence]:
    settings = evaluation.settings
    has_sampling = all(dataset.sampling and dataset.collected for dataset in settings.data.values())
    has_approval = bool(settings.approval.by and settings.approval.date)
    has_notion_reason = bool(settings.judge_by and settings.judge_by.reason)
    return {
        "purpose": _describe_optional_evidence("scope", "purpose", is_provided=bool(settings.system.purpose)),
        "data": ClauseEvidence("data", provided=Message("reports.provided_datasets")),
        "sampling": _describe_optional_evidence("data", "sampling", is_provided=has_sampling),
        "preparation": ClauseEvidence("scope", provided=Message("reports.provided_preparation")),
        "criteria": ClauseEvidence(
            "scope",
            provided=Message("reports.provided_criteria"),
            missing=None if has_approval else Message("reports.missing_approval"),
        ),
        "choice of measures": _describe_optional_evidence("scope", "notion_reason", is_provided=has_notion_reason),
    }


def _collect_result_evidence(index: EvaluationIndex) -> dict[EvidenceKind, ClauseEvidence]:
    has_correctness = bool(index.list_measurements(Chapter.CORRECTNESS))
    fairness_ids = index.list_chapter_measures(Chapter.FAIRNESS)
    gaps = [measurement for measurement in index.evaluation.measurements if measurement.measure in fairness_ids]
    has_group_rates = any(group.rates for gap in gaps for group in gap.groups)
    return {
        "performance": ClauseEvidence(
            "correctness", provided=Message("reports.provided_correctness") if has_correctness else None
        ),
        "group rates": _describe_optional_evidence("fairness", "group_rates", is_provided=has_group_rates),
        "gaps": ClauseEvidence("conclusion", provided=Message("reports.provided_limitations")),
    }


def _collect_risk_evidence(evaluation: Evaluation) -> dict[EvidenceKind, ClauseEvidence]:
    risks = evaluation.open_risks
    has_appetite = "appetite" in evaluation.risk_criteria.own
    return {
        "risk criteria": _describe_optional_evidence("register", "appetite", is_provided=has_appetite),
        "risks": ClauseEvidence(
            "register",
            provided=Message("reports.provided_risk_register"),
            missing=None if all(risk.level for risk in risks) else Message("reports.missing_risk_levels"),
        ),
        "treatments": _describe_per_risk_evidence("treatments", sum(map(_has_treatment_plan, risks)), len(risks)),
        "residual risks": _describe_per_risk_evidence(
            "residual_levels", sum(map(_has_accepted_residual_level, risks)), len(risks)
        ),
    }


def _has_treatment_plan(risk: Risk) -> bool:
    return bool(risk.owner and risk.decision.treatment and risk.decision.plan)


def _has_accepted_residual_level(risk: Risk) -> bool:
    return bool(risk.decision.residual_level) and risk.is_accepted


def _describe_optional_evidence(chapter: str, topic: str, *, is_provided: bool) -> ClauseEvidence:
    """Return evidence that is either provided or missing. `topic` is the suffix of its two catalog codes."""
    if is_provided:
        return ClauseEvidence(chapter, provided=Message(f"reports.provided_{topic}"))
    return ClauseEvidence(chapter, missing=Message(f"reports.missing_{topic}"))


def _describe_per_risk_evidence(topic: str, complete_count: int, risk_count: int) -> ClauseEvidence:
    """Return evidence that `complete_count` of `risk_count` open risks have. `topic` is the suffix of its codes."""
    provided = Message(f"reports.per_risk_{topic}", complete_count=complete_count, risk_count=risk_count)
    return ClauseEvidence(
        "register",
        provided=provided if complete_count else None,
        missing=Message(f"reports.missing_{topic}") if complete_count < risk_count else None,
    )
