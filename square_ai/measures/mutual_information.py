"""The mutual information between the group and the outcome: the value of the `mutual_information` method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from square_ai.records import MeasurementPart
from square_ai.summaries import UNKNOWN, GroupOutcomes
from square_ai.summaries.grouped_counts import CountEntries, SumColumn
from square_ai.summaries.rate_definitions import RateDefinition


class _IndependenceCriterion(NamedTuple):
    """States that the variable `outcome` is independent of the group, given the variables `conditions`."""

    outcome: str
    conditions: tuple[str, ...]


_CRITERIA_BY_RATE_KINDS = {
    frozenset({"selection"}): _IndependenceCriterion("prediction", ()),
    frozenset({"tpr", "fpr"}): _IndependenceCriterion("prediction", ("label",)),
    frozenset({"ppv", "npv"}): _IndependenceCriterion("label", ("prediction",)),
}
"""Independence, separation and sufficiency."""


def compute_mutual_information(
    outcomes: GroupOutcomes, rates: Sequence[RateDefinition], parts: Sequence[MeasurementPart]
) -> float:
    """Return the mutual information, in bits, for the fairness notion that compares `rates`.

    For independence, separation and sufficiency it is computed from the joint distribution over all classes. For any
    other notion it is the mean of `parts`, which hold each rate's mutual information, weighted by the rates'
    denominators.
    """
    criterion = _CRITERIA_BY_RATE_KINDS.get(frozenset(rate.kind for rate in rates))
    if criterion is not None:
        return _compute_conditional_information(outcomes, criterion)
    weights = [rate.estimate_by_group(outcomes).weight_sum[:UNKNOWN][outcomes.is_compared].sum() for rate in rates]
    return float(np.average([part.value or 0 for part in parts], weights=weights))


def _compute_conditional_information(outcomes: GroupOutcomes, criterion: _IndependenceCriterion) -> float:
    """Return I(group; outcome | conditions) in bits, over the compared groups' rows that have all these variables."""
    outcome, conditions = criterion
    codes = outcomes.entries.codes
    is_complete = np.all([codes[name] != UNKNOWN for name in (outcome, *conditions)], axis=0)
    is_compared = np.append(outcomes.is_compared, False)[codes["group"]]
    entries = outcomes.entries.select_entries(is_complete & is_compared)
    information = (
        _compute_joint_entropy(entries, "group", *conditions)
        + _compute_joint_entropy(entries, outcome, *conditions)
        - _compute_joint_entropy(entries, "group", outcome, *conditions)
        - _compute_joint_entropy(entries, *conditions)
    )
    return max(information, 0)


def _compute_joint_entropy(entries: CountEntries, *variables: str) -> float:
    """Return the weighted joint entropy of `variables` in bits, which is 0 if there are none."""
    if not variables:
        return 0
    marginal = CountEntries({name: entries.codes[name] for name in variables}, entries.sums).merge_equal_codes()
    weights = marginal.sums[:, SumColumn.WEIGHT]
    return float(entr(weights / weights.sum()).sum() / np.log(2))
