"""The descriptive fields of a risk."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records import GroupName, Treatment


@dataclass(frozen=True)
class RiskDescription:
    """What `harm_catalog` and `unequal_treatment` contribute to a `Risk`."""

    title: Message
    cause: Message
    effect: Message
    treatments: tuple[Treatment, ...]
    """In the recommended order."""
    affected_groups: tuple[GroupName, ...] = ()
