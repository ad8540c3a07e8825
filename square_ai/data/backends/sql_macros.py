"""The SQL macros that normalize, classify and parse the text of a cell, for every file format and every query.

Each macro has one parameter, `x`, which its body repeats. Call it on a column or a constant, because a costly
expression would be evaluated several times.
"""

from collections.abc import Sequence
from enum import IntEnum

from square_ai.data.backends.sql_builder import quote_literals

TRUE_TOKENS = ("1", "true", "yes")
FALSE_TOKENS = ("0", "false", "no")
NULL_TOKENS = ("na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "none", "null", "\\n")
"""Missing values in a column of numbers, dates or booleans. In a text column they are ordinary values."""
PLACEHOLDER_TOKENS = (*NULL_TOKENS, "?", "??", "-", "--", "–", "—", ".", "(null)", "(blank)", "missing", "unknown")
"""Text that probably denotes a missing value."""


class TokenType(IntEnum):
    """The lexical class of one cell's text, regardless of the type of its column."""

    TEXT = 0
    NULL_TOKEN = 1
    PLACEHOLDER = 2
    BOOLEAN = 3
    INTEGER = 4
    DECIMAL_POINT = 5  # 1.5
    POINT_OR_THOUSANDS = 6  # 1.234
    GROUPED_DECIMAL_POINT = 7  # 1,234.5
    DECIMAL_COMMA = 8  # 1,5 and 1.234,5
    COMMA_OR_THOUSANDS = 9  # 1,234
    SPACE_GROUPED = 10  # 1 234
    DATE = 11  # 2024-01-31
    DAY_FIRST_DATE = 12  # 31/01/2024
    MONTH_FIRST_DATE = 13  # 01/31/2024
    AMBIGUOUS_DATE = 14  # 01/02/2024


_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def _build_full_match(pattern: str) -> str:
    """Return the SQL condition that the whole of `x` matches the regular expression `pattern`."""
    return f"REGEXP_MATCHES(x, '^({pattern})$')"


def _build_date_parser(text_sql: str, date_formats: Sequence[str]) -> str:
    """Return the SQL that parses `text_sql` in any of `date_formats`, with an optional time, or else gives null."""
    formats = [date_format + time_format for date_format in date_formats for time_format in _TIME_FORMATS]
    return f"TRY_STRPTIME({text_sql}, [{quote_literals(formats)}])"


# Text
_WHITESPACE_PATTERN = r"[\s\pZ\x00\x{200B}\x{FEFF}]"
_IRREGULAR_WHITESPACE_PATTERN = _WHITESPACE_PATTERN + r"{2,}|[^\PZ ]|[\t\n\f\r\x00\x{200B}\x{FEFF}]"
"""Any whitespace other than a single ASCII space."""
_LATIN_WORD_PATTERN = r"[!-~\x{A1}-\x{2FF}]+"
"""None of these characters is whitespace or changes under NFC normalization."""
_IS_NORMALIZED_LATIN_TEXT = _build_full_match(f"{_LATIN_WORD_PATTERN}( {_LATIN_WORD_PATTERN})*")
_IS_BLANK = _build_full_match(f"{_WHITESPACE_PATTERN}*")
_ASCII_CHARACTERS = "".join(map(chr, range(0x21, 0x7F)))
_FULL_WIDTH_CHARACTERS = "".join(map(chr, range(0xFF01, 0xFF5F)))
_HALF_WIDTH_TEXT = f"""CASE WHEN REGEXP_MATCHES(x, '[{_FULL_WIDTH_CHARACTERS}]')
    THEN TRANSLATE(x, {quote_literals([_FULL_WIDTH_CHARACTERS, _ASCII_CHARACTERS])}) ELSE x END"""

# Numbers. A space or an apostrophe may separate thousands, and U+2212 may be the minus sign.
_SIGN_PATTERN = "[-+−]?"
_FIRST_GROUP_PATTERN = _SIGN_PATTERN + r"[1-9]\d{0,2}"
"""The digits before the first thousands separator."""
_IS_FORMATTED_POINT_NUMBER = _build_full_match(
    rf"{_FIRST_GROUP_PATTERN}((,\d\d)*(,\d{{3}})+|([ ''’]\d{{3}})+)(\.\d+)?|−\d+(\.\d+)?"
)
_IS_FORMATTED_COMMA_NUMBER = _build_full_match(
    rf"{_FIRST_GROUP_PATTERN}([. ''’]\d{{3}})+(,\d+)?|{_SIGN_PATTERN}\d*,\d+([eE][-+]?\d+)?|−\d+"
)
_IS_PLAIN_NUMBER = _build_full_match(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?")
_IS_INTEGRAL_NUMBER = _build_full_match(r"[-+]?\d+(\.0*)?")
_HAS_AMBIGUOUS_POINT = _build_full_match(_FIRST_GROUP_PATTERN + r"\.\d{3}")
_HAS_AMBIGUOUS_COMMA = _build_full_match(_FIRST_GROUP_PATTERN + r",\d{3}")
_IS_SPACE_GROUPED = _build_full_match(_FIRST_GROUP_PATTERN + r"([ ''’]\d{3})+|−\d+")

# Dates
_SLASH_SEPARATED_TEXT = "REGEXP_REPLACE(x, '[-.]', '/', 'g')"
_SPACE_SEPARATED_TEXT = "REGEXP_REPLACE(x, '[-., ]+', ' ', 'g')"
_MONTH_NAME_FORMATS = [
    template.format(month=month_format, year=year_format)
    for template in ("%d {month} {year}", "{month} %d {year}")
    for month_format in ("%b", "%B")
    for year_format in ("%y", "%Y")
]
_HAS_YEAR_LAST = _build_full_match(r"\d\d?[-./]\d\d?[-./](\d\d|\d{4})( .*)?")
_HAS_YEAR_FIRST = _build_full_match(r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?")
_HAS_YEAR_FIRST_WITH_POINTS = _build_full_match(r"\d{4}\.\d\d?\.\d\d?")
_HAS_MONTH_NAME = _build_full_match(r"(\d\d?[-. ]+[A-Za-z]{3,9}|[A-Za-z]{3,9}[-. ]+\d\d?)[-., ]+\d\d.*")

MACRO_BODIES = {
    # The text in NFC, trimmed, with ASCII for full-width characters and with single spaces; null if it is blank.
    # Nearly every cell takes the first branch, which avoids the costly second one.
    "normalize_text": f"""
        CASE WHEN {_IS_NORMALIZED_LATIN_TEXT} THEN x
        WHEN NOT {_IS_BLANK}
        THEN TRIM(REGEXP_REPLACE(NFC_NORMALIZE({_HALF_WIDTH_TEXT}), '{_IRREGULAR_WHITESPACE_PATTERN}', ' ', 'g'))
        END""",
    # A key that is equal for all variants of a value, such as `Male` and `MALE`, or `1` and `1.0`. Integers retain all
    # their digits, and codes their leading zeros. Text from ':' upward cannot be a number, so it skips the match.
    "canonical_key": rf"""
        CASE WHEN x >= ':' OR NOT {_IS_PLAIN_NUMBER} THEN LOWER(UPPER(x))
        WHEN TRY_CAST(x AS DOUBLE) = 0 THEN '0'
        WHEN {_IS_INTEGRAL_NUMBER} THEN REGEXP_EXTRACT(x, '-?\d+')
        ELSE REGEXP_REPLACE(CAST(TRY_CAST(x AS DOUBLE) AS TEXT), '\.0$', '') END""",
    # The identity. Other engines run every macro call in DuckDB, so a user's condition means the same on all of them.
    "user_condition": "x",
    # '1' or '0' for the canonical key of a boolean, and any other key unchanged.
    "boolean_to_digit": f"""
        CASE WHEN x IN ({quote_literals(TRUE_TOKENS)}) THEN '1'
        WHEN x IN ({quote_literals(FALSE_TOKENS)}) THEN '0'
        ELSE x END""",
    "is_null_token": f"LOWER(x) IN ({quote_literals(NULL_TOKENS)})",
    "is_placeholder": f"LOWER(x) IN ({quote_literals(PLACEHOLDER_TOKENS)})",
    # `1,234.5` and `1.234,5`, respectively, as `1234.5`. Any other text is unchanged.
    "normalize_point_number": f"CASE WHEN {_IS_FORMATTED_POINT_NUMBER} THEN TRANSLATE(x, '−, ''’', '-') ELSE x END",
    "normalize_comma_number": f"CASE WHEN {_IS_FORMATTED_COMMA_NUMBER} THEN TRANSLATE(x, '−,. ''’', '-.') ELSE x END",
    # The parsers give null for invalid text. DuckDB's cast alone would accept `1_000`.
    "parse_number": "CASE WHEN NOT CONTAINS(x, '_') THEN TRY_CAST(x AS DOUBLE) END",
    "parse_unambiguous_date": f"""
        CASE WHEN {_HAS_YEAR_FIRST} THEN CAST(TRY_CAST(x AS TIMESTAMPTZ) AS TIMESTAMP)
        WHEN {_HAS_YEAR_FIRST_WITH_POINTS} THEN TRY_STRPTIME(x, '%Y.%m.%d')
        WHEN {_HAS_MONTH_NAME} THEN {_build_date_parser(_SPACE_SEPARATED_TEXT, _MONTH_NAME_FORMATS)} END""",
    "parse_day_first_date": f"""
        CASE WHEN {_HAS_YEAR_LAST} THEN {_build_date_parser(_SLASH_SEPARATED_TEXT, ["%d/%m/%y", "%d/%m/%Y"])} END""",
    "parse_month_first_date": f"""
        CASE WHEN {_HAS_YEAR_LAST} THEN {_build_date_parser(_SLASH_SEPARATED_TEXT, ["%m/%d/%y", "%m/%d/%Y"])} END""",
    # A timestamp as ISO text, without the time if it is midnight.
    "format_date": "REGEXP_REPLACE(CAST(x AS TEXT), ' 00:00:00$', '')",
    # The `TokenType` of normalized text.
    "classify_token": rf"""
        CASE WHEN x IS NULL THEN NULL
        WHEN x < ':' AND parse_number(x) IS NOT NULL THEN
            CASE WHEN NOT CONTAINS(x, '.') THEN {TokenType.INTEGER}
            WHEN x LIKE '%.___' AND {_HAS_AMBIGUOUS_POINT} THEN {TokenType.POINT_OR_THOUSANDS}
            ELSE {TokenType.DECIMAL_POINT} END
        WHEN is_null_token(x) THEN {TokenType.NULL_TOKEN}
        WHEN is_placeholder(x) THEN {TokenType.PLACEHOLDER}
        WHEN LOWER(x) IN ({quote_literals(TRUE_TOKENS + FALSE_TOKENS)}) THEN {TokenType.BOOLEAN}
        WHEN NOT REGEXP_MATCHES(x, '\d') THEN {TokenType.TEXT}
        WHEN {_HAS_AMBIGUOUS_COMMA} THEN {TokenType.COMMA_OR_THOUSANDS}
        WHEN {_IS_SPACE_GROUPED} THEN {TokenType.SPACE_GROUPED}
        WHEN {_IS_FORMATTED_POINT_NUMBER} THEN {TokenType.GROUPED_DECIMAL_POINT}
        WHEN {_IS_FORMATTED_COMMA_NUMBER} THEN {TokenType.DECIMAL_COMMA}
        WHEN parse_unambiguous_date(x) IS NOT NULL OR parse_day_first_date(x) = parse_month_first_date(x)
            THEN {TokenType.DATE}
        WHEN parse_day_first_date(x) <> parse_month_first_date(x) THEN {TokenType.AMBIGUOUS_DATE}
        WHEN parse_day_first_date(x) IS NOT NULL THEN {TokenType.DAY_FIRST_DATE}
        WHEN parse_month_first_date(x) IS NOT NULL THEN {TokenType.MONTH_FIRST_DATE}
        ELSE {TokenType.TEXT} END""",
}
CREATE_MACROS_SQL = ";".join(f"CREATE TEMPORARY MACRO {name}(x) AS {body}" for name, body in MACRO_BODIES.items())
