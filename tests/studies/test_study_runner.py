"""Complete studies of simulated data."""

import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from scipy.stats import spearmanr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, precision_score
from sklearn.tree import DecisionTreeClassifier
from support.audit_builders import get_measurement
from support.study_simulation import run_short_study, simulate_people

import square_ai
from square_ai import InputError


class FixedThresholdClassifier(ClassifierMixin, BaseEstimator):
    """Ignores the training rows, so its predictions are known in advance."""

    def fit(self, features, labels):
        return self

    def predict(self, features):
        return (features["x0"] > 0.2).astype(int)


def test_study_with_group_specific_pattern_finds_predictor(predictive_study):
    (series,) = predictive_study.series
    index_count, notion_count, method_count = 6, 5, 5
    assert len(series.cells) == index_count * notion_count * method_count
    assert predictive_study.conclusion.find_all("studies.clause_first_predictor")
    (association,) = (warning for warning in series.warnings if warning.measure == "fairness.overall_accuracy")
    assert association.interval[1] < -0.5
    assert association.error < association.error_without_index / 2
    assert predictive_study.forecasts
    for forecast in predictive_study.forecasts:
        lower, upper = forecast.range
        assert lower <= forecast.own_gap <= upper


@pytest.mark.parametrize("gap_cause", ["label_noise", "label_bias", "none"])
def test_study_with_gaps_unrelated_to_balance_finds_no_predictor(gap_cause):
    study = run_short_study(simulate_people(gap_cause))
    (with_input,) = study.conclusion.find_all("studies.conclusion_with_input")
    assert with_input.arguments["conclusion"].code in ("studies.no_predictor", "studies.no_predictor_with_tradeoff")
    assert study.forecasts + study.overturned_forecasts == ()


def test_every_correlation_matches_scipy(predictive_study):
    (series,) = predictive_study.series
    defined_associations = [association for association in series.cells if association.link != "undefined"]
    assert len(defined_associations) >= 125
    for association in defined_associations:
        (gap_position,) = np.flatnonzero([key.matches_key(association) for key in predictive_study.gaps])
        indices = [draw.indices[association.index] for draw in series.draws]
        gaps = np.array([draw.gaps[gap_position] for draw in series.draws], float)
        expected = spearmanr(indices, gaps, nan_policy="omit").statistic
        assert association.correlation == pytest.approx(expected, abs=1e-6)


def test_draws_range_from_balanced_to_highly_skewed(predictive_study):
    (series,) = predictive_study.series
    ratios = [draw.indices["balance.imbalance_ratio"] for draw in series.draws]
    assert ratios[0] > 0.99
    assert ratios[-1] < 0.01


def test_training_set_indices_match_audit(predictive_study):
    (series,) = predictive_study.series
    evaluation = square_ai.evaluate(simulate_people("group_pattern"), label="y", sensitive="g")
    for index_id, value in series.own_indices.items():
        assert value == pytest.approx(get_measurement(evaluation, index_id, ["g"]).value, abs=1e-6)


def test_dropping_informative_attribute_reduces_lowest_accuracy(predictive_study):
    (series,) = predictive_study.series
    (trial,) = (trial for trial in series.trials if trial.remedy == "dropping_sensitive")
    assert trial.after.lowest_accuracy < series.before.lowest_accuracy - 0.1


def test_mitigation_trials_count_real_and_generated_rows(predictive_study):
    (series,) = predictive_study.series
    trials = {trial.remedy: trial for trial in series.trials}
    training_row_count = predictive_study.train.rows
    assert trials["synthetic_rows"].real_rows == training_row_count < trials["synthetic_rows"].made_rows * 3
    assert trials["resampling"].real_rows + trials["resampling"].made_rows == training_row_count


@pytest.fixture(scope="module")
def biased_test_set():
    return simulate_people("label_bias", 1000, seed=1)


@pytest.fixture(scope="module")
def fixed_model_series(biased_test_set):
    datasets = {"train": simulate_people("none", 600), "test": biased_test_set}
    (series,) = run_short_study(datasets, model=FixedThresholdClassifier).series
    return series


