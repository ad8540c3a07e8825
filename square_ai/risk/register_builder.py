"""Building the risk register of one audit from its findings."""

from collections.abc import Mapping, Sequence

from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION
from square_ai.messages import Message
from square_ai.records import DatasetInfo, Finding, GroupName, Measurement, Risk
from square_ai.records.harm_ids import HarmId
from square_ai.records.mitigation_plan import Mitigations
from square_ai.records.risk_register import FindingKey, RiskAssessment
from square_ai.risk.disparity_evidence import DisparityEvidence, assess_disparities
from square_ai.risk.forecast_evidence import apply_forecast
from square_ai.risk.harm_catalog import describe_system_harm
from square_ai.risk.identification import RiskEvidence, identify_risks
from square_ai.risk.likelihood import rate_likelihood
from square_ai.risk.risk_matrix import apply_risk_matrix, build_risk_criteria, rank_risks
from square_ai.risk.undemonstrated_fairness import describe_undemonstrated_fairness, rate_undemonstrated_fairness
from square_ai.risk.unequal_treatment import describe_unequal_treatment
from square_ai.settings import TRAINING_DATASET_NAME, Settings


def build_risk_register(
    findings: Sequence[Finding],
    settings: Settings,
    measurements: Sequence[Measurement],
    inputs: Sequence[DatasetInfo],
    mitigations: Mitigations,
) -> tuple[Risk, ...]:
    """Return the risks that `findings` indicate, rated and ranked, without history or decisions.

    `measurements` and `inputs` provide the affected row counts, and `mitigations` the collection plans and forecasts.
    """
    criteria = build_risk_criteria(settings)
    disparities = assess_disparities(findings, measurements, settings)
    risks = [
        _build_risk(evidence, disparities, settings, measurements, inputs, mitigations)
        for evidence in identify_risks(findings, disparities, settings)
    ]
    return rank_risks(apply_risk_matrix(risk, criteria) for risk in risks)


def _build_risk(
    evidence: RiskEvidence,
    disparities: Mapping[str, DisparityEvidence],
    settings: Settings,
    measurements: Sequence[Measurement],
    inputs: Sequence[DatasetInfo],
    mitigations: Mitigations,
) -> Risk:
    if evidence.harm == HarmId.UNDEMONSTRATED_FAIRNESS:
        rating = rate_undemonstrated_fairness(evidence, inputs)
    else:
        rating = rate_likelihood(evidence, disparities)
    if mitigations.study:
        is_output_measured = _has_rate_comparison(measurements)
        rating = apply_forecast(rating, evidence, mitigations.study.forecasts, is_output_measured=is_output_measured)

    if evidence.harm == HarmId.UNEQUAL_TREATMENT:
        description = describe_unequal_treatment(evidence, rating, settings, mitigations.plans)
    elif evidence.harm == HarmId.UNDEMONSTRATED_FAIRNESS:
        description = describe_undemonstrated_fairness(evidence, inputs)
    else:
        description = describe_system_harm(evidence)

    primary_finding = rating.primary_finding
    findings = [primary_finding, *(finding for finding in evidence.findings if finding is not primary_finding)]
    return Risk(
        id=evidence.risk_id,
        title=description.title,
        harm=evidence.harm.value,
        attributes=evidence.attributes,
        findings=tuple(finding.id for finding in (*findings, *evidence.related_findings)),
        signs=tuple(map(_build_finding_key, findings)),
        provisional=rating.is_provisional,
        cause=description.cause,
        event=_describe_event(primary_finding, evidence, settings),
        effect=description.effect,
        affected=description.affected_groups,
        affected_rows=_count_affected_rows(primary_finding, description.affected_groups, measurements, inputs),
        assessed=RiskAssessment(likelihood=rating.likelihood.value, consequence=settings.system.impact),
        likelihood_reason=rating.reason,
        treatments=description.treatments,
    )


def _has_rate_comparison(measurements: Sequence[Measurement]) -> bool:
    """Return True if the model's rates were compared between groups outside the training set."""
    return any(
        measurement.measure in RATES_BY_NOTION and measurement.dataset != TRAINING_DATASET_NAME
        for measurement in measurements
    )


def _build_finding_key(finding: Finding) -> FindingKey:
    groups = (finding.disparity.higher, finding.disparity.lower) if finding.disparity else ()
    return FindingKey(measure=finding.measure, dataset=finding.dataset, attributes=finding.attributes, groups=groups)


def _describe_event(finding: Finding, evidence: RiskEvidence, settings: Settings) -> Message:
    """Return the statement of `finding`, preceded by its data set and column where the risk leaves them ambiguous."""
    locations = []
    if len(settings.data) > 1 and finding.dataset in settings.data and not finding.disparity:
        locations.append(Message("risks.dataset_location", dataset=finding.dataset))
    if finding.attributes and finding.attributes != evidence.attributes:
        locations.append(Message("risks.column_location", attributes=finding.attributes))
    if not locations:
        return finding.statement
    return Message("risks.located_event", locations=locations, statement=finding.statement)


def _count_affected_rows(
    finding: Finding, groups: Sequence[GroupName], measurements: Sequence[Measurement], inputs: Sequence[DatasetInfo]
) -> int | None:
    """Return the row count of `groups` in the data set of `finding`, or of all of it if `groups` is empty.

    Returns None if a count is not published.
    """
    if not groups:
        return next((info.rows_used for info in inputs if info.dataset == finding.dataset), None)
    related_measurements = [
        measurement
        for measurement in measurements
        if (measurement.dataset, measurement.attributes) == (finding.dataset, finding.attributes)
    ]
    # The finding's measure comes last, so that its counts take precedence.
    related_measurements.sort(key=lambda measurement: measurement.measure == finding.measure)
    row_counts = {result.group: result.n for measurement in related_measurements for result in measurement.groups}
    if any(group not in row_counts for group in groups):
        return None
    return sum(row_counts[group] for group in groups)
