"""The SQL expressions through which every query reads a column: normalized, with `missing` and `recode` applied."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from square_ai.data.backends.physical_table import PhysicalColumn
from square_ai.data.backends.sql_builder import quote_literal
from square_ai.settings import ColumnSettings

ColumnType = Literal["number", "text", "date", "boolean", "nested", "empty"]


@dataclass(frozen=True)
class ParseOptions:
    """The result of type inference for one column. The defaults parse nothing, and apply during inference."""

    column_type: ColumnType = "text"
    number_format: Literal["normalize_point_number", "normalize_comma_number"] | None = None
    """The SQL macro that removes thousands separators and decimal commas, if the column has any."""
    date_order: Literal["dmy", "mdy"] = "dmy"
    """The order of day and month in dates that end with the year."""
    has_ambiguous_dates: bool = False
    """True if the column has dates such as 01/02/2024, and neither the data nor the settings give `date_order`."""


@dataclass(frozen=True)
class ColumnExpressions:
    """The SQL expressions for the cells of one column.

    `raw_text_sql` and `normalized_text_sql` are valid in the table's own relation. The others refer to intermediate
    columns, and are valid only in the relation that `build_cleaning_query` returns.
    """

    physical_column: PhysicalColumn
    column_settings: ColumnSettings
    """Its `missing` includes the markers of the whole data set."""
    parse_options: ParseOptions

    @property
    def name(self) -> str:
        return self.physical_column.name

    @property
    def is_native(self) -> bool:
        """True if the stored numbers or dates can be used directly, which is much faster than parsing their text."""
        storage_type = self.physical_column.storage_type
        settings = self.column_settings
        if storage_type in ("text", "nested") or settings.recode:
            return False
        stored_column_type = "date" if storage_type == "date" else "number"
        has_numeric_marker = any(re.search(r"\d|inf", marker, re.IGNORECASE) for marker in settings.missing)
        return settings.declared_type in (None, stored_column_type) and not has_numeric_marker

    @property
    def is_parsed_from_text(self) -> bool:
        """True if the type and the values of the column are determined from the text of its cells."""
        return not self.is_native and self.physical_column.storage_type != "nested"

    @property
    def raw_text_sql(self) -> str:
        """The cell's text before any cleaning. It is null for NaN."""
        alias = self.physical_column.column_alias
        if self.physical_column.storage_type == "text":
            return alias
        if self._is_stored_as_float:
            return f"CASE WHEN NOT ISNAN({alias}) THEN {self._build_text_cast(alias)} END"
        return self._build_text_cast(alias)

    @property
    def normalized_text_sql(self) -> str:
        """The raw text with Unicode and whitespace normalized, or without the `.0` of an integer stored as a float."""
        if self.physical_column.storage_type == "text":
            return f"normalize_text({self.raw_text_sql})"
        if self._is_stored_as_float:
            return rf"REGEXP_REPLACE({self.raw_text_sql}, '\.0$', '')"
        return self.raw_text_sql

    @property
    def cell_sql(self) -> str:
        """The cell after all `cleaning_steps`. It is null if and only if the cell is missing."""
        return _make_step_alias(self.physical_column.column_alias, len(self.cleaning_steps))

    @property
    def text_sql(self) -> str:
        """The cleaned cell as text."""
        return self._build_text_cast(self.cell_sql) if self.is_native else self.cell_sql

    @property
    def key_sql(self) -> str:
        """The cell's canonical key, which is equal for all variants of one value, such as `Male` and `MALE`."""
        if self.parse_options.column_type == "date" and not self.parse_options.has_ambiguous_dates:
            return f"COALESCE(format_date({self.typed_value_sql}), LOWER({self.text_sql}))"
        if self.parse_options.column_type == "nested":
            return self.text_sql
        return f"canonical_key({self.text_sql})"

    @property
    def number_sql(self) -> str:
        """The cell as a DOUBLE. It is null unless the cell is a finite number."""
        storage_type = self.physical_column.storage_type
        if self.is_native and storage_type == "integer":
            return f"CAST({self.cell_sql} AS DOUBLE)"
        if self.is_native and storage_type == "double":
            number = f"CAST({self.cell_sql} AS DOUBLE)"
        else:
            # A 32-bit float is parsed from its text too. Cast directly, 0.7 would be below a `cutoff` of 0.7.
            number = f"parse_number({self.text_sql})"
        return f"CASE WHEN ISFINITE({number}) THEN {number} END"

    @property
    def typed_value_sql(self) -> str:
        """The cell as a value of the column's type, with text case-folded. It is null for an invalid cell."""
        match self.parse_options.column_type:
            case "number":
                return self.number_sql
            case "date":
                return self.cell_sql if self.is_native else self._parsed_date_sql
            case "boolean":
                return self.boolean_sql
            case "empty":
                return "NULL"
            case _:
                return f"LOWER(UPPER({self.text_sql}))"

    @property
    def declared_date_sql(self) -> str:
        """The cell as a timestamp. It is null unless the cell has the `format` that the settings declare."""
        return f"TRY_STRPTIME({self.text_sql}, {quote_literal(self.column_settings.date_format or '')})"

    @property
    def boolean_sql(self) -> str:
        """The cell as a BOOLEAN. It is null unless the cell is one of `TRUE_TOKENS` or `FALSE_TOKENS`."""
        return f"CASE boolean_to_digit({self.key_sql}) WHEN '1' THEN TRUE WHEN '0' THEN FALSE END"

    @property
    def identifier_sql(self) -> str:
        """The cell as an ID. Unlike `key_sql`, it distinguishes `aB` from `ab` and `1e1` from `10`."""
        if self.is_native and self.physical_column.storage_type == "integer":
            return self.cell_sql
        without_zero_fraction = rf"REGEXP_REPLACE({self.text_sql}, '^(-?\d+)\.0+$', '\1')"
        return f"CASE WHEN NOT is_null_token({self.text_sql}) THEN {without_zero_fraction} END"

    def build_membership_test(self, values: Iterable[str], key_sql: str | None = None) -> str:
        """Return the SQL condition that `key_sql`, by default the cell's key, is the key of one of `values`."""
        value_keys = ", ".join(map(self._build_value_key, values))
        return f"{key_sql or self.key_sql} IN ({value_keys})"

    def build_synonym_membership_test(self, values: Iterable[str]) -> str:
        """Like `build_membership_test`, but `yes`, `true` and `1` are equal, as are `no`, `false` and `0`."""
        value_keys = ", ".join(f"boolean_to_digit({self._build_value_key(value)})" for value in values)
        return f"boolean_to_digit({self.key_sql}) IN ({value_keys})"

    @property
    def cleaning_steps(self) -> list[str]:
        """The expressions that clean the cell. Each reads the previous one by its alias, so none is evaluated twice."""
        alias = self.physical_column.column_alias
        if not self.is_parsed_from_text:
            return [f"CASE WHEN NOT ISNAN({alias}) THEN {alias} END"] if self._is_stored_as_float else []
        steps = [self.normalized_text_sql]
        if self.parse_options.number_format:
            steps.append(f"{self.parse_options.number_format}({_make_step_alias(alias, len(steps))})")
        if self.column_settings.missing or self.column_settings.recode:
            steps.append(self._build_recode_step(_make_step_alias(alias, len(steps))))
        if self.parse_options.column_type != "text":
            steps.append(self._build_null_token_step(_make_step_alias(alias, len(steps))))
        return steps

    @property
    def _is_stored_as_float(self) -> bool:
        return self.physical_column.storage_type in ("double", "single")

    @property
    def _parsed_date_sql(self) -> str:
        """The result of the first date parser that accepts the cell's text."""
        parsers = [self.declared_date_sql] if self.column_settings.date_format else []
        parsers.append(f"parse_unambiguous_date({self.text_sql})")
        year_last_macro = "parse_day_first_date" if self.parse_options.date_order == "dmy" else "parse_month_first_date"
        parsers.append(f"{year_last_macro}({self.text_sql})")
        return f"COALESCE({', '.join(parsers)})"

    def _build_text_cast(self, value_sql: str) -> str:
        if self.physical_column.storage_type == "date":
            return f"format_date({value_sql})"
        return f"CAST({value_sql} AS TEXT)"

    def _build_recode_step(self, text_sql: str) -> str:
        """Return the SQL that applies the settings `missing` and then `recode` to `text_sql`."""
        key_sql = f"canonical_key({text_sql})"
        branches = []
        if self.column_settings.missing:
            branches.append(f"WHEN {self.build_membership_test(self.column_settings.missing, key_sql)} THEN NULL")
        for old_value, new_value in self.column_settings.recode.items():
            is_old_value = self.build_membership_test([old_value], key_sql)
            branches.append(f"WHEN {is_old_value} THEN normalize_text({quote_literal(new_value)})")
        return f"CASE {' '.join(branches)} ELSE {text_sql} END"

    def _build_null_token_step(self, text_sql: str) -> str:
        """Return the SQL that replaces a token such as `NA` with null, unless it is one of the declared `values`."""
        is_value = f"NOT is_null_token({text_sql})"
        if self.column_settings.values:
            is_declared = self.build_membership_test(self.column_settings.values, f"canonical_key({text_sql})")
            is_value = f"{is_value} OR {is_declared}"
        return f"CASE WHEN {is_value} THEN {text_sql} END"

    def _build_value_key(self, value: str) -> str:
        """Return the SQL for the key of `value` from the settings. With a comma, it has the column's number format."""
        if self.parse_options.number_format and "," in value:
            return f"canonical_key({self.parse_options.number_format}({quote_literal(value.strip())}))"
        return build_literal_key(value)


def build_literal_key(value: str) -> str:
    """Return the SQL for the canonical key of `value`. A blank value gives '', since null would make IN undecided."""
    return f"COALESCE(canonical_key(normalize_text({quote_literal(value)})), '')"


def build_cleaning_query(relation: str, columns: Sequence[ColumnExpressions]) -> str:
    """Return `relation` extended with the cleaning steps of `columns`, which makes their expressions valid."""
    steps_by_alias = {column.physical_column.column_alias: column.cleaning_steps for column in columns}
    max_step_count = max(map(len, steps_by_alias.values()), default=0)
    for step_index in range(max_step_count):
        select_list = ", ".join(
            f"{steps[step_index]} AS {_make_step_alias(alias, step_index + 1)}"
            for alias, steps in steps_by_alias.items()
            if step_index < len(steps)
        )
        relation = f"(SELECT *, {select_list} FROM {relation})"
    return relation


def _make_step_alias(column_alias: str, step_count: int) -> str:
    """Return the SQL identifier of the column `column_alias` after its first `step_count` cleaning steps."""
    return f"{column_alias}_{step_count}" if step_count else column_alias
