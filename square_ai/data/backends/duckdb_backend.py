"""The embedded DuckDB engine. Queries are written in its dialect, so it runs them without translation."""

import glob
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from numpy.typing import NDArray

from square_ai.data.backends.duplicate_hashes import collect_hashes, find_repeated_hashes
from square_ai.data.backends.memory_budget import MemoryBudget
from square_ai.data.backends.physical_table import (
    PhysicalColumn,
    PhysicalTable,
    StorageType,
    make_column_alias,
    normalize_column_name,
)
from square_ai.data.backends.protocol import TypeMismatchError, UnreadableSourceError
from square_ai.data.backends.sql_builder import quote_literal, quote_literals
from square_ai.data.backends.sql_macros import CREATE_MACROS_SQL
from square_ai.data.readers.input_limits import MAX_COLUMNS, MAX_LINE_LENGTH
from square_ai.errors import InputError
from square_ai.messages import Message

OFFLINE_CONFIG = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# The `in_clause` optimizer turns each IN list into a join, and a query on a wide table has thousands of them.
CONNECTION_SETUP_SQL = (
    f"SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET disabled_optimizers = 'in_clause'; {CREATE_MACROS_SQL}"
)

_MAX_REPEATED_HASHES = 50_000
_HASH_PREFIX_ROWS = 100_000
_MAX_REPEATED_HASHES_IN_PREFIX = 100
_ROWS_PER_BATCH = 2**17
_SPILL_FILE_OPTIONS = "COMPRESSION uncompressed, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE_BYTES '32MB'"
_NESTED_TYPE_PREFIXES = ("STRUCT", "MAP", "UNION", "JSON", "BLOB", "VARIANT", "GEOMETRY")
_FLOAT_STORAGE_TYPES: dict[str, StorageType] = {"DOUBLE": "double", "FLOAT": "single"}
_STORAGE_CASTS: dict[StorageType, str] = {"text": "::VARCHAR", "nested": "::VARCHAR", "date": "::TIMESTAMP"}


