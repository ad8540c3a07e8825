"""The verdicts of whole audits, on tables with known counts."""

from collections import Counter

import pandas as pd
import pytest
from support.audit_builders import (
    audit_table,
    get_finding,
    get_measurement,
    make_confusion_table,
    make_error_free_table,
)

import square_ai

PARITY = "fairness.statistical_parity"
EQUALIZED_ODDS = "fairness.equalized_odds"
EQUAL_OPPORTUNITY = "fairness.equal_opportunity"
USE_ACCURACY = "fairness.conditional_use_accuracy"
BASELINE_CELLS = (4000, 1000, 1000, 4000)


def audit_verdict(table, measure_id, **settings):
    """Audit `table`, and return the verdict on `measure_id` for the attribute `g`."""
    return get_finding(audit_table(table, **settings), measure_id).verdict


def get_note(finding, code):
    (note,) = (note for note in finding.notes if note.code == code)
    return note


def make_crossed_table(positive_count):
    """Return a table whose selection rates are equal for `g` and for `h`, and differ in their intersection."""
    higher, lower = (positive_count, 1000), (1000 - positive_count, 1000)
    left = make_error_free_table(a=higher, b=lower).assign(h="left")
    right = make_error_free_table(b=higher, a=lower).assign(h="right")
    return pd.concat([left, right])


@pytest.mark.parametrize(
    ("rate_a", "rate_b", "verdict"),
    [
        (0.50, 0.44, "pass"),
        (0.50, 0.37, "fail"),
        (0.11, 0.035, "fail"),
        (0.89, 0.965, "fail"),
        (0.003, 0.001, "pass"),
        (0.50, 0.40, "inconclusive"),
    ],
)
def test_default_criterion_limits_both_gap_and_ratio(rate_a, rate_b, verdict):
    table = make_error_free_table(a=(round(rate_a * 20000), 20000), b=(round(rate_b * 20000), 20000))
    assert audit_verdict(table, PARITY, only=PARITY) == verdict


@pytest.mark.parametrize(
    ("notion", "cells_b", "favorable", "worse_off"),
    [
        (PARITY, (4800, 200, 3000, 2000), 1, "b"),
        (PARITY, (4800, 200, 3000, 2000), 0, "a"),
        (EQUALIZED_ODDS, (4000, 1000, 3000, 2000), 1, "b"),
        # The unfavorable prediction is wrong for 50% of b and 20% of a.
        (USE_ACCURACY, (2500, 1000, 2500, 4000), 1, "b"),
        (USE_ACCURACY, (4000, 2500, 1000, 2500), 0, "b"),
        # The favorable prediction is correct for 99% of b and 80% of a, so b faced a higher threshold.
        (USE_ACCURACY, (4000, 50, 1000, 4950), 1, "b"),
    ],
)
def test_worse_off_group_depends_on_rate_and_favorable_class(notion, cells_b, favorable, worse_off):
    evaluation = audit_table(make_confusion_table(a=BASELINE_CELLS, b=cells_b), favorable=favorable)
    finding = get_finding(evaluation, notion)
    assert finding.disparity.worse_off == (worse_off,)
    (sentence,) = finding.statement.find_all("findings.worse_off")
    assert sentence.arguments == {"group": [worse_off]}


def test_no_group_is_worse_off_without_favorable_class():
    finding = get_finding(audit_table(make_error_free_table(a=(600, 1000), b=(200, 1000))), PARITY)
    assert (finding.verdict, finding.disparity.worse_off) == ("fail", None)
    assert not finding.statement.find_all("findings.worse_off")
    assert not finding.statement.find_all("findings.possibly_worse_off")


def test_inconclusive_finding_names_passing_groups_and_required_rows():
    large_groups = {"a": (2000, 5000), "b": (1992, 4980)}
    finding = get_finding(audit_table(make_error_free_table(**large_groups, c=(8, 20))), PARITY)
    assert finding.verdict == "inconclusive"
    assert get_note(finding, "findings.equivalent_groups").arguments == {"groups": [["a"], ["b"]], "row_share": 0.998}
    assert get_note(finding, "findings.required_sample_size").arguments["groups"] == [["c"]]

    required_size = 20 + finding.rows_to_settle
    for size_factor, verdict in ((1.15, "pass"), (0.8, "inconclusive")):
        fifth_of_size = round(size_factor * required_size / 5)
        table = make_error_free_table(**large_groups, c=(2 * fifth_of_size, 5 * fifth_of_size))
        assert audit_verdict(table, PARITY) == verdict


def test_rate_with_undersized_denominator_affects_value_but_cannot_fail():
    evaluation = audit_table(make_confusion_table(a=(4000, 1000, 50, 4950), b=(4000, 1000, 4, 0)))
    assert get_measurement(evaluation, EQUALIZED_ODDS, ["g"], "max_min").value == pytest.approx(0.99)
    assert get_finding(evaluation, EQUALIZED_ODDS).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("other_groups", "settings", "verdict"),
    [
        ({"b": BASELINE_CELLS}, {}, "pass"),
        ({"b": BASELINE_CELLS, "c": (4000, 1000, 0, 0)}, {}, "inconclusive"),
        ({"b": BASELINE_CELLS}, {"columns": {"g": {"values": list("abc")}}}, "inconclusive"),
        ({}, {}, "not_assessed"),
    ],
    ids=["complete", "undefined rate", "absent group", "single group"],
)
def test_pass_requires_every_rate_of_every_group(other_groups, settings, verdict):
    table = make_confusion_table(a=BASELINE_CELLS, **other_groups)
    assert audit_verdict(table, EQUALIZED_ODDS, **settings) == verdict


