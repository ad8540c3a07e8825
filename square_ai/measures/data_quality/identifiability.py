"""Measures of the risk that the data identifies individuals."""

import re

from square_ai.measures.data_quality.quality_result_builders import add_remark, build_ratio_part
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share
from square_ai.messages import Message
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DisplayOptions
from square_ai.summaries import ColumnProfile, TableProfile
from square_ai.summaries.duplicate_counts import KAnonymityCounts

_MIN_IDENTIFIER_VALUE_RATIO = 0.2
_PERSON_PREFIX = "(customer|client|patient|applicant|employee|student|member|contact)"
_IDENTIFIER_NAME_PATTERN = re.compile(
    rf"""
    {_PERSON_PREFIX}?(
        (full|first|last|given|family|middle|maiden|sur|fore)name
        | (home|street|postal|mailing)address
        | (tele|mobile|cell|home)?phone(number|no)
        | ssn
        | passport(number|no)
        | socialsecurity(number|no)
    )
    | {_PERSON_PREFIX}(name|address|phone)
    """,
    re.VERBOSE,
)
"""Matches the name of a column of direct identifiers, in lower case and without separators."""


@measure(
    "identifiability.ratio",
    title="Identifiable rows",
    needs=KAnonymityCounts,
    better="lower",
    counts=Message("data_quality_inputs.identifiable_rows"),
    display=DisplayOptions(always_shown=True),
)
def identifiable_row_ratio(counts: KAnonymityCounts) -> MeasureResult:
    """The share of the rows that the quasi-identifiers narrow down to a few people: those that break k-anonymity.
    Values count as they are in the table, without `bands`, and a missing value is one of its own.

    Formula: rows in sets of fewer than `anonymity` rows with equal quasi-identifiers / rows.
    """
    result = share(counts.identifiable_count, counts.row_count, Message("data_quality.no_rows"))
    if not counts.identifiable_count:
        return result
    remark = Message(
        "data_quality.identifiable_rows",
        min_class_size=counts.min_class_size,
        columns=counts.quasi_identifiers,
        unique_count=counts.unique_count,
    )
    return add_remark(result, remark)


@measure(
    "confidentiality.identifiers",
    title="Columns of direct identifiers",
    needs=TableProfile,
    better="lower",
    counts=Message("data_quality_inputs.identifier_columns"),
    display=DisplayOptions(always_shown=True),
    risk_grading="any_occurrence",
)
def identifier_column_ratio(table: TableProfile) -> MeasureResult:
    """The share of the columns that seem to hold e-mail addresses, phone numbers, IBANs, or card or social security
    numbers, by the cells' pattern. Names, postal addresses and bare digits are seen only by an English heading such
    as "Last name".

    Formula: columns with such a heading, or such a pattern in at least a fifth of the values / columns.
    """
    names = [column.name for column in table.columns if _has_identifier_values(column) or _has_identifier_name(column)]
    result = share(len(names), len(table.columns), Message("data_quality.no_columns"))
    if names:
        result = add_remark(result, Message("data_quality.identifier_columns", columns=names))
    parts = tuple(
        build_ratio_part(column.name, column.personal, column.present)
        for column in table.columns
        if _has_identifier_values(column)
    )
    return result.with_changes(parts=parts)


def _has_identifier_values(column: ColumnProfile) -> bool:
    return column.personal > 0 and column.personal >= _MIN_IDENTIFIER_VALUE_RATIO * column.present


def _has_identifier_name(column: ColumnProfile) -> bool:
    normalized_name = re.sub(r"[\W_]", "", column.name.lower())
    return column.kind in ("text", "number") and _IDENTIFIER_NAME_PATTERN.fullmatch(normalized_name) is not None
