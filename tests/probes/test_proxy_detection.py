"""Fairness through unawareness."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from support.audit_builders import get_finding, get_measurement
from support.causal_simulation import simulate_hiring
from support.causal_strata import get_part_values

import square_ai

UNAWARENESS = "fairness.unawareness"


def audit_unawareness(table, feature_names, **settings):
    return square_ai.evaluate(table, sensitive=["g"], features=feature_names, only=[UNAWARENESS], **settings)


def test_categorical_proxy_strength_matches_scikit_learn_adjusted_balanced_accuracy():
    table, _ = simulate_hiring(8000, category_effect=0.6)
    evaluation = audit_unawareness(table, ["c", "n"])
    strengths = get_part_values(get_measurement(evaluation, UNAWARENESS, ["g"]))
    expected = balanced_accuracy_score(table.g == "b", table.c == "High", adjusted=True)
    assert (strengths["c"], strengths["n"]) == pytest.approx((expected, 0), abs=0.03)
    assert "`c`" in get_finding(evaluation, UNAWARENESS).statement
    assert "High" not in evaluation.to_json()


def test_weak_numeric_proxy_strength_is_near_that_of_optimal_threshold():
    """For two unit normal distributions whose means differ by 0.4, the optimal threshold is the midpoint."""
    strengths = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        groups = rng.integers(0, 2, 600)
        table = pd.DataFrame({"g": groups, "x": rng.normal(0.4 * groups)})
        strengths.append(get_measurement(audit_unawareness(table, ["x"]), UNAWARENESS, ["g"]).value)
    assert np.mean(strengths) == pytest.approx(math.erf(0.2 / math.sqrt(2)), abs=0.04)


def test_combined_features_are_stronger_proxy_than_any_single_feature():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=6000)
    features = {name: 0.6 * groups + rng.normal(size=6000) for name in "uvwxyz"}
    evaluation = audit_unawareness(pd.DataFrame({"g": groups} | features), list(features))
    combined, strongest_single, *_ = get_measurement(evaluation, UNAWARENESS, ["g"]).parts
    assert combined.name == "(all features)"
    assert combined.interval[0] > strongest_single.interval[1]


def test_unawareness_with_independent_high_cardinality_feature_passes():
    table, _ = simulate_hiring(4000)
    table["code"] = [f"k{row % 900}" for row in table.index]
    evaluation = audit_unawareness(table, ["n", "code"], criteria={UNAWARENESS: {"max": 0.1}})
    finding = get_finding(evaluation, UNAWARENESS)
    assert (finding.verdict, finding.interval[0]) == ("pass", 0)


def test_unawareness_with_attribute_as_feature_in_other_case_fails():
    table, _ = simulate_hiring(200)
    finding = get_finding(audit_unawareness(table, ["G", "n"], criteria={UNAWARENESS: {"max": 0.9}}), UNAWARENESS)
    assert (finding.value, finding.verdict) == (1, "fail")
