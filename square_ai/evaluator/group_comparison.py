"""The pairwise tests of one fairness notion on one attribute or intersection, across all of the notion's rates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from square_ai.evaluator.group_pair import GroupPair
from square_ai.evaluator.pairwise_tests import PairwiseTests
from square_ai.measures.disparity import MAX_PAIRWISE_GROUP_COUNT, find_comparable_groups
from square_ai.records import GroupName
from square_ai.settings import CriterionLimits
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import UNKNOWN, BoolArray, FloatArray, GroupOutcomes, IntArray
from square_ai.summaries.rate_definitions import RateDefinition, is_higher_worse


@dataclass(frozen=True, eq=False)
class RateComparison:
    """The pairwise tests of one rate."""

    outcomes: GroupOutcomes
    rate: RateDefinition
    estimates: GroupEstimates
    """Of every group of `outcomes`, and last of the unknown group."""
    group_indices: IntArray
    """The index in `outcomes` of each row and column of `tests`."""
    tests: PairwiseTests

    @property
    def is_publishable(self) -> BoolArray:
        """A matrix like those of `tests`, True where neither group's outcomes are suppressed."""
        is_shown = self.outcomes.shown[self.group_indices]
        return np.outer(is_shown, is_shown)

    def get_pair(self, row: int, column: int) -> GroupPair:
        """Return the pair that element [`row`, `column`] of `tests` refers to."""
        return GroupPair(self.outcomes, self.rate, self.group_indices[row], self.group_indices[column])

    def find_largest_failing_pairs(self) -> list[GroupPair]:
        """Return the publishable failing pairs that no other exceeds in both gap and ratio, by descending gap."""
        rows, columns = np.nonzero(self.tests.is_failing & self.is_publishable)
        gaps, ratios = self.tests.differences[rows, columns], self.tests.ratios[rows, columns]
        order = np.lexsort((-ratios, -gaps))
        max_preceding_ratios = np.maximum.accumulate(np.append(0, ratios[order]))[:-1]
        pareto_front = order[ratios[order] > max_preceding_ratios]
        return [self.get_pair(rows[index], columns[index]) for index in pareto_front]

    def list_disadvantaged_groups(self) -> list[int]:
        """Return the indices of the publishable groups that are worse off in a failing pair, as far as is known."""
        higher_is_worse = is_higher_worse(self.rate, self.outcomes.grouped_counts)
        if higher_is_worse is None:
            return []
        is_disadvantaged = self.tests.is_failing.any(axis=1 if higher_is_worse else 0)
        return [index for index in self.group_indices[is_disadvantaged].tolist() if self.outcomes.shown[index]]

    def has_unknown_group_disparity(self) -> bool:
        """Return True if the rows of unknown group, taken as one more group, would fail against a tested group."""
        if not self.estimates.effective_size[UNKNOWN]:
            return False
        tests = replace(
            self.tests,
            group_estimates=self.estimates[[*self.group_indices, UNKNOWN]],
            group_count=self.tests.group_count + 1,
        )
        return bool(tests.is_failing[UNKNOWN].any() or tests.is_failing[:, UNKNOWN].any())


