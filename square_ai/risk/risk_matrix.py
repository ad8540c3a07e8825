"""Risk evaluation: the scales, the matrix of levels, and the ranking.

ISO 31000 prescribes no scale, so the defaults are this product's, and the dossier says so.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from square_ai.messages import Message
from square_ai.records import Risk, RiskCriteria, RiskLevel, ScaleGrade
from square_ai.risk.likelihood_scale import describe_likelihood_rules
from square_ai.settings import Settings
from square_ai.settings.risk_settings import RISK_LEVELS, GradeSettings

_GRADES = range(1, 6)
_DEFAULT_MATRIX: tuple[tuple[RiskLevel, ...], ...] = (
    ("low", "low", "low", "low", "medium"),
    ("low", "low", "medium", "medium", "high"),
    ("low", "medium", "medium", "high", "high"),
    ("low", "medium", "high", "high", "critical"),
    ("medium", "high", "high", "critical", "critical"),
)
"""A row per likelihood and a column per consequence, both from grade 1."""


def _build_default_scale(dimension: str) -> tuple[ScaleGrade, ...]:
    """Return the grades of `dimension`, which is "likelihood" or "consequence"."""
    return tuple(
        ScaleGrade(
            grade=grade,
            name=Message(f"risks_criteria.name_{dimension}_{grade}"),
            meaning=Message(f"risks_criteria.meaning_{dimension}_{grade}"),
        )
        for grade in _GRADES
    )


DEFAULT_RISK_CRITERIA = RiskCriteria(
    origin="default",
    likelihood=_build_default_scale("likelihood"),
    likelihood_rules=describe_likelihood_rules(),
    consequence=_build_default_scale("consequence"),
    matrix=_DEFAULT_MATRIX,
    responses={level: Message(f"risks_criteria.response_{level}") for level in reversed(RISK_LEVELS)},
)


def build_risk_criteria(settings: Settings) -> RiskCriteria:
    """Return the default risk criteria, with each part replaced that the `risk_criteria` setting defines."""
    custom_criteria = settings.risk_criteria
    overrides: dict[str, Any] = {}
    if custom_criteria.likelihood:
        overrides["likelihood"] = _build_custom_scale(custom_criteria.likelihood)
    if custom_criteria.consequence:
        overrides["consequence"] = _build_custom_scale(custom_criteria.consequence)
    if custom_criteria.matrix:
        overrides["matrix"] = custom_criteria.matrix
    if custom_criteria.responses:
        responses = {level: Message.from_text(text) for level, text in custom_criteria.responses.items()}
        overrides["responses"] = DEFAULT_RISK_CRITERIA.responses | responses
    if custom_criteria.appetite:
        overrides["appetite"] = custom_criteria.appetite
    return DEFAULT_RISK_CRITERIA.with_changes(
        origin="user" if overrides else "default", own=tuple(overrides), reason=custom_criteria.reason, **overrides
    )


def _build_custom_scale(scale: Sequence[GradeSettings]) -> tuple[ScaleGrade, ...]:
    return tuple(
        ScaleGrade(grade=grade, name=entry.name, meaning=entry.meaning)
        for grade, entry in zip(_GRADES, scale, strict=True)
    )


def apply_risk_matrix(risk: Risk, criteria: RiskCriteria) -> Risk:
    """Return `risk` with its effective grades, level and response. A user's override replaces the assessed grade.

    The level is None if either grade is missing.
    """
    likelihood = risk.decision.likelihood_override or risk.assessed.likelihood
    consequence = risk.decision.consequence_override or risk.assessed.consequence
    risk = risk.with_changes(likelihood=likelihood, consequence=consequence)
    if not (likelihood and consequence):
        response = Message("risks.enter_grades" if risk.origin == "person" else "risks.declare_impact")
        return risk.with_changes(level=None, within_appetite=None, response=response)
    level = criteria.matrix[likelihood - 1][consequence - 1]
    is_within_appetite = RISK_LEVELS.index(level) <= RISK_LEVELS.index(criteria.appetite)
    return risk.with_changes(level=level, within_appetite=is_within_appetite, response=criteria.responses[level])


def rank_risks(risks: Iterable[Risk]) -> tuple[Risk, ...]:
    """Sort `risks`: open before closed, then by descending level and likelihood, and established before provisional."""
    return tuple(
        sorted(
            risks,
            key=lambda risk: (not risk.is_open, -_get_level_rank(risk), -(risk.likelihood or 0), risk.provisional),
        )
    )


def _get_level_rank(risk: Risk) -> int:
    """Return a number that rises with the level of `risk`.

    A risk with a likelihood and no level may be of any level, so it ranks highest. One with neither ranks lowest.
    """
    if risk.level:
        return RISK_LEVELS.index(risk.level)
    return len(RISK_LEVELS) if risk.likelihood else -1
