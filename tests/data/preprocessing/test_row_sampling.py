"""The row sample is determined by the values and the seed alone."""

from contextlib import contextmanager

import pandas as pd
import pytest

from square_ai.data import open_datasets
from square_ai.data.preprocessing import row_sampling
from square_ai.data.preprocessing.row_sampling import sample_rows
from square_ai.settings import AuditRequest, Settings


@contextmanager
def open_single_column(values):
    """Yield a data set whose only column has `values` and the alias `c0`."""
    request = AuditRequest(Settings(data={"t": {}}), frames={"t": pd.DataFrame({"x": values})})
    with open_datasets(request) as collection:
        yield collection.datasets["t"]


@pytest.mark.parametrize("repeated_count", [0, 100])
def test_duplicate_candidates_do_not_change_sample(repeated_count):
    with open_single_column(list(range(1000)) + list(range(repeated_count)) * 3) as dataset:
        candidates = None
        if repeated_count:
            candidates = f"(SELECT * FROM {dataset.filtered_relation} WHERE c0 < {repeated_count + 50})"
        expected_sample = sample_rows(dataset, {"x": "c0"}, size=200, seed=3)
        sample = sample_rows(dataset, {"x": "c0"}, size=200, seed=3, duplicate_candidates=candidates)
    assert sample["x"].tolist() == expected_sample["x"].tolist()
    assert len(sample["x"]) == 200


def test_sample_larger_than_table_contains_every_copy_of_each_row(monkeypatch):
    monkeypatch.setattr(row_sampling, "_COPIES_PER_CHUNK", 4)
    values = [value for value in range(10) for _ in range(value)]
    with open_single_column(values) as dataset:
        assert sorted(sample_rows(dataset, {"x": "c0"}, size=100)["x"]) == values
