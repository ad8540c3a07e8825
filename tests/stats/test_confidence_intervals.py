"""The confidence bounds agree with SciPy, and in seeded simulations a 95% interval covers the true value that often."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from square_ai.measures import MEASURES
from square_ai.measures.disparity import compute_max_disparity_interval
from square_ai.settings import MeasureParameters
from square_ai.stats.confidence_intervals import (
    ALPHA,
    Bound,
    IntervalEstimates,
    compute_binomial_interval,
    compute_pairwise_difference_bounds,
)
from square_ai.stats.group_estimates import GroupEstimates
from square_ai.summaries import Confusion, Scores

SAMPLE_COUNT = 400
MIN_COVERAGE = 0.92
"""95%, less three standard errors of `SAMPLE_COUNT` samples."""
PARAMETERS = MeasureParameters(false_positive_cost=1, false_negative_cost=5)
EVENT_AND_TRIAL_COUNTS = st.integers(1, 500).flatmap(lambda count: st.tuples(st.integers(0, count), st.just(count)))


@given(EVENT_AND_TRIAL_COUNTS)
def test_binomial_interval_matches_scipy(counts):
    assert compute_binomial_interval(*counts) == pytest.approx(tuple(binomtest(*counts).proportion_ci()), abs=1e-9)


@given(st.lists(EVENT_AND_TRIAL_COUNTS, min_size=2, max_size=5))
def test_difference_bounds_enclose_estimates_and_are_antisymmetric(counts):
    event_counts, trial_counts = np.transpose(counts)
    rates = IntervalEstimates.from_counts(event_counts, trial_counts, ALPHA)
    lower_bounds = compute_pairwise_difference_bounds(rates, rates, Bound.LOWER)
    differences = compute_pairwise_difference_bounds(rates, rates, None)
    upper_bounds = compute_pairwise_difference_bounds(rates, rates, Bound.UPPER)

    is_pair = ~np.eye(len(counts), dtype=bool)
    assert ((lower_bounds <= differences) & (differences <= upper_bounds)).all()
    assert lower_bounds[is_pair] == pytest.approx(-upper_bounds.T[is_pair])
    assert np.isneginf(upper_bounds.diagonal()).all()


def assert_intervals_cover_true_values(cell_probabilities, row_count, build_summary):
    """Check every measure that applies to `build_summary(cell_counts)` on multinomial samples of `row_count` rows.

    A measure's true value is its formula applied to `cell_probabilities`. Other tests check the formulas.
    """
    population = build_summary((cell_probabilities * 1e9).round().astype(int))
    true_values = {
        measure.id: measure.compute_result(population, None, PARAMETERS).value
        for measure in MEASURES.values()
        if measure.applies_to(population, PARAMETERS)
    }
    covered_counts, mean_widths = Counter(), Counter()
    for cell_counts in np.random.default_rng(1).multinomial(row_count, cell_probabilities, SAMPLE_COUNT):
        for measure_id, true_value in true_values.items():
            result = MEASURES[measure_id].compute_result(build_summary(cell_counts), None, PARAMETERS)
            lower_bound, upper_bound = result.interval
            covered_counts[measure_id] += bool(lower_bound - 1e-8 <= true_value <= upper_bound + 1e-8)
            mean_widths[measure_id] += (upper_bound - lower_bound) / SAMPLE_COUNT

    coverages = {measure_id: count / SAMPLE_COUNT for measure_id, count in covered_counts.items()}
    assert len(coverages) >= 5
    assert max(mean_widths.values()) < 0.4
    assert {measure_id: coverage for measure_id, coverage in coverages.items() if coverage < MIN_COVERAGE} == {}


@pytest.mark.parametrize(
    ("cell_probabilities", "row_count"),
    [
        ([0.45, 0.15, 0.15, 0.25], 400),
        ([0.97, 0.02, 0.003, 0.007], 5000),
        ([0.4, 0.05, 0.05, 0.1, 0.2, 0.02, 0.04, 0.04, 0.1], 600),
    ],
)
def test_confusion_measure_intervals_have_nominal_coverage(cell_probabilities, row_count):
    class_count = round(len(cell_probabilities) ** 0.5)

    def build_confusion(cell_counts):
        matrix = cell_counts.reshape(class_count, class_count)
        return Confusion(
            classes=tuple("abc"[:class_count]),
            binary=class_count == 2,
            rows=matrix,
            weight_sums=matrix.astype(float),
            squared_weight_sums=matrix.astype(float),
        )

    assert_intervals_cover_true_values(np.array(cell_probabilities), row_count, build_confusion)


@pytest.mark.parametrize(("calibration_exponent", "skew"), [(1, 0), (2, 0), (1, 10)])
def test_score_measure_intervals_have_nominal_coverage(calibration_exponent, skew):
    scores = np.linspace(0.01, 0.99, 99)
    density = (1 - scores) ** skew / ((1 - scores) ** skew).sum()
    positive_rates = scores**calibration_exponent
    cell_probabilities = np.concatenate([density * positive_rates, density * (1 - positive_rates)])

    def build_scores(cell_counts):
        positives, negatives = cell_counts.reshape(2, -1)
        occurs = positives + negatives > 0
        return Scores(scores=scores[occurs], positives=positives[occurs], negatives=negatives[occurs], min_group_size=5)

    assert_intervals_cover_true_values(cell_probabilities, 800, build_scores)


@pytest.mark.parametrize("rates", [[0.4] * 6, [0.58, 0.33, 0.28, 0.2, 0.23, 0.73], [0.02, 0.06] * 3, [0.3, 0.5]])
def test_max_disparity_interval_has_nominal_error_rates(rates):
    sizes = np.array([3175, 2103, 509, 343, 31, 11])[: len(rates)]
    intervals = []
    for event_counts in np.random.default_rng(2).binomial(sizes, rates, (1000, len(rates))):
        estimates = GroupEstimates(value=event_counts / sizes, row_count=sizes, weight_sum=sizes, effective_size=sizes)
        intervals.append(compute_max_disparity_interval(estimates, 5))

    lower_bounds, upper_bounds = np.transpose(intervals)
    true_disparity = np.ptp(rates)
    assert (lower_bounds > true_disparity).mean() <= 0.035
    assert (upper_bounds < true_disparity).mean() <= 0.035


@pytest.mark.parametrize("positive_count", [5, 10])
def test_auc_lower_bound_with_few_positives_rarely_exceeds_true_value(positive_count):
    rng = np.random.default_rng(4)
    mean_shift = 1.5
    true_auc = norm.cdf(mean_shift / np.sqrt(2))
    labels = (np.arange(300) < positive_count).astype(int)
    error_count = 0
    for _ in range(SAMPLE_COUNT):
        scores = rng.normal(mean_shift * labels)
        order = np.argsort(scores)
        summary = Scores(scores=scores[order], positives=labels[order], negatives=1 - labels[order], min_group_size=5)
        lower_bound, _ = MEASURES["correctness.roc_auc"].formula(summary).interval
        error_count += lower_bound > true_auc
    assert error_count / SAMPLE_COUNT <= 0.04
