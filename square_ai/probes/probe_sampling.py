"""Loading a bounded number of rows from the engine into a `FeatureMatrix`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from square_ai.data import AnalysisContext
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.preprocessing.row_sampling import sample_rows
from square_ai.probes.feature_matrix import EncodedColumn, FeatureMatrix, WeightMoments
from square_ai.summaries import UNKNOWN, BoolArray, FloatArray, IntArray

_THRESHOLDED_SCORE = "thresholded_score"
"""The key of the class that `score` and `cutoff` give, among the fetched columns."""
_SECONDS_PER_DAY = 86_400


def find_column_name(dataset: OpenDataset, name: str) -> str | None:
    """Return the exact name of the column that matches `name` up to case and whitespace, or None."""
    return next((column.name for column in dataset.table.find_columns(name)), None)


def sample_feature_matrix(context: AnalysisContext, column_names: Sequence[str]) -> FeatureMatrix:
    """Return a seeded sample of at most `probe_rows` rows, with `column_names` and the sensitive attributes."""
    parameters = context.collection.settings.parameters
    query = _FeatureMatrixQuery(context, column_names)
    # Raw values are sampled first and cleaned afterwards, which avoids cleaning the rows outside the sample.
    raw_columns = sample_rows(
        context.dataset, query.expressions, parameters.probe_rows, parameters.probe_seed, query.cleaned_columns
    )
    return query.build_matrix(raw_columns, row_counts=np.ones(len(raw_columns[_THRESHOLDED_SCORE])))


def aggregate_feature_matrix(
    context: AnalysisContext, column_names: Sequence[str], max_combinations: int
) -> FeatureMatrix | None:
    """Return all rows as distinct combinations with their counts, or None if there are over `max_combinations`."""
    query = _FeatureMatrixQuery(context, column_names)
    select_list = _build_select_list(list(query.expressions.values()))
    relation = build_cleaning_query(context.dataset.filtered_relation, query.cleaned_columns)
    *arrays, row_counts = context.dataset.engine.fetch_arrays(
        f"SELECT {select_list}, COUNT(*) FROM {relation} GROUP BY ALL ORDER BY ALL LIMIT {max_combinations + 1}"
    )
    if len(row_counts) > max_combinations:
        return None
    raw_columns = dict(zip(query.expressions, arrays, strict=True))
    return query.build_matrix(raw_columns, np.asarray(row_counts, float))


class _FeatureMatrixQuery:
    """The SQL expressions to fetch for a feature matrix, and the encoding of their raw values."""

    expressions: dict[str, str]
    """By column alias, and last under `_THRESHOLDED_SCORE`. Their order determines which rows are sampled."""
    cleaned_columns: list[ColumnExpressions]
    """The columns whose cleaned values `expressions` refer to."""

    def __init__(self, context: AnalysisContext, column_names: Sequence[str]) -> None:
        self._context = context
        self._dataset = dataset = context.dataset
        self._settings = settings = context.collection.settings
        self._grouped_counts = context.summary_builder.grouped_counts
        self._excluded_groups = context.summary_builder.suppression.excluded_groups
        excluded_factor_names = [name for group in self._excluded_groups for name in group]
        self._factor_names = list(dict.fromkeys([*settings.sensitive, *excluded_factor_names]))
        self._columns = self._resolve_columns(column_names)
        self._uses_cutoff = (
            settings.cutoff is not None
            and dataset.has_column(settings.score)
            and not dataset.has_column(settings.prediction)
        )

        aliases = [column.physical_column.column_alias for column in self._columns.values()]
        self.expressions = {alias: alias for alias in aliases} | {_THRESHOLDED_SCORE: str(UNKNOWN)}
        self.cleaned_columns = []
        if self._uses_cutoff:
            score = dataset.get_score_column()
            is_positive = f"{score.number_sql} >= {settings.cutoff:.17e}"
            self.expressions[_THRESHOLDED_SCORE] = f"COALESCE(CAST({is_positive} AS INT), {UNKNOWN})"
            self.cleaned_columns.append(score)

    def build_matrix(self, raw_columns: Mapping[str, NDArray[Any]], row_counts: FloatArray) -> FeatureMatrix:
        """Encode `raw_columns`, the values of `expressions`, without the rows that disclosure control excludes."""
        relation = self._upload_rows(raw_columns, len(row_counts))
        columns = {
            name: self._encode_column(relation, column, raw_columns[column.physical_column.column_alias])
            for name, column in self._columns.items()
        }
        factor_codes = {name: self._encode_factor(relation, self._columns[name]) for name in self._factor_names}
        matrix = FeatureMatrix(
            columns=columns,
            group_codes={attribute: factor_codes[attribute] for attribute in self._settings.sensitive},
            prediction_codes=self._encode_predictions(columns, raw_columns[_THRESHOLDED_SCORE]),
            row_counts=row_counts,
        )
        is_excluded = self._mask_excluded_rows(factor_codes, len(row_counts))
        return self._attach_weights(matrix.select_rows(~is_excluded))

    def _resolve_columns(self, column_names: Sequence[str]) -> dict[str, ColumnExpressions]:
        """Return the typed columns for `column_names`, the factors and the roles, keyed by the settings' names."""
        role_names = [self._settings.prediction, self._settings.weight]
        if self._grouped_counts.has_repeated_ids:
            role_names.append(self._dataset.subject_column_name)
        present_role_names = [str(name) for name in role_names if self._dataset.has_column(name)]
        names = list(dict.fromkeys([*column_names, *self._factor_names, *present_role_names]))
        exact_names = [str(find_column_name(self._dataset, name)) for name in names]
        return dict(zip(names, self._dataset.get_typed_columns(exact_names), strict=True))

    def _upload_rows(self, raw_columns: Mapping[str, NDArray[Any]], row_count: int) -> str:
        """Return an engine relation of `raw_columns`, so that the same SQL cleans them as cleans the data set."""
        import pyarrow as pa

        arrays = {}
        for column in self._columns.values():
            alias = column.physical_column.column_alias
            arrow_type = pa.string() if column.physical_column.storage_type in ("text", "nested") else None
            values = raw_columns[alias]
            arrays[alias] = pa.array(np.ma.getdata(values), type=arrow_type, mask=np.ma.getmaskarray(values))
        arrays["row_index"] = pa.array(np.arange(row_count))
        engine = self._dataset.engine
        table = engine.register_arrow_table(pa.table(arrays), list(arrays))
        return engine.materialize_query(f"SELECT * FROM {table.relation} AS uploaded({', '.join(arrays)})")

    def _fetch_in_row_order(
        self, relation: str, column: ColumnExpressions, expressions: Sequence[str]
    ) -> list[NDArray[Any]]:
        """Evaluate `expressions`, which refer to the cleaned `column`, on a `relation` from `_upload_rows`."""
        cleaned_relation = build_cleaning_query(relation, [column])
        return self._dataset.engine.fetch_arrays(
            f"SELECT {_build_select_list(expressions)} FROM {cleaned_relation} ORDER BY row_index"
        )

    def _encode_column(self, relation: str, column: ColumnExpressions, raw_values: NDArray[Any]) -> EncodedColumn:
        numeric_sql = self._build_numeric_sql(column)
        if numeric_sql is None:
            (keys,) = self._fetch_in_row_order(relation, column, [column.key_sql])
            numeric_values = None
        else:
            keys, masked_numbers = self._fetch_in_row_order(relation, column, [column.key_sql, numeric_sql])
            numeric_values = np.ma.filled(masked_numbers, np.nan)
        row_keys = keys.tolist()
        category_keys = tuple(sorted(set(row_keys) - {None}))
        return EncodedColumn(
            column_type=column.parse_options.column_type,
            raw_values=raw_values,
            category_keys=category_keys,
            codes=_encode_keys(row_keys, category_keys),
            numeric_values=numeric_values,
        )

    def _build_numeric_sql(self, column: ColumnExpressions) -> str | None:
        """Return the SQL for `column` as a number, or as days for a date. None if the column is categorical."""
        is_unbanded_attribute = column.name in self._settings.sensitive and not column.column_settings.bands
        is_categorical = bool(column.column_settings.values) or is_unbanded_attribute
        if is_categorical and column.name != self._settings.weight:
            return None
        match column.parse_options.column_type:
            case "number":
                return column.number_sql
            case "date":
                return f"EPOCH({column.typed_value_sql}) / {_SECONDS_PER_DAY}"
            case _:
                return None

    def _encode_factor(self, relation: str, column: ColumnExpressions) -> IntArray:
        """Return each row's index into the levels that the grouped counts have for `column`."""
        collection = self._context.collection
        key_sql = collection.count_queries[self._context.dataset_name].build_category_key(column)
        (keys,) = self._fetch_in_row_order(relation, column, [key_sql])
        encoder = collection.factor_encoders[column.name]
        levels = self._grouped_counts.get_factor(column.name).levels
        return _encode_keys(keys.tolist(), [encoder.get_group_key(level) for level in levels])

    def _encode_predictions(
        self, columns: Mapping[str, EncodedColumn], thresholded_scores: NDArray[Any]
    ) -> IntArray | None:
        """Return each row's predicted class index, or None if the data set has no predicted classes."""
        name = self._settings.prediction
        if name is not None and name in columns and self._grouped_counts.task.has_classes:
            return columns[name].map_codes(self._context.collection.label_encoder.get_class_codes(name))
        return np.asarray(thresholded_scores, np.int64) if self._uses_cutoff else None

    def _mask_excluded_rows(self, factor_codes: Mapping[str, IntArray], row_count: int) -> BoolArray:
        """Return the mask of the rows in the groups that disclosure control excludes from every result."""
        is_excluded = np.zeros(row_count, bool)
        for group in self._excluded_groups:
            is_member = np.ones(row_count, bool)
            for name, level in group.items():
                code = UNKNOWN if level is None else self._grouped_counts.get_factor(name).levels.index(level)
                is_member &= factor_codes[name] == code
            is_excluded |= is_member
        return is_excluded

    def _attach_weights(self, matrix: FeatureMatrix) -> FeatureMatrix:
        """Return `matrix` with its weight moments, and without the rows whose `weight` is not positive."""
        is_weighted, has_repeated_ids = self._grouped_counts.is_weighted, self._grouped_counts.has_repeated_ids
        if not (is_weighted or has_repeated_ids):
            return matrix

        unit_weights = np.ones(len(matrix))
        if is_weighted:
            unit_weights = matrix[str(self._settings.weight)].numeric_values_or_nan
            is_positive = unit_weights > 0
            matrix, unit_weights = matrix.select_rows(is_positive), unit_weights[is_positive]
            if len(matrix):
                unit_weights = unit_weights * matrix.row_counts.sum() / (unit_weights @ matrix.row_counts)
        weights = unit_weights * matrix.row_counts

        cluster_weights = unit_weights
        if has_repeated_ids:
            id_codes = matrix[str(self._dataset.subject_column_name)].codes
            weight_by_id = np.bincount(id_codes - UNKNOWN, weights)
            cluster_weights = np.where(id_codes == UNKNOWN, unit_weights, weight_by_id[id_codes - UNKNOWN])
        return replace(matrix, weight_moments=WeightMoments(weights, weights * cluster_weights))


def _build_select_list(expressions: Sequence[str]) -> str:
    return ", ".join(f"{sql} AS value_{index}" for index, sql in enumerate(expressions))


def _encode_keys(row_keys: Sequence[str | None], category_keys: Sequence[str | None]) -> IntArray:
    """Return the index in `category_keys` of each of `row_keys`; UNKNOWN for a key that is not there."""
    code_by_key = {key: code for code, key in enumerate(category_keys)}
    return np.array([code_by_key.get(key, UNKNOWN) for key in row_keys], np.int64)
