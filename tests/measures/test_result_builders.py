"""The constructors of results, and the combination of parts into a result."""

from hypothesis import given
from hypothesis import strategies as st

from square_ai.measures import proportion, share, undefined
from square_ai.measures.measurement_parts import combine_parts_by_max
from square_ai.records import MeasurementPart

ROW_COUNTS = st.integers(min_value=0, max_value=10**6)
UNIT_VALUES = st.floats(min_value=0, max_value=1)


def make_part(value, interval=None, reason=None):
    return MeasurementPart(name="part", title="Part", value=value, interval=interval, reason=reason)


@given(event_count=ROW_COUNTS, non_event_count=ROW_COUNTS.filter(bool))
def test_proportion_interval_contains_value_within_unit_range(event_count, non_event_count):
    result = proportion(event_count, event_count + non_event_count)
    lower_bound, upper_bound = result.interval
    assert 0 <= lower_bound <= result.value < upper_bound <= 1
    assert (result.numerator, result.denominator) == (event_count, event_count + non_event_count)


def test_proportion_of_effective_sizes_has_no_counts():
    result = proportion(events=1.5, over=6.0)
    assert (result.value, result.numerator, result.denominator) == (0.25, None, None)


def test_proportion_without_rows_has_default_reason():
    result = proportion(0, 0)
    assert (result.value, result.reason.code) == (None, "measures.empty_denominator")


def test_public_builders_accept_plain_string_as_reason():
    reason = "nobody applied"
    results = [undefined(reason=reason), share(0, 0, if_empty=reason), proportion(0, 0, if_empty=reason)]
    assert [(result.value, result.reason) for result in results] == [(None, reason)] * 3


@given(st.lists(st.tuples(UNIT_VALUES, UNIT_VALUES, UNIT_VALUES).map(sorted), min_size=1))
def test_combined_interval_contains_maximum_of_parts(estimates):
    parts = [make_part(value, (lower_bound, upper_bound)) for lower_bound, value, upper_bound in estimates]
    result = combine_parts_by_max([make_part(None, reason="undefined"), *parts])
    lower_bound, upper_bound = result.interval
    assert result.value == max(part.value for part in parts)
    assert lower_bound <= result.value <= upper_bound
    assert result.reason is None


def test_combined_result_has_no_interval_if_defined_part_has_none():
    result = combine_parts_by_max([make_part(0.5, (0.4, 0.6)), make_part(0.1)])
    assert (result.value, result.interval) == (0.5, None)


def test_combined_result_of_undefined_parts_has_first_reason():
    result = combine_parts_by_max([make_part(None, reason="first"), make_part(None, reason="second")])
    assert (result.value, result.reason) == (None, "first")
