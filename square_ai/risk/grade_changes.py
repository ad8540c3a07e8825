"""Comparing two assessments of a risk."""

from typing import Literal, NamedTuple

from square_ai.messages import Message
from square_ai.records.risk_register import RiskAssessment


class GradeChange(NamedTuple):
    dimension: Literal["likelihood", "consequence"]
    old_grade: int
    new_grade: int


def find_grade_increase(old: RiskAssessment, new: RiskAssessment) -> GradeChange | None:
    """Return the increase of the likelihood, or else that of the consequence, or None if neither increased."""
    return next((change for change in _zip_grades(old, new) if change.new_grade > change.old_grade), None)


def find_grade_decrease(old: RiskAssessment, new: RiskAssessment) -> GradeChange | None:
    """Return the decrease of the likelihood, or else that of the consequence, or None if neither decreased."""
    return next((change for change in _zip_grades(old, new) if change.new_grade < change.old_grade), None)


def describe_grade_increase(increase: GradeChange) -> Message:
    return Message(
        f"risks_history.increased_{increase.dimension}", old_grade=increase.old_grade, new_grade=increase.new_grade
    )


def _zip_grades(old: RiskAssessment, new: RiskAssessment) -> list[GradeChange]:
    """Return the grades of each dimension that both assessments rate."""
    changes = []
    if old.likelihood and new.likelihood:
        changes.append(GradeChange("likelihood", old.likelihood, new.likelihood))
    if old.consequence and new.consequence:
        changes.append(GradeChange("consequence", old.consequence, new.consequence))
    return changes
