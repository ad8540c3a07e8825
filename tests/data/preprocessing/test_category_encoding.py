"""How the cells of a categorical column become groups."""

import pandas as pd
import pytest


def make_table(*values):
    """Return a table with `values` in the column `g`, and the row index in `row`."""
    return pd.DataFrame({"g": list(values), "row": range(len(values))})


def test_variants_form_one_group_named_by_most_frequent(read):
    table = make_table("Female", "Female", "female ", " FEMALE", "Female\xa0", "\uff26emale")
    result = read(table, sensitive="g", profile=True)
    assert result.row_counts == {"Female": 6}
    assert result.columns["g"].respelled == 4


def test_unicode_form_and_inner_whitespace_are_normalized(read):
    table = make_table("São Paulo", "Sa\u0303o\xa0Paulo", "SÃO  PAULO")
    assert read(table, sensitive="g").row_counts == {"São Paulo": 3}


@pytest.mark.parametrize("values", [("male", "Male"), ("Male", "male")])
def test_display_name_of_tied_variants_is_independent_of_row_order(read, values):
    assert read(make_table(*values), sensitive="g").row_counts == {"Male": 2}


def test_datasets_share_display_names(read):
    result = read({"train": make_table("Male", "Male", "Other"), "test": make_table("MALE")}, sensitive="g")
    assert [counts.levels for counts in result.counts_by_dataset.values()] == [(("Male", "Other"),), (("Male",),)]


def test_numeric_codes_retain_leading_zeros_and_all_digits(read):
    values = ("01", "001", "1", "1.0", "+1", "10", "2", "1e-3", "0.0010", "9007199254740993", "9007199254740992")
    result = read(make_table(*values), sensitive="g")
    assert result.counts.levels == (("0.001", "001", "01", "1", "2", "10", "9007199254740992", "9007199254740993"),)
    assert (result.row_counts["1"], result.row_counts["0.001"]) == (3, 2)


def test_null_token_in_text_column_is_category_unless_declared_missing(read):
    table = make_table("NA", "None", "null", "EU", "", None)
    result = read(table, sensitive="g", profile=True)
    assert result.row_counts == {"NA": 1, "None": 1, "null": 1, "EU": 1, None: 2}
    assert result.columns["g"].placeholders == 3

    columns = {"g": {"missing": ["none"], "values": ["NA", "EU"]}}
    result = read(table, sensitive="g", profile=True, options={"missing": "NULL"}, columns=columns)
    assert result.row_counts == {"NA": 1, "EU": 1, None: 4}
    assert result.columns["g"].placeholders == 0


def test_null_token_in_numeric_column_is_missing(read):
    assert read(make_table("1", "NA", "NaN", "n/a", "#N/A"), sensitive="g").row_counts == {"1": 1, None: 4}


def test_missing_and_recode_apply_to_stored_numbers(read):
    columns = {"g": {"missing": [-1], "recode": {1: "Male", "2.0": "Female", 3: "female"}}}
    result = read(make_table(1.0, 2.0, 2.0, 3.0, -1.0, None), sensitive="g", columns=columns)
    assert result.row_counts == {"Male": 1, "Female": 3, None: 2}


def test_bands_include_lower_edge_and_are_listed_even_if_empty(read):
    columns = {"g": {"bands": [25, 45, 65], "exempt": {">=65": "Retired"}}}
    result = read(make_table("24.9", "25", "44", "65", "old", "inf", None), sensitive="g", columns=columns)
    assert result.counts.levels == (("<25", "25 to <45", "45 to <65", "≥65"),)
    assert result.row_counts == {"<25": 1, "25 to <45": 2, "≥65": 1, None: 3}
    assert result.counts.exemption_reasons == {"g": {"≥65": "Retired"}}
    assert result.notices == [("analyzers.non_numeric_banded_values", {"column": "g", "row_count": 2})]


def test_declared_groups_are_listed_first_and_undeclared_ones_give_notices(read):
    columns = {"g": {"values": ["male", "Diverse"], "population": {"MALE": 0.5, "Female": 0.5}}}
    result = read(make_table("Male", "X", "X"), sensitive="g", columns=columns, profile=True)
    assert result.counts.levels == (("Male", "Diverse", "Female", "X"),)
    assert result.counts.population_shares == {"g": {"Male": 0.5, "Female": 0.5}}
    assert result.columns["g"].invalid == 2
    assert result.notices == [
        ("preprocessing.undeclared_groups", {"column": "g", "group_count": 1, "row_count": 2}),
        ("preprocessing.missing_population_shares", {"column": "g", "groups": [["X"]]}),
    ]


