"""The distinct cells of many columns with their row counts, so that each distinct cell is cleaned only once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from square_ai.data.backends.physical_table import PhysicalColumn
from square_ai.data.backends.protocol import Engine
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query

_UNPIVOTED_COLUMN = PhysicalColumn(column_alias="cell", name="", storage_type="text")
_DESCRIPTIVE_SETTINGS = {"description", "reason", "source", "legal_basis", "exempt"}
"""The column settings that have no effect on how a cell is cleaned or validated."""


class ValueCounts:
    """Counts the cells of those `columns` that are parsed from text, in one scan of `relation`.

    `relation` must have the column `passes_filter`. `weight` is the SQL for the number of data rows that each of its
    rows represents. The result is stored in `engine`, with one row per column and distinct cell:

    - `position`: the index of the column in `column_names`.
    - `cell`: the text before cleaning.
    - `total_row_count`: its occurrences in all rows.
    - `used_row_count`: its occurrences in the rows that pass the filter.
    """

    def __init__(
        self, engine: Engine, relation: str, columns: Sequence[ColumnExpressions], weight_sql: str = "1"
    ) -> None:
        text_columns = [column for column in columns if column.is_parsed_from_text]
        self.engine = engine
        self.column_names = [column.name for column in text_columns]
        self._positions = {name: position for position, name in enumerate(self.column_names)}
        if text_columns:
            positions = list(range(len(text_columns)))
            cells = ", ".join(map(_get_cell_text_sql, text_columns))
            self._relation = engine.materialize_query(f"""
                SELECT position, cell, CAST(SUM(row_weight) AS BIGINT) AS total_row_count,
                    CAST(SUM(CASE WHEN passes_filter THEN row_weight ELSE 0 END) AS BIGINT) AS used_row_count
                FROM (
                    SELECT UNNEST({positions}) AS position, passes_filter, {weight_sql} AS row_weight,
                        UNNEST([{cells}]) AS cell
                    FROM {relation})
                GROUP BY position, cell""")

    def iter_column_batches(self, columns: Sequence[ColumnExpressions]) -> Iterator[tuple[ColumnExpressions, str]]:
        """Partition `columns` into batches with equal settings and parse options, so that one query serves each.

        Yield the expressions for `cell`, and a relation with the batch's rows in which those expressions are valid.
        """
        batches = defaultdict(list)
        for column in columns:
            settings_json = column.column_settings.model_dump_json(exclude=_DESCRIPTIVE_SETTINGS)
            batches[settings_json, column.parse_options].append(column)
        for batch in batches.values():
            cell_expressions = replace(batch[0], physical_column=_UNPIVOTED_COLUMN)
            positions = ", ".join(str(self._positions[column.name]) for column in batch)
            batch_rows = f"(SELECT * FROM {self._relation} WHERE position IN ({positions}))"
            yield cell_expressions, build_cleaning_query(batch_rows, [cell_expressions])


def _get_cell_text_sql(column: ColumnExpressions) -> str:
    """Return the SQL for a cell of `column` as it would be written in a text file."""
    return column.raw_text_sql if column.physical_column.storage_type == "text" else column.normalized_text_sql
