"""Constructors of the results that measures return.

`undefined`, `share` and `proportion` are public. Their text parameters accept a `Message` or a plain string.
"""

import numpy as np

from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.stats.confidence_intervals import compute_binomial_interval


def undefined(reason: str) -> MeasureResult:
    """Return a result without a value. `reason` is a lower-case clause, such as "no row has a label"."""
    return MeasureResult(value=None, reason=reason)


def share(numerator: int, denominator: int, if_empty: str) -> MeasureResult:
    """Return the exact ratio of two counts, without a confidence interval.

    If `denominator` is 0, the result is undefined with the reason `if_empty`.
    """
    if not denominator:
        return undefined(if_empty)
    return MeasureResult(value=numerator / denominator, numerator=numerator, denominator=denominator)


def proportion(events: float, over: float, if_empty: str | None = None) -> MeasureResult:
    """Return the estimated rate `events / over` with its 95% Clopper-Pearson confidence interval.

    Args:
        events: The number of rows with the event.
        over: The number of rows in the denominator.
        if_empty: The reason why the result is undefined if `over` is 0. Defaults to a generic one.

    The result has a numerator and a denominator only if both arguments are integers: effective sample sizes are not
    row counts.
    """
    if not over:
        return undefined(Message("measures.empty_denominator") if if_empty is None else if_empty)
    has_integer_counts = np.issubdtype(type(events + over), np.integer)
    return MeasureResult(
        value=events / over,
        interval=compute_binomial_interval(events, over),
        numerator=events if has_integer_counts else None,
        denominator=over if has_integer_counts else None,
    )
