"""The terms, notes and table layout that a report needs for a task."""

from dataclasses import dataclass

from square_ai.messages import EMPTY_MESSAGE, Message


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """Task-specific text and layout values. Text is plain, not HTML; an empty note is omitted."""

    statistic_name: Message
    """The generic noun for a per-group statistic, such as "rate"."""
    statistic_heading: Message
    """The plural of `statistic_name`, capitalized."""
    parity_statistic: Message
    """The statistic that statistical parity compares."""
    correctness_statistic: Message
    """The statistic that the correctness trend follows, capitalized."""
    slope_qualifier: Message = EMPTY_MESSAGE
    """Follows "The slope" if the correctness trend is not the slope of `correctness_statistic` itself."""
    intervention_heading: Message
    """The column heading for the outcome under a causal intervention."""

    suppression_note: Message
    scope_note: Message = EMPTY_MESSAGE
    error_note: Message = EMPTY_MESSAGE
    one_vs_rest_note: Message = EMPTY_MESSAGE
    unmeasured_notions_note: Message = EMPTY_MESSAGE

    max_gap_columns: int
    """The number of attributes in one table of gaps."""
    max_inline_verdict_columns: int
    """With more attributes than this, a verdict goes on its own line under the gap."""
