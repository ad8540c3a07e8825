"""A cited study's forecast as evidence for a risk's likelihood."""

import hashlib

import pandas as pd
import pytest
from support.audit_builders import expand_counts

import square_ai
from square_ai.records.study_result import DisparityForecast, Study, StudySplitInfo

COLUMN_SETTINGS = {"label": "y", "sensitive": ["g"]}


@pytest.fixture
def train_path(tmp_path):
    """A training set with 960 rows of group a and 40 of group b."""
    counts = pd.DataFrame({"g": list("aabb"), "y": [0, 1, 0, 1], "n": [480, 480, 20, 20]})
    path = tmp_path / "train.csv"
    expand_counts(counts).to_csv(path, index=False)
    return path


def hash_file(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_study(train_path, forecast_gap):
    """Write a study of `train_path` that forecasts `forecast_gap` in the true positive rate, and return its path."""
    split = StudySplitInfo(dataset="data", sha256=hash_file(train_path), rows_used=1000, rows=700)
    forecast = DisparityForecast(
        measure="fairness.equalized_odds",
        part="tpr",
        method="max_min",
        attributes=("g",),
        index="balance.imbalance_ratio",
        own_value=40 / 960,
        draw_rows=300,
        own_gap=forecast_gap,
        expected=forecast_gap,
        range=(forecast_gap - 0.04, forecast_gap + 0.04),
    )
    study = Study(
        date="2026-01-01",
        versions={},
        system=None,
        conclusion="It predicts.",
        model="",
        seed=0,
        positive="1",
        features=(),
        train=split,
        test=split,
        indices={},
        gaps=(),
        series=(),
        forecasts=(forecast,),
        **COLUMN_SETTINGS,
    )
    study_path = train_path.with_name("study.json")
    study_path.write_text(study.to_json(), encoding="utf-8")
    return study_path


def get_group_risk(evaluation):
    (risk,) = (risk for risk in evaluation.risks if risk.attributes == ("g",))
    return risk


def get_cited_gap(risk):
    (citation,) = risk.likelihood_reason.find_all("risks.forecast_for_rate")
    return citation.arguments["gap"]


@pytest.mark.parametrize(("forecast_gap", "likelihood"), [(0.05, 2), (0.15, 2), (0.25, 3), (0.35, 4)])
def test_forecast_without_predictions_rates_one_grade_below_measured_gap(train_path, forecast_gap, likelihood):
    study_path = write_study(train_path, forecast_gap)
    evaluation = square_ai.evaluate(train_path, **COLUMN_SETTINGS, study=study_path)
    risk = get_group_risk(evaluation)
    assert (risk.likelihood, get_cited_gap(risk)) == (likelihood, forecast_gap)
    assert evaluation.remedies.study.sha256 == hash_file(study_path)


def test_forecast_with_measured_predictions_is_cited_without_raising_likelihood(train_path):
    test_table = pd.DataFrame({"g": list("aabb") * 2000, "y": [0, 1] * 4000, "r": [0, 1] * 4000})
    evaluation = square_ai.evaluate(
        {"train": train_path, "test": test_table},
        **COLUMN_SETTINGS,
        prediction="r",
        study=write_study(train_path, 0.35),
    )
    risk = get_group_risk(evaluation)
    assert (risk.likelihood, get_cited_gap(risk)) == (2, 0.35)


@pytest.mark.parametrize(
    ("overrides", "code", "arguments"),
    [
        ({"columns": {"g": {"values": ["a", "b", "c"]}}}, "risks_errors.study_group_mismatch", {"attributes": ["g"]}),
        ({"sensitive": []}, "risks_errors.study_group_mismatch", {"attributes": ["g"]}),
        ({"label": None}, "risks_errors.study_label_mismatch", {"label": "y"}),
        ({"positive": 0}, "risks_errors.study_class_mismatch", {"positive": "1"}),
    ],
)
def test_study_with_other_settings_is_rejected(train_path, overrides, code, arguments):
    with pytest.raises(square_ai.InputError) as error:
        square_ai.evaluate(train_path, **COLUMN_SETTINGS | overrides, study=write_study(train_path, 0.35))
    assert error.value.code == code
    assert arguments.items() <= error.value.message.arguments.items()


def test_study_of_modified_training_set_is_rejected(train_path):
    study_path = write_study(train_path, 0.35)
    train_path.write_text(train_path.read_text().replace("b,0", "b,1"))
    with pytest.raises(square_ai.InputError) as error:
        square_ai.evaluate(train_path, **COLUMN_SETTINGS, study=study_path)
    assert error.value.code == "risks_errors.study_dataset_mismatch"
