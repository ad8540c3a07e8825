"""Analyzers share their passes over the data, and a measurement on a row sample declares it."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import get_measurement

import square_ai
from square_ai.data.backends.duckdb_backend import DuckDBEngine

SAMPLED_MEASURE_IDS = {
    "accuracy.outliers",
    "relevance.feature",
    "relevance.label_leak",
    "similarity.sample",
    "similarity.tightness",
    "similarity.independency",
    "similarity.shift",
}


def make_wide_table(column_pair_count, seed, row_count=200):
    """Return a table with `column_pair_count` numeric and as many text columns, and 5 duplicate rows."""
    rng = np.random.default_rng(seed)
    columns = {"g": rng.choice(["a", "b"], row_count), "y": rng.integers(0, 2, row_count)}
    for index in range(column_pair_count):
        columns[f"number_{index}"] = np.where(rng.random(row_count) < 0.05, np.nan, rng.normal(size=row_count))
        columns[f"word_{index}"] = rng.choice([f"p{index}", f"q{index}", "?"], row_count)
    table = pd.DataFrame(columns)
    return pd.concat([table, table.head(5)])


def audit_wide_tables(column_pair_count):
    """Audit two tables with constraints on every column. Their duplicate and shared rows trigger every pass."""
    column_settings, rules = {}, []
    for index in range(column_pair_count):
        column_settings[f"number_{index}"] = {"min": -index, "decimals": index}
        column_settings[f"word_{index}"] = {"values": [f"p{index}"], "format": f".{index}"}
        rules.append(f"number_{index} > 0 OR word_{index} = 'p{index}'")
    training_table = make_wide_table(column_pair_count, seed=0)
    test_table = pd.concat([make_wide_table(column_pair_count, seed=1), training_table.head(5)])
    tables = {"train": training_table, "test": test_table}
    return square_ai.evaluate(tables, label="y", sensitive=["g"], columns=column_settings, rules=rules)


def compute_measurements(data, **parameters):
    families = ["accuracy", "relevance", "similarity", "completeness", "consistency"]
    return square_ai.evaluate(data, label="y", parameters=parameters, only=families).measurements


@pytest.fixture(scope="module")
def tables():
    return {"train": make_wide_table(2, seed=0, row_count=1000), "test": make_wide_table(2, seed=1, row_count=1000)}


def test_pass_count_is_independent_of_column_and_rule_count(monkeypatch):
    pass_counts = []
    register_arrow_table = DuckDBEngine.register_arrow_table

    class PassCountingTable:
        """Counts the requests for an Arrow stream, of which the engine makes one in each pass."""

        def __init__(self, table):
            self.table = table

        def __arrow_c_stream__(self, requested_schema=None):
            pass_counts[-1] += 1
            return self.table.__arrow_c_stream__()

    def register_counting_table(engine, table, names):
        return register_arrow_table(engine, PassCountingTable(table), names)

    monkeypatch.setattr(DuckDBEngine, "register_arrow_table", register_counting_table)
    for column_pair_count in (2, 12):
        pass_counts.append(0)
        evaluation = audit_wide_tables(column_pair_count)
        assert len(get_measurement(evaluation, "consistency.semantic", dataset="test").parts) == column_pair_count
    narrow_pass_count, wide_pass_count = pass_counts
    assert narrow_pass_count == wide_pass_count > 0


def test_sampled_measurement_records_sample_size_and_seed(tables):
    exact_measurements = compute_measurements(tables)
    measurements = compute_measurements(tables, sample_rows=300, sample_seed=7)
    reseeded_measurements = compute_measurements(tables, sample_rows=300, sample_seed=8)

    assert not any(measurement.sample for measurement in exact_measurements)
    recorded_samples = {
        (measurement.measure, measurement.sample.rows, measurement.sample.seed)
        for measurement in measurements
        if measurement.sample
    }
    assert recorded_samples == {(measure_id, 300, 7) for measure_id in SAMPLED_MEASURE_IDS}
    for measurement, exact_measurement in zip(measurements, exact_measurements, strict=True):
        assert measurement.sample or measurement == exact_measurement
    values = [measurement.value for measurement in measurements]
    assert values != [measurement.value for measurement in reseeded_measurements]


@pytest.mark.parametrize("has_duplicates", [True, False])
def test_sample_is_independent_of_row_order(tables, has_duplicates):
    table = tables["train"] if has_duplicates else tables["train"].drop_duplicates(["number_0", "number_1"])
    shuffled_table = table.sample(frac=1, random_state=0)
    assert compute_measurements(shuffled_table, sample_rows=100) == compute_measurements(table, sample_rows=100)
