"""Edge cases of declared rules, and the errors for invalid declarations."""

import pandas as pd
import pytest
from support.audit_builders import get_finding, get_measurement

import square_ai

TABLE = pd.DataFrame({"age": [10, 20, 30, None], "name": list("pqrs"), "day": ["01/02/2026"] * 4})


def audit_rules(rules):
    return square_ai.evaluate(TABLE, rules=rules, only=["consistency"])


def test_rule_on_missing_cell_is_reported_as_undecided():
    measurement = get_measurement(audit_rules(["age >= 18"]), "consistency.semantic")
    (sentence,) = measurement.remark.find_all("data_quality.undecided_constraints")
    (undecided_rule,) = sentence.arguments["constraints"]
    assert (measurement.numerator, measurement.denominator) == (2, 3)
    assert undecided_rule.arguments == {"constraint": "age >= 18", "row_count": 1}


def test_row_violating_two_rules_counts_once():
    measurement = get_measurement(audit_rules(["age > 10", "age > 20"]), "consistency.semantic")
    assert (measurement.numerator, measurement.denominator) == (1, 3)
    assert [(part.numerator, part.denominator) for part in measurement.parts] == [(2, 3), (1, 3)]


def test_rule_applying_to_no_row_is_not_assessed():
    evaluation = audit_rules({"inapplicable": {"check": "age > 0", "when": "name = 'z'"}})
    assert get_finding(evaluation, "consistency.semantic", []).verdict == "not_assessed"


def get_error_message(table, code, **settings):
    """Return the only message with `code` in the `InputError` that auditing `table` raises."""
    with pytest.raises(square_ai.InputError) as error:
        square_ai.evaluate(table, **settings)
    (message,) = error.value.message.find_all(code)
    return message


@pytest.mark.parametrize("condition", ["age + 1", "age > name"])
def test_rule_with_invalid_types_raises_error(condition):
    message = get_error_message(TABLE, "analyzers_errors.non_boolean_rule", rules={"adult": condition})
    assert message.arguments["rule"] == "adult"


@pytest.mark.parametrize(
    ("columns", "expected_code"),
    [
        ({"name": {"format": "(?=p)"}}, "analyzers_errors.invalid_format"),
        ({"name": {"max_age": "3 days"}}, "analyzers_errors.non_date_column"),
        ({"day": {"max_age": "3 days"}}, "analyzers_errors.ambiguous_date_order"),
    ],
)
def test_inapplicable_column_constraint_raises_error(columns, expected_code):
    assert get_error_message(TABLE, expected_code, columns=columns).arguments["column"] in columns


def test_invalid_max_age_raises_error():
    assert get_error_message(TABLE, "settings.invalid_duration", columns={"day": {"max_age": "soon"}})


@pytest.mark.parametrize(
    ("settings", "expected_column", "expected_setting"),
    [
        ({"rules": {"adult": "agee > 1"}}, "agee", "rules.adult"),
        ({"quasi_identifiers": ["agee"]}, "agee", "quasi_identifiers"),
        ({"provenance": {"column": "origin"}}, "origin", "provenance"),
    ],
)
def test_setting_with_unknown_column_raises_error(settings, expected_column, expected_setting):
    message = get_error_message(TABLE, "preprocessing_errors.missing_column", **settings)
    assert (message.arguments["column"], message.arguments["setting"]) == (expected_column, expected_setting)


def test_misspelled_column_in_rule_gets_suggestion():
    suggestion = get_error_message(TABLE, "common.suggestion", rules={"adult": "agee > 1"})
    assert suggestion.arguments == {"name": "age"}


def test_missing_reference_file_raises_error():
    references = {"other": {"path": "absent.csv", "keys": ["name"]}}
    assert get_error_message(TABLE, "readers.file_not_found", references=references).arguments["path"] == "absent.csv"


def test_reference_with_serial_numbers_for_dates_raises_error(tmp_path):
    reference_path = tmp_path / "verified.csv"
    reference_path.write_text("id,joined\n1,45306\n2,45342\n")
    table = pd.DataFrame({"id": [1, 2], "joined": ["2024-01-15", "2024-02-20"]})
    references = {"verified": {"path": str(reference_path), "keys": ["id"], "verifies": ["joined"]}}
    message = get_error_message(table, "analyzers_errors.reference_dates_as_numbers", references=references)
    assert message.arguments == {"reference": "verified", "column": "joined", "reference_column": "joined"}
