"""Spark UDFs that evaluate a SQL expression in a DuckDB embedded in each executor, one Arrow batch at a time.

Spark has no Unicode normalization, and it differs from DuckDB in regular expressions, date formats, case mapping, float
formatting and hashes. With these UDFs, both engines apply the same cleaning rules and draw the same sample.
"""

from dataclasses import dataclass
from functools import cache

import duckdb
import pyarrow as pa

from square_ai.data.backends.duckdb_backend import CONNECTION_SETUP_SQL, OFFLINE_CONFIG

TYPE_MISMATCH_MARKER = "square-ai: type mismatch in a SQL expression"
"""The text by which the driver recognizes this failure in an executor's traceback."""

_SPARK_COMPATIBLE_TYPES = {
    "UTINYINT": "INTEGER",
    "USMALLINT": "INTEGER",
    '"NULL"': "INTEGER",
    "UINTEGER": "BIGINT",
    "UBIGINT": "DECIMAL(20, 0)",
    "HUGEINT": "DECIMAL(38, 0)",
}
_SPARK_TYPE_NAMES = {"VARCHAR": "STRING", "TIMESTAMP": "TIMESTAMP_NTZ"}


def to_spark_compatible_type(duckdb_type: str) -> str:
    """Return the DuckDB type that is closest to `duckdb_type` and has an equivalent in Spark."""
    return _SPARK_COMPATIBLE_TYPES.get(duckdb_type, duckdb_type)


def to_spark_type(duckdb_type: str) -> str:
    """Return the name of the Spark type that stores values of `duckdb_type`."""
    compatible_type = to_spark_compatible_type(duckdb_type)
    return _SPARK_TYPE_NAMES.get(compatible_type, compatible_type)


def make_argument_name(index: int) -> str:
    """Return the identifier by which `DuckDBUdf.sql` refers to the argument at `index`."""
    return f"argument_{index}"


@dataclass(frozen=True)
class DuckDBUdf:
    """A scalar SQL expression with its signature. The expression and all type names are DuckDB's."""

    sql: str
    argument_types: tuple[str, ...]
    return_type: str

    def evaluate_batch(self, *arguments: pa.Array) -> pa.Array:
        """Return the value of `sql` for each row of `arguments`, in the same order."""
        batch = pa.table({make_argument_name(index): argument for index, argument in enumerate(arguments)})
        typed_arguments = ", ".join(
            f"CAST({name} AS {duckdb_type}) AS {name}"
            for name, duckdb_type in zip(batch.column_names, self.argument_types, strict=True)
        )
        result_type = to_spark_compatible_type(self.return_type)
        query = f"SELECT CAST({self.sql} AS {result_type}) FROM (SELECT {typed_arguments} FROM batch)"
        try:
            result = _get_connection().register("batch", batch).sql(query).to_arrow_table()
        except duckdb.DataError:
            raise ValueError(TYPE_MISMATCH_MARKER) from None  # DuckDB's message would put a cell in the executor's log.
        return result.column(0).combine_chunks()


@cache
def _get_connection() -> duckdb.DuckDBPyConnection:
    """Return this worker process's connection, which is single-threaded and preserves the order of rows."""
    connection = duckdb.connect(config={**OFFLINE_CONFIG, "threads": 1, "preserve_insertion_order": True})
    return connection.execute(CONNECTION_SETUP_SQL)
