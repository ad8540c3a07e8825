"""What became of a planned check. A check that could not run is a value like any other."""

from dataclasses import dataclass
from enum import Enum, auto

from square_ai.evaluator.check_plan import PlannedCheck
from square_ai.evaluator.verdict_result import VerdictResult
from square_ai.messages import Message
from square_ai.records import Measurement
from square_ai.summaries.missing_input import MissingInput


@dataclass(frozen=True)
class JudgedCheck:
    """The check was applied to `measurement`. A check that covers several measurements has an outcome for each."""

    check: PlannedCheck
    measurement: Measurement
    """Without the exempt groups, unless the verdict comes from pairwise tests."""
    result: VerdictResult


@dataclass(frozen=True)
class NonFailingIntersection:
    """The check compared the rates of an intersection's groups, and found no failure.

    It gets no other verdict, because most groups of an intersection are too small ever to pass.
    """

    check: PlannedCheck
    measurement: Measurement


class SkipCause(Enum):
    NOT_MEASURED = auto()
    """The measure did not run on the data set."""
    TRAINING_DATASET = auto()
    """The measure concerns the model and ran on its training set, where it is not judged."""
    NO_MATCHING_MEASUREMENT = auto()
    """The measure ran on the data set, but only outside the scope of the check."""
    SUPERSEDED = auto()
    """Another criterion took precedence for the measurements that the check covers."""


@dataclass(frozen=True)
class SkippedCheck:
    """The check was applied to no measurement."""

    check: PlannedCheck
    cause: SkipCause
    missing_inputs: tuple[MissingInput, ...] = ()
    """For `NOT_MEASURED`: what the measure's analyzer lacked. Empty if the analyzer ran."""
    measured_attributes: tuple[tuple[str, ...], ...] = ()
    """For `NO_MATCHING_MEASUREMENT`: the attributes of the measurements that exist."""


@dataclass(frozen=True)
class UnassessedCheck:
    """The settings imply the check, and it could not run in full."""

    check: PlannedCheck
    reason: Message


CheckOutcome = JudgedCheck | NonFailingIntersection | SkippedCheck | UnassessedCheck
