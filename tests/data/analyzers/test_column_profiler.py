"""The types and cell counts in a column's profile."""

import pandas as pd
import pytest


def make_csv(cells):
    """Return semicolon-delimited text with `cells` in the column `x`, and a constant column `y`."""
    return "x;y\n" + "".join(f"{cell};1\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "decimal_separator", "expected_values"),
    [
        (["1,5", "1.234,5", "2.000"], None, [1.5, 1234.5, 2000]),
        (["1.5", "1,234.5", "2,000"], None, [1.5, 1234.5, 2000]),
        (["−2", "1 234", "1'235"], None, [-2, 1234, 1235]),
        (["1,234", "5"], ",", [1.234, 5]),
        (["1,234", "5"], ".", [5, 1234]),
        (["1.234", "5"], ",", [5, 1234]),
    ],
)
def test_numbers_with_decimal_and_thousands_separators_are_parsed(read, cells, decimal_separator, expected_values):
    summaries = read(make_csv(cells), label="y", score="x", options={"decimal": decimal_separator})
    assert summaries.scores.scores.tolist() == expected_values


@pytest.mark.parametrize("cells", [["1,234", "5"], ["1.234", "5"], ["1,5", "2.5"], ["1.234", "2.345", "1,5"]])
def test_ambiguous_decimal_separator_raises_input_error(read_error, cells):
    message = read_error(make_csv(cells), profile=True)
    assert message.code == "preprocessing_errors.ambiguous_decimal_separator"
    assert message.arguments == {"table": "data.csv", "column": "x"}
    assert "`decimal`" in message


def test_numeric_column_with_invalid_cells_stays_numeric_and_counts_them(read):
    table = make_csv([1, 2, 3, 17, 18, 91, "word", "inf", "?", "", "NA"])
    profile = read(table, profile=True, columns={"x": {"min": 17, "max": 90}}).columns["x"]
    assert (profile.kind, profile.missing, profile.placeholders, profile.invalid) == ("number", 2, 1, 3)
    assert (profile.out_of_range, profile.respelled) == (7, None)
    assert profile.valid_value_description.code == "analyzers.valid_number"


@pytest.mark.parametrize("is_reversed", [False, True])
def test_column_type_is_independent_of_the_position_of_text_cells(read, is_reversed):
    cells = [7] * 110_000 + ["word"] * 500
    profile = read(make_csv(reversed(cells) if is_reversed else cells), profile=True).columns["x"]
    assert (profile.kind, profile.invalid) == ("number", 500)


def test_boolean_column_with_a_third_value_is_text_without_invalid_cells(read):
    profile = read(make_csv(["yes", "no", "no", "maybe"]), profile=True).columns["x"]
    assert (profile.kind, profile.invalid) == ("text", None)


def test_free_text_column_has_no_spelling_variant_count(read):
    table = pd.DataFrame({"x": [f"note {index}" for index in range(600)]})
    assert read(table, profile=True).columns["x"].respelled is None
