"""Risk analysis: a risk's likelihood follows from the effect size, which for a disparity is its lower bound."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from square_ai.measures import MEASURES
from square_ai.messages import Message
from square_ai.records import Finding, GroupName
from square_ai.records.harm_ids import HarmId
from square_ai.risk.disparity_evidence import DisparityEvidence, PairBounds
from square_ai.risk.identification import RiskEvidence, is_model_finding
from square_ai.risk.likelihood_scale import (
    Likelihood,
    grade_defect_ratio,
    grade_disparity,
    grade_shortfall,
)
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT
from square_ai.summaries import Distribution

_LABEL_CONDITIONED_RATES = ("tpr", "fpr")


@dataclass(frozen=True)
class LikelihoodRating:
    """A risk's likelihood, with the finding that determines it."""

    likelihood: Likelihood
    reason: Message
    primary_finding: Finding
    may_be_chance: bool = False
    """True if `primary_finding` is not significant after the correction for all comparisons."""
    extreme_groups: tuple[GroupName, ...] = ()
    """The groups with the highest and the lowest value, if `primary_finding` names no pair."""

    @property
    def involved_groups(self) -> tuple[GroupName, ...]:
        """The groups that are worse off in `primary_finding` or, where that is unknown, on either side of its gap."""
        finding = self.primary_finding
        pair = (finding.disparity.higher, finding.disparity.lower) if finding.disparity else self.extreme_groups
        return finding.groups or pair

    @property
    def is_provisional(self) -> bool:
        """True if chance may account for `primary_finding`."""
        return (
            self.may_be_chance or self.primary_finding.verdict == "inconclusive" or bool(self.primary_finding.by_chance)
        )


class _RatingPriority(NamedTuple):
    """The sort key that selects a risk's primary finding. Fields are in order of importance, and higher wins."""

    likelihood: Likelihood
    is_established: bool
    concerns_model: bool
    has_enough_rows: bool
    compares_equal_labels: bool
    is_data_failure: bool
    data_shortfall: float


def rate_likelihood(evidence: RiskEvidence, disparities: Mapping[str, DisparityEvidence]) -> LikelihoodRating:
    """Return the highest rating among the findings of `evidence` that have the strongest verdict.

    `disparities` has the corrected bounds of each comparison of groups, by finding ID.
    """
    ratings = [
        _rate_finding(finding, evidence, disparities.get(finding.id)) for finding in _select_decisive_findings(evidence)
    ]
    rating = max(ratings, key=_get_priority)
    disparity = disparities.get(rating.primary_finding.id)
    return replace(rating, extreme_groups=disparity.extreme_groups) if disparity else rating


def _select_decisive_findings(evidence: RiskEvidence) -> list[Finding]:
    """Return the model's failures, or else its inconclusive findings, or else all findings.

    Small groups give the widest gaps, so a gap that may be due to chance must not outrank an established one.
    """
    for verdict in ("fail", "inconclusive"):
        if findings := [finding for finding in evidence.model_findings if finding.verdict == verdict]:
            return findings
    return evidence.findings


def _get_priority(rating: LikelihoodRating) -> _RatingPriority:
    finding = rating.primary_finding
    disparity = finding.disparity
    concerns_model = is_model_finding(finding)
    return _RatingPriority(
        likelihood=rating.likelihood,
        is_established=not rating.is_provisional,
        concerns_model=concerns_model,
        has_enough_rows=disparity is None or disparity.deciding,
        compares_equal_labels=disparity is not None and disparity.rate in _LABEL_CONDITIONED_RATES,
        is_data_failure=not concerns_model and finding.verdict == "fail",
        data_shortfall=0 if concerns_model else _compute_shortfall(finding),
    )


def _rate_finding(finding: Finding, evidence: RiskEvidence, disparity: DisparityEvidence | None) -> LikelihoodRating:
    if evidence.harm == HarmId.LAPSED_ASSURANCE:
        return LikelihoodRating(Likelihood.UNLIKELY, Message("risks.no_current_evidence"), finding)
    if is_model_finding(finding):
        return _rate_model_finding(finding, evidence, disparity)
    if evidence.harm == HarmId.UNEQUAL_TREATMENT:
        return _rate_group_imbalance(finding)
    return _rate_data_defect(finding)


