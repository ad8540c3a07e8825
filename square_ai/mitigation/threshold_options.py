"""The options of a trade-off frontier: thresholds selected on the tuning split, and rated on the holdout split.

`holdout_split.py` defines "confusions" and "threshold indices".
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from square_ai.measures.disparity import compute_max_disparity_interval
from square_ai.mitigation.holdout_split import DataSplit, compute_rate_estimates
from square_ai.mitigation.threshold_search import find_group_thresholds, find_shared_threshold
from square_ai.records import Interval
from square_ai.records.mitigation_plan import OperatingPoint, ThresholdOption, ThresholdStrategy
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.stats.tolerance import FLOAT_DECIMAL_COUNT
from square_ai.summaries import POSITIVE, FloatArray, GroupedCounts, IntArray
from square_ai.summaries.grouped_counts import SumColumn
from square_ai.summaries.rate_definitions import RateDefinition, is_higher_worse

SHARED_THRESHOLD: ThresholdStrategy = "one cut-off"
GROUP_THRESHOLDS: ThresholdStrategy = "a cut-off per group"
SEARCH_BY_STRATEGY: dict[ThresholdStrategy, Callable[[FloatArray, FloatArray, float], IntArray | None]] = {
    SHARED_THRESHOLD: find_shared_threshold,
    GROUP_THRESHOLDS: find_group_thresholds,
}

MAX_POSSIBLE_GAP = 1
"""As a limit on the gap between two rates, this constrains nothing."""
MIN_RETAINED_GAIN_RATIO = 0.5
"""The share of the baseline's gain over a constant prediction that a proposed option must retain."""
_GAP_LIMITS = (0.30, 0.20, 0.15, 0.10, 0.05, 0.02, 0.01)
_PUBLISHED_DECIMAL_COUNT = 3
"""With more decimals, the results at two adjacent thresholds would reveal the outcomes of the rows between them."""
_Z_SCORE_95 = 1.96


