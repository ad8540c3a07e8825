"""Seeded simulations of the register's error rates. Set `SQUARE_AI_SIMULATION_DRAWS` for more draws of each scenario.

`pytest -s` prints the counts. A test fails if its count is significantly on the wrong side of the target rate.
"""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import square_ai
from square_ai.risk.risk_history import update_risk_history

DRAW_COUNT = int(os.environ.get("SQUARE_AI_SIMULATION_DRAWS", "1"))
SETTINGS = {"label": "y", "prediction": "r", "sensitive": ["sex", "race", "age"], "system": {"impact": 4}}
SETTINGS_BY_TASK = {"binary": {"favorable": 1}, "multiclass": {}, "regression": {"task": "regression"}}


def make_attributes(rng, row_count):
    return pd.DataFrame(
        {
            "sex": np.resize(["F", "M"], row_count),
            "race": rng.choice(list("ABCD"), row_count, p=[0.5, 0.2, 0.15, 0.15]),
            "age": rng.choice(["young", "mid", "old"], row_count, p=[0.3, 0.5, 0.2]),
        }
    )


def make_fair_table(task, row_count, seed):
    """Return a table whose label y and prediction r are independent of the attributes."""
    rng = np.random.default_rng([seed, row_count])
    table, signal = make_attributes(rng, row_count), rng.normal(size=row_count)
    if task == "regression":
        return table.assign(y=signal + rng.normal(0, 0.5, row_count), r=signal)
    if task == "multiclass":
        labels = rng.integers(5, size=row_count)
        return table.assign(y=labels, r=np.where(rng.random(row_count) < 0.7, labels, rng.integers(5, size=row_count)))
    scores = 1 / (1 + np.exp(1 - 2 * signal))
    return table.assign(y=(rng.random(row_count) < scores).astype(int), r=(scores >= 0.5).astype(int))


def make_unfair_table(rate_name, row_count, seed):
    """Return a table in which the sexes differ by 0.2: in the true positive rate alone, or in the selection rate."""
    rng = np.random.default_rng([seed, row_count])
    table, labels = make_attributes(rng, row_count), rng.integers(2, size=row_count)
    is_affected = (table.sex == "F") & ((labels == 1) | (rate_name == "selection"))
    probabilities = np.where(labels == 1, 0.85, 0.3) - 0.2 * is_affected
    return table.assign(y=labels, r=(rng.random(row_count) < probabilities).astype(int))


def audit_task(table, task="binary"):
    return square_ai.evaluate(table, **SETTINGS, **SETTINGS_BY_TASK[task])


def list_high_risks(evaluation):
    return [risk for risk in evaluation.risks if risk.level in ("high", "critical")]


def assert_error_rate(scenario, errors, max_rate):
    """Assert that the booleans `errors` are compatible with `max_rate`, at a significance level of 0.051."""
    print(f"\n{scenario}: {sum(errors)} errors in {len(errors)} draws")
    assert binom.sf(sum(errors) - 1, len(errors), max_rate) > 0.051


@pytest.mark.parametrize("row_count", [1000, 3000, 10000])
@pytest.mark.parametrize("task", SETTINGS_BY_TASK)
def test_fair_model_rarely_gets_high_risk(task, row_count):
    evaluations = (audit_task(make_fair_table(task, row_count, seed), task) for seed in range(DRAW_COUNT))
    assert_error_rate((task, row_count), [bool(list_high_risks(evaluation)) for evaluation in evaluations], 0.05)


@pytest.mark.parametrize("rate_name", ["selection", "tpr"])
def test_true_gap_between_groups_of_500_gets_high_risk(rate_name):
    evaluations = (audit_task(make_unfair_table(rate_name, 1000, seed)) for seed in range(max(DRAW_COUNT, 2)))
    misses = [all(risk.attributes != ("sex",) for risk in list_high_risks(evaluation)) for evaluation in evaluations]
    assert_error_rate(rate_name, misses, 0.15)


@pytest.mark.parametrize("rate_name", ["selection", "tpr"])
def test_status_of_unchanged_model_rarely_changes(rate_name):
    previous, changes = audit_task(make_unfair_table(rate_name, 2000, seed=0)), []
    for seed in range(1, DRAW_COUNT + 1):
        current = audit_task(make_unfair_table(rate_name, 2000, seed))
        risks = update_risk_history(previous, current, square_ai.compare(previous, current))
        changes += [risk.status != "unchanged" for risk in risks if risk.attributes == ("sex",)]
        previous = current.with_changes(risks=tuple(risks))
    assert len(changes) == DRAW_COUNT
    assert_error_rate(rate_name, changes, 0.05)


def test_fair_model_on_1000_rows_gets_one_medium_risk_with_row_count():
    (risk,) = audit_task(make_fair_table("binary", 1000, seed=1)).risks
    assert (risk.title, risk.level) == ("Fairness not demonstrated", "medium")
    assert risk.likelihood_reason.arguments["row_count"] > 0
