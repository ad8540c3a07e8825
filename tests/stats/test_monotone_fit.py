"""Isotonic regression and its prediction intervals."""

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from square_ai.stats.monotone_fit import IsotonicCurve, predict_with_interval


def test_isotonic_curve_and_its_breakpoints_match_scikit_learn():
    rng = np.random.default_rng(3)
    x = rng.random(100).round(1)
    y = 1 - x + rng.normal(0, 0.3, 100)
    expected = IsotonicRegression(increasing=False).fit(x, y).predict(x)
    curve = IsotonicCurve.fit(x, y)
    breakpoint_x, breakpoint_y = np.transpose(curve.breakpoints)
    assert curve.predict(x) == pytest.approx(expected)
    assert np.interp(x, breakpoint_x, breakpoint_y) == pytest.approx(expected)


@pytest.mark.parametrize("new_x", [0.2, 0.85])
def test_prediction_interval_under_heteroscedasticity_has_nominal_coverage(new_x):
    rng = np.random.default_rng(4)

    def simulate_y(x):
        return 0.5 - 0.3 * x + (0.08 - 0.07 * x) * rng.normal(size=len(x))

    x = np.linspace(1, 0, 200)
    predictions = [predict_with_interval(x, simulate_y(x), new_x) for _ in range(40)]
    new_y = simulate_y(np.full(1000, new_x))
    is_covered = [(prediction.lower <= new_y) & (new_y <= prediction.upper) for prediction in predictions]
    assert 0.86 <= np.mean(is_covered) <= 0.95
