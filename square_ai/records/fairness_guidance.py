"""Guidance on choosing among the fairness notions."""

from square_ai.messages import Message
from square_ai.records.measure_metadata import Bias, NotionScope
from square_ai.records.message_codes import MessageRecord
from square_ai.settings import FrozenModel


class NotionProfile(FrozenModel):
    measure: str
    scope: NotionScope
    bias: Bias
    """Whether satisfying the notion preserves or transforms a bias in the labels."""


class NotionRecommendation(MessageRecord):
    measures: tuple[str, ...]
    reasons: tuple[Message, ...]


class NotionConflict(MessageRecord):
    """Fairness notions that cannot all be satisfied on this data."""

    dataset: str
    attributes: tuple[str, ...]
    measures: tuple[str, ...]
    statement: Message


class FairnessGuidance(FrozenModel):
    notions: tuple[NotionProfile, ...]
    recommendation: NotionRecommendation | None
    """Null until the `context` is declared."""
    conflicts: tuple[NotionConflict, ...]
