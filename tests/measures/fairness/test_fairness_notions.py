"""Each fairness notion on data that satisfies it and on data that violates it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn_metrics
from support.audit_builders import (
    audit_compas,
    audit_table,
    expand_counts,
    get_finding,
    get_measurement,
    load_compas_table,
    make_confusion_table,
    make_error_free_table,
    make_random_table,
)

import square_ai
from square_ai.summaries.rate_definitions import FALSE_NEGATIVE_SHARE, NPV, PPV, SELECTION_RATE

REFERENCE_CONFUSION = (400, 100, 200, 300)
"""TN, FP, FN and TP."""
CONDITIONAL_PARITY = "fairness.conditional_statistical_parity"


def measure_notion(table, notion, **settings):
    """Return the measurement of `fairness.<notion>` on the attribute g."""
    measure_id = f"fairness.{notion}"
    return get_measurement(audit_table(table, only=measure_id, **settings), measure_id, ["g"])


def audit_strata(**groups_by_stratum):
    """Audit conditional parity. Each stratum maps a group to its (positive count, row count)."""
    table = pd.concat(make_error_free_table(**groups).assign(k=name) for name, groups in groups_by_stratum.items())
    return audit_table(table, strata="k", judge_by={"measures": [CONDITIONAL_PARITY]})


def make_score_table(**bands_by_group):
    """Return a table of groups, scores and labels. Each band is (score, positive count, row count)."""
    cells = []
    for group, bands in bands_by_group.items():
        for score, positive_count, row_count in bands:
            cells += [(group, score, 1, positive_count), (group, score, 0, row_count - positive_count)]
    return expand_counts(pd.DataFrame(cells, columns=["g", "s", "y", "n"]))


def list_three_way_splits(row_count):
    """Return every way to distribute `row_count` rows among three groups."""
    return [
        np.array([first, second, row_count - first - second])
        for first in range(row_count + 1)
        for second in range(row_count + 1 - first)
    ]


def test_treatment_equality_is_zero_for_equal_error_ratios():
    table = make_confusion_table(a=REFERENCE_CONFUSION, b=(10, 30, 60, 900))
    assert measure_notion(table, "treatment_equality").value == pytest.approx(0)


def test_treatment_equality_skips_group_without_false_positives():
    table = make_confusion_table(a=REFERENCE_CONFUSION, b=(400, 200, 100, 300), c=(50, 0, 5, 50))
    measurement = measure_notion(table, "treatment_equality")
    lower_bound, upper_bound = measurement.interval
    assert measurement.value == pytest.approx(2 - 0.5)
    assert lower_bound < 1.5 < upper_bound
    (ratio,) = measurement.groups[2].rates
    assert (ratio.value, ratio.reason.code) == (None, "fairness.no_false_positives")


def test_total_fairness_passes_for_identical_groups():
    confusion = tuple(20 * count for count in REFERENCE_CONFUSION)
    evaluation = audit_table(make_confusion_table(a=confusion, b=confusion), judge_by={"measures": ["fairness.total"]})
    assert get_finding(evaluation, "fairness.total").verdict == "pass"


def test_total_fairness_remark_lists_only_unequal_rates():
    # Both groups have the same true and false positive rates, but different base rates.
    table = make_confusion_table(a=(8000, 2000, 4000, 6000), b=(14400, 3600, 800, 1200))
    evaluation = audit_table(table, judge_by={"measures": ["fairness.total"]})
    remark = get_measurement(evaluation, "fairness.total", ["g"], "max_min").remark
    listed_titles = [item.arguments["rate"] for item in remark.find_all("fairness.unequal_rate")]
    assert listed_titles == [rate.title for rate in (SELECTION_RATE, PPV, NPV, FALSE_NEGATIVE_SHARE)]
    assert get_finding(evaluation, "fairness.total").verdict == "fail"


def test_conditional_parity_passes_if_strata_explain_pooled_disparity():
    evaluation = audit_strata(easy={"a": (6400, 8000), "b": (1600, 2000)}, hard={"a": (400, 2000), "b": (1600, 8000)})
    assert get_measurement(evaluation, "fairness.statistical_parity", ["g"], "max_min").value == pytest.approx(0.36)
    finding = get_finding(evaluation, CONDITIONAL_PARITY)
    assert (finding.value, finding.verdict) == (0, "pass")
    assert len(finding.statement.find_all("fairness.simpsons_paradox_reduced")) == 1


def test_conditional_parity_reports_simpsons_paradox():
    evaluation = audit_strata(easy={"a": (5600, 8000), "b": (1800, 2000)}, hard={"a": (100, 1000), "b": (1000, 4000)})
    measurement = get_measurement(evaluation, CONDITIONAL_PARITY, ["g"])
    expected_parts = {"easy": 0.2, "hard": 0.15, "weighted mean": (0.2 * 10 + 0.15 * 5) / 15}
    assert {part.name: part.value for part in measurement.parts} == pytest.approx(expected_parts)
    (warning,) = measurement.remark.find_all("fairness.simpsons_paradox_reversed")
    assert (warning.arguments["higher_group"], warning.arguments["lower_group"]) == (["a"], ["b"])
    assert measurement.has_simpsons_paradox
    assert get_finding(evaluation, CONDITIONAL_PARITY).verdict == "fail"


def test_conditional_parity_with_undersized_cell_is_inconclusive_and_suppressed():
    evaluation = audit_strata(one={"a": (2000, 4000), "b": (2000, 4000)}, two={"a": (50, 100), "b": (2, 2)})
    assert get_finding(evaluation, CONDITIONAL_PARITY).verdict == "inconclusive"
    stratum_parts = get_measurement(evaluation, CONDITIONAL_PARITY, ["g"]).parts[:2]
    assert [part.groups[1].withheld for part in stratum_parts] == ["protective", "small"]


def test_calibrated_scores_with_unequal_base_rates_violate_balance():
    table = make_score_table(a=[(0.2, 200, 1000), (0.8, 800, 1000)], b=[(0.2, 600, 3000), (0.8, 400, 500)])
    evaluation = square_ai.evaluate(table, label="y", score="s", sensitive="g")
    assert get_measurement(evaluation, "fairness.calibration", ["g"]).value == pytest.approx(0, abs=1e-12)
    assert get_measurement(evaluation, "fairness.well_calibration", ["g"]).value == pytest.approx(0, abs=1e-12)
    for measure_id, label in (("fairness.balance_positive", 1), ("fairness.balance_negative", 0)):
        mean_scores = table[table.y == label].groupby("g").s.mean()
        assert get_measurement(evaluation, measure_id, ["g"]).value == pytest.approx(np.ptp(mean_scores))


def test_balanced_scores_with_unequal_base_rates_violate_calibration():
    table = make_score_table(a=[(0.2, 200, 1000), (0.8, 800, 1000)], b=[(0.2, 400, 1200), (0.8, 1600, 1800)])
    evaluation = square_ai.evaluate(table, label="y", score="s", sensitive="g")
    assert get_measurement(evaluation, "fairness.balance_positive", ["g"]).value == pytest.approx(0, abs=1e-12)
    assert get_measurement(evaluation, "fairness.balance_negative", ["g"]).value == pytest.approx(0, abs=1e-12)
    assert get_measurement(evaluation, "fairness.calibration", ["g"]).value == pytest.approx(1 / 3 - 0.2)
    assert get_measurement(evaluation, "fairness.well_calibration", ["g"]).value == pytest.approx((160 + 160) / 3000)


def test_decile_scores_have_one_calibration_part_each_and_no_well_calibration():
    evaluation = audit_compas(only="fairness")
    table = load_compas_table().query("in_window == 1")
    positive_rates = table.groupby(["decile_score", "sex"]).two_year_recid.mean().unstack()
    calibration = get_measurement(evaluation, "fairness.calibration", ["sex"])
    assert [part.value for part in calibration.parts] == pytest.approx(np.ptp(positive_rates, axis=1).tolist())
    well_calibration = get_measurement(evaluation, "fairness.well_calibration", ["sex"])
    assert (well_calibration.value, well_calibration.reason.code) == (None, "correctness.scores_not_probabilities")


@pytest.mark.parametrize("favorable", [0, 1])
def test_impact_ratio_matches_fairlearn(favorable):
    table = make_random_table(1)
    is_favorable = (table.r == favorable).astype(int)
    expected = fairlearn_metrics.demographic_parity_ratio(table.y, is_favorable, sensitive_features=table.g)
    measurement = measure_notion(table, "impact_ratio", favorable=favorable)
    lower_bound, upper_bound = measurement.interval
    assert measurement.value == pytest.approx(expected)
    assert lower_bound < measurement.value < upper_bound < 1


@pytest.mark.parametrize("favorable", [0, 1])
def test_impact_ratio_is_one_for_identical_groups(favorable):
    table = make_confusion_table(a=REFERENCE_CONFUSION, b=REFERENCE_CONFUSION)
    assert measure_notion(table, "impact_ratio", favorable=favorable).value == 1


@pytest.mark.parametrize("favorable", [0, 1])
def test_worst_off_is_lowest_favorable_rate(favorable):
    table = make_random_table(1)
    favorable_rates = (table.r == favorable).groupby(table.g).mean()
    assert measure_notion(table, "worst_off", favorable=favorable).value == pytest.approx(favorable_rates.min())


@pytest.mark.parametrize("seed", range(4))
def test_unknown_group_bounds_match_exhaustive_assignment(seed):
    rng = np.random.default_rng(seed)
    group_sizes = rng.integers(20, 60, 3)
    unknown_event_count, unknown_non_event_count = rng.integers(3, 12, 2)
    event_counts = rng.binomial(group_sizes, rng.random(3))
    known_groups = {name: (event_counts[index], group_sizes[index]) for index, name in enumerate("abc")}
    unknown_row_count = unknown_event_count + unknown_non_event_count
    table = make_error_free_table(**known_groups, unknown=(unknown_event_count, unknown_row_count))
    table["g"] = table.g.mask(table.g == "unknown")

    assignments = product(list_three_way_splits(unknown_event_count), list_three_way_splits(unknown_non_event_count))
    disparities = [
        np.ptp((event_counts + added_events) / (group_sizes + added_events + added_non_events))
        for added_events, added_non_events in assignments
    ]
    min_disparity, max_disparity = measure_notion(table, "unknown_bounds").parts[0].bounds
    assert max_disparity == pytest.approx(max(disparities))
    # The lower bound assigns fractions of rows, so it may be up to one row below the exhaustive minimum.
    assert min(disparities) - 1 / group_sizes.min() <= min_disparity <= min(disparities) + 1e-12


def test_local_law_144_tables_exclude_only_small_exempt_categories():
    table = make_random_table(2)
    table.loc[:39, "g"] = "tiny"
    table.loc[:39, "r"] = 1
    table.loc[40:69, ["g", "h"]] = ["a", None]
    columns = {"g": {"exempt": {"tiny": "Too few", "a": "Not small"}}}
    evaluation = audit_table(table, score="s", sensitive=["g", "h"], frameworks="nyc-ll144", columns=columns)

    events_by_measure = {"fairness.ll144_selection": table.r, "fairness.ll144_scoring": table.s > table.s.median()}
    for measure_id, attributes in product(events_by_measure, (["g"], ["h"], ["g", "h"])):
        grouped_events = events_by_measure[measure_id].groupby([table[attribute] for attribute in attributes])
        expected_rates = {group: events.mean() for group, events in grouped_events}
        max_rate = max(rate for group, rate in expected_rates.items() if "tiny" not in group)
        expected_ratios = {
            group: None if "tiny" in group else rate / max_rate for group, rate in expected_rates.items()
        }
        measurement = get_measurement(evaluation, measure_id, attributes)
        assert {group.group: group.rates[0].value for group in measurement.groups} == pytest.approx(expected_rates)
        assert {group.group: group.rates[1].value for group in measurement.groups} == pytest.approx(expected_ratios)
        assert measurement.unknown_rows == (30 if "h" in attributes else 0)
