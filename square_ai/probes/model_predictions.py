"""Computing the model's own outputs for a data set that records none, one batch of rows at a time."""

from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.column_validation import has_column, validate_columns
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.probes.dataframe_conversion import build_feature_frame
from square_ai.probes.feature_matrix import EncodedColumn
from square_ai.probes.model_invocation import ModelPredictionError, invoke_model, list_feature_names, validate_model
from square_ai.probes.prediction_encoding import normalize_class_values
from square_ai.settings import TRAINING_DATASET_NAME, AuditRequest
from square_ai.settings.request_loader import MODEL_OUTPUT_COLUMN
from square_ai.tasks import get_declared_task

if TYPE_CHECKING:
    import pyarrow as pa

_MAX_BATCH_ROWS = 100_000
_MAX_BATCH_CELLS = 2_000_000


def add_model_outputs(dataset: OpenDataset, *, request: AuditRequest, model: Any) -> None:
    """Add the outputs of `model` to `dataset` as `MODEL_OUTPUT_COLUMN`, if the settings name that column.

    Only the rows that pass `where` reach the model. A training set that lacks a feature gets no outputs.
    """
    settings = request.settings
    if MODEL_OUTPUT_COLUMN not in (settings.prediction, settings.score) or dataset.has_column(MODEL_OUTPUT_COLUMN):
        return
    if model is None:
        raise InputError(Message("probes_errors.model_required"))
    validate_model(model)
    feature_names = list_feature_names(model, settings.features)
    if not feature_names:
        raise InputError(Message("probes_errors.features_required"))
    has_features = all(has_column(dataset, name, exact=False) for name in feature_names)
    if dataset.name == TRAINING_DATASET_NAME and not has_features:
        return
    validate_columns([dataset], feature_names, "features", exact=False)
    try:
        _ModelScorer(dataset, request, model, feature_names).add_outputs()
    except ModelPredictionError as error:
        raise InputError(Message("probes_errors.model_failed", dataset=dataset.name, failure=error.failure)) from None


class _ModelScorer:
    """Numbers the rows of `dataset` in the engine, applies `model` to each range of numbers, and joins the outputs."""

    def __init__(self, dataset: OpenDataset, request: AuditRequest, model: Any, feature_names: Sequence[str]) -> None:
        self._dataset = dataset
        self._engine = dataset.engine
        self._settings = request.settings
        self._source_frame = request.frames.get(dataset.name)
        self._model = model
        self._returns_scores = self._settings.score == MODEL_OUTPUT_COLUMN
        self._returns_classes = get_declared_task(self._settings).has_classes and not self._returns_scores
        exact_names = [dataset.table.find_columns(name)[0].name for name in feature_names]
        self._features = dict(zip(feature_names, dataset.get_typed_columns(exact_names), strict=True))

    def add_outputs(self) -> None:
        import pyarrow as pa

        engine = self._engine
        # The hash shuffles the rows reproducibly. Rows that tie have equal features, and so equal outputs.
        aliases = ", ".join(column.physical_column.column_alias for column in self._features.values())
        numbered_rows = engine.materialize_query(
            f"""SELECT *, ROW_NUMBER() OVER (
                    ORDER BY CASE WHEN passes_filter THEN 0 ELSE 1 END, HASH({aliases}), {aliases}) AS row_index
                FROM {self._dataset.relation_with_filter_flag}"""
        )
        output_type = pa.string() if self._returns_classes else pa.float64()
        schema = pa.schema([("row_index", pa.int64()), ("output", output_type)])
        with TemporaryFile() as output_file:
            with pa.ipc.new_stream(output_file, schema) as writer:
                for batch in self._iter_output_batches(numbered_rows, schema):
                    writer.write_batch(batch)

            def read_batches() -> Iterator["pa.RecordBatch"]:
                output_file.seek(0)
                yield from pa.ipc.open_stream(output_file)

            outputs = engine.import_table(engine.register_arrow_stream(schema, read_batches, schema.names))
            index_column, output_column = outputs.columns
            output_relation = engine.materialize_query(
                f"SELECT {index_column.column_alias} AS output_index, {output_column.column_alias} AS model_output "
                f"FROM {outputs.relation}"
            )
        source_aliases = ", ".join(column.column_alias for column in self._dataset.table.columns)
        relation = engine.materialize_query(
            f"""SELECT {source_aliases}, model_output
                FROM {numbered_rows} LEFT JOIN {output_relation} ON row_index = output_index"""
        )
        engine.drop_relation(numbered_rows)
        engine.drop_relation(output_relation)
        self._dataset.attach_model_outputs(relation, "model_output", output_column.storage_type)

    def _iter_output_batches(self, numbered_rows: str, schema: "pa.Schema") -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        row_count = self._dataset.used_row_count
        batch_size = min(_MAX_BATCH_ROWS, _MAX_BATCH_CELLS // len(self._features))
        for first_index in range(1, row_count + 1, batch_size):
            last_index = min(first_index + batch_size - 1, row_count)
            rows = f"(SELECT * FROM {numbered_rows} WHERE row_index BETWEEN {first_index} AND {last_index})"
            columns = {name: self._fetch_column(rows, column) for name, column in self._features.items()}
            outputs = invoke_model(
                self._model,
                build_feature_frame(columns, self._dataset, self._source_frame),
                prefers_scores=self._returns_scores,
                is_positive_class=self._is_positive_class,
            )
            row_indices = np.arange(first_index, last_index + 1)
            yield pa.record_batch([pa.array(row_indices), self._convert_outputs(outputs)], schema=schema)

    def _fetch_column(self, rows: str, column: ColumnExpressions) -> EncodedColumn:
        """Return `column` for the relation `rows`, in the order of `row_index`."""
        import pandas as pd

        column_type = column.parse_options.column_type
        number_sql = column.number_sql if column_type == "number" else "CAST(NULL AS DOUBLE)"
        raw_values, keys, numbers = self._engine.fetch_arrays(f"""
            SELECT {column.physical_column.column_alias} AS raw_value, {column.key_sql} AS category_key,
                {number_sql} AS numeric_value
            FROM {build_cleaning_query(rows, [column])} ORDER BY row_index""")
        codes, category_keys = pd.Series(keys).factorize()
        return EncodedColumn(
            column_type=column_type,
            raw_values=raw_values,
            category_keys=tuple(category_keys),
            codes=np.asarray(codes, np.int64),
            numeric_values=np.ma.filled(numbers, np.nan),
        )

    def _is_positive_class(self, class_name: str) -> bool:
        class_key, positive_key = normalize_class_values(self._engine, [class_name, self._settings.positive or "1"])
        return class_key == positive_key

    def _convert_outputs(self, outputs: NDArray[Any]) -> "pa.Array":
        """Return `outputs` as class names or as numbers, with null for a missing one."""
        import pandas as pd
        import pyarrow as pa

        if not self._returns_classes:
            try:
                numbers = np.asarray(outputs, float)
            except (TypeError, ValueError):
                raise ModelPredictionError(Message("probes.failure_non_numeric_outputs")) from None
            return pa.array(numbers, mask=~np.isfinite(numbers))
        value_indices, values = pd.factorize(outputs)
        if values.dtype.kind == "f" and len(values) > 2 and (values % 1).any():
            raise InputError(Message("probes_errors.own_outputs_not_classes"))
        class_names = pa.array([str(value) for value in values], pa.string())
        return class_names.take(pa.array(value_indices, mask=value_indices < 0))