def test_declared_yes_and_no_match_digits(read):
    result = read(make_table(0, 1), sensitive="g", columns={"g": {"values": ["yes", "no"]}}, profile=True)
    assert (result.counts.levels, result.columns["g"].invalid) == ((("1", "0"),), 0)


def test_values_that_differ_in_punctuation_give_notice(read):
    result = read(make_table("Male", "Male.", "A-", "A"), sensitive="g")
    assert result.notices == [("preprocessing.similar_values", {"column": "g", "values": [["Male"], ["Male."]]})]


def test_many_integer_labels_require_multiclass_task(read, read_error):
    table = make_table(*list(range(100)) * 3)
    assert read_error(table, label="g").arguments["advice"].code == "preprocessing_errors.numeric_label_advice"
    assert read(table, label="g", task="multiclass").counts.classes == tuple(map(str, range(100)))


def test_intersections_with_equal_concatenation_remain_distinct(read):
    assert read("g,h\na_b,c\na,b_c\n", sensitive=["g", "h"]).row_counts == {("a_b", "c"): 1, ("a", "b_c"): 1}


@pytest.mark.parametrize(
    ("values", "reason", "limit"),
    [
        (list(range(21)) * 9, "continuous", 20),
        ([f"Secret{index}" for index in range(8)], "identifier", None),
        ([f"Secret{index % 30}" for index in range(50)], "identifier", None),
        (["Secret@example.org", "b@example.org"] * 9, "identifier", None),
        ([f"Secret{index}" for index in range(501)] * 3, "too_many_values", 500),
    ],
)
@pytest.mark.parametrize("setting", ["sensitive", "label"])
def test_non_categorical_column_is_rejected_without_quoting_values(read_error, values, reason, limit, setting):
    message = read_error(make_table(*values), **{setting: "g"})
    assert message.code == f"preprocessing_errors.non_categorical_{reason}"
    assert (message.arguments["setting"], message.arguments.get("limit")) == (setting, limit)
    assert "`bands`" in message
    assert "Secret" not in message


def test_declared_values_permit_many_numeric_groups(read):
    result = read(make_table(*range(30)), sensitive="g", columns={"g": {"values": list(range(30))}})
    assert len(result.row_counts) == 30


def test_filtered_out_counts_pool_rare_values(read):
    table = make_table("a", "a", "Jo Secret", None, *"bbbbb")
    result = read(table, sensitive="g", options={"where": "row = 0"})
    assert result.counts.levels == (("a",),)
    assert result.counts.filtered_out_counts == {"g": {"a": 1, "b": 5, "(other values)": 1, None: 1}}


@pytest.mark.parametrize(
    ("settings", "code", "setting", "suggested_name"),
    [
        ({"sensitive": "rwo"}, "missing_column", "sensitive", "row"),
        ({"label": "rows"}, "missing_column", "label", "row"),
        ({"columns": {"rows": {}}}, "missing_column", "columns", "row"),
        ({"sensitive": "g", "columns": {"g": {"exempt": {"Mael": "Few"}}}}, "unknown_group", "exempt", "Male"),
    ],
)
def test_unknown_name_in_settings_is_rejected_with_suggestion(read_error, settings, code, setting, suggested_name):
    message = read_error(make_table("Male", "Female"), **settings)
    assert (message.code, message.arguments["setting"]) == (f"preprocessing_errors.{code}", setting)
    assert message.arguments["suggestion"].arguments == {"name": suggested_name}


def test_bands_on_text_column_are_rejected(read_error):
    message = read_error(make_table("Male", "Female"), sensitive="g", columns={"g": {"bands": [1]}})
    assert (message.code, message.arguments["column"]) == ("analyzers_errors.non_numeric_banded_column", "g")


def test_sensitive_column_is_required_in_every_dataset(read_error):
    message = read_error({"train": "h\na\n", "test": "g\na\n"}, sensitive="g")
    assert message.code == "preprocessing_errors.missing_column"
    assert (message.arguments["table"], message.arguments["column"]) == ("train.csv", "g")


@pytest.mark.parametrize("periods", [("-100", "-5", "0", "0.5", "20"), ("2023.11", "2024.2", "2024.11")])
def test_numeric_periods_are_sorted_chronologically(read, periods):
    content = "p,r\n" + "".join(f"{period},1\n" for period in reversed(periods))
    counts = read(content, period="p", prediction="r").counts
    assert (counts.slicing_factors["p"].levels, counts.has_ordered_periods) == (periods, True)
