"""Duplicate rows, redundant columns, label and population distributions, and the features' correlation structure."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from support.audit_builders import get_finding, get_measurement

import square_ai


def get_fraction(evaluation, measure, attributes=()):
    measurement = get_measurement(evaluation, measure, attributes)
    return measurement.numerator, measurement.denominator


def make_normal_table(row_count, columns="abc"):
    values = np.random.default_rng(0).normal(size=(row_count, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


@pytest.mark.parametrize("seed", range(4))
def test_duplicate_counts_match_pandas(seed):
    rng = np.random.default_rng(seed)
    row_count = 300
    table = pd.DataFrame(
        {
            "a": rng.choice(["p", "q", "r", None], row_count),
            "b": rng.choice([0.5, 1.5, np.nan], row_count),
            "c": rng.integers(0, 10 ** (seed + 1), row_count),
            "y": rng.integers(0, 2, row_count),
        }
    )
    features = ["a", "b", "c"]
    evaluation = square_ai.evaluate(
        table, label="y", quasi_identifiers=features, only=["consistency", "identifiability"]
    )

    labels_by_features = table.groupby(features, dropna=False).y
    conflicting_count = (labels_by_features.transform("nunique") > 1).sum()
    identifiable_count = (labels_by_features.transform("size") < 5).sum()
    assert get_fraction(evaluation, "consistency.duplicates") == (table.duplicated().sum(), row_count)
    assert get_fraction(evaluation, "consistency.label_conflicts") == (conflicting_count, row_count)
    assert get_fraction(evaluation, "identifiability.ratio") == (identifiable_count, row_count)


@pytest.mark.parametrize("max_cell_count", [10**6, 20])
def test_redundancy_measures_detect_differences_in_last_rows(monkeypatch, max_cell_count):
    monkeypatch.setattr("square_ai.data.analyzers.column_roles._MAX_MATERIALIZED_CELL_COUNT", max_cell_count)
    table = make_normal_table(30_000)
    table = table.assign(y=0, constant=7, empty=np.nan, near_constant=0, copy=table.a, near_copy=table.b)
    table.loc[len(table) - 1, ["near_constant", "near_copy"]] = 1
    table = pd.concat([table, table.head(3), table[5:7].assign(y=1)])
    evaluation = square_ai.evaluate(table, label="y", only=["consistency", "efficiency", "effectiveness.feature"])

    row_count = len(table)
    assert get_fraction(evaluation, "consistency.duplicates") == (3, row_count)
    assert get_fraction(evaluation, "consistency.label_conflicts") == (4, row_count)
    assert get_fraction(evaluation, "efficiency.wasted_space") == (3 * row_count + 3 * 6, 9 * row_count)
    assert get_fraction(evaluation, "effectiveness.feature") == (5, 8)
    sentences = get_measurement(evaluation, "efficiency.wasted_space").remark.arguments["sentences"]
    assert [(sentence.code, sentence.arguments) for sentence in sentences] == [
        ("data_quality.empty_columns", {"columns": ["empty"]}),
        ("data_quality.constant_columns", {"columns": ["constant"]}),
        ("data_quality.duplicate_columns", {"columns": ["copy"]}),
        ("data_quality.duplicate_rows", {"row_count": 3}),
    ]


def test_clean_table_without_settings_passes_every_check():
    table = make_normal_table(500)
    table = table.assign(reversed_a=table.a.to_numpy()[::-1], note=[f"note {index}" for index in range(500)])
    evaluation = square_ai.evaluate(table)
    assert {finding.verdict for finding in evaluation.findings} == {"pass"}
    assert evaluation.risks == ()
    assert get_fraction(evaluation, "consistency.duplicates") == (0, 500)
    assert get_fraction(evaluation, "similarity.sample") == (0, 500)
    assert get_fraction(evaluation, "efficiency.wasted_space") == (0, 2500)
    assert get_fraction(evaluation, "effectiveness.feature") == (5, 5)


def test_column_comparison_keeps_integer_precision_and_equates_floats():
    table = pd.DataFrame({"serial": 10**18 + np.arange(9), "integer": range(9), "float": np.arange(9.0)})
    remark = get_measurement(square_ai.evaluate(table, only=["efficiency"]), "efficiency.wasted_space").remark
    assert (remark.code, remark.arguments) == ("data_quality.duplicate_columns", {"columns": ["float"]})


def test_dictionary_coverage_counts_described_columns():
    columns = {"a": {"description": "Height in metres"}}
    evaluation = square_ai.evaluate(make_normal_table(10), columns=columns, only=["understandability"])
    assert get_fraction(evaluation, "understandability.dictionary") == (1, 3)


@pytest.mark.parametrize(
    ("value", "expected_identifier_count"),
    [
        ("a@example.org", 1),
        ("+44 20 7946 0000", 1),
        ("(202) 555-0100", 1),
        ("DE89 3704 0044 0532 0130 00", 1),
        ("TX202401010001AB", 0),
        ("+0.123456789", 0),
        ("2024-01-31", 0),
        ("10115", 0),
    ],
)
def test_identifier_patterns_do_not_match_codes_or_numbers(value, expected_identifier_count):
    evaluation = square_ai.evaluate(pd.DataFrame({"x": [value] * 10}), only=["confidentiality"])
    assert get_fraction(evaluation, "confidentiality.identifiers") == (expected_identifier_count, 1)


def test_missingness_gap_compares_large_groups_and_suppresses_small_one():
    table = make_normal_table(403).assign(g=["a"] * 100 + ["b"] * 300 + ["small"] * 3)
    table.loc[70:129, "a"] = np.nan
    table.loc[400:, "b"] = np.nan
    evaluation = square_ai.evaluate(table, sensitive=["g"], only=["completeness"])

    gap = get_measurement(evaluation, "completeness.group_gap", ["g"])
    assert gap.value == pytest.approx(30 / 100 - 30 / 300)
    assert [(part.name, part.value) for part in gap.parts] == [("a", gap.value), ("b", 0)]
    assert [[rate.events for rate in group.rates] for group in gap.parts[0].groups] == [[30], [30], []]


def test_label_distribution_measures_match_class_counts():
    evaluation = square_ai.evaluate(pd.DataFrame({"y": ["a"] * 700 + ["b"] * 260 + ["c"] * 40}), label="y")
    expected_divergence = jensenshannon([0.7, 0.26, 0.04], [1 / 3] * 3, base=2) ** 2
    assert get_measurement(evaluation, "balance.label_distribution", ["y"]).value == pytest.approx(expected_divergence)
    assert get_measurement(evaluation, "diversity.label_richness", ["y"]).value == 3
    assert get_fraction(evaluation, "diversity.label_abundance", ["y"]) == (40, 1000)
    assert get_fraction(evaluation, "effectiveness.category_size", ["y"]) == (2, 3)


@pytest.mark.parametrize(
    ("group_sizes", "ratio", "distance", "covered_count", "occurrence", "verdict"),
    [
        ((500, 300, 200), 1, 0, 3, (500, 500), "pass"),
        ((650, 200, 150), 2 / 3, 0.15, 3, (200, 300), "fail"),
        ((600, 400, 0), 0, 0.2, 2, (0, 200), "fail"),
    ],
)
def test_representativeness_compares_group_shares_with_population(
    group_sizes, ratio, distance, covered_count, occurrence, verdict
):
    evaluation = square_ai.evaluate(
        pd.DataFrame({"g": np.repeat(list("abc"), group_sizes)}),
        sensitive=["g"],
        columns={"g": {"population": {"a": 0.5, "b": 0.3, "c": 0.2}}},
        only=["representativeness", "completeness.occurrence"],
    )
    assert get_measurement(evaluation, "representativeness.ratio", ["g"]).value == pytest.approx(ratio)
    assert get_measurement(evaluation, "representativeness.distance", ["g"]).value == pytest.approx(distance)
    assert get_fraction(evaluation, "representativeness.coverage", ["g"]) == (covered_count, 3)
    assert get_fraction(evaluation, "completeness.occurrence", ["g"]) == occurrence
    assert get_finding(evaluation, "representativeness.ratio").verdict == verdict


def test_relevance_counts_only_features_that_determine_label():
    table = make_normal_table(2000, "abcde")
    table["y"] = table.a + table.b**2 > 1
    measurement = get_measurement(square_ai.evaluate(table, label="y", only=["relevance"]), "relevance.feature")
    assert (measurement.numerator, measurement.denominator) == (2, 5)
    assert measurement.remark.code == "data_quality.unassociated_features"
    assert measurement.remark.arguments == {"columns": ["c", "d", "e"]}


def test_correlation_spectrum_matches_scikit_learn():
    table = make_normal_table(1000)
    table = table.assign(d=table.a + table.b, e=100 * table.c)
    evaluation = square_ai.evaluate(table, only=["similarity"])
    eigenvalues = 5 * PCA().fit(scale(table)).explained_variance_ratio_
    assert get_measurement(evaluation, "similarity.tightness").value == pytest.approx(np.ptp(eigenvalues))
    assert get_fraction(evaluation, "similarity.independency") == (3, 5)


def test_sample_similarity_finds_one_cluster_per_centroid_and_category():
    jitter = np.arange(200) / 1e4
    table = pd.DataFrame({"a": np.tile([0, 10, 20, 30], 50) + jitter, "category": ["p"] * 100 + ["q"] * 100})
    assert get_fraction(square_ai.evaluate(table, only=["similarity"]), "similarity.sample") == (200 - 8, 200)
