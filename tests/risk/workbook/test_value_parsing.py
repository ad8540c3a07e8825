"""Parsing the values that users type into cells."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from square_ai import InputError
from square_ai.records.risk_register import TREATMENT_OPTIONS
from square_ai.risk import DEFAULT_RISK_CRITERIA
from square_ai.risk.workbook.cell_values import to_cell_value
from square_ai.risk.workbook.value_parsing import parse_cell_value


def parse_value(value, value_type):
    return parse_cell_value(value, value_type, DEFAULT_RISK_CRITERIA)


@pytest.mark.parametrize(
    "value",
    ["2027-05-31", "31.05.2027", "31/5/2027", "5/31/27", "May 31, 2027", 46538, datetime.datetime(2027, 5, 31, 9)],
)
def test_unambiguous_date_is_parsed(value):
    assert parse_value(value, "date") == datetime.date(2027, 5, 31)


@pytest.mark.parametrize("value", ["01.02.2027", "2027/02/01"])
def test_dots_or_a_leading_year_determine_the_date_order(value):
    assert parse_value(value, "date") == datetime.date(2027, 2, 1)


@pytest.mark.parametrize("value", ["May 2027", "31 May", "Q3", 2027, "2027-02-30", "2027-31-05x", "27-05-31"])
def test_incomplete_or_invalid_date_is_rejected(value):
    with pytest.raises(InputError) as error:
        parse_value(value, "date")
    assert error.value.code == "workbook_errors.invalid_date"


@pytest.mark.parametrize("value", [4, 4.0, "4", "Likely", "4 - likely"])
def test_grade_is_parsed_from_number_or_name(value):
    assert parse_value(value, "likelihood") == 4


@pytest.mark.parametrize("value", [0, 6, 2.5, -1, True, "4 rare"])
def test_invalid_grade_is_rejected(value):
    with pytest.raises(InputError) as error:
        parse_value(value, "likelihood")
    assert error.value.code == "workbook_errors.unknown_grade"


def test_placeholder_is_parsed_as_none():
    assert parse_value("TBD", "date") is None


def test_level_ignores_case_and_whitespace():
    assert parse_value(" High ", "level") == "high"


def test_treatment_accepts_synonyms_and_several_options():
    assert parse_value("Transfer; change likelihood", "treatment") == ("share", "change the likelihood")


@given(st.dates(min_value=datetime.date(2000, 1, 1), max_value=datetime.date(2099, 12, 31)))
def test_slash_date_is_parsed_exactly_or_rejected_as_ambiguous(date):
    text = f"{date.day}/{date.month}/{date.year}"
    if date.day > 12 or date.day == date.month:
        assert parse_value(text, "date") == date
    else:
        with pytest.raises(InputError) as error:
            parse_value(text, "date")
        assert str(date) in error.value.message.arguments["dates"]


@given(st.lists(st.sampled_from(TREATMENT_OPTIONS), min_size=1, unique=True).map(tuple))
def test_treatment_options_round_trip_through_a_cell(options):
    assert parse_value(to_cell_value(options), "treatment") == options
