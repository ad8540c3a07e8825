"""Properties of the binning and the Kolmogorov-Smirnov statistic of sampled values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from square_ai.data.analyzers.distribution_shift import compute_ks_statistic
from square_ai.data.analyzers.feature_binning import MISSING_BIN, assign_bins

NUMBERS = st.integers(-20, 20).map(float)
SAMPLES = st.lists(NUMBERS, min_size=1, max_size=60)


@given(st.lists(NUMBERS | st.just(np.nan), max_size=60))
def test_numeric_bins_preserve_order_and_separate_missing_values(numbers):
    values = np.ma.masked_invalid(np.sort(numbers))
    is_missing = np.ma.getmaskarray(values)
    (bin_indices,) = assign_bins(values)
    np.testing.assert_array_equal(bin_indices == MISSING_BIN, is_missing)
    assert (np.diff(bin_indices[~is_missing]) >= 0).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # SciPy's p-value, which is not used, divides by zero.
@given(SAMPLES, SAMPLES)
def test_ks_statistic_matches_scipy(left, right):
    expected = ks_2samp(left, right, method="asymp").statistic
    assert compute_ks_statistic(np.ma.array(left), np.ma.array(right)) == pytest.approx(expected)
