"""The text of a criterion."""

from square_ai.evaluator.criterion_scope import CriterionScope
from square_ai.evaluator.pairwise_tests import NEGLIGIBLE_GAP
from square_ai.measures import MEASURES
from square_ai.measures.fairness.group_fairness import RATES_BY_NOTION
from square_ai.messages import Message
from square_ai.settings import CriterionLimits

_PRINTED_DECIMAL_COUNT = 6
"""The precision with which the catalog prints a limit just below 1."""


def describe_criterion(
    measure_id: str,
    limits: CriterionLimits,
    scope: CriterionScope = CriterionScope.UNRESTRICTED,
    *,
    method: str | None = None,
) -> Message:
    """Return a phrase that states `limits` on the measure `measure_id`, with any `method` and `scope`."""
    if measure_id in RATES_BY_NOTION:
        description = _describe_gap_limits(limits)
    else:
        description = _describe_value_limits(limits, is_proportion=MEASURES[measure_id].range == (0, 1))
    if method:
        description = Message("criteria.limits_of_method", method=method, limits=description)
    if scope is CriterionScope.UNRESTRICTED:
        return description
    return Message(f"criteria.scope_{scope.name.lower()}", limits=description)


def _describe_gap_limits(limits: CriterionLimits) -> Message:
    if limits.max_ratio is None:
        return Message("criteria.max_gap", limit=limits.max)
    ratio_limit = Message("criteria.max_ratio", limit=limits.max_ratio, negligible_gap=NEGLIGIBLE_GAP)
    if limits.max is None:
        return ratio_limit
    gap_limit = Message("criteria.max_gap", limit=limits.max)
    return Message("criteria.gap_and_ratio", gap_limit=gap_limit, ratio_limit=ratio_limit)


def _describe_value_limits(limits: CriterionLimits, *, is_proportion: bool) -> Message:
    if is_proportion and limits.max is None and round(limits.min or 0, _PRINTED_DECIMAL_COUNT) == 1:
        return Message("criteria.exactly_one")
    if is_proportion and limits.max == 0 and limits.min is None and limits.above is None:
        return Message("criteria.exactly_zero")
    phrases = []
    if limits.min is not None:
        phrases.append(Message("criteria.at_least", limit=limits.min))
    if limits.above is not None:
        phrases.append(Message("criteria.above", limit=limits.above))
    if limits.max is not None:
        phrases.append(Message("criteria.at_most", limit=limits.max))
    return phrases[0] if len(phrases) == 1 else Message("criteria.several_limits", limits=phrases)
