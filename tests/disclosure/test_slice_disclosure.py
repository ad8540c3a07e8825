"""Results by stratum, period or score band expose no small group, and their number does not grow with the rows."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import audit_table, get_measurement, make_confusion_table, make_error_free_table

CONDITIONAL_PARITY = "fairness.conditional_statistical_parity"
LARGE_GROUPS = {"a": (40, 10, 10, 40), "b": (40, 10, 10, 40)}


@pytest.mark.parametrize("suppressed_size", [20, 200, 2000])
def test_gap_over_suppressed_cell_does_not_depend_on_adjacent_small_cell(suppressed_size):
    def audit_with_small_cell(positive_count, **roles):
        """Group b's total is constant: `positive_count` positives move from its suppressed cell to its small cell."""
        suppressed_positive_count = round(0.33 * suppressed_size) + 1 - positive_count
        first_slice = make_error_free_table(a=(500, 1000), b=(suppressed_positive_count, suppressed_size))
        second_slice = make_error_free_table(a=(500, 1000), b=(positive_count, 2))
        table = pd.concat([first_slice.assign(stratum=1, period=1), second_slice.assign(stratum=2, period=2)])
        return audit_table(table, strata="stratum", only=["fairness", "adaptability"], **roles)

    evaluation = audit_with_small_cell(0)
    # The gap is least if the small cell has no positives, so that group a has 500 and group b all of its own.
    expected_gap = 500 / 1000 - (round(0.33 * suppressed_size) + 1) / suppressed_size
    assert get_measurement(evaluation, CONDITIONAL_PARITY, ["g"]).value == pytest.approx(expected_gap)
    assert audit_with_small_cell(2).measurements == evaluation.measurements
    first, second = (audit_with_small_cell(positive_count, period="period") for positive_count in (0, 2))
    assert first.measurements == second.measurements


def test_score_band_results_do_not_depend_on_scores_of_small_groups():
    def audit_with_small_group_scores(scores):
        table = make_confusion_table(**LARGE_GROUPS, c=(3, 0, 0, 0), d=(3, 0, 0, 0))
        table["s"] = [*np.arange(200) % 2, *scores]
        return audit_table(table, score="s", only="fairness").to_json()

    assert audit_with_small_group_scores([0, 0, 0, 1, 1, 1]) == audit_with_small_group_scores([1, 1, 1, 0, 0, 0])


def test_small_group_is_excluded_when_other_small_group_has_no_decisions():
    table = make_confusion_table(**LARGE_GROUPS, c=(3, 0, 0, 0), d=(0, 0, 0, 4))
    table["decision"] = table.r.mask(table.g == "d")
    evaluation = audit_table(table, decision="decision", only="controllability")
    assert get_measurement(evaluation, "controllability.override_rate").denominator == 200


def test_regression_gap_over_suppressed_cells_is_undefined():
    def measure_gap(small_cell_prediction):
        predictions_by_cell = {
            ("a", "u"): [30_000] * 300,
            ("a", "v"): [41_000] * 300,
            ("b", "v"): [small_cell_prediction],
            ("b", "u"): [90_000 - small_cell_prediction, *[60_000] * 299],
        }
        rows = [(*cell, prediction) for cell, predictions in predictions_by_cell.items() for prediction in predictions]
        table = pd.DataFrame(rows, columns=["g", "h", "r"])
        evaluation = audit_table(table, label=None, task="regression", sensitive=["g", "h"], only="fairness")
        return get_measurement(evaluation, "fairness.statistical_parity", ["g", "h"], "max_min")

    gap = measure_gap(46_000)
    assert gap.reason.code == "measures.suppressed_value"
    assert gap == measure_gap(50_000)


def test_crossed_strata_are_truncated_to_largest_with_coverage_warning():
    rng = np.random.default_rng(0)
    strata_columns = ["k", "l", "m"]
    table = pd.DataFrame({column: rng.integers(0, 12, 4000) for column in strata_columns})
    table = table.assign(g=rng.integers(0, 2, 4000), r=1)
    table.loc[:999, strata_columns] = 0
    evaluation = audit_table(table, label=None, strata=strata_columns, min_group=1, only=CONDITIONAL_PARITY)

    measurement = get_measurement(evaluation, CONDITIONAL_PARITY, ["g"])
    omitted_count = table.groupby(strata_columns).ngroups - 500
    assert (len(measurement.parts), measurement.parts[0].name) == (501, "0 × 0 × 0")
    (warning,) = measurement.partial.find_all("fairness.omitted_strata")
    assert warning.arguments == {"compared_count": 500, "omitted_count": omitted_count}
