"""The one pass behind every group measure. It groups by raw values, so that only the few groups need cleaning."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from square_ai.data.analyzers.aggregate_queries import build_select_list, fetch_sums
from square_ai.data.analyzers.numeric_aggregates import NumericAggregates, RowCondition
from square_ai.data.analyzers.weighted_sums import SampleWeights, build_partial_sums, build_total_sum
from square_ai.data.backends.sql_builder import build_conjunction, quote_literal
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.preprocessing.numeric_bands import build_group_key
from square_ai.data.preprocessing.time_periods import build_period_key
from square_ai.data.preprocessing.value_counts import ValueCounts
from square_ai.data.readers.input_limits import MAX_GROUPS
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.summaries import UNKNOWN, FloatArray, IntArray
from square_ai.tasks import get_declared_task

GroupSelectors = Sequence[Mapping[str, str | None]]
"""Groups, each given by its value in one or more columns, by column name. The value None is the unknown group."""

_MAX_FETCHED_KEYS = 2 * MAX_GROUPS
"""Above `MAX_GROUPS`, so that a column with too many groups is detected without fetching them all."""


@dataclass
class CategoryCounts:
    """The row counts of the most frequent keys of one column in one data set. A key identifies a category."""

    is_continuous: bool
    """True if the column holds numbers or dates, and is not the `period` column."""
    used_row_counts: Counter[str] = field(default_factory=Counter)
    """By key, the rows that pass `where`."""
    filtered_out_row_counts: Counter[str | None] = field(default_factory=Counter)
    """By key, the rows that `where` excludes. The key None is a missing value."""
    variant_counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By key and spelling, the rows that pass `where`; or the excluded rows, for a key that occurs only in those."""


@dataclass(frozen=True)
class GroupedCountResult:
    """Arrays with one entry for each combination of codes among the rows that pass `where`."""

    column_codes: dict[str, IntArray]
    """By column name."""
    derived_codes: dict[str, IntArray]
    """By the keys of `NumericAggregates.grouping_expressions`."""
    row_counts: IntArray
    moment_sums: FloatArray | None
    """The value of `GroupedCounts.weighted_sums`."""


