"""The two arms of a study, with and without the attribute as a model input, and the one that an audit cites."""

import json

import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from support.study_simulation import run_short_study, simulate_people

import square_ai
from square_ai.studies.study_renderer import render_study_html
from square_ai.studies.study_statements import describe_sign_changes


class GroupClassifier(ClassifierMixin, BaseEstimator):
    """Predicts 1 for group b alone if the feature `g` is informative, and else 1 for every row."""

    def fit(self, features, labels):
        return self

    def predict(self, features):
        has_groups = "g" in features and features["g"].nunique() > 1
        return (features["g"] == "b").astype(int) if has_groups else [1] * len(features)


class FixedWidthClassifier(GroupClassifier):
    def fit(self, features, labels):
        if features.shape[1] != 1:
            raise ValueError("features must have exactly one column")
        return self


@pytest.mark.parametrize("features", [["x0", "g"], ["x0"]], ids=["attribute removed", "attribute added"])
def test_model_receives_attribute_in_exactly_one_arm(features):
    study = run_short_study(simulate_people("none", 600), model=GroupClassifier, features=features)
    (series,) = study.series
    assert series.input_attributes == tuple(features[1:])
    parity_gaps = {arm.input_attributes: {draw.gaps[0] for draw in arm.draws} for arm in study.list_arms(series)}
    assert parity_gaps == {("g",): {1}, (): {0}}


def test_model_that_rejects_added_attribute_keeps_configured_arm():
    study = run_short_study(simulate_people("none", 600), model=FixedWidthClassifier, features=["x0"])
    configured, alternate = study.list_arms(study.series[0])
    assert (len(configured.draws), alternate.draws) == (40, ())
    assert alternate.conclusion.code == "studies.skipped_training_failed"
    assert "could not be studied in this arm" in render_study_html(study, "0" * 64)


def test_both_arms_use_same_draws_and_are_reported(predictive_study):
    configured, alternate = predictive_study.list_arms(predictive_study.series[0])
    assert [draw.indices for draw in alternate.draws] == [draw.indices for draw in configured.draws]
    assert predictive_study.conclusion.find_all("studies.conclusion_with_input")
    assert predictive_study.conclusion.find_all("studies.conclusion_without_input")
    html = render_study_html(predictive_study, "0" * 64)
    assert "<h3>With <code>g</code> among" in html
    assert "<h3>Without <code>g</code> among" in html


def test_only_significant_opposite_correlations_are_sign_changes(predictive_study):
    series = predictive_study.series[0]

    def replace_associations(correlation, link):
        cells = tuple(cell.with_changes(correlation=correlation, link=link) for cell in series.cells)
        return series.with_changes(cells=cells)

    reversed_series = replace_associations(0.5, "reversed")
    assert describe_sign_changes(reversed_series, replace_associations(-0.5, "slight"))
    assert not describe_sign_changes(reversed_series, replace_associations(-0.1, "none"))
    assert not describe_sign_changes(reversed_series, replace_associations(0.5, "slight"))


@pytest.mark.parametrize(("features", "is_alternate"), [([], False), (["x0", "g"], False), (["x0", "x1"], True)])
def test_audit_cites_forecasts_of_arm_that_matches_features(predictive_study, tmp_path, features, is_alternate):
    alternate_forecasts = (predictive_study.forecasts[0].with_changes(expected=0.5, range=(0, 1)),)
    study = predictive_study.with_changes(alternate_forecasts=alternate_forecasts)
    study_path = tmp_path / "study.json"
    study_path.write_text(study.to_json(), encoding="utf-8")
    evaluation = square_ai.evaluate(
        simulate_people("group_pattern"),
        label="y",
        sensitive="g",
        features=features,
        study=str(study_path),
        only="completeness.maximum",
    )
    assert evaluation.remedies.study.forecasts == (alternate_forecasts if is_alternate else study.forecasts)


def test_format_1_study_has_one_arm_that_follows_its_features(predictive_study, tmp_path):
    new_fields = {name: True for name in type(predictive_study).model_fields if name.startswith("alternate_")}
    stored = predictive_study.model_dump(mode="json", exclude=new_fields) | {"format": 1}
    del stored["series"][0]["input_attributes"]
    study_path = tmp_path / "study.json"
    study_path.write_text(json.dumps(stored), encoding="utf-8")
    study = square_ai.load_study(study_path)
    assert [arm.input_attributes for arm in study.list_arms(study.series[0])] == [("g",)]
    assert study.select_forecasts(["x0", "G"]) == predictive_study.forecasts
    assert study.select_forecasts(["x0"]) == ()
    assert "<h3>Without" not in render_study_html(study, "0" * 64)
