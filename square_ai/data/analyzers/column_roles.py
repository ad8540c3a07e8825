"""The typed columns of one data set, with their roles and the cheapest SQL that compares their cells."""

from collections.abc import Iterable
from functools import cached_property

from square_ai.data.analyzers.aggregate_queries import join_column_aliases
from square_ai.data.analyzers.analysis_context import AnalysisContext, cache_per_context
from square_ai.data.analyzers.duplicate_candidates import select_duplicate_candidates
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.readers.input_limits import MAX_GROUPS
from square_ai.summaries.column_profiles import ColumnRole
from square_ai.tasks import get_declared_task

# A column is searched for spelling variants only if the count and total length of its distinct cells are within these.
MAX_DISTINCT_VARIANTS = 100 * MAX_GROUPS
MAX_VARIANT_CHARACTERS = 2_000_000

_PREFIX_ROW_COUNT = 10_000
_MAX_MATERIALIZED_CELL_COUNT = 5_000_000
"""The size limit of the materialized table of duplicate candidates."""
_MAX_MAGNITUDE = 1e150
"""Larger numbers are treated as missing, because their squares could overflow."""


class DatasetColumns:
    """All columns of `dataset`, with inferred types.

    Attributes:
        by_name: Every column, in the order of the table.
        label_column: None if the data set has no label.
        has_class_label: True if there is a label column and it holds classes.
        outcome_names: The configured names of the label, the decision and the model's outputs.
        input_columns: The scalar columns that describe a case: not its ID, its weight or an outcome.
        feature_columns: The input columns named in `features`, or all of them if that is not set.
    """

    def __init__(self, dataset: OpenDataset) -> None:
        settings = dataset.settings
        self.dataset = dataset
        typed_columns = dataset.get_typed_columns(
            [column.name for column in dataset.source_columns], dataset.value_counts
        )
        self.by_name = {column.name: column for column in typed_columns}
        self.label_column = self.by_name.get(settings.label or "")
        self.has_class_label = self.label_column is not None and get_declared_task(settings).has_classes

        self.outcome_names = {settings.label, settings.prediction, settings.score, settings.decision}
        self.outcome_names.update(*settings.counterfactual_predictions.values())
        non_input_names = {*self.outcome_names, settings.id, settings.subject_id, settings.weight}
        self.input_columns = [
            column
            for column in self.by_name.values()
            if column.name not in non_input_names and column.parse_options.column_type != "nested"
        ]

        self.feature_columns = self.input_columns
        if settings.features:
            declared_names = {match.name for name in settings.features for match in dataset.table.find_columns(name)}
            self.feature_columns = [column for column in self.input_columns if column.name in declared_names]
        self.feature_names = {column.name for column in self.feature_columns}

    def get_role(self, column: ColumnExpressions) -> ColumnRole:
        if column is self.label_column:
            return "label"
        return "feature" if column.name in self.feature_names else "other"

    def select_rows(self, columns: Iterable[ColumnExpressions]) -> str:
        """Return the relation of the rows that pass `where`, with `columns` cleaned."""
        return build_cleaning_query(self.dataset.filtered_relation, list(columns))

    def select_first_rows(self, columns: Iterable[ColumnExpressions]) -> str:
        """Return a prefix of `select_rows`, on which a property of all rows can be refuted cheaply."""
        prefix = f"(SELECT * FROM {self.dataset.filtered_relation} LIMIT {_PREFIX_ROW_COUNT})"
        return build_cleaning_query(prefix, list(columns))

    def build_key_sql(self, column: ColumnExpressions) -> str:
        """Return an equivalent of `column.key_sql` that skips cleaning if the column needs none."""
        if column.name in self._clean_column_names:
            return f"NULLIF(LOWER({column.physical_column.column_alias}), '')"
        return column.key_sql

    def build_presence_sql(self, column: ColumnExpressions) -> str:
        """Return an expression that is NULL exactly if the cell is missing."""
        if column.name in self._clean_column_names:
            return f"NULLIF({column.physical_column.column_alias}, '')"
        return column.cell_sql

    def build_equality_sql(self, column: ColumnExpressions) -> str:
        """Return an expression that is equal for equivalent cells within this data set."""
        if column.name in (self.dataset.settings.id, self.dataset.settings.subject_id):
            return column.identifier_sql
        return self.build_key_sql(column) if column.is_parsed_from_text else column.cell_sql

    def build_label_class_sql(self) -> str:
        """Return an expression that is equal for labels of one class, such as "yes", "true" and "1"."""
        assert self.label_column
        if self.label_column.is_parsed_from_text:
            return f"boolean_to_digit({self.build_key_sql(self.label_column)})"
        return self.label_column.cell_sql

    def build_numeric_encoding_sql(self, column: ColumnExpressions) -> str:
        """Return a double for a number or a date, and an integer hash for a category or a class label.

        Equivalent cells have equal encodings, in every file format.
        """
        column_type = column.parse_options.column_type
        is_class_label = column is self.label_column and self.has_class_label
        if column_type == "number":
            if is_class_label:
                return _build_nullable_hash(column.number_sql, presence_sql=column.number_sql)
            return f"CASE WHEN ABS({column.number_sql}) < {_MAX_MAGNITUDE} THEN {column.number_sql} END"
        if column_type == "date" and not (column.parse_options.has_ambiguous_dates or is_class_label):
            return f"EPOCH(CAST({column.typed_value_sql} AS TIMESTAMP))"
        key = self.build_key_sql(column)
        if column_type == "boolean":
            key = f"boolean_to_digit({key})"
        return _build_nullable_hash(key, presence_sql=self.build_presence_sql(column))

    @cached_property
    def duplicate_candidates(self) -> str | None:
        """A relation that includes every row whose features equal another row's; None if there is no such row.

        If the candidates are few they are materialized, so that all searches for equal rows share one pass.
        """
        engine, all_rows = self.dataset.engine, self.dataset.filtered_relation
        features = [column for column in self.feature_columns if column.parse_options.column_type != "empty"]
        if not features:
            return all_rows
        encodings = [self.build_numeric_encoding_sql(column) for column in features]
        candidates = select_duplicate_candidates(engine, self.select_rows(features), encodings)
        if candidates is None:
            return None
        max_row_count = _MAX_MATERIALIZED_CELL_COUNT // len(self.by_name)
        aliases = join_column_aliases(self.by_name.values())
        candidate_table = engine.materialize_query(f"SELECT {aliases} FROM {candidates} LIMIT {max_row_count}")
        ((candidate_count,),) = engine.fetch_rows(f"SELECT COUNT(*) FROM {candidate_table}")
        if candidate_count < max_row_count:
            return candidate_table
        engine.drop_relation(candidate_table)
        return all_rows

    @cached_property
    def low_cardinality_columns(self) -> list[ColumnExpressions]:
        """The text columns that are within `MAX_DISTINCT_VARIANTS` and `MAX_VARIANT_CHARACTERS`."""
        value_counts = self.dataset.value_counts
        text_columns = [self.by_name[name] for name in value_counts.column_names]
        is_small = f"COUNT(*) <= {MAX_DISTINCT_VARIANTS} AND COALESCE(SUM(LENGTH(cell)), 0) <= {MAX_VARIANT_CHARACTERS}"
        names = set()
        for _, relation in value_counts.iter_column_batches(text_columns):
            names |= self._find_columns_having(relation, is_small)
        return [column for column in text_columns if column.name in names]

    @cached_property
    def _clean_column_names(self) -> set[str]:
        """The columns whose key is just the lowercase raw text, so that they need no cleaning row by row."""
        columns = [column for column in self.low_cardinality_columns if column.physical_column.storage_type == "text"]
        names = set()
        for expressions, relation in self.dataset.value_counts.iter_column_batches(columns):
            is_clean = f"BOOL_AND({expressions.key_sql} IS NOT DISTINCT FROM NULLIF(LOWER(cell), ''))"
            names |= self._find_columns_having(relation, is_clean)
        return names

    def _find_columns_having(self, batch_relation: str, aggregate_condition: str) -> set[str]:
        """Return the names of the columns in a batch of the value counts that satisfy `aggregate_condition`."""
        value_counts = self.dataset.value_counts
        query = f"SELECT position FROM {batch_relation} GROUP BY position HAVING {aggregate_condition}"
        return {value_counts.column_names[position] for (position,) in value_counts.engine.fetch_rows(query)}


@cache_per_context
def get_columns(context: AnalysisContext) -> DatasetColumns:
    """Return the columns of the data set of `context`."""
    return DatasetColumns(context.dataset)


def _build_nullable_hash(value_sql: str, *, presence_sql: str) -> str:
    """Return the hash of `value_sql`, or NULL where `presence_sql` is NULL. HASH alone maps NULL to a number."""
    return f"CASE WHEN {presence_sql} IS NOT NULL THEN HASH({value_sql}) END"
