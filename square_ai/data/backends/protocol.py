"""The interface of a SQL engine.

Each query is written once, in DuckDB's dialect, and may call the macros of `sql_macros`. A *relation* is SQL text that
can follow FROM: the name of a table or view, or a subquery in parentheses.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from square_ai.data.backends.physical_table import PhysicalTable


class UnreadableSourceError(Exception):
    """A file is corrupt or has another format. It carries no text, because the engine's message may quote cells."""

    def __init__(self, line_number: int | None = None) -> None:
        self.line_number = line_number


class TypeMismatchError(Exception):
    """A SQL expression is not valid for the types or the values of its operands."""


class Engine(Protocol):
    """Opens tables and runs queries. Any method may raise `UnreadableSourceError` or `TypeMismatchError`."""

    reparsed_relations: set[str]
    """The relations whose source text is parsed again by each query."""

    def close(self) -> None:
        """Release all relations and delete the temporary files."""

    def fetch_rows(self, query: str) -> list[tuple[Any, ...]]:
        """Run `query` and return one tuple per row."""

    def fetch_arrays(self, query: str) -> list[NDArray[Any]]:
        """Run `query` and return one array per column. A column with nulls is a masked array."""

    def materialize_query(self, query: str, spill_to_disk: bool = False) -> str:
        """Run `query`, unless its result is already stored, and return the relation that contains the result.

        Set `spill_to_disk` for a large result, so that the engine may store it in a file instead of in memory.
        """

    def drop_relation(self, relation: str) -> None:
        """Delete a `relation` that `materialize_query` returned."""

    def find_duplicate_hashes(self, hash_sql: str, relation: str) -> list[int] | None:
        """Return the values of the `HASH` expression `hash_sql` that occur in more than one row of `relation`.

        Return None if the engine has no fast path for this input. The caller must then group the rows itself.
        """

    def open_native_table(self, source: Any) -> PhysicalTable | None:
        """Open `source` if it is one of this engine's DataFrames or table names, and otherwise return None."""

    def import_table(self, table: PhysicalTable) -> PhysicalTable:
        """Return `table`, which a reader opened, in the storage where this engine runs its queries."""

    def open_parquet(self, files: Sequence[Path], is_partitioned: bool) -> PhysicalTable:
        """Open `files` as one table. If `is_partitioned`, their `key=value` directories become columns."""

    def open_json_lines(self, files: Sequence[Path]) -> PhysicalTable:
        """Open `files` as one table, with a text or nested column for each key that occurs in any object."""

    def register_arrow_table(self, table: Any, column_names: Sequence[str]) -> PhysicalTable:
        """Expose the Arrow `table` to queries, without copying it."""

    def register_arrow_stream(
        self, schema: Any, iter_batches: Callable[[], Iterator[Any]], column_names: Sequence[str]
    ) -> PhysicalTable:
        """Expose a stream of Arrow batches to queries. Each query calls `iter_batches` again."""
