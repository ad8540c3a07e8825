"""Converting the outcomes of the checks to ordered, numbered findings."""

from collections.abc import Iterable, Sequence
from typing import get_args

from square_ai.evaluator.check_outcomes import CheckOutcome, SkippedCheck
from square_ai.evaluator.criteria import CriteriaResolver
from square_ai.evaluator.reporting_policy import ReportedCheck, select_reported_checks
from square_ai.measures import MEASURES
from square_ai.messages import Message
from square_ai.records import Criterion, Finding, Verdict
from square_ai.standards import QualityModel

_VERDICT_RANKS = {verdict: rank for rank, verdict in enumerate(get_args(Verdict))}


def build_findings(
    outcomes: Sequence[CheckOutcome],
    criteria: CriteriaResolver,
    quality_model: QualityModel,
    expiry_findings: Iterable[Finding],
) -> tuple[Finding, ...]:
    """Return the findings on `outcomes` and the `expiry_findings`, numbered from "F1" by decreasing priority.

    They are sorted by verdict. Within a verdict, violations come first, then the model before the data, then fewer
    attributes before more, and `expiry_findings` last.
    """
    reported_checks = select_reported_checks(outcomes, criteria.requested_criteria)
    findings = [_build_finding(reported_check, criteria, quality_model) for reported_check in reported_checks]
    findings.sort(
        key=lambda finding: (not finding.beyond, not MEASURES[finding.measure].of_model, len(finding.attributes))
    )
    findings.extend(expiry_findings)
    findings.sort(key=lambda finding: _VERDICT_RANKS[finding.verdict])
    return tuple(finding.with_changes(id=f"F{number}") for number, finding in enumerate(findings, start=1))


def list_applied_criteria(outcomes: Sequence[CheckOutcome], criteria: CriteriaResolver) -> tuple[Criterion, ...]:
    """Return each criterion that was applied to a measurement, followed by the others that have a finding."""
    executed_checks = [outcome.check for outcome in outcomes if not isinstance(outcome, SkippedCheck)]
    reported_checks = [report.check for report in select_reported_checks(outcomes, criteria.requested_criteria)]
    return tuple(dict.fromkeys(check.criterion for check in (*executed_checks, *reported_checks)))


def _build_finding(reported_check: ReportedCheck, criteria: CriteriaResolver, quality_model: QualityModel) -> Finding:
    """Return the finding on `reported_check`, with an empty ID."""
    check, result, measurement = reported_check.check, reported_check.result, reported_check.measurement
    measure = MEASURES[check.criterion.measure]
    attributes = measurement.attributes if measurement else check.attributes or ()
    title = Message(
        "findings.title_with_attributes" if attributes else "findings.title",
        measure_title=measure.title,
        attributes=attributes,
    )
    return Finding(
        id="",
        measure=measure.id,
        dataset=check.dataset,
        attributes=attributes,
        verdict=result.verdict,
        title=title,
        statement=result.statement,
        notes=result.notes,
        criterion=check.criterion,
        method=measure.resolve_method(check.criterion.method),
        value=measurement.value if measurement else None,
        interval=measurement.interval if measurement else None,
        beyond=result.violates_criterion,
        screening=measure.family == "fairness" and not criteria.selected_notions,
        disparity=result.disparity,
        largest=result.largest_disparities,
        groups=result.affected_groups,
        rows_to_settle=result.required_row_count,
        clauses=quality_model.get_citations(measure.id),
    )
