"""The tests of association agree with SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import chi2_contingency

from square_ai.stats.contingency_tables import compute_chi_squared_p_value, compute_yates_p_value

CELL_COUNTS = st.integers(1, 200)


@given(arrays(np.int64, st.tuples(st.integers(1, 4), st.integers(1, 4)), elements=CELL_COUNTS))
def test_chi_squared_p_value_matches_scipy(table):
    assert compute_chi_squared_p_value(table) == pytest.approx(chi2_contingency(table, correction=False).pvalue)


@given(st.tuples(CELL_COUNTS, CELL_COUNTS), st.tuples(CELL_COUNTS, CELL_COUNTS))
def test_yates_p_value_matches_scipy(sample, other_sample):
    p_value = compute_yates_p_value(
        event_count=sample[0],
        row_count=sum(sample),
        other_event_count=other_sample[0],
        other_row_count=sum(other_sample),
    )
    assert p_value == pytest.approx(chi2_contingency([sample, other_sample]).pvalue)


def test_yates_p_value_with_empty_other_sample_is_one():
    assert compute_yates_p_value(event_count=5, row_count=20, other_event_count=0, other_row_count=0) == 1