def test_exempting_or_recoding_undersized_group_allows_pass():
    table = make_confusion_table(a=BASELINE_CELLS, b=BASELINE_CELLS, c=(3, 1, 1, 3))
    assert audit_verdict(table, PARITY) == "inconclusive"
    finding = get_finding(audit_table(table, columns={"g": {"exempt": {"c": "Audited separately"}}}), PARITY)
    assert finding.verdict == "pass"
    assert get_note(finding, "findings.exempt_groups_in_value").arguments["reason"] == "Audited separately"
    assert audit_verdict(table, PARITY, columns={"g": {"recode": {"c": "b"}}}) == "pass"


def test_failing_intersection_has_finding_and_risk_although_attributes_pass():
    evaluation = audit_table(make_crossed_table(700), sensitive=["g", "h"])
    verdicts = [get_finding(evaluation, PARITY, attributes).verdict for attributes in (["g"], ["h"], ["g", "h"])]
    assert verdicts == ["pass", "pass", "fail"]
    assert ("g", "h") in [risk.attributes for risk in evaluation.risks]


def test_non_failing_intersection_has_no_finding():
    assert get_finding(audit_table(make_crossed_table(550), sensitive=["g", "h"]), PARITY, ["g", "h"]) is None


def test_judge_by_turns_other_notions_into_observations():
    table = make_error_free_table(a=(3000, 5000), b=(1000, 5000))
    screening_finding = get_finding(audit_table(table), PARITY)
    assert (screening_finding.verdict, screening_finding.screening) == ("fail", True)

    evaluation = audit_table(table, judge_by={"measures": [EQUAL_OPPORTUNITY], "reason": "Verified labels"})
    assert get_finding(evaluation, PARITY).verdict == "observation"
    selected_finding = get_finding(evaluation, EQUAL_OPPORTUNITY)
    assert (selected_finding.verdict, selected_finding.screening) == ("pass", False)
    assert get_finding(evaluation, EQUALIZED_ODDS) is None


def test_good_model_of_rare_event_passes_despite_accuracy_below_majority_class():
    evaluation = audit_table(make_confusion_table(a=(9500, 400, 15, 85), b=(9500, 400, 15, 85)))
    accuracy = get_measurement(evaluation, "correctness.accuracy").value
    assert accuracy < get_measurement(evaluation, "correctness.majority_accuracy").value
    verdicts = [finding.verdict for finding in evaluation.findings if finding.measure.startswith("correctness.")]
    assert verdicts == ["pass"]
    assert not evaluation.risks


@pytest.mark.parametrize(("cells", "verdict"), [((300, 700, 700, 300), "fail"), ((26, 24, 24, 26), "inconclusive")])
def test_model_not_significantly_better_than_chance_does_not_pass(cells, verdict):
    assert get_finding(audit_table(make_confusion_table(a=cells)), "correctness.baseline_gain", []).verdict == verdict


def test_training_set_is_judged_on_data_but_not_on_predictions():
    evaluation = audit_table(
        {
            "train": make_error_free_table(a=(600, 1000), b=(20, 90)),
            "test": make_confusion_table(a=BASELINE_CELLS, b=BASELINE_CELLS),
        }
    )
    assert get_measurement(evaluation, PARITY, ["g"], "max_min", "train").value == pytest.approx(0.6 - 20 / 90)
    assert get_finding(evaluation, PARITY).dataset == "test"
    assert get_finding(evaluation, "diversity.category_size", dataset="train").verdict == "fail"


def test_selected_notion_is_not_assessed_if_only_training_set_has_labels():
    table = make_confusion_table(a=BASELINE_CELLS, b=BASELINE_CELLS)
    evaluation = audit_table(
        {"train": table.drop(columns="r"), "test": table.drop(columns="y")}, judge_by={"measures": [EQUALIZED_ODDS]}
    )
    assert get_measurement(evaluation, PARITY, ["g"], "max_min", "test").value == 0
    assert "correctness.accuracy" in [entry.measure for entry in evaluation.unmeasured]
    assert get_finding(evaluation, EQUALIZED_ODDS, []).verdict == "not_assessed"


def test_every_characteristic_has_status_and_reason_unless_measured():
    waivers = {"portability": "One site", "completeness": "No"}
    characteristics = square_ai.evaluate(make_confusion_table(a=BASELINE_CELLS), not_applicable=waivers).characteristics
    counts_by_standard = Counter(entry.standard for entry in characteristics)
    assert counts_by_standard == {"ISO/IEC 5259-2:2024": 23, "ISO/IEC 25012:2008": 15, "ISO/IEC 25059:2023": 8}
    statuses = {entry.name: (entry.status, entry.judged) for entry in characteristics}
    assert statuses["completeness"] == ("measured", True)
    assert statuses["portability"] == ("not_applicable", False)
    assert statuses["functional correctness"] == ("not_assessed", False)
    assert all(entry.reason for entry in characteristics if entry.status != "measured")
