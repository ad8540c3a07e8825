"""Truncation of long lists."""

from hypothesis import given
from hypothesis import strategies as st

from square_ai.reports.truncation import truncate_list

ITEMS = st.lists(st.integers(-20, 20), unique=True)
MAX_COUNTS = st.integers(0, 10)


@given(ITEMS, MAX_COUNTS)
def test_truncate_list_without_key_splits_at_max_count(items, max_count):
    truncated = truncate_list(items, max_count)
    assert list(truncated) == items[:max_count]
    assert list(truncated.rest) == items[max_count:]
    assert truncated.total_count == len(items)


@given(ITEMS, MAX_COUNTS)
def test_truncate_list_with_key_retains_lowest_in_original_order(items, max_count):
    truncated = truncate_list(items, max_count, key=abs)
    ranked_items = sorted(items, key=abs)
    assert list(truncated) == [item for item in items if item in ranked_items[:max_count]]
    assert list(truncated.rest) == ranked_items[max_count:]
