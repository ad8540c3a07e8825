"""The join of a separate table of predictions to the data, on the `id` column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from square_ai.data.backends.physical_table import PhysicalColumn, PhysicalTable
from square_ai.data.backends.protocol import Engine
from square_ai.data.backends.sql_builder import build_conditional_count
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.errors import InputError
from square_ai.messages import Message


class JoinInput(NamedTuple):
    table: PhysicalTable
    id_column: ColumnExpressions
    display_name: Message

    @property
    def id_sql(self) -> str:
        """The ID as text, so that it can be compared between tables that store it in different types."""
        return f"CAST({self.id_column.identifier_sql} AS TEXT)"

    @property
    def cleaned_relation(self) -> str:
        """The relation in which `id_sql` is valid."""
        return build_cleaning_query(self.table.relation, [self.id_column])


class _JoinCounts(NamedTuple):
    matched_ids: int
    unmatched_data_rows: int
    unmatched_prediction_rows: int
    repeated_ids: int
    """The IDs that occur in several rows of the predictions."""
    conflicting_ids: int
    """The repeated IDs whose rows have different outputs."""


def join_predictions(
    engine: Engine, data: JoinInput, predictions: JoinInput, output_columns: Sequence[PhysicalColumn]
) -> PhysicalTable:
    """Return the table of `data`, left-joined with the `output_columns` of `predictions`, with notices on the join.

    The number of rows is unchanged: the outputs are null for an ID that `predictions` lacks or has with conflicting
    values. An output column replaces a data column of the same name. Raise `InputError` if no ID matches.
    """
    outputs_by_id = _aggregate_outputs_by_id(engine, predictions, output_columns)
    data_with_id = f"(SELECT *, {data.id_sql} AS data_id FROM {data.cleaned_relation})"
    counts = _count_matches(engine, data_with_id, outputs_by_id)
    if not counts.matched_ids:
        raise InputError(
            Message("preprocessing_errors.no_common_id", table=predictions.display_name, column=data.id_column.name)
        )
    notices = [*data.table.notices, *_iter_join_notices(counts)]
    output_names = {column.name for column in output_columns}
    columns = [column for column in data.table.columns if column.name not in output_names]
    if len(columns) < len(data.table.columns):
        notices.append(Message("preprocessing.outputs_replaced"))
    columns += [replace(column, column_alias=_make_output_alias(column)) for column in output_columns]
    aliases = ", ".join(column.column_alias for column in columns)
    relation = f"(SELECT {aliases} FROM {data_with_id} LEFT JOIN {outputs_by_id} ON data_id = output_id)"
    return replace(data.table, relation=relation, columns=tuple(columns), notices=tuple(notices))


def _aggregate_outputs_by_id(engine: Engine, predictions: JoinInput, output_columns: Sequence[PhysicalColumn]) -> str:
    """Return a relation with one row per `output_id`: `output_row_count`, `is_consistent` and the outputs.

    An ID is consistent if each output column has one value in all its rows, or is null in all of them.
    """
    aliases = [column.column_alias for column in output_columns]
    is_consistent = " AND ".join(
        f"COUNT(DISTINCT {alias}) <= 1 AND COUNT({alias}) IN (0, COUNT(*))" for alias in aliases
    )
    outputs = ", ".join(
        f"CASE WHEN {is_consistent} THEN MIN({column.column_alias}) END AS {_make_output_alias(column)}"
        for column in output_columns
    )
    return engine.materialize_query(f"""
        SELECT {predictions.id_sql} AS output_id, COUNT(*) AS output_row_count, {is_consistent} AS is_consistent,
            {outputs}
        FROM {predictions.cleaned_relation} GROUP BY 1""")


def _count_matches(engine: Engine, data_with_id: str, outputs_by_id: str) -> _JoinCounts:
    """Compare the `data_id` values in the relation `data_with_id` with the `output_id` values in `outputs_by_id`."""
    (counts,) = engine.fetch_rows(f"""
        SELECT {build_conditional_count("data_row_count > 0 AND output_row_count > 0")},
            SUM(CASE WHEN output_row_count IS NULL THEN data_row_count END),
            SUM(CASE WHEN data_row_count IS NULL THEN output_row_count END),
            {build_conditional_count("output_row_count > 1 AND output_id IS NOT NULL")},
            {build_conditional_count("NOT is_consistent AND output_id IS NOT NULL")}
        FROM (SELECT data_id, COUNT(*) AS data_row_count FROM {data_with_id} GROUP BY 1)
        FULL JOIN {outputs_by_id} ON data_id = output_id""")
    return _JoinCounts(*(count or 0 for count in counts))  # The SUM of no values is null.


def _iter_join_notices(counts: _JoinCounts) -> Iterator[Message]:
    if counts.unmatched_data_rows:
        yield Message("preprocessing.unmatched_data_rows", row_count=counts.unmatched_data_rows)
    if counts.unmatched_prediction_rows:
        yield Message("preprocessing.unmatched_prediction_rows", row_count=counts.unmatched_prediction_rows)
    if counts.repeated_ids:
        yield Message("preprocessing.repeated_prediction_ids", id_count=counts.repeated_ids)
    if counts.conflicting_ids:
        yield Message("preprocessing.conflicting_prediction_ids", id_count=counts.conflicting_ids)


def _make_output_alias(column: PhysicalColumn) -> str:
    """Return an alias for a `column` of the predictions that differs from every alias in the data."""
    return f"output_{column.column_alias}"