class GroupedCountQuery:
    """Counts the rows of `dataset` by its sensitive attributes, strata, period and class columns.

    The constructor makes the pass and keeps the small result in the engine. It raises `InputError` if no row passes
    `where`, or if a column's type does not suit its role. `fetch_encoded_counts` reads the result once the keys of
    all data sets have been assigned codes.

    Attributes:
        read_row_count: The number of rows in the data set.
        used_row_count: The number of rows for which `where` is true.
        undecided_row_count: The number of rows for which `where` is NULL.
        category_counts: The keys of each grouping column, by column name.
        notices: Remarks on cells that should be numbers and are not.
    """

    def __init__(self, dataset: OpenDataset, has_repeated_ids: bool) -> None:
        column_names = _list_grouping_columns(dataset)
        if numeric_names := _list_numeric_columns(dataset):
            other_names = [*column_names, str(dataset.subject_column_name)] if has_repeated_ids else column_names
            dataset = dataset.materialize_columns(other_names, numeric_names)
        self.dataset = dataset
        self.sample_weights = SampleWeights(dataset, has_repeated_ids)
        self.numeric_aggregates = NumericAggregates(dataset, self.sample_weights)
        self._non_numeric_aliases = {
            name: f"is_non_numeric_{index}" for index, name in enumerate(self.numeric_aggregates.non_numeric_conditions)
        }

        raw_counts = self._materialize_raw_counts(column_names)
        self._columns = self._infer_column_types(raw_counts, column_names)
        self._relation = self._materialize_category_keys(raw_counts)

        conditions = ["TRUE", "passes_filter", "passes_filter IS NULL"]
        conditions += [f"passes_filter AND {alias}" for alias in self._non_numeric_aliases.values()]
        row_counts = self._count_rows(conditions)
        self.read_row_count, self.used_row_count, self.undecided_row_count, *non_numeric_counts = row_counts
        self._validate_row_counts()
        self.category_counts = {name: self._count_categories(column) for name, column in self._columns.items()}
        self.notices = tuple(self._iter_non_numeric_notices(non_numeric_counts))

    def fetch_encoded_counts(self, codes_by_column: Mapping[str, Mapping[str, int]]) -> GroupedCountResult:
        """Return the counts with each key replaced by its code in `codes_by_column`, or else by UNKNOWN."""
        derived_names = list(self.numeric_aggregates.grouping_expressions)
        sum_terms = self.numeric_aggregates.sum_terms
        expressions = [
            *(build_code_lookup(_get_key_alias(self._columns[name]), codes) for name, codes in codes_by_column.items()),
            *(f"{name}_code" for name in derived_names),
            "CAST(SUM(row_count) AS BIGINT)",
            *map(build_total_sum, sum_terms),
        ]
        query = f"""
            SELECT {build_select_list(expressions)} FROM {self._relation}
            WHERE passes_filter GROUP BY ALL ORDER BY ALL"""
        arrays = iter(self.dataset.engine.fetch_arrays(query))
        column_codes = {name: np.asarray(next(arrays), np.int64) for name in codes_by_column}
        derived_codes = {name: np.asarray(next(arrays), np.int64) for name in derived_names}
        row_counts = np.asarray(next(arrays), np.int64)
        moment_sums = np.array(list(arrays), dtype=float).T if sum_terms else None
        return GroupedCountResult(column_codes, derived_codes, row_counts, moment_sums)

    def recount_without(self, groups: GroupSelectors) -> None:
        """Repeat the pass, with band edges, medians and scalings that do not depend on the rows of `groups`."""
        columns = [self._columns[name] for name in dict.fromkeys(name for group in groups for name in group)]
        retained_rows = RowCondition(self.build_exclusion_condition(groups), columns)
        self.numeric_aggregates = NumericAggregates(self.dataset, self.sample_weights, retained_rows)
        self._relation = self._materialize_category_keys(self._materialize_raw_counts(list(self._columns)))

    def build_exclusion_condition(self, groups: GroupSelectors) -> str:
        """Return the SQL condition that a cleaned row is in none of `groups`, whose values are keys."""
        return build_conjunction([f"NOT ({self._build_membership_condition(group)})" for group in groups])

    def build_category_key(self, column: ColumnExpressions) -> str:
        """Return the SQL for the key of a cell's group or period."""
        settings = self.dataset.settings
        if column.name == settings.period and column.parse_options.column_type == "date":
            return build_period_key(column, settings.period_length, self.dataset.display_name)
        return build_group_key(column)

    def _build_membership_condition(self, group: Mapping[str, str | None]) -> str:
        comparisons = []
        for name, key in group.items():
            literal = "NULL" if key is None else quote_literal(key)
            comparisons.append(f"{self.build_category_key(self._columns[name])} IS NOT DISTINCT FROM {literal}")
        return build_conjunction(comparisons)

    def _materialize_raw_counts(self, column_names: Sequence[str]) -> str:
        """Group all rows by the raw values of `column_names` and by the derived codes, and return the table's name."""
        aggregates = self.numeric_aggregates
        select_list = [
            *(self.dataset.columns[name].column_alias for name in column_names),
            "passes_filter",
            *(f"{sql} AS {name}_code" for name, sql in aggregates.grouping_expressions.items()),
            *(f"{sql} AS {self._non_numeric_aliases[name]}" for name, sql in aggregates.non_numeric_conditions.items()),
            "COUNT(*) AS row_count",
            *build_partial_sums(aggregates.sum_terms),
        ]
        query = f"SELECT {', '.join(select_list)} FROM {aggregates.relation} GROUP BY ALL"
        return self.dataset.engine.materialize_query(query)

    def _infer_column_types(self, raw_counts: str, column_names: list[str]) -> dict[str, ColumnExpressions]:
        """Return the typed columns by name. Types are inferred from the table `raw_counts`, which saves a pass."""
        dataset = self.dataset
        untyped_columns = [dataset.get_untyped_column(dataset.columns[name]) for name in column_names]
        value_counts = ValueCounts(dataset.engine, raw_counts, untyped_columns, "row_count")
        return {column.name: column for column in dataset.get_typed_columns(column_names, value_counts)}

    def _materialize_category_keys(self, raw_counts: str) -> str:
        """Add each column's key and cleaned text to the table `raw_counts`, and return the new table's name."""
        select_list = ["*"]
        for column in self._columns.values():
            select_list.append(f"{self.build_category_key(column)} AS {_get_key_alias(column)}")
            select_list.append(f"{column.text_sql} AS {_get_text_alias(column)}")
        relation = build_cleaning_query(raw_counts, list(self._columns.values()))
        return self.dataset.engine.materialize_query(f"SELECT {', '.join(select_list)} FROM {relation}")

    def _count_rows(self, conditions: Sequence[str]) -> tuple[int, ...]:
        """Return the number of rows of the data set that satisfy each of `conditions` on the grouped table."""
        terms = [f"CASE WHEN {condition} THEN row_count END" for condition in conditions]
        return fetch_sums(self.dataset.engine, self._relation, terms)

    def _validate_row_counts(self) -> None:
        source = self.dataset.display_name
        if not self.read_row_count:
            raise InputError(Message("analyzers_errors.no_rows", source=source))
        if not self.used_row_count:
            raise InputError(
                Message("analyzers_errors.no_rows_pass_filter", source=source, row_count=self.read_row_count)
            )

    def _validate_category_column(self, column: ColumnExpressions) -> None:
        source, column_type = self.dataset.display_name, column.parse_options.column_type
        if column_type == "nested":
            raise InputError(Message("analyzers_errors.nested_category_column", source=source, column=column.name))
        if column.column_settings.bands and column_type not in ("number", "empty"):
            raise InputError(Message("analyzers_errors.non_numeric_banded_column", source=source, column=column.name))

    def _count_categories(self, column: ColumnExpressions) -> CategoryCounts:
        """Return the counts of the missing value and of the `_MAX_FETCHED_KEYS` most frequent keys of `column`."""
        self._validate_category_column(column)
        rows = self.dataset.engine.fetch_rows(f"""
            WITH variants AS (
                SELECT {_get_key_alias(column)} AS category_key, {_build_variant_sql(column)} AS variant,
                    SUM(CASE WHEN passes_filter THEN row_count ELSE 0 END) AS used_count, SUM(row_count) AS read_count
                FROM {self._relation} GROUP BY 1, 2),
            frequent_keys AS (
                SELECT category_key FROM variants GROUP BY category_key
                ORDER BY SUM(used_count) DESC, SUM(read_count) DESC, category_key LIMIT {_MAX_FETCHED_KEYS})
            SELECT * FROM variants
            WHERE category_key IS NULL OR category_key IN (SELECT category_key FROM frequent_keys)""")

        is_period = column.name == self.dataset.settings.period
        counts = CategoryCounts(is_continuous=column.parse_options.column_type in ("number", "date") and not is_period)
        for key, _, used_count, read_count in rows:
            if read_count > used_count:
                counts.filtered_out_row_counts[key] += read_count - used_count
            if used_count and key is not None:
                counts.used_row_counts[key] += used_count
        for key, variant, used_count, read_count in rows:
            if key is not None:
                counts.variant_counts[key, variant] = used_count if key in counts.used_row_counts else read_count
        return counts

    def _iter_non_numeric_notices(self, non_numeric_counts: Sequence[int]) -> Iterator[Message]:
        """Yield a notice for each score, label, prediction or banded column with cells that are not numbers.

        `non_numeric_counts` has a row count for each of `NumericAggregates.non_numeric_conditions`.
        """
        for name, row_count in zip(self._non_numeric_aliases, non_numeric_counts, strict=True):
            if row_count and name == self.dataset.settings.label:
                yield Message("analyzers.non_numeric_labels", column=name, row_count=row_count)
            elif row_count:
                yield Message("analyzers.non_numeric_scores", column=name, row_count=row_count)
        for name, column in self._columns.items():
            if not column.column_settings.bands:
                continue
            is_non_numeric = f"{_get_key_alias(column)} IS NULL AND {_get_text_alias(column)} IS NOT NULL"
            (row_count,) = self._count_rows([f"passes_filter AND {is_non_numeric}"])
            if row_count:
                yield Message("analyzers.non_numeric_banded_values", column=name, row_count=row_count)


