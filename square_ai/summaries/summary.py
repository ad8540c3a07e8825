"""The base class of all summaries."""

from dataclasses import dataclass
from typing import ClassVar, Self

from square_ai.messages import Message
from square_ai.tasks import ANY_TASK, Tasks


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The input of a measure. A measure runs once on each summary of the type that it needs."""

    required_inputs: ClassVar[Message]
    """A noun phrase that names the settings and data without which no summary of this type exists."""
    is_model_estimate: ClassVar[bool] = False
    """True if it is a sample of the model's behaviour, so that its measures are estimates and not exact counts."""
    needs_model: ClassVar[bool] = False
    """True if computing it calls the `model` argument of the audit, at least under some settings."""
    supported_tasks: ClassVar[Tasks] = ANY_TASK
    """The tasks for which a summary of this type can exist."""
    revision_offset: ClassVar[int] = 0
    """Added to the revision of every measure of this type. Increment it when the same data gives another summary."""

    attributes: tuple[str, ...] = ()
    """The names of the columns that it describes; empty for the whole table."""
    is_declared: bool = False
    """True if it counts violations of a constraint from the settings, so that a default criterion may apply."""

    def exclude_exempt_groups(self) -> Self:
        """Return the summary that verdicts are based on: without exempt groups, or `self` if there are none."""
        return self
