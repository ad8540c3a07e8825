"""The organisation's risk criteria: scales, matrix and appetite."""

from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BeforeValidator, Field, field_validator

from square_ai.messages import Message
from square_ai.settings.field_types import CoercedString, SettingsSection

_T = TypeVar("_T")
FiveTuple = Annotated[tuple[_T, ...], Field(min_length=5, max_length=5)]
RiskLevel = Literal["low", "medium", "high", "critical"]
RISK_LEVELS: tuple[RiskLevel, ...] = get_args(RiskLevel)


class GradeSettings(SettingsSection):
    name: CoercedString
    meaning: CoercedString = ""


def _expand_grade_name(grade: Any) -> Any:
    return {"name": grade} if isinstance(grade, str) else grade


GradeScale = FiveTuple[Annotated[GradeSettings, BeforeValidator(_expand_grade_name)]]


class RiskCriteriaSettings(SettingsSection):
    likelihood: GradeScale | None = Field(None, description="Five grades, from the lowest.")
    consequence: GradeScale | None = Field(None, description="Five grades, from the lowest.")
    matrix: FiveTuple[FiveTuple[RiskLevel]] | None = Field(
        None, description="A row for each likelihood, from the lowest."
    )
    responses: dict[RiskLevel, CoercedString] = Field({}, description="What each level calls for.")
    appetite: RiskLevel | None = Field(None, description="The highest level that is tolerated without treatment.")
    reason: CoercedString | None = Field(None, description="Where these criteria come from.")

    @field_validator("matrix")
    @classmethod
    def _check_matrix_is_monotonic(
        cls, matrix: tuple[tuple[RiskLevel, ...], ...] | None
    ) -> tuple[tuple[RiskLevel, ...], ...] | None:
        rows_and_columns = [*matrix, *zip(*matrix, strict=True)] if matrix else []
        if any(list(levels) != sorted(levels, key=RISK_LEVELS.index) for levels in rows_and_columns):
            raise ValueError(Message("settings.matrix_not_monotonic"))
        return matrix


class RiskSettings(SettingsSection):
    risk_criteria: RiskCriteriaSettings = Field(default_factory=RiskCriteriaSettings)
