"""The columns of the sheet `Risks`. A column is read back by its header, so the headers are fixed identifiers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from square_ai.messages import Message, join_lines
from square_ai.messages.formatting import format_intersection
from square_ai.records import Risk

RISK_SHEET_TITLE = "Risks"
ValueType = Literal["text", "date", "level", "status", "treatment", "likelihood", "consequence"]

_MAX_LISTED_FINDINGS = 20


@dataclass(frozen=True)
class SheetColumn:
    """One column of the sheet: how its cells are written from a risk, and how they are read back."""

    header: str
    width: int
    """In characters."""
    get_value: Callable[[Risk], Any]
    field_name: str | None = None
    """The key in `WorkbookEdits.edited_fields` that a cell sets. None for a column that only the audit fills."""
    value_type: ValueType = "text"
    is_input: bool = False
    """True if users fill the column for every risk, and not only for the risks that they define."""

    @property
    def prompt(self) -> Message | None:
        """The hint that a spreadsheet program shows for a selected cell. Only input columns have one."""
        return Message(f"workbook.prompt_{self.field_name}") if self.is_input else None

    def is_editable(self, *, is_user_defined_risk: bool) -> bool:
        return self.is_input or (is_user_defined_risk and self.field_name is not None)


def _make_decision_column(header: str, width: int, field_name: str, value_type: ValueType = "text") -> SheetColumn:
    """Return the input column for the field `field_name` of `RiskDecision`."""
    return SheetColumn(
        header, width, lambda risk: getattr(risk.decision, field_name), field_name, value_type, is_input=True
    )


def _format_status(risk: Risk) -> str:
    status = Message("workbook.provisional_status", status=risk.status) if risk.provisional else risk.status
    return _append_reason(status, risk.status_reason)


def _format_acceptance(risk: Risk) -> str | None:
    return _append_reason(risk.acceptance.status, risk.acceptance.reason) if risk.acceptance else None


def _append_reason(status: str, reason: Message | None) -> str:
    return Message("workbook.status_with_reason", status=status, reason=reason) if reason else status


def _format_affected_groups(risk: Risk) -> str:
    group_names = "; ".join(map(format_intersection, risk.affected))
    if risk.affected_rows is None:
        return group_names
    if not group_names:
        return Message("workbook.all_rows_affected", row_count=risk.affected_rows)
    return Message("workbook.groups_affected", group_names=group_names, row_count=risk.affected_rows)


def _format_finding_ids(risk: Risk) -> Message:
    is_truncated = len(risk.findings) > _MAX_LISTED_FINDINGS
    return Message(
        "workbook.truncated_finding_ids" if is_truncated else "workbook.finding_ids",
        finding_ids=risk.findings[:_MAX_LISTED_FINDINGS],
    )


def _format_response(risk: Risk) -> Message:
    """Return the response that the level of `risk` requires, preceded by its relation to the appetite if rated."""
    if not risk.level:
        return risk.response
    return Message(
        "workbook.within_appetite" if risk.within_appetite else "workbook.exceeds_appetite", response=risk.response
    )


def _format_proposals(risk: Risk) -> Message:
    return join_lines(
        Message("workbook.proposal", option=treatment.option, action=treatment.action) for treatment in risk.treatments
    )


ID_COLUMN = SheetColumn("ID", 12, lambda risk: risk.id)
TITLE_COLUMN = SheetColumn("Risk", 28, lambda risk: risk.title, "title")
LEVEL_COLUMN = SheetColumn("Level", 10, lambda risk: risk.level or Message("workbook.unrated"))
OVERRIDE_COLUMNS = (
    _make_decision_column("Likelihood override", 13, "likelihood_override", "likelihood"),
    _make_decision_column("Consequence override", 16, "consequence_override", "consequence"),
)
COLUMNS = (
    ID_COLUMN,
    TITLE_COLUMN,
    LEVEL_COLUMN,
    SheetColumn("Status", 22, _format_status, "closed", "status"),
    SheetColumn("Event", 48, lambda risk: risk.event, "event"),
    SheetColumn("Owner", 18, lambda risk: risk.owner, "owner", is_input=True),
    _make_decision_column("Treatment", 22, "treatment", "treatment"),
    _make_decision_column("Plan", 36, "plan"),
    _make_decision_column("Due date", 12, "due", "date"),
    _make_decision_column("Residual level", 11, "residual_level", "level"),
    _make_decision_column("Accepted by", 18, "accepted_by"),
    _make_decision_column("Accepted on", 14, "accepted_on", "date"),
    _make_decision_column("Review date", 14, "review_date", "date"),
    SheetColumn("Acceptance status", 22, _format_acceptance),
    _make_decision_column("Notes", 30, "notes"),
    SheetColumn("Likelihood", 13, lambda risk: risk.assessed.likelihood, "likelihood", "likelihood"),
    SheetColumn("Consequence", 16, lambda risk: risk.assessed.consequence, "consequence", "consequence"),
    *OVERRIDE_COLUMNS,
    _make_decision_column("Override reason", 30, "override_reason"),
    SheetColumn("Cause", 44, lambda risk: risk.cause, "cause"),
    SheetColumn("Effect", 40, lambda risk: risk.effect, "effect"),
    SheetColumn("Affected", 24, _format_affected_groups),
    SheetColumn("Evidence", 24, _format_finding_ids),
    SheetColumn("Basis of the likelihood", 36, lambda risk: risk.likelihood_reason),
    SheetColumn("Evaluation", 30, _format_response),
    SheetColumn("Proposals", 130, _format_proposals),
)
