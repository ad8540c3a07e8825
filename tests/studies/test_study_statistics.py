"""The association tests and the forecasts of a study."""

import numpy as np
from scipy.stats import spearmanr

from square_ai.records.study_result import TrainingDraw
from square_ai.studies.association_tests import (
    compute_associations,
    compute_corrected_p_values,
    compute_correlation_interval,
)
from square_ai.studies.disparity_forecast import build_forecasts
from square_ai.studies.study_measures import BALANCE_INDEX_IDS, DISPARITY_KEYS, JUDGED_DISPARITY_KEYS


def classify_links(slopes, intercept=0.4, noise=0.01, series_count=1):
    """Return the link of each of the five notions, whose gap has one of `slopes` against every index."""
    rng = np.random.default_rng(0)
    index_values = np.linspace(1, 0, 80)
    slope_by_gap = np.tile(slopes, len(DISPARITY_KEYS) // len(slopes))
    errors = rng.normal(0, noise, (len(index_values), len(DISPARITY_KEYS)))
    gap_matrix = intercept + np.outer(index_values, slope_by_gap) + errors
    draws = [
        TrainingDraw(indices=dict.fromkeys(BALANCE_INDEX_IDS, index_value), gaps=tuple(gaps), accuracy=0.8)
        for index_value, gaps in zip(index_values, gap_matrix, strict=True)
    ]
    associations = compute_associations(draws, series_count, rng)
    return [next(filter(key.matches_key, associations)).link for key in JUDGED_DISPARITY_KEYS]


def test_link_predicts_only_with_large_effect_and_no_tradeoff():
    assert classify_links([-0.3, -0.05, 0, 0, 0]) == ["predicts", "slight", "none", "none", "none"]
    assert classify_links([-0.3, 0.3, 0, 0, 0]) == ["trades", "reversed", "none", "none", "none"]
    assert classify_links([-0.01, 0, 0, 0, 0], intercept=0.012, noise=0.0003)[0] == "slight"


def test_link_significance_is_corrected_for_series_count():
    assert classify_links([-0.3, 0, 0, 0, 0], series_count=1000)[0] == "none"


def test_corrected_p_values_of_noise_have_nominal_familywise_error_rate():
    rng = np.random.default_rng(1)
    false_positive_count = 0
    for _ in range(200):
        p_values = compute_corrected_p_values(rng.random((6, 40)), rng.random((25, 40)), rng, permutation_count=99)
        false_positive_count += p_values.min() <= 0.05
    # The central 99% of the binomial distribution with n = 200 and p = 0.05.
    assert 3 <= false_positive_count <= 19


def test_correlation_interval_has_nominal_coverage():
    pearson = -0.6
    true_spearman = 6 / np.pi * np.arcsin(pearson / 2)
    samples = np.random.default_rng(2).multivariate_normal([0, 0], [[1, pearson], [pearson, 1]], (400, 60))
    intervals = [compute_correlation_interval(spearmanr(sample).statistic, 60) for sample in samples]
    assert 0.92 <= np.mean([lower < true_spearman < upper for lower, upper in intervals]) <= 0.98


def test_forecast_is_omitted_for_index_outside_range_of_draws(predictive_study):
    (series,) = predictive_study.series
    out_of_range_series = series.with_changes(own_indices=dict.fromkeys(BALANCE_INDEX_IDS, -0.1))
    assert list(build_forecasts(series))
    assert not list(build_forecasts(out_of_range_series))


def test_forecast_with_observed_gap_outside_range_is_not_confirmed(predictive_study):
    forecast = predictive_study.forecasts[0]
    _, upper = forecast.range
    assert not forecast.with_changes(own_gap=upper + 0.01).is_confirmed
