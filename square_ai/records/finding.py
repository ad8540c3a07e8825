"""Criteria, the findings against them, and the coverage of clauses and characteristics."""

from typing import Literal

from square_ai.messages import Message
from square_ai.records.measurement import ClauseCitation, GroupName, Interval, MeasurementKey, OmitIfEmpty
from square_ai.records.message_codes import MessageRecord
from square_ai.settings import CriterionLimits, FrozenModel

EvidenceKind = Literal[
    "purpose",
    "data",
    "sampling",
    "preparation",
    "performance",
    "group rates",
    "criteria",
    "choice of measures",
    "gaps",
    "risk criteria",
    "risks",
    "treatments",
    "residual risks",
    "changes",
    "signature",
]
"""What a dossier contains beside its measurements, and a framework's clause may require."""


Verdict = Literal["fail", "inconclusive", "observation", "not_assessed", "pass"]
"""In order of decreasing priority."""
JUDGED_VERDICTS: frozenset[Verdict] = frozenset({"pass", "fail", "inconclusive"})
"""The verdicts of a pass mark that was applied."""


class Criterion(CriterionLimits, MessageRecord):
    """The limits that a measure is judged against, for `attributes` and `dataset` where those are set."""

    measure: str
    text: Message
    """The limits in words, with the scope where that is narrower than the measure's."""
    origin: Literal["default", "user"]
    warning: bool = False
    """True if violating it gives an observation and never a fail."""
    standardized: OmitIfEmpty[bool | None] = None
    """True if `max` is in standard deviations of the label, while the measure's value is in the label's units."""
    reason: Message | None = None
    attributes: tuple[str, ...] | None = None
    dataset: str | None = None
    method: OmitIfEmpty[str | None] = None
    """The method that it judges. None stands for the measure's first, and is used if the measure has no methods."""

    @property
    def specificity(self) -> tuple[bool, bool]:
        """A sort key that is greater for a narrower criterion. `attributes` outweighs `dataset`."""
        return self.attributes is not None, self.dataset is not None

    def applies_to(self, subject: MeasurementKey) -> bool:
        """Return True if `subject` has this measure, and this data set and these attributes where they are set."""
        return (
            self.measure == subject.measure
            and self.dataset in (None, subject.dataset)
            and (self.attributes is None or set(self.attributes) == set(subject.attributes))
        )

    def is_silent_when_met(self, subject: MeasurementKey) -> bool:
        """Return True if it applies to `subject` as a warning level or on an intersection, so may leave no finding."""
        return self.applies_to(subject) and (self.warning or len(subject.attributes) > 1)


class Disparity(MessageRecord):
    """The difference between two groups in one rate."""

    rate: str
    title: Message
    higher: GroupName
    lower: GroupName
    worse_off: GroupName | None
    """Null when `favorable` is not declared."""
    gap: float | None
    """Null if either group's outcomes are suppressed."""
    ratio: float | None
    """The larger of the ratios of the rate and of its complement; null if suppressed or unbounded."""
    deciding: bool
    """True if the denominators of both rates are at least `min_group`."""

    @property
    def rate_kind(self) -> str:
        """The identifier `rate` without its class, such as "tpr" for "tpr:cat"."""
        return self.rate.partition(":")[0]


class Finding(MeasurementKey, MessageRecord):
    """The verdict on one measurement against one criterion."""

    id: str
    verdict: Verdict
    title: Message
    statement: Message
    """The result in plain sentences, with its numbers."""
    notes: tuple[Message, ...] = ()
    """Why the verdict is inconclusive or qualified, and what would make it conclusive."""
    criterion: Criterion
    method: OmitIfEmpty[str | None] = None
    """The method of the judged measurement. None if the measure has no methods, and in format 1."""
    value: float | None
    interval: Interval | None
    beyond: bool
    """True if the point estimate violates the criterion, whatever the verdict."""
    by_chance: OmitIfEmpty[bool | None] = None
    """True for an observation that is not statistically significant."""
    screening: bool = False
    """True for a fairness notion that was not selected through `judge_by` or a criterion."""
    disparity: Disparity | None = None
    """The disparity with the strongest evidence, which `statement` describes."""
    largest: OmitIfEmpty[tuple[Disparity, ...]] = ()
    """The failing pairs that no other exceeds in both gap and ratio."""
    groups: tuple[GroupName, ...] = ()
    """The affected groups: those underrepresented in the data, or shown to be worse off in the output."""
    rows_to_settle: int | None = None
    """About how many more rows would make an inconclusive verdict conclusive."""
    clauses: tuple[ClauseCitation, ...]


class StandardInfo(FrozenModel):
    id: str
    title: str


class ClauseCoverage(FrozenModel):
    """The evidence that an audit has for one clause."""

    standard: str
    clause: str
    title: str
    source: Literal["primary", "secondary", "user"]
    summary: str
    measures: tuple[str, ...]
    """The IDs of the linked measures that gave a value in this audit."""
    findings: tuple[str, ...]
    records: OmitIfEmpty[tuple[EvidenceKind, ...]] = ()
    needed: OmitIfEmpty[str | None] = None
    """What the clause requires and an audit cannot provide."""


class CharacteristicCoverage(MessageRecord):
    """How far an audit assessed one quality characteristic."""

    standard: str
    name: str
    clause: str
    status: Literal["measured", "declared", "not_assessed", "not_applicable"]
    judged: bool
    """True if one of its findings is a pass, a fail or inconclusive."""
    measures: tuple[str, ...]
    findings: tuple[str, ...]
    reason: Message | None
    """The missing inputs, or why it is not applicable."""
