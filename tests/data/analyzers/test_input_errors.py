"""The error codes and arguments for data or settings that an analyzer cannot use."""

import pandas as pd
import pytest

import square_ai

TABLE = pd.DataFrame(
    {
        "y": [0, 1],
        "text": ["a", "b"],
        "zero": [0, 0],
        "signed": [-1, 1],
        "day": ["2020-01-01", "2020-01-02"],
        "ambiguous_day": ["01/02/2020", "03/04/2020"],
        "nested": [[1], [2]],
    }
)


@pytest.mark.parametrize(
    ("settings", "expected_name", "expected_arguments"),
    [
        ({"sensitive": "nested"}, "nested_category_column", {"column": "nested"}),
        ({"sensitive": "text", "columns": {"text": {"bands": [1]}}}, "non_numeric_banded_column", {"column": "text"}),
        ({"weight": "text"}, "non_numeric_column", {"role": "weight", "column": "text"}),
        ({"weight": "signed"}, "invalid_weights", {"column": "signed", "row_count": 1}),
        ({"weight": "zero"}, "all_weights_zero", {"column": "zero"}),
        ({"columns": {"text": {"format": "(?=a)"}}}, "invalid_format", {"column": "text"}),
        ({"columns": {"text": {"max_age": "3 days"}}}, "non_date_column", {"column": "text"}),
        ({"columns": {"ambiguous_day": {"max_age": "3 days"}}}, "ambiguous_date_order", {"column": "ambiguous_day"}),
        ({"rules": {"valid": "y >= 0", "sum": "y + 1"}}, "non_boolean_rule", {"rule": "sum"}),
    ],
)
def test_unusable_column_or_rule_raises_error_that_names_it(settings, expected_name, expected_arguments):
    with pytest.raises(square_ai.InputError) as error:
        square_ai.evaluate(TABLE, label="y", **settings)
    assert error.value.code == f"analyzers_errors.{expected_name}"
    assert expected_arguments.items() <= error.value.message.arguments.items()


@pytest.mark.parametrize(
    ("reference_settings", "expected_name"),
    [
        ({"keys": {"day": "number"}}, "reference_dates_as_numbers"),
        ({"keys": {"signed": "date"}}, "data_dates_as_numbers"),
        ({"keys": {"signed": "number"}, "dataset": "other"}, "unknown_reference_dataset"),
    ],
)
def test_unusable_reference_raises_error_that_names_it(tmp_path, reference_settings, expected_name):
    path = tmp_path / "reference.csv"
    path.write_text("number,date\n43831,2020-01-01\n")
    with pytest.raises(square_ai.InputError) as error:
        square_ai.evaluate(TABLE, references={"registry": {"path": str(path), **reference_settings}})
    assert error.value.code == f"analyzers_errors.{expected_name}"
    assert error.value.message.arguments["reference"] == "registry"
