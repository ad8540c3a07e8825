"""The measures of a system in operation: trends over periods, and overrides of its predictions."""

import pandas as pd
import pytest
from support.audit_builders import audit_table, get_measurement, make_confusion_table, make_error_free_table


def make_period_table(periods, true_positive_counts):
    """Return 2,000 rows per period, in which the only errors are among the 500 positive labels of group b."""
    return pd.concat(
        make_confusion_table(a=(500, 0, 0, 500), b=(500, 0, 500 - count, count)).assign(t=period)
        for period, count in zip(periods, true_positive_counts, strict=True)
    )


@pytest.mark.parametrize(
    "periods",
    [["2025-11-03", "2025-12-30", "2026-01-15"], [9, 10, 11], ["2025-Q4", "2026-Q1", "2026-Q2"], ["w9", "w10", "w11"]],
)
def test_trends_of_linear_decline_equal_change_per_period(periods):
    evaluation = audit_table(make_period_table(periods, [500, 400, 300]), period="t", only="adaptability")
    correctness = get_measurement(evaluation, "adaptability.correctness")
    assert [part.value for part in correctness.parts] == pytest.approx([1, 0.95, 0.9])
    assert correctness.value == pytest.approx(-0.05)
    assert correctness.remark.code == "operation.correctness_trend_falling"

    parity = get_measurement(evaluation, "adaptability.statistical_parity", ["g"])
    assert parity.value == pytest.approx(0.1)
    assert parity.remark.code == "operation.gap_trend_rising"
    assert (parity.remark.arguments["higher_group"], parity.remark.arguments["lower_group"]) == (["a"], ["b"])
    assert get_measurement(evaluation, "adaptability.equalized_odds", ["g"]).value == pytest.approx(0.2, abs=1e-9)


def test_trend_is_undefined_until_period_order_is_declared():
    months = ["Jan", "Feb", "Mar"]
    table = make_period_table(months, [400, 400, 400])
    unordered = get_measurement(audit_table(table, period="t"), "adaptability.correctness")
    assert unordered.reason.code == "operation.unordered_periods"

    evaluation = audit_table(table, period="t", columns={"t": {"values": months}})
    ordered = get_measurement(evaluation, "adaptability.correctness")
    lower_bound, upper_bound = ordered.interval
    assert [part.name for part in ordered.parts] == months
    assert lower_bound < 0 < upper_bound


def test_override_rates_are_reported_by_direction_and_group():
    table = make_error_free_table(a=(500, 1000), b=(500, 1000))
    is_overridden = (table.g == "b") & (table.r == 1) & (table.index % 5 == 0)
    table["d"] = table.r.mask(is_overridden, 0).map({0: "no", 1: "yes"})
    evaluation = audit_table(table, decision="d")

    overall = get_measurement(evaluation, "controllability.override_rate")
    assert (overall.numerator, overall.denominator) == (100, 2000)
    assert [part.value for part in overall.parts] == [0, 0.1]
    by_group = get_measurement(evaluation, "controllability.override_rate", ["g"])
    assert [[rate.value for rate in group.rates] for group in by_group.groups] == [[0, 0, 0], [0.1, 0, 0.2]]
