"""Parsing what users type into cells: dates, grades, levels, statuses and treatment options."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

import dateutil.parser
from openpyxl.utils.datetime import from_excel

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.records import RiskCriteria, ScaleGrade
from square_ai.records.risk_register import TREATMENT_OPTIONS
from square_ai.risk.workbook.cell_values import to_match_key, to_text
from square_ai.risk.workbook.sheet_columns import ValueType
from square_ai.settings.risk_settings import RISK_LEVELS

_PLACEHOLDERS = {"-", "–", "—", "?", "n/a", "none", "tbc", "tbd"}
_OPEN_STATUSES = ("open", "new", "unchanged")
_CLOSED_STATUSES = ("closed", "no longer observed")
_OPTIONS_BY_SYNONYM = {
    "accept": "retain",
    "transfer": "share",
    "eliminate": "remove the source",
    "reduce likelihood": "change the likelihood",
    "change consequence": "change the consequences",
    "reduce consequence": "change the consequences",
    "reduce consequences": "change the consequences",
}
_MIN_YEAR = 2000
_DATE_SERIAL_RANGE = range(36_526, 73_051)
"""The serial numbers that a spreadsheet gives to the days of the years 2000 to 2099."""


def parse_cell_value(value: Any, value_type: ValueType, criteria: RiskCriteria) -> Any:
    """Return a cell's `value` as `value_type`, with the grade names of `criteria`. A status is True if it is closed.

    Return None for an empty cell and, except in a text column, for a placeholder such as "TBD". Raises `InputError`,
    whose message says what to enter, if `value` is invalid or ambiguous.
    """
    if value_type == "text":
        return to_text(value) or None
    text = to_match_key(value)
    if not text or text in _PLACEHOLDERS:
        return None
    if text.startswith("="):
        raise InputError(Message("workbook_errors.formula_without_result"))
    match value_type:
        case "date":
            return _parse_date(value)
        case "status":
            return _parse_is_closed(text)
        case "level":
            return _parse_option(text, RISK_LEVELS)
        case "treatment":
            return _parse_treatment_options(value)
        case "likelihood":
            return _parse_grade(text, criteria.likelihood)
        case "consequence":
            return _parse_grade(text, criteria.consequence)


def _parse_is_closed(text: str) -> bool:
    """Return True if the status in `text`, which may be followed by a colon and a reason, closes the risk."""
    status, _, _ = text.partition(":")
    if status not in _OPEN_STATUSES + _CLOSED_STATUSES:
        raise InputError(Message("workbook_errors.unknown_option", options=["open", "closed"]))
    return status in _CLOSED_STATUSES


def _parse_treatment_options(value: Any) -> tuple[str, ...] | None:
    """Return the distinct options in `value`, separated by punctuation, line breaks or "and", or None for none."""
    parts = re.split(r"[,;/+&\n]|\band\b", to_text(value).casefold())
    options = [_parse_option(to_match_key(part), TREATMENT_OPTIONS) for part in parts if part.strip()]
    return tuple(dict.fromkeys(options)) or None


def _parse_option(text: str, options: Sequence[str]) -> str:
    """Return the one of `options` that `text` or its synonym names, ignoring "the" and a trailing "risk"."""
    options_by_key = {option.replace(" the ", " "): option for option in options}
    options_by_key |= {synonym: option for synonym, option in _OPTIONS_BY_SYNONYM.items() if option in options}
    key = text.rstrip(".").removesuffix(" the risk").removesuffix(" risk").replace(" the ", " ")
    if key not in options_by_key:
        raise InputError(Message("workbook_errors.unknown_option", options=options))
    return options_by_key[key]


def _parse_grade(text: str, scale: Sequence[ScaleGrade]) -> int:
    """Return the grade of `scale` that `text` gives by number, by name or by both: "4", "likely" or "4 - likely"."""
    words = re.findall(r"\w+", re.sub(r"[.,]0+$", "", text))
    is_negative = text.startswith("-")
    for grade in scale:
        number, name_words = str(grade.grade), re.findall(r"\w+", to_match_key(grade.name))
        accepted_forms = ([number], name_words, [number, *name_words], [*name_words, number])
        if words in accepted_forms and not is_negative:
            return grade.grade
    raise InputError(Message("workbook_errors.unknown_grade", grade_names=[grade.name for grade in scale]))


def _parse_date(value: Any) -> datetime.date:
    """Return the date in a cell, given as a date, a serial number or text with exactly one interpretation."""
    text = to_match_key(value)
    if isinstance(value, datetime.datetime):
        candidates = {value.date()}
    elif isinstance(value, datetime.date):
        candidates = {value}
    elif re.fullmatch(r"\d{5}(\.\d+)?", text) and int(float(text)) in _DATE_SERIAL_RANGE:
        candidates = {from_excel(float(text)).date()}
    else:
        candidates = _find_candidate_dates(text)
    if len(candidates) > 1:
        raise InputError(Message("workbook_errors.ambiguous_date", dates=sorted(map(str, candidates))))
    if not candidates or min(candidates).year < _MIN_YEAR:
        raise InputError(Message("workbook_errors.invalid_date"))
    return candidates.pop()


def _find_candidate_dates(text: str) -> set[datetime.date]:
    """Return every date that `text` can mean. The set is empty if `text` lacks a day, a month or a year."""
    is_year_ambiguous = re.fullmatch(r"\d\d?-\d\d?-\d\d|\d{1,7}", text)
    if is_year_ambiguous:
        return set()
    is_dotted = re.fullmatch(r"\d+\. ?\d+\. ?\d+", text)
    if is_dotted:
        text = text.replace(" ", "")
    starts_with_year = re.match(r"\d{4}", text)
    if starts_with_year:
        day_first_options = [False]
    elif is_dotted:
        day_first_options = [True]
    else:
        day_first_options = [False, True]

    def parse_with_default(default: datetime.datetime) -> set[datetime.date]:
        return {
            dateutil.parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for day_first in day_first_options
        }

    # dateutil takes an omitted component from `default`, so two different defaults reveal the omission.
    try:
        candidates = parse_with_default(datetime.datetime(2004, 1, 1))
        is_complete = candidates == parse_with_default(datetime.datetime(2008, 3, 3))
    except (ValueError, OverflowError):
        return set()
    return candidates if is_complete else set()
