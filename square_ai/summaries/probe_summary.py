"""The base class of the summaries that probes produce, and the event counts that they share."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.records.measurement import SamplingInfo
from square_ai.summaries.summary import Summary


@dataclass(frozen=True)
class EventCounts:
    """The numerator and denominator of a rate, both as unweighted row counts."""

    name: str
    """The group, attribute or feature that the counts belong to; empty for overall counts."""
    event_count: int
    row_count: int
    weight_sums: tuple[tuple[float, float], tuple[float, float]] | None = None
    """(Σw, Σw²) of the rows with the event, then of the other rows. None without weights or repeated IDs."""


EMPTY_EVENT_COUNTS = EventCounts("", 0, 0)


@dataclass(frozen=True, kw_only=True)
class ProbeSummary(Summary):
    """Estimates from sampled rows or model calls, with the qualifications that limit them."""

    is_model_estimate = True

    undefined_reason: Message | None = None
    """Why nothing could be estimated. If it is set, the estimates keep their empty defaults."""
    sampling: SamplingInfo | None = None
    assumptions: tuple[Message, ...] = ()
    coverage_warnings: tuple[Message, ...] = ()
    """Sentences on the rows or groups that the estimates omit. The true value may then be higher by any amount."""
    model_mismatch_warning: Message | None = None
    """A sentence on why the probed model may not be the audited one. No confidence interval is valid then."""

    @property
    def max_value(self) -> float:
        """The upper bound of the estimates."""
        return 1.0
