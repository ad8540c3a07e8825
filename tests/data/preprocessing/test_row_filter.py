"""The `where` condition: which rows it selects, and which syntax is rejected."""

import pytest

TABLE = """row,age,sex,flag,member,code,day,a.b
a,9,Female,1,yes,01,2024-01-31,1
b,18.0,FEMALE ,0,No,1,2024-02-01 08:00,2
c,100,Male,1.0,YES,001,2023-12-01,3
d,-1,?,NA,,1,,4
e,old,m,0,no,2,2024-03-01,5
"""
SETTINGS = {"sensitive": "row", "columns": {"age": {"missing": [-1]}, "sex": {"missing": "?", "recode": {"M": "Male"}}}}


@pytest.mark.parametrize(
    ("where", "expected_rows", "undecided_count"),
    [
        ("age >= 18", "bc", 2),
        ("AGE BETWEEN '9' AND 18 -- inclusive", "ab", 2),
        ("age IS NULL", "d", 0),
        ("age IS NOT NULL AND abs(age - 10) * 2 < 3", "a", 1),
        ("sex = 'female'", "ab", 1),
        ("sex NOT IN ('FEMALE', 'x')", "ce", 1),
        ("upper(sex) = 'MALE' OR sex LIKE 'Fe%' AND NOT flag", "bce", 1),
        ("sex NOT LIKE 'F%'", "ce", 1),
        ("coalesce(sex, 'Male') = 'Male'", "cde", 0),
        ("flag = 1", "ac", 1),
        ("flag = '1'", "ac", 1),
        ("flag = true AND member = 1 AND member AND member = flag", "ac", 1),
        ("flag IS NOT TRUE AND (age > 9) IS TRUE", "b", 0),
        ("code = '01'", "a", 0),
        ("day >= '2024-02-01'", "be", 1),
        ("year(day) = 2024 AND CAST(day AS DATE) <= DATE '2024-02-01'", "ab", 1),
        ('"a.b" IN (1, 2.0) OR a.b > 4', "abe", 0),
    ],
)
def test_condition_is_evaluated_on_cleaned_and_typed_values(read, where, expected_rows, undecided_count):
    result = read(TABLE, options={"where": where}, **SETTINGS)
    dataset_info = result.dataset_info
    assert "".join(result.row_counts) == expected_rows
    assert (dataset_info.rows_read, dataset_info.rows_used) == (5, len(expected_rows))
    assert dataset_info.rows_undecided == undecided_count


@pytest.mark.parametrize(
    ("where", "code", "arguments"),
    [
        ("age > (SELECT 1)", "forbidden_syntax", {}),
        ("age IN (FROM 'other.csv')", "invalid_in_operand", {}),
        ("age IN other", "invalid_in_operand", {}),
        ("age > 1; DROP TABLE t0", "invalid_condition", {}),
        ("TRUE) OR (TRUE", "invalid_condition", {}),
        ("length(read_text('other.csv')) > 0", "forbidden_syntax", {"name": "READ_TEXT"}),
        ("getenv('LANG') = sex", "forbidden_syntax", {"name": "GETENV"}),
        ("random() < 0.5", "forbidden_syntax", {"name": "RAND"}),
        ("day < current_date", "forbidden_syntax", {}),
        ("count(*) OVER () > 1", "forbidden_syntax", {}),
        ("age > ?", "forbidden_syntax", {}),
        pytest.param("(" * 2000 + "TRUE" + ")" * 2000, "invalid_condition", {}, id="deep parentheses"),
        pytest.param(" OR ".join(["flag"] * 200), "condition_too_deep", {"limit": 100}, id="long disjunction"),
        ("sex IS 'Male'", "invalid_is_operand", {}),
        ("age + 1", "non_boolean_where", {}),
        ("sex > 1", "text_compared_with_number", {"column": "sex"}),
        ("age > '2024-01-01'", "where_type_mismatch", {}),
        ("CAST(sex AS DOUBLE) > 1", "where_type_mismatch", {}),
    ],
)
def test_invalid_condition_is_rejected_without_quoting_cells(read_error, where, code, arguments):
    message = read_error(TABLE, options={"where": where}, **SETTINGS)
    assert message.code == f"preprocessing_errors.{code}"
    assert arguments.items() <= message.arguments.items()
    assert message.startswith("data.csv: `where`")
    assert "female" not in message.lower()


@pytest.mark.parametrize(
    ("where", "suggestion_code", "suggestion_arguments"),
    [("agee > 1", "common.suggestion", {"name": "age"}), ('sex = "Male"', "preprocessing_errors.quoting_hint", {})],
)
def test_unknown_column_in_condition_is_rejected_with_suggestion(
    read_error, where, suggestion_code, suggestion_arguments
):
    message = read_error(TABLE, options={"where": where}, **SETTINGS)
    suggestion = message.arguments["suggestion"]
    assert (message.code, message.arguments["table"]) == ("preprocessing_errors.missing_column", "data.csv")
    assert (suggestion.code, suggestion.arguments) == (suggestion_code, suggestion_arguments)
    assert "female" not in message.lower()


def test_condition_that_selects_no_row_is_rejected(read_error):
    message = read_error(TABLE, options={"where": "age > 1000"}, **SETTINGS)
    assert message.code == "analyzers_errors.no_rows_pass_filter"
    assert message.arguments == {"source": "data.csv", "row_count": 5}


@pytest.mark.parametrize(
    ("january_31", "february_1"),
    [
        ("31/01/2024", "01/02/2024"),
        ("1/31/24 11:30 PM", "2/1/24"),
        ("31.01.2024", "1.2.2024"),
        ("31-Jan-24", '"February 1, 2024"'),
        ("2024/01/31", "2024-01-31T23:30:00-02:00"),
    ],
)
def test_condition_parses_common_date_formats(read, january_31, february_1):
    content = f"row,day\na,{january_31}\nb,{february_1}\n"
    assert read(content, sensitive="row", options={"where": "CAST(day AS DATE) = '2024-02-01'"}).row_counts == {"b": 1}


def test_ambiguous_dates_in_condition_require_date_order(read, read_error):
    content = "row,day\na,01/02/2024\nb,02/01/2024\n"
    options = {"where": "month(day) = 2"}
    assert read_error(content, options=options).code == "preprocessing_errors.ambiguous_condition_dates"
    assert read(content, sensitive="row", options=options | {"date_order": "dmy"}).row_counts == {"a": 1}
    assert read(content, sensitive="row", options=options | {"date_order": "mdy"}).row_counts == {"b": 1}