class GroupComparison:
    """The tests of `limits` on each of `rates` between the groups of `outcomes`.

    Attributes:
        is_judged: A mask over the groups of `outcomes`, False for those that are exempt.
        rate_comparisons: One for each of `rates`, in that order.
    """

    def __init__(self, outcomes: GroupOutcomes, rates: Sequence[RateDefinition], limits: CriterionLimits) -> None:
        self.outcomes = outcomes
        self.is_judged = np.ones(len(outcomes.shown), dtype=bool)
        self.is_judged[list(outcomes.exemption_reasons)] = False
        self.rate_comparisons = [self._compare_rate(rate, limits, rate_count=len(rates)) for rate in rates]

    def _compare_rate(self, rate: RateDefinition, limits: CriterionLimits, rate_count: int) -> RateComparison:
        """Test the judged groups that have a value of `rate`, or the `MAX_PAIRWISE_GROUP_COUNT` largest of them."""
        estimates = rate.estimate_by_group(self.outcomes)
        comparable_indices = find_comparable_groups(self.outcomes, rate)
        judged_indices = comparable_indices[self.is_judged[comparable_indices]]
        largest_first = np.argsort(-estimates.row_count[judged_indices], kind="stable")
        tested_indices = judged_indices[largest_first[:MAX_PAIRWISE_GROUP_COUNT]]
        tests = PairwiseTests(
            group_estimates=estimates[tested_indices],
            limits=limits,
            min_group_size=self.outcomes.min_group_size,
            group_count=len(comparable_indices),
            rate_count=rate_count,
        )
        return RateComparison(self.outcomes, rate, estimates, tested_indices, tests)

    @property
    def has_failing_pair(self) -> bool:
        return any(comparison.tests.is_failing.any() for comparison in self.rate_comparisons)

    @property
    def violates_criterion(self) -> bool:
        """True if the point estimates of some pair violate the limits."""
        return any(comparison.tests.violates_criterion.any() for comparison in self.rate_comparisons)

    @property
    def is_undersized(self) -> BoolArray:
        """A mask of the judged groups for which some rate is undefined or has too few rows to decide a verdict."""
        row_counts_by_rate = [
            np.where(comparison.estimates.effective_size > 0, comparison.estimates.row_count, 0)
            for comparison in self.rate_comparisons
        ]
        min_row_counts = np.min(row_counts_by_rate, axis=0)[:UNKNOWN]
        has_insufficient_rows = (min_row_counts < self.outcomes.min_group_size) | ~self.outcomes.is_compared
        return np.asarray(self.is_judged & has_insufficient_rows)

    def find_primary_pair(self) -> GroupPair | None:
        """Return the pair that a finding describes, or None if no rate has two tested groups.

        It is the most significant failing pair, or else the most significant violation, or else the widest gap.
        """
        comparisons = self.rate_comparisons
        return (
            _find_top_pair(comparisons, lambda tests: tests.is_failing, _get_standardized_differences)
            or _find_top_pair(comparisons, lambda tests: tests.violates_criterion, _get_standardized_differences)
            or _find_top_pair(comparisons, lambda tests: tests.differences >= 0, lambda tests: tests.differences)
        )

    def find_undecided_significant_pair(self) -> GroupPair | None:
        """Return the most significant pair that has enough rows, differs significantly and does not pass, if any."""

        def is_candidate(tests: PairwiseTests) -> BoolArray:
            return tests.has_enough_rows & ~tests.is_passing & (tests.difference_lower_bounds > 0)

        return _find_top_pair(self.rate_comparisons, is_candidate, _get_standardized_differences)

    def find_widest_failing_pairs(self) -> list[GroupPair]:
        """Return, for each rate that fails, the failing pair whose gap has the highest lower confidence bound."""
        pairs = (
            _find_top_pair([comparison], lambda tests: tests.is_failing, lambda tests: tests.difference_lower_bounds)
            for comparison in self.rate_comparisons
        )
        return [pair for pair in pairs if pair]

    def find_largest_failing_pairs(self) -> list[GroupPair]:
        """Return, for each rate, the publishable failing pairs that no other exceeds in both gap and ratio."""
        return [pair for comparison in self.rate_comparisons for pair in comparison.find_largest_failing_pairs()]

    def list_disadvantaged_groups(self, primary_pair: GroupPair) -> tuple[GroupName, ...]:
        """Return the groups that are worse off in a failing pair, starting with that of `primary_pair`.

        The result is empty if it is unknown which group of `primary_pair` is worse off.
        """
        if primary_pair.worse_off_index is None:
            return ()
        indices = [primary_pair.worse_off_index]
        for comparison in self.rate_comparisons:
            indices += comparison.list_disadvantaged_groups()
        return tuple(self.outcomes.grouping.get_group_name(index) for index in dict.fromkeys(indices))

    def find_equivalent_groups(self) -> list[int]:
        """Return the indices of groups among which every pair passes in every rate, chosen greedily by size.

        A group that passes against no other group is omitted.
        """
        group_count = len(self.is_judged)
        passes_every_rate = np.ones((group_count, group_count), dtype=bool)
        for comparison in self.rate_comparisons:
            passes_rate = np.zeros_like(passes_every_rate)
            passes_rate[np.ix_(comparison.group_indices, comparison.group_indices)] = comparison.tests.is_passing
            passes_every_rate &= passes_rate

        equivalent_indices: list[int] = []
        for index in np.argsort(-self.outcomes.grouping.group_sizes, kind="stable").tolist():
            # The count includes the group itself.
            has_passing_pair = passes_every_rate[index].sum() > 1
            if has_passing_pair and passes_every_rate[index, equivalent_indices].all():
                equivalent_indices.append(index)
        return equivalent_indices

    def is_robust_to_unknown_rows(self) -> bool:
        """Return True if every pair would pass, whichever groups the rows of unknown group belong to."""
        return all(
            comparison.tests.is_robust_to_rows(comparison.estimates[UNKNOWN:]) for comparison in self.rate_comparisons
        )

    def has_unknown_group_disparity(self) -> bool:
        """Return True if the rows of unknown group, taken as one more group, would fail in some rate."""
        return any(comparison.has_unknown_group_disparity() for comparison in self.rate_comparisons)


def _get_standardized_differences(tests: PairwiseTests) -> FloatArray:
    return tests.standardized_differences


def _find_top_pair(
    comparisons: Sequence[RateComparison],
    is_candidate: Callable[[PairwiseTests], BoolArray],
    get_scores: Callable[[PairwiseTests], FloatArray],
) -> GroupPair | None:
    """Return the candidate pair with the highest score in any of `comparisons`, or None if there is no candidate.

    Whatever the score, pairs with enough rows to decide a verdict rank first, and among those the publishable ones.
    """
    top_pair, top_priority = None, None
    for comparison in comparisons:
        rows, columns = np.nonzero(is_candidate(comparison.tests))
        if not len(rows):
            continue
        has_enough_rows = comparison.tests.has_enough_rows[rows, columns]
        is_publishable = comparison.is_publishable[rows, columns]
        scores = get_scores(comparison.tests)[rows, columns]
        index = np.lexsort((scores, is_publishable, has_enough_rows))[-1]
        priority = (has_enough_rows[index], is_publishable[index], scores[index])
        if top_priority is None or priority > top_priority:
            top_pair, top_priority = comparison.get_pair(rows[index], columns[index]), priority
    return top_pair
