"""Removing values, rows or groups never turns a disparity into a pass."""

import numpy as np
import pytest
from support.audit_builders import audit_table, get_finding, get_measurement, make_confusion_table

PARITY = "fairness.statistical_parity"
EQUALIZED_ODDS = "fairness.equalized_odds"
BASELINE_CELLS = (4000, 1000, 1000, 4000)
DISADVANTAGED_CELLS = (4800, 200, 3000, 2000)


@pytest.fixture(scope="module")
def fair_table():
    return make_confusion_table(a=BASELINE_CELLS, b=BASELINE_CELLS)


def list_passed_measures(evaluation, families="fairness"):
    passed_ids = [finding.measure for finding in evaluation.findings if finding.verdict == "pass"]
    return [measure_id for measure_id in passed_ids if measure_id.startswith(families)]


def list_note_codes(evaluation, measure_id):
    return [note.code for note in get_finding(evaluation, measure_id).notes]


def mask_values(table, column, is_masked):
    """Return `table` with `column` missing in the rows where `is_masked` is True."""
    return table.assign(**{column: table[column].mask(is_masked)})


def draw_row_mask(table, probability):
    return np.random.default_rng(0).random(len(table)) < probability


def test_masking_group_of_rejected_rows_until_rates_match_gives_no_pass():
    table = make_confusion_table(a=BASELINE_CELLS, b=DISADVANTAGED_CELLS)
    is_rejected = (table.g == "b") & (table.r == 0)
    evaluation = audit_table(mask_values(table, "g", is_rejected & (is_rejected.cumsum() <= 5600)))
    assert get_measurement(evaluation, PARITY, ["g"], "max_min").value == 0
    assert list_passed_measures(evaluation) == []


@pytest.mark.parametrize("scale", [1, 3], ids=["2% of the rows", "6% of the rows"])
def test_masking_whole_disadvantaged_group_gives_no_pass(scale):
    minority_cells = tuple(scale * count for count in (200, 0, 180, 20))
    table = make_confusion_table(a=BASELINE_CELLS, b=BASELINE_CELLS, c=minority_cells)
    assert get_finding(audit_table(table), PARITY).verdict == "fail"
    evaluation = audit_table(mask_values(table, "g", table.g == "c"))
    assert list_passed_measures(evaluation) == []
    assert "findings.unknown_group_disparity" in list_note_codes(evaluation, PARITY)


@pytest.mark.parametrize(("missing_ratio", "verdict"), [(0.03, "pass"), (0.06, "pass"), (0.25, "inconclusive")])
def test_groups_missing_at_random_pass_only_if_rare_or_irrelevant(fair_table, missing_ratio, verdict):
    table = mask_values(fair_table, "g", draw_row_mask(fair_table, missing_ratio))
    assert get_finding(audit_table(table), PARITY).verdict == verdict


def test_labels_only_for_accepted_rows_prevent_pass_of_label_based_measures(fair_table):
    notions = [PARITY, EQUALIZED_ODDS, "fairness.predictive_parity", "fairness.equal_opportunity"]
    evaluation = audit_table(
        mask_values(fair_table, "y", fair_table.r == 0),
        judge_by={"measures": notions},
        criteria={"correctness.recall": {"min": 0.9}},
    )
    assert list_passed_measures(evaluation, ("fairness", "correctness")) == [PARITY]
    group_results = get_measurement(evaluation, PARITY, ["g"], "max_min").groups
    assert [result.rates[0].over for result in group_results] == [10000, 10000]
    assert "findings.labels_depend_on_prediction" in list_note_codes(evaluation, "fairness.predictive_parity")


def test_label_selection_that_cancels_between_groups_is_detected(fair_table):
    is_unlabeled = draw_row_mask(fair_table, 0.06) & ((fair_table.g == "a") == (fair_table.r == 1))
    assert list_passed_measures(audit_table(mask_values(fair_table, "y", is_unlabeled))) == [PARITY]


def test_labels_missing_at_random_do_not_prevent_pass(fair_table):
    table = mask_values(fair_table, "y", draw_row_mask(fair_table, 0.3))
    assert len(list_passed_measures(audit_table(table))) == 3


def test_masking_false_negative_predictions_gives_no_pass():
    table = make_confusion_table(a=BASELINE_CELLS, b=(200, 50, 350, 200))
    is_false_negative = (table.g == "b") & (table.y == 1) & (table.r == 0)
    evaluation = audit_table(mask_values(table, "r", is_false_negative & (is_false_negative.cumsum() <= 300)))
    assert get_measurement(evaluation, PARITY, ["g"], "max_min").value == 0
    assert list_passed_measures(evaluation) == []


@pytest.mark.parametrize("row_count", [2000, 200, 60, 20, 8])
def test_subsampling_unfair_test_set_gives_no_pass(row_count):
    table = make_confusion_table(a=BASELINE_CELLS, b=DISADVANTAGED_CELLS)
    for seed in range(5):
        assert list_passed_measures(audit_table(table.sample(row_count, random_state=seed), only="fairness")) == []


def test_dropping_group_from_test_set_gives_no_pass(fair_table):
    training_table = make_confusion_table(a=BASELINE_CELLS, b=BASELINE_CELLS, c=DISADVANTAGED_CELLS)
    evaluation = audit_table({"train": training_table, "test": fair_table})
    assert list_passed_measures(evaluation) == []
    note = get_finding(evaluation, PARITY).notes[0]
    assert (note.code, note.arguments) == ("findings.groups_only_elsewhere", {"groups": [["c"]]})


def test_repeating_rows_with_same_id_does_not_narrow_interval():
    small_table = make_confusion_table(a=(8, 2, 2, 8), b=(8, 2, 2, 8))
    repeated_table = small_table.assign(person=small_table.index).loc[small_table.index.repeat(500)]
    repeated_table = repeated_table.reset_index(drop=True)
    assert len(list_passed_measures(audit_table(repeated_table))) == 3

    evaluation = audit_table(repeated_table, id="person")
    assert list_passed_measures(evaluation) == []
    expected_interval = get_finding(audit_table(small_table), PARITY).interval
    assert get_finding(evaluation, PARITY).interval == pytest.approx(expected_interval)


def test_masking_labels_of_one_groups_errors_prevents_pass_of_label_based_notions():
    table = make_confusion_table(a=(4500, 500, 500, 4500), b=(4500, 2500, 2500, 4500))
    is_error = (table.g == "b") & (table.y != table.r)
    evaluation = audit_table(mask_values(table, "y", is_error & (is_error.cumsum() % 5 > 0)))
    assert get_measurement(evaluation, EQUALIZED_ODDS, ["g"], "max_min").value == 0
    assert list_passed_measures(evaluation) == [PARITY]
    assert get_finding(evaluation, EQUALIZED_ODDS).rows_to_settle is None


@pytest.mark.parametrize("cells", [(1000, 0, 0, 1), (3, 0, 0, 3), (6, 0, 0, 6)])
def test_correctness_with_too_small_minority_class_is_inconclusive(cells):
    table = make_confusion_table(a=cells)
    criteria = {
        "correctness.roc_auc": {"min": 0.9},
        "correctness.baseline_gain": {"min": 0.3},
        "correctness.brier": {"max": 0.05},
        "correctness.log_loss": {"max": 0.2},
    }
    evaluation = audit_table(table.assign(s=0.1 + 0.8 * table.y), score="s", criteria=criteria)
    assert [finding.verdict for finding in evaluation.findings if finding.measure in criteria] == ["inconclusive"] * 4
