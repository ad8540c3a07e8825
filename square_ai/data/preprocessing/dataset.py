"""One data set that is open in the engine: its columns, their inferred types and its `where` filter."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from square_ai.checksums import BackgroundHasher
from square_ai.data.backends.physical_table import PhysicalColumn, PhysicalTable, StorageType
from square_ai.data.backends.protocol import Engine, TypeMismatchError, UnreadableSourceError
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, ParseOptions, build_cleaning_query
from square_ai.data.preprocessing.column_validation import make_missing_column_error
from square_ai.data.preprocessing.materialization import materialize_table
from square_ai.data.preprocessing.prediction_join import JoinInput, join_predictions
from square_ai.data.preprocessing.source_table import SourceOpener
from square_ai.data.preprocessing.type_inference import (
    ColumnSource,
    count_token_types,
    derive_native_parse_options,
    infer_parse_options,
)
from square_ai.data.preprocessing.value_counts import ValueCounts
from square_ai.errors import InputError
from square_ai.messages import EMPTY_MESSAGE, Message
from square_ai.settings import AuditRequest, SourceSettings
from square_ai.settings.request_loader import MODEL_OUTPUT_COLUMN

if TYPE_CHECKING:
    from square_ai.data.preprocessing.row_filter import RowCondition

_CARDINALITY_SAMPLE_ROWS = 20_000
_MAX_DISTINCT_ROWS_FOR_GROUPING = 10_000


class OpenDataset:
    """The data set `name` of `request`, opened in `engine` and joined with its predictions if they are separate.

    Attributes:
        source: The entry for this data set in `settings.data`.
        display_name: The subject of error messages: the path, or a phrase for an in-memory table.
        table: The stored rows, before cleaning and filtering.
        columns: The columns of `table`, by name.
        sha256: The pending hash of the source, or None unless it is a single file.
        predictions_sha256: The same for the table of predictions.
        is_reparsed_per_query: True if each query parses a text file again.
        has_model_outputs: True if `table` has the computed column `MODEL_OUTPUT_COLUMN`.
    """

    def __init__(self, name: str, request: AuditRequest, engine: Engine, hasher: BackgroundHasher) -> None:
        self.name = name
        self.engine = engine
        self.settings = request.settings
        self.source = self.settings.data[name]
        if self.source.path:
            self.display_name = Message.from_text(self.source.path)
        else:
            self.display_name = Message("preprocessing.in_memory_table", dataset=name)
        self.has_model_outputs = False
        self._condition = self._parse_where()
        self._parse_options: dict[str, ParseOptions] = {}

        opener = SourceOpener(engine, hasher, request.base_directory, self._list_expected_columns())
        with self.translate_errors():
            data = opener.open_source(self.source, request.frames.get(name), self.display_name)
            self.table = data.table
            self.sha256 = data.sha256
            self.predictions_sha256: Future[str] | None = None
            self.is_reparsed_per_query = data.is_reparsed_per_query
            self._column_sources = {column.name: data.column_source for column in self.table.columns}
            if self.source.predictions or name in request.prediction_frames:
                self._join_predictions(opener, request.prediction_frames.get(name))
        self.columns = {column.name: column for column in self.table.columns}

    # Columns

    @property
    def source_columns(self) -> list[PhysicalColumn]:
        """The columns that were read, without the computed outputs of the model."""
        computed_name = MODEL_OUTPUT_COLUMN if self.has_model_outputs else None
        return [column for column in self.table.columns if column.name != computed_name]

    def attach_model_outputs(self, relation: str, column_alias: str, storage_type: StorageType) -> None:
        """Replace the rows with `relation`, which has the same ones and the model's outputs in `column_alias`."""
        column = PhysicalColumn(column_alias, MODEL_OUTPUT_COLUMN, storage_type)
        notices = (Message("preprocessing.model_outputs_computed"), *self.table.notices)
        self._column_sources[column.name] = ColumnSource(self.display_name, SourceSettings(decimal="."), False)
        self._set_table(replace(self.table, relation=relation, columns=(*self.table.columns, column), notices=notices))
        self.has_model_outputs = True

    def has_column(self, name: str | None) -> bool:
        return name in self.columns

    @property
    def subject_column_name(self) -> str | None:
        """The column whose equal values mark one person's rows: `subject_id` if this data set has it, or else `id`."""
        return next(filter(self.has_column, (self.settings.subject_id, self.settings.id)), None)

    def get_untyped_column(self, column: PhysicalColumn) -> ColumnExpressions:
        """Return the expressions for `column` with the default parse options, which needs no scan."""
        column_settings = self.settings.get_column_settings(column.name)
        column_settings = column_settings.with_changes(missing=column_settings.missing + self.source.missing)
        return ColumnExpressions(column, column_settings, ParseOptions())

    def get_typed_columns(
        self, names: Sequence[str], value_counts: ValueCounts | None = None
    ) -> list[ColumnExpressions]:
        """Return the expressions for the columns `names`, with their inferred types.

        Each type is inferred once. That takes at most one scan, and none if `values` has the columns' value counts.
        """
        columns = {name: self.get_untyped_column(self.columns[name]) for name in names}
        self._infer_types([column for name, column in columns.items() if name not in self._parse_options], value_counts)
        return [replace(columns[name], parse_options=self._parse_options[name]) for name in names]

    def get_score_column(self) -> ColumnExpressions:
        """Return the typed `score` column. Raise `InputError` if it is not numeric."""
        (score,) = self.get_typed_columns([str(self.settings.score)])
        if score.parse_options.column_type not in ("number", "empty"):
            raise InputError(
                Message("preprocessing_errors.non_numeric_score", table=self.display_name, column=score.name)
            )
        return score

    def resolve_condition_column(self, name: str, setting: str) -> str:
        """Return the exact name of the column that the SQL condition under the key `setting` refers to as `name`."""
        if columns := self.table.find_columns(name):
            return columns[0].name
        quoting_hint = Message("preprocessing_errors.quoting_hint")
        raise make_missing_column_error(
            self.display_name, name, setting, self.columns, fallback_suggestion=quoting_hint
        )

    def _infer_types(self, columns: Sequence[ColumnExpressions], value_counts: ValueCounts | None) -> None:
        """Add the parse options of the untyped `columns` to `_parse_options`."""
        text_columns = []
        for column in columns:
            if native_options := derive_native_parse_options(column):
                self._parse_options[column.name] = native_options
            else:
                text_columns.append(column)
        if not text_columns:
            return
        if value_counts is None:
            value_counts = ValueCounts(self.engine, self._unfiltered_relation, text_columns)
        token_counts = count_token_types(value_counts, text_columns)
        for column in text_columns:
            self._parse_options[column.name] = infer_parse_options(
                column,
                token_counts[column.name],
                self._column_sources[column.name],
                is_score=column.name == self.settings.score,
            )

    # Rows

    @cached_property
    def relation_with_filter_flag(self) -> str:
        """All rows, with the column `passes_filter`: the value of `where`, which is null if it is undecided."""
        if self._condition is None:
            return self._unfiltered_relation
        columns = self.get_typed_columns(self._list_filter_columns())
        condition_sql = self._condition.to_sql(dict(zip(self._condition.column_names, columns, strict=True)))
        aliases = ", ".join(column.column_alias for column in self.table.columns)
        cleaned_relation = build_cleaning_query(self.table.relation, columns)
        relation = f"(SELECT {aliases}, {condition_sql} AS passes_filter FROM {cleaned_relation})"
        ((condition_type,),) = self.engine.fetch_rows(f"SELECT TYPEOF(MIN(passes_filter)) FROM {relation} WHERE FALSE")
        if condition_type != "BOOLEAN":
            raise InputError(Message("preprocessing_errors.non_boolean_where", table=self.display_name))
        return relation

    @property
    def filtered_relation(self) -> str:
        """The rows for which `where` is true."""
        if self._condition is None:
            return self.table.relation
        return f"(SELECT * FROM {self.relation_with_filter_flag} WHERE passes_filter)"

    @cached_property
    def used_row_count(self) -> int:
        """The number of rows in `filtered_relation`."""
        ((row_count,),) = self.engine.fetch_rows(f"SELECT COUNT(*) FROM {self.filtered_relation}")
        return int(row_count)

    @cached_property
    def value_counts(self) -> ValueCounts:
        """The value counts of all columns that are parsed from text."""
        columns = [column for column in map(self.get_untyped_column, self.source_columns) if column.is_parsed_from_text]
        select_list = ", ".join([*(column.physical_column.column_alias for column in columns), "passes_filter"])
        relation = self.relation_with_filter_flag
        if self.is_reparsed_per_query or not self._has_low_cardinality(select_list):
            return ValueCounts(self.engine, relation, columns)
        # If all the text is categorical, grouping the rows first leaves far fewer of them to unpivot.
        grouped_relation = f"(SELECT {select_list}, COUNT(*) AS copy_count FROM {relation} GROUP BY ALL)"
        return ValueCounts(self.engine, grouped_relation, columns, weight_sql="copy_count")

    @property
    def _unfiltered_relation(self) -> str:
        """All rows, with `passes_filter` always true."""
        return f"(SELECT *, TRUE AS passes_filter FROM {self.table.relation})"

    def _has_low_cardinality(self, select_list: str) -> bool:
        """Return whether the combinations of the columns in `select_list` repeat often in the first rows."""
        sample = f"(SELECT {select_list} FROM {self.relation_with_filter_flag} LIMIT {_CARDINALITY_SAMPLE_ROWS})"
        ((distinct_count,),) = self.engine.fetch_rows(f"SELECT COUNT(DISTINCT HASH({select_list})) FROM {sample}")
        return int(distinct_count) <= _MAX_DISTINCT_ROWS_FOR_GROUPING

    def _list_filter_columns(self) -> list[str]:
        """Return the exact name of each column that `where` refers to."""
        if self._condition is None:
            return []
        return [self.resolve_condition_column(name, "where") for name in self._condition.column_names]

    # Materialization

    def materialize_text_file(self) -> None:
        """Store a text file's rows in the engine, which is faster if several scans follow.

        Storage types may change, so any `ColumnExpressions` obtained before the call become invalid.
        """
        if self.is_reparsed_per_query:
            self._materialize_table(self.table.columns, castable_columns=self.table.columns)

    def materialize_columns(self, categories: Sequence[str], numbers: Sequence[str]) -> "OpenDataset":
        """Return a data set that is fast to scan repeatedly for the columns `categories` and `numbers`.

        For a text file it is a materialized copy with only those columns and the ones in `where`. Otherwise it is
        this data set.
        """
        if not self.is_reparsed_per_query:
            return self
        names = dict.fromkeys([*categories, *numbers, *self._list_filter_columns()])
        projection = copy(self)
        projection._parse_options = dict(self._parse_options)
        projection._materialize_table(
            [self.columns[name] for name in names], castable_columns=[self.columns[name] for name in numbers]
        )
        return projection

    def _materialize_table(self, columns: Sequence[PhysicalColumn], castable_columns: Sequence[PhysicalColumn]) -> None:
        """Replace `table` with a stored copy of its `columns`, in which `castable_columns` may become numeric."""
        allowed_types = {column: types for column in castable_columns if (types := self._list_numeric_types(column))}
        self._set_table(materialize_table(self.engine, replace(self.table, columns=tuple(columns)), allowed_types))
        self.is_reparsed_per_query = False

    def _set_table(self, table: PhysicalTable) -> None:
        self.table = table
        self.columns = {column.name: column for column in table.columns}
        for stale_property in ("relation_with_filter_flag", "value_counts"):
            vars(self).pop(stale_property, None)

    def _list_numeric_types(self, column: PhysicalColumn) -> list[StorageType]:
        """Return the numeric types in which `column` can be stored instead of text without changing any result."""
        if column.storage_type != "text":
            return []
        numeric_column = self.get_untyped_column(replace(column, storage_type="integer"))
        column_settings = numeric_column.column_settings
        if not numeric_column.is_native or column_settings.format or column_settings.values:
            return []
        is_identifier = column.name in (self.settings.id, self.settings.subject_id)
        if self._column_sources[column.name].has_decimal_point and not is_identifier:
            return ["integer", "double"]
        return ["integer"]

    # Errors

    def make_missing_column_error(self, name: str, setting: str, hint: Message = EMPTY_MESSAGE) -> InputError:
        """Build the error for the absent column `name`, which the settings key `setting` names. `hint` ends it."""
        header_hint = Message("preprocessing_errors.header_hint")
        return make_missing_column_error(
            self.display_name, name, setting, self.columns, fallback_suggestion=header_hint, hint=hint
        )

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Convert the errors of the engine and the file system into an `InputError` that names this data set."""
        table = self.display_name
        try:
            yield
        except UnreadableSourceError:
            raise InputError(Message("preprocessing_errors.corrupt_source", table=table)) from None
        except TypeMismatchError:
            if self._condition is not None:
                raise InputError(Message("preprocessing_errors.where_type_mismatch", table=table)) from None
            raise InputError(Message("preprocessing_errors.value_type_mismatch", table=table)) from None
        except OSError as error:
            raise InputError(Message("preprocessing_errors.read_failed", table=table, reason=error.strerror)) from None

    # Opening

    def _parse_where(self) -> "RowCondition | None":
        if not self.source.where:
            return None
        from square_ai.data.preprocessing.row_filter import RowCondition  # sqlglot is slow to import

        return RowCondition(self.source.where, Message("preprocessing.where_location", table=self.display_name))

    def _list_expected_columns(self) -> list[str]:
        """Return every column name in the settings. The readers identify the header and the sheet by them."""
        settings = self.settings
        names = [name for name in (settings.id, settings.label, settings.prediction, settings.score) if name]
        names += [*settings.sensitive, *settings.columns]
        names += [name for name, _ in settings.list_quality_columns()]
        if self._condition is not None:
            names += self._condition.column_names
        return names

    def _join_predictions(self, opener: SourceOpener, frame: Any) -> None:
        """Open `frame`, or else `source.predictions`, and join its `prediction` and `score` columns to `table`."""
        source = self.source.predictions or SourceSettings()
        if source.path:
            display_name = Message.from_text(source.path)
        else:
            display_name = Message("preprocessing.in_memory_predictions", dataset=self.name)
        id_name = self.settings.id
        if id_name is None:
            raise InputError(Message("preprocessing_errors.predictions_without_id", table=display_name))
        predictions = opener.open_source(source, frame, display_name)
        data_input = self._make_join_input(self.table, id_name, self.display_name)
        predictions_input = self._make_join_input(predictions.table, id_name, display_name)
        output_names = (self.settings.prediction, self.settings.score)
        output_columns = [column for column in predictions.table.columns if column.name in output_names]
        if not output_columns:
            raise InputError(Message("preprocessing_errors.predictions_without_outputs", table=display_name))
        self.table = join_predictions(self.engine, data_input, predictions_input, output_columns)
        self.predictions_sha256 = predictions.sha256
        self.is_reparsed_per_query |= predictions.is_reparsed_per_query
        self._column_sources |= {column.name: predictions.column_source for column in output_columns}

    def _make_join_input(self, table: PhysicalTable, id_name: str, display_name: Message) -> JoinInput:
        """Pair `table` with its column `id_name`. Raise `InputError` if it has none."""
        id_columns = table.find_columns(id_name)
        if not id_columns:
            raise make_missing_column_error(display_name, id_name, "id", [column.name for column in table.columns])
        return JoinInput(table, self.get_untyped_column(id_columns[0]), display_name)
