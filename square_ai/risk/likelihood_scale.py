"""The thresholds that convert an effect size to a likelihood grade from 1 to 5, and their published description."""

from enum import IntEnum
from typing import NamedTuple

from square_ai.messages import Message
from square_ai.records import LikelihoodRule
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT


class Likelihood(IntEnum):
    RARE = 1
    UNLIKELY = 2
    POSSIBLE = 3
    LIKELY = 4
    ALMOST_CERTAIN = 5


class _DisparityThreshold(NamedTuple):
    """A disparity has `likelihood` from `min_gap` on, or from `min_ratio` on if its gap is `min_gap_with_ratio`."""

    likelihood: Likelihood
    min_gap: float
    min_ratio: float
    min_gap_with_ratio: float


# Each table starts with its highest grade.
_DISPARITY_THRESHOLDS = (
    _DisparityThreshold(Likelihood.ALMOST_CERTAIN, min_gap=0.30, min_ratio=3, min_gap_with_ratio=0.10),
    _DisparityThreshold(Likelihood.LIKELY, min_gap=0.20, min_ratio=2, min_gap_with_ratio=0.05),
)
_MIN_SHORTFALLS = {Likelihood.ALMOST_CERTAIN: 0.20, Likelihood.LIKELY: 0.10}
_MIN_DEFECT_RATIOS = {Likelihood.LIKELY: 0.50, Likelihood.POSSIBLE: 0.20, Likelihood.UNLIKELY: 0.01}


def grade_disparity(gap: float, ratio: float = 1) -> Likelihood:
    """Return the likelihood of a disparity that violates its criterion, from the `gap` and `ratio` of two rates."""
    gap, ratio = round(gap, FLOAT_DECIMAL_COUNT), round(ratio, FLOAT_DECIMAL_COUNT)
    for threshold in _DISPARITY_THRESHOLDS:
        if gap >= threshold.min_gap or (ratio >= threshold.min_ratio and gap >= threshold.min_gap_with_ratio):
            return threshold.likelihood
    return Likelihood.POSSIBLE


def grade_forecast_gap(gap: float) -> Likelihood:
    """Return the likelihood of a forecast `gap`, which is one grade below that of the same gap when measured."""
    return Likelihood(grade_disparity(gap) - 1)


def grade_shortfall(shortfall: float) -> Likelihood:
    """Return the likelihood for a unitless model measure that violates its criterion by `shortfall`."""
    grades = (likelihood for likelihood, minimum in _MIN_SHORTFALLS.items() if shortfall >= minimum)
    return next(grades, Likelihood.POSSIBLE)


def grade_defect_ratio(defect_ratio: float) -> Likelihood:
    """Return the likelihood for data in which the fraction `defect_ratio` of the cells or rows is defective."""
    defect_ratio = round(defect_ratio, FLOAT_DECIMAL_COUNT)
    grades = (likelihood for likelihood, minimum in _MIN_DEFECT_RATIOS.items() if defect_ratio >= minimum)
    return next(grades, Likelihood.RARE)


def describe_likelihood_rules() -> tuple[LikelihoodRule, ...]:
    """Return the table of the risk criteria that tells which evidence gives which likelihood."""
    return (_describe_disparity_rule(), _describe_weak_data_rule(), _describe_output_rule(), _describe_defect_rule())


def _describe_disparity_rule() -> LikelihoodRule:
    grades = []
    for threshold in _DISPARITY_THRESHOLDS:
        condition = Message(
            "risks_criteria.large_gap",
            min_gap=threshold.min_gap,
            min_ratio=threshold.min_ratio,
            min_gap_with_ratio=threshold.min_gap_with_ratio,
        )
        grades.append((threshold.likelihood, condition))
    grades.append((Likelihood.POSSIBLE, Message("risks_criteria.small_gap")))
    grades.append((Likelihood.UNLIKELY, Message("risks_criteria.insignificant_gap")))
    grades.append((Likelihood.UNLIKELY, Message("risks_criteria.gap_at_warning_level")))
    return LikelihoodRule(evidence=Message("risks_criteria.unequal_output"), grades=tuple(grades))


def _describe_weak_data_rule() -> LikelihoodRule:
    grades = [
        (grade_forecast_gap(threshold.min_gap), Message("risks_criteria.forecast_gap", min_gap=threshold.min_gap))
        for threshold in _DISPARITY_THRESHOLDS
    ]
    grades.append((Likelihood.UNLIKELY, Message("risks_criteria.underrepresented_group")))
    grades.append((Likelihood.RARE, Message("risks_criteria.uneven_groups")))
    return LikelihoodRule(evidence=Message("risks_criteria.weak_data"), grades=tuple(grades))


def _describe_output_rule() -> LikelihoodRule:
    grades = [(Likelihood.ALMOST_CERTAIN, Message("risks_criteria.no_better_than_chance"))]
    for likelihood, min_shortfall in _MIN_SHORTFALLS.items():
        grades.append((likelihood, Message("risks_criteria.large_shortfall", min_shortfall=min_shortfall)))
    grades.append((Likelihood.POSSIBLE, Message("risks_criteria.small_shortfall")))
    grades.append((Likelihood.UNLIKELY, Message("risks_criteria.shortfall_at_warning_level")))
    return LikelihoodRule(evidence=Message("risks_criteria.wrong_output"), grades=tuple(grades))


def _describe_defect_rule() -> LikelihoodRule:
    grades = [
        (likelihood, Message("risks_criteria.large_defect_ratio", min_ratio=min_ratio))
        for likelihood, min_ratio in _MIN_DEFECT_RATIOS.items()
    ]
    grades.append((Likelihood.LIKELY, Message("risks_criteria.harmful_column")))
    grades.append((Likelihood.UNLIKELY, Message("risks_criteria.unquantified_defect")))
    grades.append((Likelihood.RARE, Message("risks_criteria.small_defect_ratio")))
    return LikelihoodRule(evidence=Message("risks_criteria.defective_data"), grades=tuple(grades))
