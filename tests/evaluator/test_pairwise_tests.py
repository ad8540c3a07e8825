"""Invariants of the pairwise tests, on arbitrary counts."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from square_ai.evaluator.pairwise_tests import PairwiseTests
from square_ai.settings import CriterionLimits
from square_ai.stats.group_estimates import GroupEstimates

LIMITS = CriterionLimits(max=0.1, max_ratio=1.5)
GROUP_COUNTS = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 5000)).filter(any), min_size=2, max_size=5)
"""The (event count, non-event count) of each group."""


def build_tests(group_counts):
    event_counts, non_event_counts = np.array(group_counts).T
    row_counts = event_counts + non_event_counts
    sizes = row_counts.astype(float)
    estimates = GroupEstimates(event_counts / row_counts, row_counts, weight_sum=sizes, effective_size=sizes)
    return PairwiseTests(estimates, LIMITS, min_group_size=5, group_count=len(group_counts))


@given(GROUP_COUNTS)
def test_failing_pair_violates_criterion_and_passing_pair_does_not(group_counts):
    tests = build_tests(group_counts)
    assert tests.violates_criterion[tests.is_failing].all()
    assert not tests.violates_criterion[tests.is_passing].any()


@given(GROUP_COUNTS)
def test_swapping_event_and_non_event_transposes_verdicts(group_counts):
    tests = build_tests(group_counts)
    swapped_tests = build_tests([counts[::-1] for counts in group_counts])
    assert np.array_equal(swapped_tests.is_failing, tests.is_failing.T)
    assert np.array_equal(swapped_tests.is_passing, tests.is_passing.T)
