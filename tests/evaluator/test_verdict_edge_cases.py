"""Tables on which a naive estimator would give a wrong verdict."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import (
    audit_table,
    get_finding,
    get_measurement,
    make_confusion_table,
    make_error_free_table,
)

CALIBRATION = "fairness.calibration"
PARITY = "fairness.statistical_parity"
SUBGROUPS = "fairness.subgroups"


@pytest.mark.parametrize("uses_logits", [False, True])
def test_calibrated_groups_with_different_scores_within_band_pass(uses_logits):
    """The event is rare, so the top decile spans a wide range of scores, in which those of group b are far higher."""
    rng = np.random.default_rng(0)
    row_count = 40_000
    is_group_b = rng.random(row_count) < 0.5
    is_top_decile = rng.random(row_count) < 0.1
    top_probabilities = rng.uniform(0.2, np.where(is_group_b, 0.9, 0.4))
    probabilities = np.where(is_top_decile, top_probabilities, rng.uniform(0.01, 0.2, row_count))
    labels = rng.random(row_count) < probabilities
    table = pd.DataFrame({"g": np.where(is_group_b, "b", "a"), "y": labels, "s": probabilities})
    assert np.ptp(table.nlargest(4000, "s").groupby("g").y.mean()) > 0.2

    if uses_logits:
        table["s"] = np.log(probabilities / (1 - probabilities))
    evaluation = audit_table(table, prediction=None, score="s", only=CALIBRATION, judge_by={"measures": [CALIBRATION]})
    assert get_finding(evaluation, CALIBRATION).verdict == "pass"


def test_small_significant_subgroup_gap_is_inconclusive_if_tiny_subgroup_may_be_worse():
    table = make_error_free_table(a=(10_000, 20_000), b=(9200, 20_000), c=(2, 12))
    evaluation = audit_table(table, label=None, favorable=1, only=SUBGROUPS, judge_by={"measures": [SUBGROUPS]})
    (subgroup,) = get_measurement(evaluation, SUBGROUPS, ["g"]).parts
    _, upper_bound = subgroup.interval
    assert subgroup.name == "g = b"
    assert upper_bound < 0.1

    finding = get_finding(evaluation, SUBGROUPS)
    assert finding.verdict == "inconclusive"
    (gap_sentence,) = finding.statement.find_all("findings.subgroup_gap")
    assert gap_sentence.arguments["upper_bound"] == round(upper_bound, 3)


@pytest.mark.parametrize("row_count", [2, 4])
def test_accurate_regression_on_too_small_table_is_inconclusive(row_count):
    table = pd.DataFrame({"y": np.arange(row_count), "r": np.arange(row_count) + 0.01})
    evaluation = audit_table(table, sensitive=[], task="regression", only="correctness.r2")
    assert get_finding(evaluation, "correctness.r2", []).verdict == "inconclusive"


def test_regression_intersection_has_finding_only_if_it_fails():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({attribute: rng.integers(0, 2, 2000) for attribute in "ghk"})
    table["r"] = rng.normal(table.g ^ table.h)
    evaluation = audit_table(
        table, task="regression", label=None, sensitive=list("ghk"), only=PARITY, criteria={PARITY: {"max": 0.5}}
    )
    verdicts = {finding.attributes: finding.verdict for finding in evaluation.findings if len(finding.attributes) > 1}
    assert verdicts == {("g", "h"): "fail", ("g", "h", "k"): "fail"}


def test_missing_decisions_and_periods_prevent_pass():
    table = make_confusion_table(a=(400, 100, 100, 400), b=(400, 100, 100, 400))
    table = table.assign(d=table.r.mask(table.index % 3 == 0), t=np.where(table.index % 5, table.index % 2, np.nan))
    criteria = {"controllability.override_rate": {"max": 0.5}, "adaptability.correctness": {"min": -0.5}}
    evaluation = audit_table(table, decision="d", period="t", criteria=criteria, only=list(criteria))
    assert [finding.verdict for finding in evaluation.findings] == ["inconclusive"] * 3


def test_trend_whose_interval_contains_zero_is_described_as_unclear():
    """The groups swap their order, so their signed difference has a trend and their gap has none."""
    table = pd.concat(
        make_error_free_table(a=(500 + offset, 1000), b=(500 - offset, 1000)).assign(t=200 + offset)
        for offset in (-100, 0, 100)
    )
    evaluation = audit_table(table, period="t", only="adaptability")
    trend = get_measurement(evaluation, "adaptability.statistical_parity", ["g"])
    lower_bound, upper_bound = trend.interval
    assert lower_bound < 0 < upper_bound
    assert trend.remark.code == "operation.gap_trend_unclear"


def test_inconclusive_finding_reports_significant_difference_and_complement_ratio():
    finding = get_finding(audit_table(make_error_free_table(a=(94, 100), b=(82, 100)), only=PARITY), PARITY)
    assert finding.verdict == "inconclusive"
    (gap_sentence,) = finding.statement.find_all("findings.gap_with_complement_ratio")
    assert gap_sentence.endswith("“b” were predicted “0” 3.0 times as often.")
    (note,) = (note for note in finding.notes if note.code == "findings.significant_difference")
    assert note.arguments == {"groups": [["a"], ["b"]], "rate_title": "selection rate"}


@pytest.mark.parametrize(("scale", "expected_verdict"), [(1, None), (100, "observation")])
def test_observation_requires_whole_interval_past_warning_level(scale, expected_verdict):
    table = make_error_free_table(a=(6 * scale, 10 * scale), b=(3 * scale, 10 * scale))
    evaluation = audit_table(table, judge_by={"measures": ["fairness.equalized_odds"]}, only="fairness")
    finding = get_finding(evaluation, PARITY)
    assert (finding and finding.verdict) == expected_verdict


def test_interval_of_gap_between_mean_probabilities_stays_below_one():
    table = make_confusion_table(a=(2, 0, 0, 8), b=(10, 0, 0, 10))
    evaluation = audit_table(table.assign(s=0.1 + table.index % 2 * 0.8), score="s", only="fairness.balance_negative")
    _, upper_bound = get_measurement(evaluation, "fairness.balance_negative", ["g"]).interval
    assert upper_bound < 1
