"""The model of `audit.yaml`."""

import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from square_ai.messages import Message
from square_ai.settings.dataset_settings import TRAINING_DATASET_NAME, DatasetSettings
from square_ai.settings.engine_settings import EngineSettings
from square_ai.settings.field_types import (
    CoercedString,
    FrozenModel,
    NameList,
    SettingsSection,
    StringList,
    coerce_to_list,
)
from square_ai.settings.probe_settings import ProbeParameters, ProbeSettings
from square_ai.settings.quality_settings import QualityParameters, QualitySettings
from square_ai.settings.risk_settings import RiskSettings

MAX_SENSITIVE_ATTRIBUTES = 12
_ROLES = ("id", "subject_id", "label", "prediction", "score", "decision", "weight", "period", "sensitive", "strata")


class StudySettings(SettingsSection):
    study: CoercedString | None = Field(None, description="A `study.json` whose forecasts the risks cite.")
    budget: int | None = Field(None, ge=1, le=10**12, description="The number of rows that could be collected.")


class SystemSettings(SettingsSection):
    name: CoercedString | None = None
    version: CoercedString | None = None
    purpose: CoercedString | None = None
    owner: CoercedString | None = None
    model_id: CoercedString | None = Field(None, description="The model's hash or registry ID.")
    impact: int | None = Field(None, ge=1, le=5, description="The harm of one wrong decision to one person.")


class CriterionLimits(FrozenModel):
    min: float | None = None
    max: float | None = None
    above: float | None = Field(None, description="Like `min`, but the limit itself is not enough.")
    max_ratio: float | None = Field(None, gt=1, description="For fairness: one group's rate over another's.")


class CriterionSettings(CriterionLimits):
    attributes: NameList | None = None
    dataset: CoercedString | None = None
    method: CoercedString | None = Field(
        None, description="The measure's method to judge; by default its first.", exclude_if=lambda name: name is None
    )
    reason: CoercedString | None = None

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        lower_limits = [limit for limit in (self.min, self.above) if limit is not None]
        if not lower_limits and self.max is None and self.max_ratio is None:
            raise ValueError(Message("settings.criterion_without_limits"))
        if len(lower_limits) > 1:
            raise ValueError(Message("settings.two_lower_limits"))
        if lower_limits and self.max is not None and lower_limits[0] > self.max:
            raise ValueError(
                Message("settings.contradictory_limits", lower_limit=lower_limits[0], upper_limit=self.max)
            )
        return self


class JudgeBySettings(SettingsSection):
    measures: NameList = Field(min_length=1)
    reason: CoercedString | None = None

    @field_validator("measures")
    @classmethod
    def _drop_duplicate_measures(cls, measure_ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(measure_ids))


class FairnessContext(SettingsSection):
    """The facts from which notions of fairness are recommended."""

    labels_trusted: bool
    harmful_error: Literal["false_positive", "false_negative", "both"]
    past_disparity: bool


class AttestationSettings(SettingsSection):
    statement: CoercedString = Field(min_length=1)
    by: CoercedString = Field(min_length=1)
    date: datetime.date
    expires: datetime.date | None = None
    evidence: StringList = ()
    numerator: int | None = Field(None, ge=0)
    denominator: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _check_ratio_and_dates(self) -> Self:
        if (self.numerator is None) != (self.denominator is None):
            raise ValueError(Message("settings.incomplete_ratio"))
        if (self.numerator or 0) > (self.denominator or 0):
            raise ValueError(Message("settings.numerator_above_denominator"))
        if self.expires and self.expires < self.date:
            raise ValueError(Message("settings.expires_before_date"))
        return self


class CriteriaApproval(SettingsSection):
    by: CoercedString | None = None
    date: CoercedString | None = None


class MeasureParameters(ProbeParameters, QualityParameters):
    """Inputs of formulas. A measure receives those that it names as keyword-only arguments."""

    dbscan_eps: float = Field(0.2, gt=0)
    treatment_distance: float = Field(0.1, gt=0)
    beta: float = Field(2, gt=0)
    false_positive_cost: float | None = Field(None, ge=0)
    false_negative_cost: float | None = Field(None, ge=0)


