"""Fairness through awareness."""

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from support.audit_builders import get_measurement
from support.causal_simulation import simulate_hiring

import square_ai

AWARENESS = "fairness.awareness"


def measure_awareness(table, feature_weights, **overrides):
    settings = {"score": "s", "sensitive": ["g"], "feature_weights": feature_weights, "only": [AWARENESS]}
    return get_measurement(square_ai.evaluate(table, **settings | overrides), AWARENESS)


def test_awareness_has_violations_only_if_score_slope_exceeds_feature_weight():
    table, _ = simulate_hiring(3000)
    table["s"] = 0.2 * table.x + 0.1 * (table.c == "High")
    assert measure_awareness(table, {"x": 0.2, "c": 0.1}).value == 0
    assert measure_awareness(table, {"x": 0.19, "c": 0.1}).value > 0.99


def test_awareness_with_group_bonus_has_violations_exactly_in_cross_group_pairs():
    table, _ = simulate_hiring(3000)
    table["s"] = 0.1 * table.x + 0.5 * (table.g == "b")
    measurement = measure_awareness(table, {"x": 0.1})
    (cross_group_part,) = measurement.parts
    assert (cross_group_part.value, cross_group_part.numerator) == (1, measurement.numerator)


def test_awareness_pairs_match_scikit_learn_nearest_neighbors():
    table, _ = simulate_hiring(1500)
    table["s"] = np.sin(table.x) + table.n / 3
    points = table[["x", "n"]].to_numpy() * [0.6, 0.2]
    distances, neighbor_indices = NearestNeighbors(n_neighbors=1, p=1).fit(points).kneighbors()
    is_violation_by_pair = {
        frozenset((row, neighbor)): abs(table.s[row] - table.s[neighbor]) > distances[row, 0] + 1e-6
        for row, neighbor in enumerate(neighbor_indices[:, 0])
    }
    measurement = measure_awareness(table, {"x": 0.6, "n": 0.2})
    assert measurement.numerator == sum(is_violation_by_pair.values())
    assert measurement.denominator == len(is_violation_by_pair)


def test_awareness_with_identical_rows_and_no_score_compares_classes_of_random_pairs():
    table = pd.DataFrame({"g": ["a", "b"] * 1000, "c": "same", "r": [0, 1] * 1000})
    lower, upper = measure_awareness(table, {"c": 1}, score=None, prediction="r").interval
    assert lower < 0.5 < upper < 0.55
