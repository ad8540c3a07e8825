"""The sampling, reweighting and oversampling of training sets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from square_ai.studies.labeled_examples import LabeledExamples
from square_ai.studies.mitigation_trials import (
    compute_group_weights,
    compute_label_weights,
    compute_oversampling_counts,
)
from square_ai.studies.skewed_sampling import allocate_rows, draw_skewed_sizes, sample_group_rows
from square_ai.studies.smote import add_synthetic_rows
from square_ai.summaries import UNKNOWN

GROUP_CODES = np.array([0, 0, 0, 0, 1, 1, UNKNOWN])


def test_allocation_over_capacity_goes_to_other_groups():
    allocation = allocate_rows(100, shares=np.array([1.0, 1, 3, 1]), capacities=np.array([4, 90, 90, 0]))
    assert allocation.tolist() == [4, 24, 72, 0]


@given(st.lists(st.tuples(st.floats(1e-4, 1), st.integers(0, 500)), min_size=1, max_size=8), st.floats(0, 1))
def test_allocation_sums_to_row_count_within_capacities(groups, fill_ratio):
    shares = np.array([share for share, _ in groups])
    capacities = np.array([capacity for _, capacity in groups])
    row_count = int(fill_ratio * capacities.sum())
    allocation = allocate_rows(row_count, shares, capacities)
    assert allocation.sum() == row_count
    assert ((allocation >= 0) & (allocation <= capacities)).all()


@pytest.mark.parametrize("seed", range(20))
def test_skewed_draw_has_requested_sizes_and_distinct_rows(seed):
    rng = np.random.default_rng(seed)
    group_codes = rng.choice([UNKNOWN, 0, 1, 2, 3, 4], 500, p=rng.dirichlet(np.full(6, 2)))
    group_sizes = np.bincount(group_codes[group_codes != UNKNOWN])
    sample_sizes = draw_skewed_sizes(group_sizes, row_count=120, skew=rng.random(), rng=rng)
    row_indices = sample_group_rows(group_codes, sample_sizes, rng)
    assert len(set(row_indices)) == len(row_indices) == 120
    assert np.bincount(group_codes[row_indices], minlength=len(group_sizes)).tolist() == sample_sizes.tolist()


def test_group_weights_equalize_group_totals():
    assert compute_group_weights(GROUP_CODES).tolist() == [0.75] * 4 + [1.5] * 2 + [1]


def test_label_weights_equalize_positive_rates():
    labels = np.array([1, 1, 1, 0, 1, 0, 1])
    weights = compute_label_weights(GROUP_CODES, labels)
    for group in (0, 1):
        is_member = np.equal(GROUP_CODES, group)
        assert np.average(labels[is_member], weights=weights[is_member]) == pytest.approx(4 / 6)


def test_oversampling_fills_smallest_groups_and_at_most_doubles_total():
    assert compute_oversampling_counts(np.array([10, 4, 0])).tolist() == [0, 6, 0]
    assert compute_oversampling_counts(np.array([100, 1, 2, 3])).tolist() == [0, 36, 35, 34]


def test_synthetic_rows_interpolate_within_group_and_label():
    rng = np.random.default_rng(5)
    row_indices = np.arange(40)
    group_codes, labels = row_indices % 2, row_indices // 20
    # The integer part of `x` identifies the group and the label.
    features = pd.DataFrame({"x": 2 * group_codes + labels + rng.random(40), "c": pd.Categorical(group_codes)})
    examples = LabeledExamples(features, labels, group_codes[:, np.newaxis])
    synthetic = add_synthetic_rows(examples, group_codes, row_indices, rng).select_rows(np.arange(40, 80))
    assert (synthetic.features.x // 1).tolist() == (2 * synthetic.group_codes[:, 0] + synthetic.labels).tolist()
    assert synthetic.features.c.tolist() == group_codes.tolist()
    assert set(synthetic.features.x).isdisjoint(features.x)
