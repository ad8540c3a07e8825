"""Both rank statistics give scikit-learn's AUC."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from square_ai.stats.rank_statistics import compute_placement_values, count_concordant_pairs


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(1, 50)), min_size=1, max_size=8))
def test_auc_from_rank_statistics_matches_scikit_learn(counts_by_score):
    negatives, positives = np.transpose(counts_by_score)
    score_count = len(counts_by_score)
    expected_auc = roc_auc_score(
        y_true=np.repeat([0, 1], score_count),
        y_score=np.tile(np.arange(score_count), 2),
        sample_weight=np.concatenate([negatives, positives]),
    )
    pair_count = positives.sum() * negatives.sum()
    assert count_concordant_pairs(positives, negatives) / pair_count == pytest.approx(expected_auc)
    assert np.average(compute_placement_values(negatives), weights=positives) == pytest.approx(expected_auc)
