"""Confidence intervals for rates and for differences between rates."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from square_ai.stats.array_types import FloatArray

ALPHA = 0.05
"""The significance level of every test; intervals have confidence level 1 - ALPHA."""


class Bound(Enum):
    """One end of a confidence interval. Iteration yields LOWER, then UPPER."""

    LOWER = auto()
    UPPER = auto()

    @property
    def opposite(self) -> "Bound":
        return Bound.UPPER if self is Bound.LOWER else Bound.LOWER

    def apply_margin(self, estimate: FloatArray, margin: FloatArray) -> FloatArray:
        """Return `estimate - margin` for the lower bound and `estimate + margin` for the upper."""
        return estimate - margin if self is Bound.LOWER else estimate + margin


def compute_clopper_pearson_bounds(
    event_count: ArrayLike, trial_count: ArrayLike, tail: float = ALPHA / 2
) -> tuple[FloatArray, FloatArray]:
    """Return the exact lower and upper bounds on the rate `event_count / trial_count`, element by element.

    Each bound excludes the true rate with probability at most `tail`. The counts may be fractional, as effective
    sample sizes are.
    """
    events = np.asarray(event_count, dtype=float)
    non_events = np.asarray(trial_count, dtype=float) - events
    lower_bound = np.where(events > 0, betaincinv(events, non_events + 1, tail), 0.0)
    upper_bound = np.where(non_events > 0, betaincinv(events + 1, non_events, 1 - tail), 1.0)
    return lower_bound, upper_bound


def compute_binomial_interval(event_count: float, trial_count: float) -> tuple[float, float]:
    """Return the two-sided 95% Clopper-Pearson interval of one rate."""
    lower_bound, upper_bound = compute_clopper_pearson_bounds(event_count, trial_count)
    return float(lower_bound), float(upper_bound)


@dataclass(frozen=True)
class IntervalEstimates:
    """Point estimates with their confidence bounds: three arrays of shape (..., group_count)."""

    value: FloatArray
    lower_bound: FloatArray
    upper_bound: FloatArray
    value_limits: tuple[FloatArray, FloatArray] | None = None
    """The lowest and the highest that each point estimate can be, if some are known only as ranges."""

    @classmethod
    def from_counts(cls, event_count: ArrayLike, trial_count: ArrayLike, tail: float) -> Self:
        """Return the rates `event_count / trial_count` with Clopper-Pearson bounds at error probability `tail` each."""
        lower_bound, upper_bound = compute_clopper_pearson_bounds(event_count, trial_count, tail)
        return cls(np.divide(event_count, trial_count), lower_bound, upper_bound)

    @property
    def complement(self) -> "IntervalEstimates":
        """The estimates of 1 - rate."""
        limits = None if self.value_limits is None else (1 - self.value_limits[1], 1 - self.value_limits[0])
        return IntervalEstimates(1 - self.value, 1 - self.upper_bound, 1 - self.lower_bound, limits)

    def get_value_limit(self, bound: Bound | None) -> FloatArray:
        """Return the end `bound` of each estimate's range; `value` if there are no ranges or `bound` is None."""
        if self.value_limits is None or bound is None:
            return self.value
        return self.value_limits[0] if bound is Bound.LOWER else self.value_limits[1]

    def get_margin_of_error(self, bound: Bound) -> FloatArray:
        """Return the non-negative distance from each estimate, or from the end of its range, to its `bound`."""
        limit = self.get_value_limit(bound)
        return limit - self.lower_bound if bound is Bound.LOWER else self.upper_bound - limit


def compute_pairwise_difference_bounds(
    left: IntervalEstimates, right: IntervalEstimates, bound: Bound | None, scale: float = 1
) -> FloatArray:
    """Return Newcombe's square-and-add `bound` on `left[i] - scale * right[j]` for all pairs of groups.

    If `bound` is None, return the differences of the point estimates. The result has shape
    (..., group_count, group_count), with -inf on the diagonal.
    """
    # A range is no sampling error, so it adds to the bound in full and not in quadrature.
    left_values, right_values = left.get_value_limit(bound), right.get_value_limit(bound.opposite if bound else None)
    differences: FloatArray = left_values[..., np.newaxis] - scale * right_values[..., np.newaxis, :]
    if bound is not None:
        left_margins = left.get_margin_of_error(bound)[..., np.newaxis]
        right_margins = scale * right.get_margin_of_error(bound.opposite)[..., np.newaxis, :]
        differences = bound.apply_margin(differences, np.hypot(left_margins, right_margins))
    diagonal = np.arange(differences.shape[-1])
    differences[..., diagonal, diagonal] = -np.inf
    return differences


def compute_bonferroni_tail(group_count: int, comparison_count: int = 1) -> float:
    """Return the error probability per ordered pair of groups that keeps the family-wise error rate at `ALPHA`.

    `comparison_count` is the number of rates compared between the groups. Only one order of a pair can lie on a
    criterion's limit, so the first two comparisons need no further correction.
    """
    ordered_pair_count = max(group_count * (group_count - 1), 2)
    return ALPHA / ordered_pair_count / max(comparison_count / 2, 1)