@dataclass(frozen=True)
class ThresholdTuner:
    """Finds and rates threshold options for one sensitive attribute and one fairness notion."""

    rates: Sequence[RateDefinition]
    """The rates that the notion compares. The gap is the largest difference between two groups in any of them."""
    thresholds: FloatArray
    """The candidates, in ascending order."""
    tuning_split: DataSplit
    holdout_split: DataSplit
    counts: GroupedCounts
    min_group_size: int

    @cached_property
    def baseline_threshold_indices(self) -> IntArray | None:
        """What the options are compared with: None for the recorded predictions, or else the best shared threshold.

        It is also None if there are no predictions and no threshold gives every group a defined rate.
        """
        if self.counts.prediction_codes is not None:
            return None
        return self._find_thresholds(SHARED_THRESHOLD, MAX_POSSIBLE_GAP)

    def iter_options(
        self, strategy: ThresholdStrategy, max_allowed_gap: float, *, needs_mitigation: bool
    ) -> Iterator[ThresholdOption]:
        """Yield the unconstrained optimum of `strategy`, and then the optima under ever smaller limits on the gap.

        The sequence ends at a limit that is infeasible, or whose optimum is no better than a constant prediction.
        If `needs_mitigation`, one option may be marked as proposed: the first that is within `max_allowed_gap`, at
        least halves the baseline's gap, and retains `MIN_RETAINED_GAIN_RATIO` of its gain.
        """
        baseline_gap = np.nan_to_num(self._compute_tuning_gaps(self.baseline_threshold_indices)).max()
        target_gap = min(max_allowed_gap, baseline_gap / 2)
        min_gain = max(MIN_RETAINED_GAIN_RATIO * self._compute_gain(self.baseline_threshold_indices), 0)
        smaller_limits = [limit for limit in _GAP_LIMITS if limit <= max(baseline_gap, max_allowed_gap)]

        achieved_gap = np.inf
        needs_proposal = needs_mitigation
        for gap_limit in sorted({MAX_POSSIBLE_GAP, max_allowed_gap, *smaller_limits}, reverse=True):
            if gap_limit >= achieved_gap:
                continue  # The previous option is already within this limit.
            threshold_indices = self._find_thresholds(strategy, gap_limit)
            if threshold_indices is None:
                return
            gain = self._compute_gain(threshold_indices)
            if gap_limit < MAX_POSSIBLE_GAP and gain <= 0:
                return
            achieved_gap = self._compute_tuning_gaps(threshold_indices).max()
            is_proposed = bool(needs_proposal and gain > min_gain and achieved_gap <= target_gap)
            if is_proposed:
                needs_proposal = False
            yield self._build_option(strategy, gap_limit, threshold_indices, is_proposed=is_proposed)

    def compute_operating_point(self, threshold_indices: IntArray | None) -> OperatingPoint:
        """Return the rounded results on the holdout split. The gap is None if a group has an undefined rate."""
        confusions = self.holdout_split.compute_confusions(threshold_indices)
        estimates_by_rate = compute_rate_estimates(self.rates, confusions)
        rate_values = np.array([estimates.value for estimates in estimates_by_rate])
        gap, gap_interval = None, None
        if not np.isnan(rate_values).any():
            gap = _round_for_publication(np.ptp(rate_values, axis=1).max())
            gap_interval = self._compute_gap_interval(estimates_by_rate)
        weights = confusions[..., SumColumn.WEIGHT]
        return OperatingPoint(
            gap=gap,
            gap_interval=gap_interval,
            merit=_round_for_publication(self.holdout_split.compute_objective(confusions).sum()),
            flagged=_round_for_publication(weights[..., POSITIVE].sum() / weights.sum()),
            rates=tuple(self._publish_group_rates(estimates) for estimates in estimates_by_rate),
        )

    @cached_property
    def _candidate_objectives(self) -> FloatArray:
        """On the tuning split, with shape (group, threshold)."""
        return self.tuning_split.compute_objective(self.tuning_split.compute_confusions_by_threshold())

    @cached_property
    def _candidate_rates(self) -> FloatArray:
        """On the tuning split, with shape (rate, group, threshold)."""
        return self._compute_rate_values(self.tuning_split.compute_confusions_by_threshold())

    def _find_thresholds(self, strategy: ThresholdStrategy, gap_limit: float) -> IntArray | None:
        """Return the threshold indices that are best on the tuning split; None if `gap_limit` is infeasible."""
        return SEARCH_BY_STRATEGY[strategy](self._candidate_objectives, self._candidate_rates, gap_limit)

    def _compute_rate_values(self, confusions: FloatArray) -> FloatArray:
        """Return the point estimates, with an axis for `rates` before the leading axes of `confusions`."""
        return np.array([estimates.value for estimates in compute_rate_estimates(self.rates, confusions)])

    def _compute_tuning_gaps(self, threshold_indices: IntArray | None) -> FloatArray:
        """Return the gap in each rate on the tuning split, with NaN where a group's rate is undefined."""
        rate_values = self._compute_rate_values(self.tuning_split.compute_confusions(threshold_indices))
        return np.asarray(np.ptp(rate_values, axis=1))

    def _compute_gain(self, threshold_indices: IntArray | None) -> float:
        """Return the objective on the tuning split, minus that of a constant prediction.

        A constant prediction closes most gaps, but is no mitigation.
        """
        split = self.tuning_split
        objective = split.compute_objective(split.compute_confusions(threshold_indices)).sum()
        return round(float(objective - split.constant_objective), FLOAT_DECIMAL_COUNT)

    def _compute_gap_interval(self, estimates_by_rate: list[GroupEstimates]) -> Interval:
        """Return the rounded confidence interval of the largest gap over all rates."""
        intervals = [
            compute_max_disparity_interval(estimates, self.min_group_size, len(estimates_by_rate))
            for estimates in estimates_by_rate
        ]
        lower_bound, upper_bound = np.max([interval for interval in intervals if interval is not None], axis=0)
        return _round_for_publication(lower_bound), _round_for_publication(upper_bound)

    def _publish_group_rates(self, estimates: GroupEstimates) -> tuple[float | None, ...]:
        """Return each group's rounded rate, or None if it is undefined or its denominator is below the minimum size."""
        is_publishable = (estimates.row_count >= self.min_group_size) & ~np.isnan(estimates.value)
        return tuple(
            _round_for_publication(value) if is_publishable[group_index] else None
            for group_index, value in enumerate(estimates.value)
        )

    def _build_option(
        self, strategy: ThresholdStrategy, gap_limit: float, threshold_indices: IntArray, *, is_proposed: bool
    ) -> ThresholdOption:
        """Rate `threshold_indices` on the holdout split, against the baseline."""
        holdout = self.holdout_split
        baseline_confusions = holdout.compute_confusions(self.baseline_threshold_indices)
        confusions = holdout.compute_confusions(threshold_indices)
        cost = holdout.compute_objective(baseline_confusions).sum() - holdout.compute_objective(confusions).sum()
        margin = _Z_SCORE_95 * holdout.compute_change_standard_error(self.baseline_threshold_indices, threshold_indices)
        thresholds = self.thresholds[threshold_indices].tolist()
        point = self.compute_operating_point(threshold_indices)
        return ThresholdOption(
            gap=point.gap,
            gap_interval=point.gap_interval,
            merit=point.merit,
            flagged=point.flagged,
            rates=point.rates,
            kind=strategy,
            limit=None if gap_limit == MAX_POSSIBLE_GAP else gap_limit,
            cutoffs=tuple(thresholds[:1] if strategy == SHARED_THRESHOLD else thresholds),
            cost=_round_for_publication(cost),
            cost_interval=(_round_for_publication(cost - margin), _round_for_publication(cost + margin)),
            levels_down=self._is_leveling_down(baseline_confusions, confusions),
            proposed=True if is_proposed else None,
        )

    def _is_leveling_down(self, baseline_confusions: FloatArray, confusions: FloatArray) -> bool | None:
        """Return whether the gap narrows while the worst-off group gains less than a tenth of the reduction.

        This is judged on the rate with the widest gap at the baseline. The result is None if a rate is undefined, or
        if it is unknown which direction of that rate is unfavorable.
        """
        baseline_values = self._compute_rate_values(baseline_confusions)
        new_values = self._compute_rate_values(confusions)
        if np.isnan([baseline_values, new_values]).any():
            return None
        rate_index = int(np.ptp(baseline_values, axis=1).argmax())
        rate, before, after = self.rates[rate_index], baseline_values[rate_index], new_values[rate_index]

        higher_is_worse = is_higher_worse(rate, self.counts)
        if higher_is_worse is None:
            if rate.kind == "selection":
                return None
            higher_is_worse = rate.kind == "fpr"  # The other rates count correct predictions.
        worst_group_index = before.argmax() if higher_is_worse else before.argmin()
        gains = before - after if higher_is_worse else after - before
        gap_reduction = np.ptp(before) - np.ptp(after)
        return bool(gap_reduction > 0 and gains[worst_group_index] < gap_reduction / 10)


def _round_for_publication(value: float) -> float:
    return round(float(value), _PUBLISHED_DECIMAL_COUNT) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