def _rate_model_finding(
    finding: Finding, evidence: RiskEvidence, disparity: DisparityEvidence | None
) -> LikelihoodRating:
    if finding.verdict == "observation":
        return LikelihoodRating(Likelihood.UNLIKELY, Message("risks.warning_level_exceeded"), finding)
    if disparity and disparity.pair:
        return _rate_pair(disparity.pair, finding)

    value = finding.value or 0
    if MEASURES[finding.measure].risk_grading == "zero_is_chance" and value <= 0:
        return LikelihoodRating(Likelihood.ALMOST_CERTAIN, Message("risks.no_better_than_chance"), finding)
    if not _is_unitless(finding, evidence):
        return LikelihoodRating(Likelihood.POSSIBLE, Message("risks.shortfall_without_scale"), finding)
    if disparity and finding.criterion.max is not None:
        if disparity.gap_lower_bound is None:
            return LikelihoodRating(Likelihood.POSSIBLE, Message("risks.gap_without_interval"), finding)
        reason = Message("risks.gap_lower_bound", gap=disparity.gap_lower_bound)
        return LikelihoodRating(grade_disparity(disparity.gap_lower_bound), reason, finding)
    shortfall = _compute_shortfall(finding)
    return LikelihoodRating(grade_shortfall(shortfall), Message("risks.shortfall", shortfall=shortfall), finding)


def _rate_pair(pair: PairBounds, finding: Finding) -> LikelihoodRating:
    if not pair.has_enough_rows:
        return LikelihoodRating(pair.likelihood, Message("risks.gap_over_insufficient_rows"), finding)
    reason = Message(
        "risks.pair_lower_bounds",
        rate_title=pair.rate_title,
        higher_group=pair.higher_group,
        lower_group=pair.lower_group,
        gap=pair.gap,
        ratio=pair.ratio,
    )
    return LikelihoodRating(pair.likelihood, reason, finding)


def _rate_group_imbalance(finding: Finding) -> LikelihoodRating:
    """Rate a difference between the groups in the data, where the model's output shows none."""
    measure = MEASURES[finding.measure]
    if measure.summary_type is not Distribution:
        return LikelihoodRating(Likelihood.UNLIKELY, Message("risks.groups_differ_in_data"), finding)
    if finding.verdict == "fail" or measure.risk_grading == "absent_groups":
        return LikelihoodRating(Likelihood.UNLIKELY, Message("risks.underrepresented_group"), finding)
    return LikelihoodRating(Likelihood.RARE, Message("risks.uneven_group_sizes"), finding)


def _rate_data_defect(finding: Finding) -> LikelihoodRating:
    measure = MEASURES[finding.measure]
    if measure.risk_grading == "any_occurrence":
        return LikelihoodRating(Likelihood.LIKELY, Message("risks.single_column_suffices"), finding)
    if measure.range != (0, 1) or measure.better is None or not measure.ratio_description:
        return LikelihoodRating(Likelihood.UNLIKELY, Message("risks.defect_without_ratio"), finding)
    value = finding.value or 0
    ratio = value if measure.better == "lower" else 1 - value
    return LikelihoodRating(grade_defect_ratio(ratio), Message("risks.defect_ratio", ratio=ratio), finding)


def _is_unitless(finding: Finding, evidence: RiskEvidence) -> bool:
    """Return True if the value of `finding` is on a fixed scale. A regression's gaps are in the label's units."""
    _, upper_limit = MEASURES[finding.measure].range
    is_in_label_units = evidence.harm == HarmId.UNEQUAL_TREATMENT and not evidence.task.compares_proportions
    return upper_limit is not None and not is_in_label_units


def _compute_shortfall(finding: Finding) -> float:
    """Return the distance from the value of `finding` to the nearest limit of its criterion, or 0 without limits."""
    criterion = finding.criterion
    limits = [limit for limit in (criterion.min, criterion.above, criterion.max) if limit is not None]
    distances = [abs((finding.value or 0) - limit) for limit in limits]
    return round(min(distances, default=0), FLOAT_DECIMAL_COUNT)
