"""The default levels on a model's outputs: what is plainly bad gives a finding and a risk, and clean data does not."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import audit_table, get_finding, get_measurement, make_error_free_table

import square_ai

CALIBRATION = "fairness.calibration"
PARITY = "fairness.statistical_parity"
DECLINE = "adaptability.correctness_decline"
PARITY_GROWTH = "adaptability.statistical_parity_growth"
IMPACT_RATIO = "fairness.impact_ratio"


def make_calibrated_table(row_count=4000, seed=0):
    """Return a table whose score s is the true probability of y, and is independent of the attribute g."""
    rng = np.random.default_rng(seed)
    scores = 1 / (1 + np.exp(1 - 2 * rng.normal(size=row_count)))
    return pd.DataFrame({"g": rng.choice(["a", "b"], row_count), "s": scores, "y": rng.random(row_count) < scores})


def make_regression_table(bias, row_count=4000):
    """Return a table in which the prediction r is too low by `bias` for the group a."""
    rng = np.random.default_rng(0)
    groups, incomes = rng.choice(["a", "b"], row_count), rng.normal(50_000, 10_000, row_count)
    return pd.DataFrame({"g": groups, "y": rng.normal(incomes, 6000), "r": incomes - bias * (groups == "a")})


def make_period_table(*periods, row_count=2000):
    """Return a table whose labels are all 1. Each of `periods` has the shares of a and b that are predicted 1."""
    frames = [
        pd.DataFrame({"t": period, "g": group, "y": 1, "r": (np.arange(row_count) < round(rate * row_count)) * 1})
        for period, rates in enumerate(periods)
        for group, rate in zip("ab", rates, strict=True)
    ]
    return pd.concat(frames)


def audit_scores(table, **settings):
    return square_ai.evaluate(table, label="y", score="s", cutoff=0.5, sensitive=["g"], **settings)


def assert_observed_with_risk(evaluation, measure, attributes=()):
    finding = get_finding(evaluation, measure, attributes)
    assert finding.verdict == "observation"
    assert any(finding.id in risk.findings for risk in evaluation.risks)


def test_weak_ranking_is_observed():
    table = make_calibrated_table()
    table["s"] += np.random.default_rng(1).normal(0, 3, len(table))
    evaluation = audit_scores(table, only="correctness")
    assert_observed_with_risk(evaluation, "correctness.roc_auc")
    assert get_finding(evaluation, "correctness.calibration_error", ()) is None  # The scores are no probabilities.


def test_miscalibrated_scores_are_observed():
    table = make_calibrated_table()
    table["s"] = np.where(table.s >= 0.5, 0.99, 0.49)
    assert_observed_with_risk(audit_scores(table, only="correctness"), "correctness.calibration_error")


def test_calibrated_fair_stable_model_raises_no_observation():
    table = make_calibrated_table().assign(t=lambda frame: frame.index % 4)
    evaluation = audit_scores(table, period="t", favorable=True, only=["correctness", "fairness", "adaptability"])
    assert [finding.measure for finding in evaluation.findings if finding.verdict == "observation"] == []


def test_impact_ratio_under_four_fifths_is_observed_although_parity_holds():
    table = make_error_free_table(a=(9000, 30_000), b=(6450, 30_000))
    evaluation = audit_table(table, favorable=1, only=[IMPACT_RATIO, PARITY])
    assert get_finding(evaluation, PARITY).verdict == "pass"
    assert_observed_with_risk(evaluation, IMPACT_RATIO, ["g"])
    finding = get_finding(evaluation, IMPACT_RATIO)
    assert finding.value == pytest.approx(6450 / 9000)
    assert "29 CFR 1607.4(D)" in finding.criterion.text


@pytest.mark.parametrize(
    ("accuracies", "expected_decline", "is_observed"),
    [
        ([0.8] * 11 + [0.7], 0.1, True),
        ([0.9, 0.88, 0.86, 0.84, 0.82, 0.8], 0.1, True),
        ([0.8, 0.8, 0.8, 0.77], 0.03, False),
        ([0.7, 0.8, 0.9], -0.15, False),
    ],
)
def test_decline_in_accuracy_across_periods_or_in_last_one(accuracies, expected_decline, is_observed):
    table = make_period_table(*[(accuracy, accuracy) for accuracy in accuracies])
    evaluation = audit_table(table, period="t", only="adaptability")
    assert get_measurement(evaluation, DECLINE).value == pytest.approx(expected_decline)
    assert [finding.measure for finding in evaluation.findings] == ([DECLINE] if is_observed else [])
    assert len(evaluation.risks) == is_observed


@pytest.mark.parametrize(
    ("gaps", "expected_growth", "is_observed"),
    [
        ([0] * 11 + [0.15], 0.15, True),
        ([0, -0.05, -0.1, -0.15], 0.15, True),
        ([0.2, 0.1, 0], -0.15, False),
        ([-0.1, 0.1], 0, False),
    ],
)
def test_growth_of_gap_ignores_its_sign(gaps, expected_growth, is_observed):
    table = make_period_table(*[(0.6 + gap / 2, 0.6 - gap / 2) for gap in gaps])
    evaluation = audit_table(table, period="t", only=PARITY_GROWTH)
    assert get_measurement(evaluation, PARITY_GROWTH, ["g"]).value == pytest.approx(expected_growth, abs=1e-12)
    assert [finding.verdict for finding in evaluation.findings] == (["observation"] if is_observed else [])


@pytest.mark.parametrize("scale", [1e-6, 1])
@pytest.mark.parametrize(("bias", "expected_verdict"), [(8000, "fail"), (1000, "pass")])
def test_regression_bias_is_judged_in_standard_deviations_of_label(bias, expected_verdict, scale):
    table = make_regression_table(bias)
    table[["y", "r"]] *= scale
    evaluation = audit_table(table, task="regression", only=[CALIBRATION, PARITY])
    finding = get_finding(evaluation, CALIBRATION)
    assert finding.verdict == expected_verdict
    assert finding.value == pytest.approx(np.ptp((table.r - table.y).groupby(table.g).mean()))
    assert (get_finding(evaluation, PARITY) is not None) == (expected_verdict == "fail")
    assert {definition.range for definition in evaluation.definitions} == {(0, None)}


@pytest.mark.parametrize("label", ["y", None])
def test_standardized_limit_is_a_fifth_of_the_standard_deviation(label):
    table = make_regression_table(8000)
    settings = {"task": "regression", "prediction": "r", "sensitive": ["g"]} | ({"label": label} if label else {})
    finding = get_finding(square_ai.evaluate(table, only=PARITY, **settings), PARITY)
    assert finding.verdict == "observation"
    assert f"{int(0.2 * table[label or 'r'].std(ddof=0)):,}"[:-1] in finding.statement


def test_custom_regression_limit_stays_in_label_units():
    criteria = {CALIBRATION: {"max": 10_000}}
    evaluation = audit_table(make_regression_table(8000), task="regression", criteria=criteria, only=CALIBRATION)
    assert get_finding(evaluation, CALIBRATION).verdict == "pass"


def test_selected_regression_notion_gets_standardized_limit():
    evaluation = audit_table(make_regression_table(8000), task="regression", judge_by={"measures": [PARITY]})
    assert get_finding(evaluation, PARITY).verdict == "fail"
    assert get_finding(evaluation, CALIBRATION).verdict == "observation"


def test_rise_in_regression_error_is_observed():
    table = make_regression_table(0).assign(t=lambda frame: frame.index % 4)
    assert get_finding(audit_table(table, task="regression", period="t", only=DECLINE), DECLINE, ()) is None
    table.loc[table.t == 3, "r"] = 50_000
    assert_observed_with_risk(audit_table(table, task="regression", period="t", only=DECLINE), DECLINE)


def test_decline_is_observed_in_period_that_is_suppressed_to_protect_a_tiny_one():
    earlier = make_period_table((0.8, 0.8), (0.8, 0.8))
    last = make_period_table((0.4, 0.4), row_count=500).assign(t=2)
    tiny = make_period_table((1, 0), row_count=1).assign(t=3)
    evaluation = audit_table(pd.concat([earlier, last, tiny]), period="t", only=DECLINE)
    assert_observed_with_risk(evaluation, DECLINE)