class DuckDBEngine:
    """The `Engine` that runs in this process, within `budget`, and spills to a private temporary directory."""

    def __init__(self, budget: MemoryBudget) -> None:
        self.reparsed_relations: set[str] = set()
        self._budget = budget
        self._relation_names = (f"t{index}" for index in itertools.count())
        self._relations_by_query: dict[str, str] = {}
        self._stream_errors: list[InputError] = []
        self._spill_directory = TemporaryDirectory(prefix="square-ai-")
        self._connection = duckdb.connect(
            config={
                **OFFLINE_CONFIG,
                "python_enable_replacements": False,
                "preserve_insertion_order": False,
                "temp_directory": self._spill_directory.name,
            }
        )
        self._connection.execute(CONNECTION_SETUP_SQL)
        (defaults,) = self.fetch_rows("SELECT current_setting('memory_limit'), current_setting('threads')")
        limits = budget.compute_engine_limits(*defaults)
        self._connection.execute(f"SET memory_limit = '{limits.memory_bytes}B'; SET threads = {limits.thread_count}")

    def close(self) -> None:
        with self._spill_directory:
            self._connection.interrupt()  # After Ctrl-C, the worker threads may still be running a query.
            self._connection.close()

    def fetch_rows(self, query: str) -> list[tuple[Any, ...]]:
        with self._translate_errors():
            return self._connection.execute(query).fetchall()

    def fetch_arrays(self, query: str) -> list[NDArray[Any]]:
        with self._translate_errors():
            return list(self._connection.execute(query).fetchnumpy().values())  # type: ignore[arg-type]

    def fetch_batches(self, query: str) -> Iterator[Any]:
        """Run `query` and yield its result as Arrow record batches."""
        with self._translate_errors():
            yield from self._connection.sql(query).to_arrow_reader(_ROWS_PER_BATCH)

    def describe_query(self, query: str) -> list[tuple[str, str]]:
        """Return the name and the DuckDB type of each result column, without running `query`."""
        return [(name, duckdb_type) for name, duckdb_type, *_ in self.fetch_rows(f"DESCRIBE {query}")]

    def materialize_query(self, query: str, spill_to_disk: bool = False) -> str:
        if query in self._relations_by_query:
            return self._relations_by_query[query]
        relation = next(self._relation_names)
        if spill_to_disk:
            spill_file = self._get_spill_file(relation)
            self.fetch_rows(f"COPY ({query}) TO {quote_literal(str(spill_file))} ({_SPILL_FILE_OPTIONS})")
            scan = f"read_parquet({_build_path_list([spill_file])}, hive_partitioning = false)"
            self.fetch_rows(f"CREATE TEMPORARY VIEW {relation} AS FROM {scan}")
        else:
            self.fetch_rows(f"CREATE TEMPORARY TABLE {relation} AS {query}")
        self._relations_by_query[query] = relation
        return relation

    def drop_relation(self, relation: str) -> None:
        self._relations_by_query = {query: name for query, name in self._relations_by_query.items() if name != relation}
        spill_file = self._get_spill_file(relation)
        if spill_file.exists():
            self.fetch_rows(f"DROP VIEW {relation}")
            spill_file.unlink()
        else:
            self.fetch_rows(f"DROP TABLE {relation}")

    def find_duplicate_hashes(self, hash_sql: str, relation: str) -> list[int] | None:
        """Sort the hashes in memory. Return None if they exceed the budget or too many of them repeat."""
        query = f"SELECT {hash_sql} FROM {relation}"
        (hashes,) = self.fetch_arrays(f"{query} LIMIT {_HASH_PREFIX_ROWS}")
        if len(hashes) == _HASH_PREFIX_ROWS:
            # Many repeats in the first rows predict too many in all of them, and then the full scan is skipped.
            if find_repeated_hashes(hashes, _MAX_REPEATED_HASHES_IN_PREFIX) is None:
                return None
            all_hashes = collect_hashes(self.fetch_batches(query), self._budget.max_sortable_hashes)
            if all_hashes is None:
                return None
            hashes = all_hashes
        repeated_hashes = find_repeated_hashes(hashes, _MAX_REPEATED_HASHES)
        return None if repeated_hashes is None else sorted(set(repeated_hashes.tolist()))

    def open_native_table(self, source: Any) -> None:
        return None

    def import_table(self, table: PhysicalTable) -> PhysicalTable:
        return table

    def open_parquet(self, files: Sequence[Path], is_partitioned: bool) -> PhysicalTable:
        paths = _build_path_list(files)
        options = f"union_by_name = true, hive_partitioning = {is_partitioned}, hive_types_autocast = false"
        scan = f"read_parquet({paths}, {options})"
        schema = self.describe_query(f"FROM {scan}")
        # DuckDB renames `sex` to `sex_1` if there is also a `Sex`. The settings' `sex` would then select `Sex`.
        stored_names = {name for (name,) in self.fetch_rows(f"SELECT DISTINCT name FROM parquet_schema({paths})")}
        column_names = [name if name in stored_names else re.sub(r"_\d+$", "", name) for name, _ in schema]
        return self._create_view(scan, column_names, [duckdb_type for _, duckdb_type in schema])

    def open_json_lines(self, files: Sequence[Path]) -> PhysicalTable:
        options = f"format = 'auto', hive_partitioning = false, maximum_object_size = {MAX_LINE_LENGTH}"
        objects = f"read_json_objects({_build_path_list(files)}, {options})"
        types_by_key = self._fetch_json_schema(objects)
        # Every value is extracted as text, so that type inference is the same as for the other formats.
        pointers = quote_literals(map(_to_json_pointer, types_by_key))
        select_list = ", ".join(f"cells[{index + 1}]" for index in range(len(types_by_key)))
        scan = f"(SELECT {select_list} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells FROM {objects}))"
        table = self._create_view(scan, list(types_by_key), list(types_by_key.values()))
        self.reparsed_relations.add(table.relation)
        return table

    def register_arrow_table(self, table: Any, column_names: Sequence[str]) -> PhysicalTable:
        relation = next(self._relation_names)
        with self._translate_errors():
            self._connection.register(relation, table)
        duckdb_types = [duckdb_type for _, duckdb_type in self.describe_query(relation)]
        return self._create_view(relation, column_names, duckdb_types)

    def register_arrow_stream(
        self, schema: Any, iter_batches: Callable[[], Iterator[Any]], column_names: Sequence[str]
    ) -> PhysicalTable:
        stream = _RestartableArrowStream(schema, iter_batches, on_error=self._stream_errors.append)
        table = self.register_arrow_table(stream, column_names)
        self.reparsed_relations.add(table.relation)
        return table

    def _get_spill_file(self, relation: str) -> Path:
        return Path(self._spill_directory.name, f"{relation}.parquet")

    def _fetch_json_schema(self, objects: str) -> dict[str, str]:
        """Return the DuckDB type of each key in the relation `objects`: JSON if any value is nested, else VARCHAR.

        Raise `UnreadableSourceError` if there is no key, or if a top-level value is not an object.
        """
        rows = self.fetch_rows(f"""
            SELECT key, bool_or(type IN ('ARRAY', 'OBJECT')) FROM (
                SELECT unnest(keys) AS key, unnest(types) AS type, generate_subscripts(keys, 1) AS key_index FROM (
                    SELECT if(json_type(json) = 'OBJECT', json_keys(json), [NULL]) AS keys,
                        json_type(json, '$.*') AS types FROM {objects}))
            GROUP BY key ORDER BY max(key_index), key LIMIT {MAX_COLUMNS + 1}""")
        types_by_key = {key: "JSON" if is_nested else "VARCHAR" for key, is_nested in rows}
        if not types_by_key or None in types_by_key:
            raise UnreadableSourceError
        return types_by_key

    def _create_view(self, scan: str, column_names: Sequence[str], duckdb_types: Sequence[str]) -> PhysicalTable:
        """Create a view of the relation `scan` in which each column has its alias and is cast to its storage type."""
        columns = tuple(
            PhysicalColumn(make_column_alias(index), normalize_column_name(name), _to_storage_type(duckdb_types[index]))
            for index, name in enumerate(column_names)
        )
        select_list = ", ".join(
            f"{column.column_alias}{_STORAGE_CASTS.get(column.storage_type, '')} AS {column.column_alias}"
            for column in columns
        )
        aliases = ", ".join(column.column_alias for column in columns)
        view = next(self._relation_names)
        self.fetch_rows(f"CREATE TEMPORARY VIEW {view} AS SELECT {select_list} FROM {scan} AS source({aliases})")
        return PhysicalTable(view, columns)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Replace DuckDB's errors about the data, whose messages may quote cells, with those of `Engine`."""
        try:
            yield
        except (duckdb.DataError, duckdb.BinderException, duckdb.ParserException):
            raise TypeMismatchError from None
        except duckdb.OutOfMemoryException:
            raise InputError(Message("backends.out_of_memory")) from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise
        except (duckdb.InterruptException, duckdb.CatalogException, duckdb.InternalError):
            raise  # The data is not the cause.
        except duckdb.Error as error:
            if self._stream_errors:
                raise self._stream_errors.pop() from None
            line_match = re.search(r"in line (\d+)", str(error))
            raise UnreadableSourceError(int(line_match[1]) if line_match else None) from None