def build_code_lookup(key_sql: str, codes: Mapping[str, int]) -> str:
    """Return SQL that maps the value of `key_sql` to its entry in `codes`, and any other value to UNKNOWN."""
    if not codes:
        return str(UNKNOWN)
    cases = " ".join(f"WHEN {quote_literal(key)} THEN {code}" for key, code in codes.items())
    return f"CASE {key_sql} {cases} ELSE {UNKNOWN} END"


def _list_grouping_columns(dataset: OpenDataset) -> list[str]:
    """Return the names of the sensitive, stratum, period and class columns that `dataset` has."""
    settings = dataset.settings
    class_columns = get_declared_task(settings).get_class_columns(settings)
    names = (*settings.sensitive, *settings.strata, settings.period, *class_columns.values())
    return [name for name in names if name and dataset.has_column(name)]


def _list_numeric_columns(dataset: OpenDataset) -> list[str]:
    """Return the names of the score, weight and numeric outcome columns that `dataset` has."""
    settings = dataset.settings
    outcome_columns = get_declared_task(settings).get_numeric_columns(settings)
    names = (settings.score, settings.weight, *outcome_columns.values())
    return [name for name in names if name and dataset.has_column(name)]


def _get_key_alias(column: ColumnExpressions) -> str:
    return f"{column.physical_column.column_alias}_key"


def _get_text_alias(column: ColumnExpressions) -> str:
    return f"{column.physical_column.column_alias}_text"


def _build_variant_sql(column: ColumnExpressions) -> str:
    """Return SQL for the name under which a cell's category may be shown.

    Bands, dates, numbers and Booleans use their key, so that every file format spells them alike.
    """
    key, text, column_type = _get_key_alias(column), _get_text_alias(column), column.parse_options.column_type
    if column.column_settings.bands or column_type == "date":
        return key
    uses_key = f"{key} IN ('true', 'false')"
    if column_type == "number":
        uses_key += f" OR parse_number({text}) IS NOT NULL"
    return f"CASE WHEN {uses_key} THEN {key} ELSE {text} END"
