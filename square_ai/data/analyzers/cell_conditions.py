"""SQL conditions that classify a single cell: missing, invalid, out of range, and so on."""

from enum import Enum, auto

from square_ai.data.backends.sql_builder import build_conjunction, quote_literal
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.messages import Message

# Without the country codes, an order number such as TX202401010001 would match as an IBAN.
_IBAN_COUNTRY_PATTERN = (
    "A[DELTZ]|B[AEGHIRY]|C[HRYZ]|D[EJKO]|E[EGS]|F[IKOR]|G[BEILRT]|H[NRU]|I[ELQST]|JO|K[WZ]|L[BCITUVY]|M[CDEKNRTU]|N[ILO]"
    "|OM|P[KLST]|QA|R[OSU]|S[ACDEIKMOTV]|T[LNR]|UA|V[AG]|XK|YE"
)
_PERSONAL_DATA_PATTERN = "|".join(
    [
        r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}",  # e-mail addresses
        r"\+[1-9][\d ()-]{7,17}\d|\(?\d{3}\)?[ .-]?\d{3}-\d{4}",  # phone numbers
        rf"({_IBAN_COUNTRY_PATTERN})\d\d( ?[A-Z0-9]){{11,30}}",  # IBANs
        r"\d{4}([ -]\d{4}){3}|\d{3}-\d\d-\d{4}",  # card numbers and US social security numbers
    ]
)


class CellCondition(Enum):
    """A property of a cell that the profiler counts. `ColumnProfile` documents the counts."""

    MISSING = auto()
    PLACEHOLDER = auto()
    PERSONAL_DATA = auto()
    INVALID = auto()
    OUT_OF_RANGE = auto()
    MISFORMATTED = auto()
    IMPRECISE = auto()
    USES_LAST_DECIMAL = auto()
    ANY_DEFECT = auto()
    """At least one of `DEFECT_CONDITIONS` holds. It is counted only if no single one of them gives its count."""


DEFECT_CONDITIONS = (
    CellCondition.PLACEHOLDER,
    CellCondition.INVALID,
    CellCondition.OUT_OF_RANGE,
    CellCondition.MISFORMATTED,
)


def build_cell_conditions(column: ColumnExpressions) -> dict[CellCondition, str]:
    """Return the SQL of each condition that applies to `column`, given its type and its settings."""
    settings = column.column_settings
    conditions = {CellCondition.MISSING: f"{column.cell_sql} IS NULL"}
    if column.parse_options.column_type == "nested":
        return conditions
    if column.is_parsed_from_text:
        conditions[CellCondition.PLACEHOLDER] = _build_placeholder_test(column)
        personal_data_pattern = quote_literal(_PERSONAL_DATA_PATTERN)
        conditions[CellCondition.PERSONAL_DATA] = f"REGEXP_FULL_MATCH({column.text_sql}, {personal_data_pattern})"

    # Each of these conditions holds for a present cell that fails the test.
    tests = {
        CellCondition.INVALID: _build_validity_test(column),
        CellCondition.OUT_OF_RANGE: _build_range_test(column),
        CellCondition.MISFORMATTED: _build_format_test(column),
    }
    if settings.decimals is not None:
        precision_test = _build_precision_test(column, settings.decimals)
        lower_precision_test = _build_precision_test(column, settings.decimals - 1)
        tests[CellCondition.IMPRECISE] = precision_test
        conditions[CellCondition.USES_LAST_DECIMAL] = f"{precision_test} AND NOT {lower_precision_test}"
    for condition, test in tests.items():
        if test is not None:
            conditions[condition] = f"{column.cell_sql} IS NOT NULL AND NOT COALESCE({test}, FALSE)"

    # An invalid number is also out of range, so if no other defect is possible, that count is already the union.
    is_range_the_union = column.is_native and not (settings.values or settings.type or settings.format)
    defects = [f"({conditions[condition]})" for condition in DEFECT_CONDITIONS if condition in conditions]
    if len(defects) > 1 and not is_range_the_union:
        conditions[CellCondition.ANY_DEFECT] = " OR ".join(defects)
    return conditions


