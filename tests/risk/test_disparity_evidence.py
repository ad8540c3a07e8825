"""The corrected lower confidence bounds that rate a disparity, and the risk that collects the insignificant ones."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binomtest
from support.audit_builders import audit_table, make_error_free_table

from square_ai.stats.confidence_intervals import IntervalEstimates
from square_ai.stats.ratio_bounds import compute_pairwise_ratio_lower_bounds

PARITY_SETTINGS = {"only": ["fairness.statistical_parity"], "favorable": 1, "system": {"impact": 4}}


def compute_newcombe_bound(higher_counts, lower_counts, tail, scale=1):
    """Return the lower bound on `higher - scale * lower`, from SciPy's exact intervals for both (events, rows)."""
    higher, lower = binomtest(*higher_counts), binomtest(*lower_counts)
    higher_margin = higher.statistic - higher.proportion_ci(1 - 2 * tail).low
    lower_margin = lower.proportion_ci(1 - 2 * tail).high - lower.statistic
    return higher.statistic - scale * lower.statistic - math.hypot(higher_margin, scale * lower_margin)


@pytest.mark.parametrize("lower_counts", [(0, 50), (3, 200), (90, 300)])
def test_ratio_bound_is_root_of_scaled_difference_bound(lower_counts):
    event_counts, row_counts = np.transpose([(60, 100), lower_counts])
    bounds = compute_pairwise_ratio_lower_bounds(IntervalEstimates.from_counts(event_counts, row_counts, 0.01))
    expected_bound = brentq(lambda scale: compute_newcombe_bound((60, 100), lower_counts, 0.01, scale), 0, 100)
    assert bounds[0, 1] == pytest.approx(expected_bound)


@pytest.mark.parametrize(("row_count", "likelihood"), [(10, 2), (60, 3), (500, 4), (5000, 5)])
def test_likelihood_of_same_gap_rises_with_its_lower_bound(row_count, likelihood):
    counts = {"a": (row_count * 70 // 100, row_count), "b": (row_count * 35 // 100, row_count)}
    (risk,) = audit_table(make_error_free_table(**counts), min_group=10, **PARITY_SETTINGS).risks
    assert risk.likelihood == likelihood
    if likelihood > 2:
        expected_bound = compute_newcombe_bound(counts["a"], counts["b"], tail=0.025)
        assert risk.likelihood_reason.arguments["gap"] == pytest.approx(expected_bound, abs=1e-3)


def test_gap_that_is_significant_alone_is_chance_among_more_comparisons():
    table = make_error_free_table(a=(60, 100), b=(43, 100))
    table = table.assign(h=table.index % 2, k=table.index // 2 % 2)
    assert compute_newcombe_bound((60, 100), (43, 100), 0.05 / 2 / 3) < 0
    assert compute_newcombe_bound((60, 100), (43, 100), 0.05 / 2) > 0
    assert [risk.harm for risk in audit_table(table, **PARITY_SETTINGS).risks] == ["unequal treatment"]

    evaluation = audit_table(table, sensitive=["g", "h", "k"], **PARITY_SETTINGS)
    (risk,) = evaluation.risks
    (finding,) = (finding for finding in evaluation.findings if finding.beyond)
    assert (risk.title, risk.level, risk.affected) == ("Fairness not demonstrated", "medium", ())
    assert risk.likelihood_reason.arguments["row_count"] == finding.rows_to_settle


def test_exempt_group_does_not_set_likelihood():
    table = make_error_free_table(a=(6000, 10000), b=(4500, 10000), c=(500, 10000))
    (risk,) = audit_table(table, columns={"g": {"exempt": {"c": "Not eligible by law"}}}, **PARITY_SETTINGS).risks
    assert risk.likelihood == 3
