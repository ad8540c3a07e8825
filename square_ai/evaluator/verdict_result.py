"""The result of judging one measurement against one criterion."""

from dataclasses import KW_ONLY, dataclass

from square_ai.messages import Message
from square_ai.records import Disparity, GroupName, Verdict


@dataclass(frozen=True)
class VerdictResult:
    """A verdict with its evidence. `finding_builder` copies the fields to those of a `Finding`."""

    verdict: Verdict
    statement: Message
    _: KW_ONLY
    violates_criterion: bool = False
    """True if the point estimate violates the criterion, whatever the verdict."""
    notes: tuple[Message, ...] = ()
    affected_groups: tuple[GroupName, ...] = ()
    disparity: Disparity | None = None
    """The disparity that `statement` describes."""
    largest_disparities: tuple[Disparity, ...] = ()
    """The failing pairs that no other exceeds in both gap and ratio."""
    required_row_count: int | None = None
    """About how many more rows would make an inconclusive verdict conclusive."""


def make_not_assessed_result(reason: Message | None) -> VerdictResult:
    """Return the verdict "not_assessed". `reason` is a lower-case clause that completes its statement."""
    return VerdictResult("not_assessed", Message("findings.not_assessed", reason=reason))
