"""The differences between two audits."""

import datetime
from typing import Literal

from square_ai.messages import Message
from square_ai.records.finding import Verdict
from square_ai.records.measurement import GroupName, Interval, MeasurementKey, OmitIfEmpty
from square_ai.records.message_codes import MessageRecord
from square_ai.settings import FrozenModel


class InputChange(MessageRecord):
    """A change of the data, a setting or a criterion."""

    kind: Literal["criterion", "setting", "data"]
    subject: str
    """The name of the data set, the key path of the setting, or the criterion's measure with its attributes."""
    measure: OmitIfEmpty[str | None] = None
    """The ID of a criterion's measure. Format 1 did not store it."""
    old: Message | None
    new: Message | None
    warning: Message | None = None
    """Why the change can improve a result although the system has not improved."""


class VerdictChange(MeasurementKey, MessageRecord):
    title: Message
    old: Verdict | None
    """Null, like `new`, where that audit has no such finding."""
    new: Verdict | None


class MeasurementChange(MeasurementKey, MessageRecord):
    """A measurement, or one group's rate, in both audits and with its 95% intervals."""

    title: Message
    group: GroupName | None = None
    old: float
    old_interval: Interval
    new: float
    new_interval: Interval
    rounded: bool = False
    direction: Literal["better", "worse"] | None = None


class RiskChange(MessageRecord):
    id: str
    title: Message
    old: int | None
    """The likelihood before any override. Null, like `new`, if that audit's findings do not show the risk."""
    new: int | None


class AuditDiff(FrozenModel):
    old_date: datetime.date
    old_signed: bool = False
    """True if the older audit is the signed edition that the output directory retains."""
    new_date: datetime.date
    changes: tuple[InputChange, ...]
    unhashed: tuple[str, ...] = ()
    """The data sets with no hash in one of the audits, such as frames. Their rows may differ undetected."""
    verdicts: tuple[VerdictChange, ...]
    shifts: tuple[MeasurementChange, ...]
    """The significant changes: those whose two intervals do not overlap."""
    within_noise: tuple[MeasurementChange, ...] = ()
    """The changes of the model's headline figures that are not significant."""
    risks: tuple[RiskChange, ...] = ()
    untested: int
    """The number of changed measurements that have neither an interval nor counts to test the change."""

    @property
    def changes_with_warnings(self) -> list[InputChange]:
        return [change for change in self.changes if change.warning]

    @property
    def headline(self) -> Message:
        """One sentence that counts the changed verdicts, figures and inputs."""
        verdicts = Message("diff.verdicts", count=len(self.verdicts)) if self.verdicts else Message("diff.no_verdicts")
        figures = Message("diff.figures", count=len(self.shifts)) if self.shifts else Message("diff.no_figures")
        is_data_compared = not self.unhashed or any(change.kind == "data" for change in self.changes)
        compared = Message("diff.data_and_settings" if is_data_compared else "diff.settings_only")
        if self.changes:
            inputs = Message("diff.inputs_differ", compared=compared, count=len(self.changes))
        else:
            inputs = Message("diff.inputs_equal", compared=compared)
        return Message(
            "diff.headline_since_signed" if self.old_signed else "diff.headline",
            date=self.old_date,
            clauses=[verdicts, figures, inputs],
        )

    @property
    def limitations(self) -> list[Message]:
        """Sentences on what the comparison could not test."""
        sentences = []
        if self.untested:
            sentences.append(Message("diff.untested", count=self.untested))
        if self.unhashed:
            sentences.append(Message("diff.unhashed", datasets=self.unhashed))
        return sentences

    def __repr__(self) -> str:
        lines: list[str] = [self.headline]
        for heading, entries in self.format_sections().items():
            lines += ["", heading, *(f"  {entry}" for entry in entries)]
        return "\n".join(lines)

    __str__ = __repr__

    def format_sections(self) -> dict[Message, list[Message]]:
        """Return the lines of the plain-text report by heading, without the empty sections."""
        sections = {
            Message("diff.inputs_heading"): [line for change in self.changes for line in _format_input_change(change)],
            Message("diff.verdicts_heading"): list(map(_format_verdict_change, self.verdicts)),
            Message("diff.significant_heading"): list(map(_format_measurement_change, self.shifts)),
            Message("diff.not_significant_heading"): list(map(_format_measurement_change, self.within_noise)),
            Message("diff.risks_heading"): list(map(_format_risk_change, self.risks)),
            Message("diff.limitations_heading"): self.limitations,
        }
        return {heading: lines for heading, lines in sections.items() if lines}


def _format_input_change(change: InputChange) -> list[Message]:
    old, new = (value or Message("diff.no_value") for value in (change.old, change.new))
    line = Message(f"diff.changed_{change.kind}", subject=change.subject, old=old, new=new)
    return [line, Message("diff.warning", warning=change.warning)] if change.warning else [line]


def _format_verdict_change(change: VerdictChange) -> Message:
    old, new = (Message(f"diff.verdict_{verdict or 'none'}") for verdict in (change.old, change.new))
    return Message("diff.change", subject=_describe_subject(change), old=old, new=new)


def _format_risk_change(change: RiskChange) -> Message:
    old, new = (
        Message("diff.likelihood", grade=grade) if grade else Message("diff.risk_absent")
        for grade in (change.old, change.new)
    )
    return Message("diff.risk_change", risk_id=change.id, title=change.title, old=old, new=new)


def _format_measurement_change(change: MeasurementChange) -> Message:
    def format_estimate(value: float, interval: Interval) -> Message:
        low, high = interval
        return Message("diff.rounded_estimate" if change.rounded else "diff.estimate", value=value, low=low, high=high)

    subject = _describe_subject(change)
    old, new = format_estimate(change.old, change.old_interval), format_estimate(change.new, change.new_interval)
    if change.direction:
        return Message(f"diff.change_for_{change.direction}", subject=subject, old=old, new=new)
    return Message("diff.change", subject=subject, old=old, new=new)


def _describe_subject(change: VerdictChange | MeasurementChange) -> Message:
    if not change.dataset:
        return change.title
    return Message("diff.subject_in_dataset", title=change.title, dataset=change.dataset)
