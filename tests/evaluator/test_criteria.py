"""Which criterion applies to a measurement, and which settings of criteria are rejected."""

import pytest
from support.audit_builders import audit_table, get_finding, make_error_free_table

import square_ai
from square_ai import InputError

PARITY = "fairness.statistical_parity"
IMBALANCE = "balance.imbalance_ratio"


@pytest.fixture(scope="module")
def table():
    """The groups of `g` have a size ratio of 0.1 and a gap of 0.07. Those of `h` are equal."""
    return make_error_free_table(a=(10000, 20000), b=(860, 2000)).assign(h=["left", "right"] * 11000)


def test_finding_records_origin_of_its_criterion(table):
    finding = get_finding(audit_table(table), PARITY)
    assert (finding.verdict, finding.criterion.origin) == ("pass", "default")
    finding = get_finding(audit_table(table, criteria={PARITY: {"max": 0.03, "reason": "Policy 4"}}), PARITY)
    assert (finding.verdict, finding.criterion.origin, finding.criterion.reason) == ("fail", "user", "Policy 4")


def test_narrowest_custom_criterion_applies_and_default_covers_the_rest(table):
    entries = [{"max": 0.5, "attributes": ["g"]}, {"max": 0.03, "attributes": ["g"], "dataset": "later"}]
    evaluation = audit_table({"test": table, "later": table}, sensitive=["g", "h"], criteria={PARITY: entries})
    limits = {
        (finding.dataset, *finding.attributes): finding.criterion.max
        for finding in evaluation.findings
        if finding.measure == PARITY
    }
    assert limits == {("test", "g"): 0.5, ("later", "g"): 0.03, ("test", "h"): 0.1, ("later", "h"): 0.1}


def test_null_criterion_disables_default(table):
    assert get_finding(audit_table(table, criteria={PARITY: None}), PARITY) is None


def test_warning_level_gives_observation_and_same_custom_limit_gives_failure(table):
    assert get_finding(audit_table(table), IMBALANCE).verdict == "observation"
    findings = audit_table(table, criteria={IMBALANCE: {"min": 0.15}}).findings
    verdicts = [(finding.attributes, finding.verdict) for finding in findings if finding.measure == IMBALANCE]
    assert verdicts == [(("g",), "fail")]


def test_exact_value_equal_to_limit_passes(table):
    finding = get_finding(audit_table(table, criteria={IMBALANCE: {"min": 0.1}}), IMBALANCE)
    assert (finding.value, finding.verdict) == (pytest.approx(0.1), "pass")


def test_custom_criterion_with_missing_input_is_not_assessed(table):
    evaluation = audit_table(table, criteria={"correctness.roc_auc": {"min": 0.8}})
    finding = get_finding(evaluation, "correctness.roc_auc", [])
    assert finding.verdict == "not_assessed"
    (reason,) = finding.statement.find_all("findings.requires_inputs")
    assert "`score`" in reason.arguments["required_inputs"]


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"criteria": {PARITY: {"max": 5}}}, "limit_above_range"),
        ({"criteria": {PARITY: {"max": -1}}}, "limit_below_range"),
        ({"criteria": {PARITY: {"min": 0.8}}}, "lower_limit_on_gap"),
        ({"criteria": {IMBALANCE: {"max_ratio": 2}}}, "unsupported_max_ratio"),
        ({"criteria": {PARITY: {"max": 0.1, "attributes": ["gender"]}}}, "no_matching_measurement"),
        ({"criteria": {PARITY: {"max": 0.1, "dataset": "test"}}}, "unknown_dataset"),
        ({"criteria": {PARITY: {"max": 0.1, "dataset": "train"}}}, "model_judged_on_training_set"),
        ({"criteria": {PARITY: [{"max": 0.1}, {"max": 0.2}]}}, "duplicate_scope"),
        ({"judge_by": {"measures": ["correctness.f1"]}}, "unknown_notion"),
        ({"judge_by": {"measures": [PARITY]}, "criteria": {PARITY: None}}, "selected_notion_disabled"),
        ({"judge_by": {"measures": ["fairness.worst_off"]}}, "selected_notion_without_limit"),
    ],
)
def test_criterion_that_could_judge_nothing_is_rejected(table, settings, code):
    with pytest.raises(InputError) as error:
        audit_table(table, **settings)
    assert error.value.message.find_all(f"criteria_errors.{code}")


@pytest.mark.parametrize(
    ("settings", "suggested_name"),
    [
        ({"criteria": {"fairness.equalised_odds": {"max": 0.1}}}, "fairness.equalized_odds"),
        ({"only": ["fairnes"]}, "fairness"),
        ({"not_applicable": {"portabilty": "One site"}}, "portability"),
    ],
)
def test_misspelled_name_is_rejected_with_suggestion(table, settings, suggested_name):
    with pytest.raises(InputError) as error:
        audit_table(table, **settings)
    (suggestion,) = error.value.message.find_all("common.suggestion")
    assert suggestion.arguments == {"name": suggested_name}


def test_schema_and_name_errors_are_reported_together_with_line_numbers(tmp_path):
    settings_path = tmp_path / "audit.yaml"
    settings_path.write_text(
        "data: table.csv\n"
        "lable: y\n"
        "criteria:\n"
        "  diversity.gini: {min: high}\n"
        "  correctness.f2: {min: 0.5}\n"
        "judge_by: {measures: [fairness.parity]}\n"
        "frameworks: [eu-act]\n"
    )
    with pytest.raises(InputError) as error:
        square_ai.evaluate(settings_path)
    issues = [issue.arguments for issue in error.value.message.find_all("settings.at_line")]
    assert [issue["line_number"] for issue in issues] == [2, 4, 5, 6, 7]
    assert {issue["path"] for issue in issues} == {str(settings_path)}