def describe_valid_values(column: ColumnExpressions) -> Message:
    """Return the phrase for a valid cell of `column`, such as "a whole number"."""
    if column.column_settings.values:
        return Message("analyzers.valid_declared_value")
    match column.parse_options.column_type:
        case "number" if column.column_settings.type == "integer":
            return Message("analyzers.valid_integer")
        case "number":
            return Message("analyzers.valid_number")
        case "date":
            return Message("analyzers.valid_date")
        case _:
            return Message("analyzers.valid_boolean")


def _list_declared_values(column: ColumnExpressions) -> list[str]:
    """Return the values that the settings of `column` name under `values` or `population`."""
    return [*(column.column_settings.values or ()), *(column.column_settings.population or ())]


def _build_placeholder_test(column: ColumnExpressions) -> str:
    """Return the condition that a cell looks like a placeholder and is not a declared or recoded value."""
    intended_values = [*_list_declared_values(column), *column.column_settings.recode.values()]
    is_intended = column.build_membership_test(intended_values) if intended_values else "FALSE"
    return f"is_placeholder({column.text_sql}) AND NOT {is_intended}"


def _build_validity_test(column: ColumnExpressions) -> str | None:
    """Return the condition that a cell is among `values`, or else of the column's type; None for free text."""
    settings, column_type = column.column_settings, column.parse_options.column_type
    if settings.values:
        return column.build_synonym_membership_test(_list_declared_values(column))
    if settings.type == "integer":
        return f"{column.number_sql} = FLOOR({column.number_sql})"
    if column_type == "number" and column.is_native:
        return "TRUE" if column.physical_column.storage_type == "integer" else f"ISFINITE({column.cell_sql})"
    if column_type in ("number", "date", "boolean"):
        return f"{column.typed_value_sql} IS NOT NULL"
    return None


def _build_range_test(column: ColumnExpressions) -> str | None:
    """Return the condition that a cell is a finite number from `min` to `max`; None if neither is declared."""
    minimum, maximum = column.column_settings.min, column.column_settings.max
    # Two limits already exclude the infinities, so a stored double needs no test for them.
    is_stored_double = column.is_native and column.physical_column.storage_type == "double"
    has_both_limits = minimum is not None and maximum is not None
    number = column.cell_sql if is_stored_double and has_both_limits else column.number_sql
    comparisons = []
    if minimum is not None:
        comparisons.append(f"{number} >= {minimum:.17e}")
    if maximum is not None:
        comparisons.append(f"{number} <= {maximum:.17e}")
    return build_conjunction(comparisons) if comparisons else None


def _build_format_test(column: ColumnExpressions) -> str | None:
    """Return the condition that a cell matches `format`, a pattern or a date format; None if none is declared."""
    settings = column.column_settings
    if settings.format is None:
        return None
    if settings.date_format is None:
        text = column.normalized_text_sql if column.is_native or column.parse_options.number_format else column.text_sql
        return f"REGEXP_FULL_MATCH({text}, {quote_literal(settings.format)})"
    if column.physical_column.storage_type == "date":
        return "TRUE"  # A stored date has no text that could deviate.
    reformatted_text = f"STRFTIME({column.declared_date_sql}, {quote_literal(settings.date_format)})"
    return f"LOWER({reformatted_text}) = LOWER({column.text_sql})"


def _build_precision_test(column: ColumnExpressions, decimal_count: int) -> str:
    """Return the condition that a cell is a number with at most `decimal_count` decimal digits."""
    number = column.number_sql
    # The tolerance admits results such as 0.1 + 0.2, which differ from their decimal value in the last bit.
    return f"ABS({number} - ROUND({number}, {decimal_count})) <= 1e-15 * ABS({number})"
