"""Describing the one risk that collects the disparities which chance explains."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from square_ai.messages import Message
from square_ai.records import DatasetInfo, Finding, Treatment
from square_ai.risk.identification import RiskEvidence
from square_ai.risk.likelihood import LikelihoodRating
from square_ai.risk.likelihood_scale import Likelihood
from square_ai.risk.risk_description import RiskDescription
from square_ai.risk.unequal_treatment import build_retest_treatment
from square_ai.stats.tolerance import FLOAT_TOLERANCE


class _Retest(NamedTuple):
    finding: Finding
    additional_row_count: int | None


def rate_undemonstrated_fairness(evidence: RiskEvidence, inputs: Sequence[DatasetInfo]) -> LikelihoodRating:
    """Return likelihood 2, with the most rows that one of the attributes needs for a conclusive verdict."""
    retests = _list_retests(evidence, inputs)
    row_count = max(retest.additional_row_count or 0 for retest in retests)
    reason = Message("risks.chance_with_rows" if row_count else "risks.chance", row_count=row_count)
    return LikelihoodRating(Likelihood.UNLIKELY, reason, retests[0].finding, may_be_chance=True)


def describe_undemonstrated_fairness(evidence: RiskEvidence, inputs: Sequence[DatasetInfo]) -> RiskDescription:
    """Describe the risk. It names no affected group, because the evidence shows none."""
    retests = _list_retests(evidence, inputs)
    attributes = [retest.finding.attributes for retest in retests]
    treatments = [build_retest_treatment(retest.finding, retest.additional_row_count) for retest in retests]
    treatments.append(Treatment(option="change the consequences", action=Message("risks.review_decisions")))
    return RiskDescription(
        title=Message("risks.title_undemonstrated_fairness"),
        cause=Message("risks.cause_undemonstrated_fairness", attributes=attributes),
        effect=Message("risks.effect_undemonstrated_fairness"),
        treatments=tuple(treatments),
    )


def _list_retests(evidence: RiskEvidence, inputs: Sequence[DatasetInfo]) -> list[_Retest]:
    """Return, for each attribute or intersection, the finding that the fewest additional rows would settle."""
    retests = [_Retest(finding, _estimate_additional_rows(finding, inputs)) for finding in evidence.findings]
    retests.sort(key=lambda retest: (retest.finding.criterion.warning, retest.additional_row_count or math.inf))
    retests_by_attributes: dict[tuple[str, ...], _Retest] = {}
    for retest in retests:
        retests_by_attributes.setdefault(retest.finding.attributes, retest)
    return list(retests_by_attributes.values())


def _estimate_additional_rows(finding: Finding, inputs: Sequence[DatasetInfo]) -> int | None:
    """Return the estimate of `finding`, or else the rows that shrink its margin of error to half its gap.

    The margin of error is inversely proportional to the square root of the row count. The result is at least the
    current row count, and None without an interval.
    """
    if finding.rows_to_settle or finding.interval is None or finding.value is None:
        return finding.rows_to_settle
    row_count = next((info.rows_used for info in inputs if info.dataset == finding.dataset), 0)
    gap = finding.value if finding.criterion.max is not None else 1 - finding.value
    if abs(gap) < FLOAT_TOLERANCE:
        return None
    lower_bound, upper_bound = finding.interval
    row_factor = ((upper_bound - lower_bound) / gap) ** 2
    return math.ceil(max(row_factor - 1, 1)) * row_count
