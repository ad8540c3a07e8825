"""Process fairness."""

import hashlib

import pytest
from scipy.stats import binomtest
from support.audit_builders import get_measurement
from support.causal_simulation import simulate_hiring

import square_ai

PROCESS = "fairness.process"


@pytest.fixture
def survey_path(tmp_path):
    return tmp_path / "survey.csv"


def measure_process_fairness(survey_path, responses, feature_names):
    """Write `responses`, each the comma-separated answers for `x`, `c` and `n`, and audit `feature_names`."""
    lines = [f"p{index},{response}\n" for index, response in enumerate(responses)]
    survey_path.write_text("respondent,x,c,n\n" + "".join(lines))
    table, _ = simulate_hiring(50)
    datasets = {"test": table, "train": table}
    evaluation = square_ai.evaluate(datasets, features=feature_names, feature_survey=survey_path, only=[PROCESS])
    return get_measurement(evaluation, PROCESS)


def test_process_fairness_counts_respondents_who_approve_every_used_feature(survey_path):
    responses = ["yes,Yes,yes"] * 30 + ["yes,no,yes"] * 50 + ["no,yes,yes"] * 20
    measurement = measure_process_fairness(survey_path, responses, ["x", "c"])
    assert (measurement.value, measurement.dataset) == (0.3, "test")
    assert measurement.interval == pytest.approx(binomtest(30, 100).proportion_ci())
    assert [(part.name, part.value) for part in measurement.parts] == [("c", 0.5), ("x", 0.8)]
    assert measurement.assumptions[-1].arguments == {"sha256": hashlib.sha256(survey_path.read_bytes()).hexdigest()}
    assert measure_process_fairness(survey_path, responses, ["n"]).value == 1


def test_process_fairness_with_incomplete_responses_widens_interval(survey_path):
    lower, _ = measure_process_fairness(survey_path, ["1,1,1"] * 50 + ["1,,1"] * 50, ["x", "c"]).interval
    assert lower < 0.5


def test_process_fairness_with_feature_missing_from_survey_is_undefined(survey_path):
    reason = measure_process_fairness(survey_path, ["1,1,1"] * 9, ["x", "z"]).reason
    assert (reason.code, reason.arguments) == ("probes.survey_omits_features", {"features": ["z"]})


def test_process_fairness_with_too_few_respondents_is_undefined(survey_path):
    reason = measure_process_fairness(survey_path, ["1,1,1"] * 4, ["x"]).reason
    assert (reason.code, reason.arguments) == ("probes.survey_too_small", {"min_count": 5})


def test_survey_with_non_boolean_answers_raises_error(survey_path):
    with pytest.raises(square_ai.InputError) as error:
        measure_process_fairness(survey_path, ["1,4,1"] * 9, ["x", "c"])
    arguments = error.value.message.arguments
    assert error.value.code == "probes_errors.invalid_survey_answers"
    assert (arguments["column"], arguments["answer_count"]) == ("c", 9)
