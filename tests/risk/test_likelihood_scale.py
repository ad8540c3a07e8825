"""The thresholds that convert effect sizes to likelihood grades."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from square_ai.risk.likelihood_scale import grade_defect_ratio, grade_disparity, grade_shortfall

GAPS = st.floats(0, 1)
RATIOS = st.floats(min_value=1)


@given(GAPS, GAPS, RATIOS, RATIOS)
def test_disparity_grade_is_monotonic_in_gap_and_ratio(first_gap, second_gap, first_ratio, second_ratio):
    lowest_grade = grade_disparity(min(first_gap, second_gap), min(first_ratio, second_ratio))
    highest_grade = grade_disparity(max(first_gap, second_gap), max(first_ratio, second_ratio))
    assert lowest_grade <= grade_disparity(first_gap, first_ratio) <= highest_grade


@pytest.mark.parametrize(
    ("grade_effect", "effect_size", "likelihood"),
    [(grade_disparity, 0.7 - 0.4, 5), (grade_defect_ratio, 1 - 0.8, 3), (grade_shortfall, 0.1, 4)],
)
def test_effect_size_on_threshold_gets_higher_grade(grade_effect, effect_size, likelihood):
    assert grade_effect(effect_size) == likelihood
    assert grade_effect(effect_size - 1e-9) == likelihood - 1
