"""The column layout of entry sums, and the merging of entries."""

from collections import Counter
from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from square_ai.summaries.grouped_counts import (
    CONSTANT_VARIABLE,
    IDENTITY_SCALING,
    UNKNOWN,
    CountEntries,
    GroupedCounts,
    SumColumn,
    list_moments,
)
from square_ai.tasks import TASKS_BY_NAME


def test_entry_sums_hold_each_moment_at_its_index():
    person_count, weight = 11, 7
    values = {CONSTANT_VARIABLE: 1, "label": 2, "prediction": 3}
    moment_sums = [np.prod([weight * values[name] for name in moment]) for moment in list_moments(values)]
    counts = GroupedCounts(
        attributes=(),
        levels=(),
        classes=(),
        task=TASKS_BY_NAME["regression"],
        group_codes=np.zeros((1, 0), dtype=int),
        label_codes=None,
        prediction_codes=None,
        row_counts=np.array([13]),
        variable_scalings=dict.fromkeys(values, IDENTITY_SCALING),
        weighted_sums=np.array([[person_count, *moment_sums]], dtype=float),
    )
    (sums,) = counts.entry_sums
    assert {column: sums[column] for column in SumColumn} == {
        SumColumn.ROW_COUNT: 13,
        SumColumn.WEIGHT: weight,
        SumColumn.SQUARED_WEIGHT: weight**2,
        SumColumn.PERSON_COUNT: person_count,
    }
    for name, value in values.items():
        assert sums[counts.get_first_moment_index(name)] == weight * value
    for name, other_name in product(values, repeat=2):
        assert sums[counts.get_second_moment_index(name, other_name)] == weight**2 * values[name] * values[other_name]


@given(st.lists(st.tuples(st.integers(UNKNOWN, 8), st.integers(UNKNOWN, 1), st.integers(0, 5)), min_size=1))
def test_merge_equal_codes_returns_sorted_nonempty_totals(entries):
    expected_counts = Counter()
    for group, label, row_count in entries:
        expected_counts[group, label] += row_count
    expected_entries = sorted((*codes, row_count) for codes, row_count in expected_counts.items() if row_count)

    groups, labels, row_counts = np.array(entries).T
    sums = row_counts[:, np.newaxis].astype(float)
    merged = CountEntries({"group": groups, "label": labels}, sums).merge_equal_codes()
    merged_row_counts = merged.sums[:, SumColumn.ROW_COUNT]
    assert list(zip(merged.codes["group"], merged.codes["label"], merged_row_counts, strict=True)) == expected_entries
