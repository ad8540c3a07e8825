"""The risk register, in the steps of ISO 31000."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from square_ai.messages import EMPTY_MESSAGE, Message
from square_ai.records.measurement import GroupName, Interval, MeasurementKey, OmitIfEmpty
from square_ai.records.message_codes import MessageRecord
from square_ai.settings import FrozenModel
from square_ai.settings.risk_settings import RISK_LEVELS, FiveTuple
from square_ai.settings.risk_settings import RiskLevel as RiskLevel

GradeNumber = Annotated[int, Field(ge=1, le=5)]
"""A grade of likelihood or consequence."""
RiskStatus = Literal["new", "unchanged", "worse", "better", "no longer observed", "not measured"]
TreatmentOption = Literal[
    "avoid",
    "take on for an opportunity",
    "remove the source",
    "change the likelihood",
    "change the consequences",
    "share",
    "retain",
]
TREATMENT_OPTIONS: tuple[TreatmentOption, ...] = get_args(TreatmentOption)


class Treatment(MessageRecord):
    option: TreatmentOption
    action: Message


class FindingKey(MeasurementKey):
    """Identifies a finding behind a risk. Unlike the finding's ID, it is stable between audits."""

    groups: tuple[GroupName, ...] = ()
    """The pair of groups that was compared."""


class RatedEstimate(MeasurementKey):
    """The confidence interval of a check behind a risk, in the audit that rated the risk."""

    interval: Interval


class RiskAssessment(FrozenModel):
    likelihood: GradeNumber | None = None
    consequence: GradeNumber | None = None


class RiskHistoryEntry(RiskAssessment):
    """A risk's rating and status at a previous audit."""

    date: datetime.date
    status: RiskStatus


class RiskDecision(FrozenModel):
    """What people entered in the workbook. An audit never sets any of it."""

    treatment: tuple[TreatmentOption, ...] | None = None
    plan: str | None = None
    due: datetime.date | None = None
    residual_level: RiskLevel | None = None
    accepted_by: str | None = None
    accepted_on: datetime.date | None = None
    review_date: datetime.date | None = None
    likelihood_override: GradeNumber | None = None
    consequence_override: GradeNumber | None = None
    override_reason: str | None = None
    notes: str | None = None


class RiskAcceptance(MessageRecord):
    """Whether a person's acceptance of a risk is still valid."""

    status: Literal["in force", "lapsed", "incomplete"]
    reason: Message | None = None
    accepted: RiskAssessment
    """The rating at the time of the acceptance."""
    outgrown: bool = False
    """True if the risk has been rated worse since. Only a new acceptance resets it."""


class Risk(MessageRecord):
    id: str
    origin: Literal["audit", "person"] = "audit"
    title: Message
    status: RiskStatus = "new"
    status_reason: Message | None = None
    harm: str = ""
    """A `HarmId`; empty for a risk that a person added."""
    attributes: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    """The IDs of its findings in this audit. `event` describes the first if `has_current_description`."""
    signs: tuple[FindingKey, ...] = ()
    """The stable keys of the findings that showed it."""
    rated_estimates: OmitIfEmpty[tuple[RatedEstimate, ...]] = ()
    """If the rating is retained from an earlier audit, the estimates that a later one is compared with."""
    has_earlier_description: OmitIfEmpty[bool | None] = None
    """True if the cause, event, effect and treatments are those of an earlier audit, although it has findings."""
    provisional: bool = False
    """True if the evidence suggests the harm but does not establish it."""
    cause: Message = EMPTY_MESSAGE
    event: Message = EMPTY_MESSAGE
    effect: Message = EMPTY_MESSAGE
    """The consequence in words."""
    affected: tuple[GroupName, ...] = ()
    affected_rows: int | None = None
    """The rows of the affected groups or, where none is named, of the whole data set."""
    assessed: RiskAssessment = RiskAssessment()
    """The rating before any override."""
    likelihood: GradeNumber | None = None
    likelihood_reason: Message = EMPTY_MESSAGE
    consequence: GradeNumber | None = None
    level: RiskLevel | None = None
    within_appetite: bool | None = None
    response: Message = EMPTY_MESSAGE
    """The action that `level` calls for."""
    treatments: tuple[Treatment, ...] = ()
    owner: str | None = None
    """Entered by a person only."""
    decision: RiskDecision = RiskDecision()
    acceptance: RiskAcceptance | None = None
    history: tuple[RiskHistoryEntry, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.status != "no longer observed"

    @property
    def has_current_description(self) -> bool:
        """True if `event` describes the first of `findings`, and not a finding of an earlier audit."""
        return bool(self.findings) and self.status != "not measured" and not self.has_earlier_description

    @property
    def is_accepted(self) -> bool:
        return self.acceptance is not None and self.acceptance.status == "in force"

    @property
    def has_user_input(self) -> bool:
        """True if a person added the risk or entered anything for it."""
        return self.origin == "person" or self.owner is not None or self.decision != RiskDecision()

    def is_overdue(self, day: datetime.date) -> bool:
        """Return whether the risk still needs treatment on `day`, and its due date has passed."""
        is_tolerated = self.within_appetite or self.is_accepted or not self.is_open
        return not is_tolerated and self.decision.due is not None and self.decision.due < day

    @property
    def rating_summary(self) -> Message:
        """The level and its qualifiers, such as "high, likelihood 4 of 5, provisional"."""
        qualifiers = [Message(f"records.level_{self.level or 'unrated'}")]
        if self.likelihood:
            qualifiers.append(Message("records.likelihood_grade", grade=self.likelihood))
        if self.provisional:
            qualifiers.append(Message("records.provisional"))
        if self.history or self.status != "new":
            qualifiers.append(Message(f"records.status_{self.status.replace(' ', '_')}"))
        if self.acceptance:
            qualifiers.append(Message(f"records.acceptance_{self.acceptance.status.replace(' ', '_')}"))
        return Message("records.rating_summary", qualifiers=qualifiers)


@dataclass(frozen=True)
class WorkbookEdits:
    """The edits in a workbook, by risk ID."""

    edited_fields: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The new values by field name. None stands for a cell that was emptied."""
    snapshot_risks: Mapping[str, Risk] = field(default_factory=dict)
    """The risks as they were when the workbook was written."""


class ScaleGrade(MessageRecord):
    grade: int
    name: Message
    meaning: Message


class LikelihoodRule(MessageRecord):
    """How one kind of evidence is graded."""

    evidence: Message
    grades: tuple[tuple[int, Message], ...]
    """Pairs of a likelihood and the effect size that gives it."""


class RiskCriteria(MessageRecord):
    origin: Literal["default", "user"]
    own: tuple[str, ...] = ()
    """The names of the fields that the organisation customized. The others are the product's defaults."""
    reason: str | None = None
    likelihood: FiveTuple[ScaleGrade]
    likelihood_rules: tuple[LikelihoodRule, ...]
    consequence: FiveTuple[ScaleGrade]
    matrix: FiveTuple[FiveTuple[RiskLevel]]
    """`matrix[likelihood - 1][consequence - 1]`"""
    responses: Annotated[dict[RiskLevel, Message], Field(min_length=len(RISK_LEVELS))]
    appetite: RiskLevel = "low"
    """The highest level that is tolerated without treatment."""

    def describe_origin(self, part: str) -> Message:
        """Return a phrase that says who set the field named `part`."""
        return Message("records.custom_origin" if part in self.own else "records.default_origin")