class _RestartableArrowStream:
    """An Arrow stream that calls `iter_batches` for each scan.

    DuckDB reduces an exception in a stream to its text, so an `InputError` is also passed to `on_error`.
    """

    def __init__(
        self, schema: Any, iter_batches: Callable[[], Iterator[Any]], on_error: Callable[[InputError], None]
    ) -> None:
        self._schema = schema
        self._iter_batches = iter_batches
        self._on_error = on_error

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        from pyarrow import RecordBatchReader

        return RecordBatchReader.from_batches(self._schema, self._iter_batches_reporting_errors()).__arrow_c_stream__()

    def _iter_batches_reporting_errors(self) -> Iterator[Any]:
        try:
            yield from self._iter_batches()
        except InputError as error:
            self._on_error(error)
            raise


def _build_path_list(files: Sequence[Path]) -> str:
    """Return a SQL list of the absolute paths of `files`, escaped because DuckDB expands glob patterns."""
    return f"[{quote_literals(glob.escape(str(file.absolute())) for file in files)}]"


def _to_json_pointer(key: str) -> str:
    """Return the RFC 6901 pointer to the top-level `key`."""
    return "/" + key.replace("~", "~0").replace("/", "~1")


def _to_storage_type(duckdb_type: str) -> StorageType:
    """Return the storage type for `duckdb_type`. Any type not listed, such as DECIMAL or BOOLEAN, is read as text."""
    if duckdb_type.endswith("]") or duckdb_type.startswith(_NESTED_TYPE_PREFIXES):
        return "nested"
    if duckdb_type.endswith(("INT", "INTEGER")):
        return "integer"
    if duckdb_type.startswith(("DATE", "TIMESTAMP")):
        return "date"
    return _FLOAT_STORAGE_TYPES.get(duckdb_type, "text")