def test_gaps_match_fairlearn(fixed_model_series, biased_test_set):
    metric_frame = MetricFrame(
        metrics={
            "selection_rate": selection_rate,
            "tpr": true_positive_rate,
            "fpr": false_positive_rate,
            "ppv": precision_score,
            "npv": partial(precision_score, pos_label=0),
            "accuracy": accuracy_score,
        },
        y_true=biased_test_set.y,
        y_pred=FixedThresholdClassifier().predict(biased_test_set),
        sensitive_features=biased_test_set.g,
    )
    gaps = metric_frame.difference()
    expected_gaps = [gaps.selection_rate, gaps.tpr, gaps.fpr, max(gaps.ppv, gaps.npv), gaps.accuracy]
    assert [gap.value for gap in fixed_model_series.before.gaps] == pytest.approx(expected_gaps, abs=1e-6)
    assert fixed_model_series.draws[7].gaps[:5] == pytest.approx(expected_gaps, abs=1e-6)
    assert fixed_model_series.before.lowest_accuracy == pytest.approx(metric_frame.group_min().accuracy, abs=1e-6)


def test_generated_rows_do_not_narrow_intervals(fixed_model_series):
    performances = [trial.after for trial in fixed_model_series.trials if trial.made_rows]
    assert performances == [fixed_model_series.before] * 2


def test_reweighting_is_skipped_for_model_without_sample_weights(fixed_model_series):
    reason_codes = [trial.reason.code for trial in fixed_model_series.trials if not trial.after]
    assert reason_codes == ["studies.sample_weights_unsupported"] * 2


def test_associations_of_constant_gaps_are_undefined(fixed_model_series):
    assert {association.link for association in fixed_model_series.cells} == {"undefined"}


def test_study_does_not_depend_on_row_order_or_job_count():
    table = simulate_people("group_pattern", 800)
    table["g"] = (table.g == "b").astype(int)
    randomized_model = DecisionTreeClassifier(max_features=1, max_depth=4)
    serial_study = run_short_study(table, model=randomized_model, seed=3)
    parallel_study = run_short_study(table.sample(frac=1, random_state=0), model=randomized_model, seed=3, jobs=2)
    assert parallel_study == serial_study


def test_attribute_with_too_few_test_rows_is_skipped_and_others_are_studied():
    table = simulate_people("none", 600).assign(h=["rare"] * 12 + ["common"] * 588)
    study = run_short_study(table, sensitive="g,h", model=FixedThresholdClassifier())
    has_draws = [(series.attributes, bool(series.draws)) for series in study.series]
    assert has_draws == [(("g",), True), (("h",), False), (("g", "h"), True)]
    skip_reason = study.series[1].conclusion
    assert (skip_reason.code, skip_reason.arguments["attributes"]) == ("studies.skipped_too_few_test_groups", "`h`")


@pytest.mark.parametrize(
    ("overrides", "expected_code", "expected_arguments"),
    [
        ({"label": None}, "studies_errors.settings_missing", {"keys": ["label"]}),
        ({"sensitive": None}, "studies_errors.settings_missing", {"keys": ["sensitive"]}),
        ({"label": "multiclass"}, "studies_errors.label_not_binary", {"label": "multiclass"}),
        ({"label": "x1", "task": "regression"}, "studies_errors.task_unsupported", {"task": "regression"}),
        ({"where": "y = 1"}, "studies_errors.training_label_missing", {}),
        ({"where": "g = 'a'"}, "studies.skipped_too_few_training_groups", {}),
        ({"columns": {"g": {"exempt": {"b": "A pilot"}}}}, "studies.skipped_too_few_test_groups", {"min_count": 10}),
        ({"features": "x9"}, "preprocessing_errors.missing_column", {"column": "x9"}),
        ({"features": "y"}, "studies_errors.no_features", {}),
        ({"draws": 5}, "studies_errors.integer_out_of_range", {"parameter": "draws", "value": "5"}),
        ({"seed": "one"}, "studies_errors.integer_out_of_range", {"parameter": "seed", "value": "'one'"}),
        ({"draw_rows": 5000}, "studies.skipped_too_few_rows", {"required_count": 10_000}),
        ({"model": lambda frame: frame.x0}, "studies_errors.model_factory_failed", {"exception_type": "TypeError"}),
        ({"model": "forest"}, "studies_errors.model_not_an_estimator", {}),
        ({"model": LinearRegression()}, "studies_errors.predictions_not_binary", {}),
        (
            {"model": LogisticRegression(C=-1)},
            "studies_errors.training_failed",
            {"exception_type": "InvalidParameterError"},
        ),
    ],
)
def test_study_with_invalid_input_raises_error(overrides, expected_code, expected_arguments):
    table = simulate_people("none", 600).assign(multiclass=pd.Series(list("uvw") * 200))
    with pytest.raises(InputError) as error:
        run_short_study(table, **overrides)
    (message,) = error.value.message.find_all(expected_code)
    assert expected_arguments.items() <= message.arguments.items()


def test_study_without_scikit_learn_raises_error_with_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(InputError, match="pip install scikit-learn"):
        run_short_study(simulate_people("none", 100))
