"""The ranges of chart axes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from square_ai.reports.chart_axes import make_numeric_axis, make_rate_axis


@pytest.mark.parametrize("seed", range(20))
def test_numeric_axis_fits_values_of_any_magnitude(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(0, 5), 1, rng.integers(1, 5)) * 10.0 ** rng.integers(-6, 9)
    axis = make_numeric_axis(values)
    assert axis.low <= values.min() <= values.max() <= axis.high
    assert len(values) == 1 or np.ptp(values) >= (axis.high - axis.low) / 3


@given(st.lists(st.integers(0, 1000).map(lambda permille: permille / 1000)))
def test_rate_axis_contains_rates_and_has_ticks_at_whole_tenths(rates):
    axis = make_rate_axis(rates)
    assert 0 <= axis.low < axis.high <= 1
    assert all(axis.low <= rate <= axis.high for rate in rates)
    assert axis.ticks == pytest.approx([round(tick, 1) for tick in axis.ticks])
