"""The optimized queries and macros on DuckDB, compared with direct implementations."""

import math
import re
import sys
import unicodedata
from collections import Counter
from contextlib import closing
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import square_ai
from square_ai.data.analyzers.duplicate_candidates import select_duplicate_candidates
from square_ai.data.analyzers.quantiles import QuantileCalculator
from square_ai.data.backends.duckdb_backend import DuckDBEngine
from square_ai.data.backends.duplicate_hashes import find_repeated_hashes
from square_ai.data.backends.memory_budget import MemoryBudget
from square_ai.data.backends.sql_builder import quote_literal

DISTRIBUTIONS = {
    "normal": lambda rng: rng.normal(size=5003),
    "all magnitudes": lambda rng: rng.choice([-1, 0, 1], 999) * 10.0 ** rng.uniform(-320, 308, 999),
    "narrow range": lambda rng: 1 - rng.random(2000) * 1e-9,
    "discrete with large offset": lambda rng: 1e9 + rng.integers(7, size=100),
    "ties": lambda rng: rng.integers(1, 11, 1000).astype(float),
    "single value": lambda rng: rng.random(1),
}


@pytest.fixture(scope="module")
def engine():
    with closing(DuckDBEngine(MemoryBudget(limit_bytes=10**9))) as engine:
        yield engine


@pytest.mark.parametrize("draw_values", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_quantiles_equal_order_statistics(engine, draw_values):
    values = np.sort(draw_values(np.random.default_rng(0)))
    table = engine.register_arrow_table(pa.table({"x": [None, *values[::-1]]}), ["x"])
    calculator = QuantileCalculator(engine, "c0", table.relation)
    probabilities = [Fraction(decile, 10) for decile in range(11)]
    expected_quantiles = [values[max(0, math.ceil(probability * len(values)) - 1)] for probability in probabilities]
    distinct_values = sorted(set(values))
    assert calculator.compute_quantiles(probabilities) == expected_quantiles
    assert calculator.find_distinct_values(20) == (distinct_values if len(distinct_values) <= 20 else None)


def normalize_text(text):
    """The reference implementation of the SQL macro of this name."""
    return re.sub(r"[\s\u200b\ufeff]+", " ", unicodedata.normalize("NFC", text)).strip() or None


def test_normalize_text_macro_composes_accents_and_collapses_whitespace(engine):
    rng = np.random.default_rng(0)
    characters = list("ae  é\u02ff\u0301\u00a0\u00ad\t\n\u2003\u2028\u200b\ufeff性")
    texts = ["".join(rng.choice(characters, rng.integers(6))) for _ in range(3000)]
    table = engine.register_arrow_table(pa.table({"x": texts}), ["x"])
    normalized_texts = dict(engine.fetch_rows(f"SELECT c0, normalize_text(c0) FROM {table.relation}"))
    assert normalized_texts == {text: normalize_text(text) for text in texts}


@given(text=st.text(alphabet="a'\"\\;-$é\n\0"))
def test_quoted_literal_evaluates_to_its_text_without_nul(engine, text):
    assert engine.fetch_rows(f"SELECT {quote_literal(text)}") == [(text.replace("\0", ""),)]


def test_score_bands_in_narrow_range_have_distinct_names(read):
    table = pd.DataFrame({"g": "a", "s": np.linspace(0.9991, 0.9999, 200)})
    assert len(set(read(table, score="s", sensitive="g").counts.score_bands.names)) == 10


@given(hashes=st.lists(st.integers(0, 9), max_size=20), max_repeats=st.integers(0, 10))
def test_repeated_hashes_are_all_occurrences_after_first(hashes, max_repeats):
    expected_repeats = sorted((Counter(hashes) - Counter(set(hashes))).elements())
    repeats = find_repeated_hashes(np.array(hashes, np.uint64), max_repeats)
    if len(expected_repeats) > max_repeats:
        assert repeats is None
    else:
        assert repeats.tolist() == expected_repeats


@pytest.mark.parametrize("row_count", [10, 300_000])
def test_single_duplicate_in_last_row_is_detected(engine, row_count):
    assert select_duplicate_candidates(engine, f"RANGE({row_count})", ["range"]) is None
    candidates = select_duplicate_candidates(engine, f"RANGE({row_count + 1})", [f"range % {row_count}"])
    assert sorted(engine.fetch_rows(f"FROM {candidates}")) == [(0,), (row_count,)]


def test_duplicates_above_fast_path_limit_are_detected(engine):
    candidates = select_duplicate_candidates(engine, "RANGE(300000)", ["range % 200000"])
    assert engine.fetch_rows(f"SELECT COUNT(*) FROM {candidates}") == [(200_000,)]


def test_spark_engine_without_pyspark_is_rejected_with_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(square_ai.InputError, match="pip install pyspark") as error:
        square_ai.evaluate("t.csv", engine="spark")
    assert error.value.code == "backends.pyspark_not_installed"