class WordingSettings(SettingsSection):
    """Phrases for the sentences of findings. Each of the last four follows "those who"."""

    people: CoercedString = "people"
    positive: CoercedString | None = None
    negative: CoercedString | None = None
    predicted_positive: CoercedString | None = None
    predicted_negative: CoercedString | None = None


class Settings(EngineSettings, StudySettings, RiskSettings, ProbeSettings, QualitySettings):
    format: int = Field(1, ge=1, le=1, description="The version of the file format.")
    system: SystemSettings = Field(default_factory=SystemSettings)
    data: dict[CoercedString, DatasetSettings] = Field(min_length=1)
    task: Literal["classification", "binary", "multiclass", "regression"] = "classification"
    id: CoercedString | None = None
    subject_id: CoercedString | None = Field(None, description="The column of the person, who may have several rows.")
    label: CoercedString | None = None
    prediction: CoercedString | None = None
    score: CoercedString | None = None
    cutoff: float | None = None
    positive: CoercedString | None = None
    favorable: CoercedString | None = None
    decision: CoercedString | None = None
    weight: CoercedString | None = None
    period: CoercedString | None = None
    period_length: Literal["day", "week", "month", "quarter", "year"] = "month"
    sensitive: NameList = Field((), max_length=MAX_SENSITIVE_ATTRIBUTES)
    strata: NameList = Field((), max_length=MAX_SENSITIVE_ATTRIBUTES)
    min_group: int = Field(5, ge=1)
    context: FairnessContext | None = None
    judge_by: JudgeBySettings | None = None
    criteria: dict[str, Annotated[tuple[CriterionSettings, ...], BeforeValidator(coerce_to_list)] | None] = {}
    approval: CriteriaApproval = Field(
        default_factory=CriteriaApproval, description="Who approved the criteria, and when."
    )
    attestations: dict[CoercedString, AttestationSettings] = Field({}, description="By characteristic or control.")
    not_applicable: dict[str, CoercedString] = Field({}, description="Characteristics by name, each with the reason.")
    parameters: MeasureParameters = Field(default_factory=MeasureParameters)
    wording: WordingSettings = Field(default_factory=WordingSettings)
    frameworks: NameList = ()
    maps: StringList = Field((), description="Files with custom standards maps.")
    only: NameList = Field((), description="Families or IDs of the measures to run; all when empty.")

    # These validate fields and not the model, so that they still run when another key is invalid.
    @field_validator("cutoff")
    @classmethod
    def _require_score(cls, cutoff: float, info: ValidationInfo) -> float:
        if "score" in info.data and info.data["score"] is None:
            raise ValueError(Message("settings.cutoff_without_score"))
        return cutoff

    @field_validator(*_ROLES)
    @classmethod
    def _check_one_role_per_column(cls, value: str | tuple[str, ...], info: ValidationInfo) -> str | tuple[str, ...]:
        role_by_column = {info.data.get(role): role for role in _ROLES}
        for name in [value] if isinstance(value, str) else value:
            if not name.strip():
                raise ValueError(Message("settings.empty_column_name"))
            if name in role_by_column:
                raise ValueError(Message("settings.column_has_two_roles", column=name, role=role_by_column[name]))
            role_by_column[name] = str(info.field_name)
        return value

    @field_validator("cutoff", "positive", "favorable", "decision")
    @classmethod
    def _reject_class_settings_in_regression(cls, value: object, info: ValidationInfo) -> object:
        if info.data.get("task") == "regression":
            raise ValueError(Message("settings.class_setting_in_regression"))
        return value

    @property
    def judged_dataset_names(self) -> list[str]:
        """The data sets that must have every named column: all but the training set, unless it is the only one."""
        return [name for name in self.data if name != TRAINING_DATASET_NAME] or list(self.data)

    @property
    def role_columns(self) -> list[tuple[str, str]]:
        """A (role, column) pair for each column that has a role."""
        pairs = []
        for role in _ROLES:
            value = getattr(self, role)
            columns = [value] if isinstance(value, str) else value or ()
            pairs += [(role, column) for column in columns]
        return pairs
