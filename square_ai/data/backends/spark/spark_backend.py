"""The Spark engine. Queries run on the executors, and only their results are sent to the driver."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.sql.pandas.types import to_arrow_schema
from sqlglot import exp

from square_ai.data.backends.duckdb_backend import DuckDBEngine
from square_ai.data.backends.memory_budget import MemoryBudget
from square_ai.data.backends.physical_table import PhysicalTable, drop_pandas_index_columns
from square_ai.data.backends.spark import spark_readers
from square_ai.data.backends.spark.duckdb_udf import DuckDBUdf, to_spark_compatible_type, to_spark_type
from square_ai.data.backends.spark.spark_session import (
    open_spark_session,
    select_driver_interpreter,
    set_temporary_config,
    translate_spark_errors,
)
from square_ai.data.backends.spark.sql_translator import SparkSqlTranslator, parse_query
from square_ai.messages import Message
from square_ai.settings.dataset_normalization import is_spark_dataframe


class SparkEngine:
    """The `Engine` that runs on Spark, in the session of any Spark DataFrames among `frames`.

    A DuckDB on the driver has an empty table with the schema of each Spark relation. It validates each query and
    determines the types of the result. It also runs the queries that read no Spark relation, such as those on constants
    or on a fetched sample.
    """

    def __init__(self, budget: MemoryBudget, frames: Sequence[Any]) -> None:
        with ExitStack() as cleanup:
            spark_frames = [_to_sql_dataframe(frame) for frame in frames if is_spark_dataframe(frame)]
            self._spark = cleanup.enter_context(open_spark_session(spark_frames, budget))
            self._driver_engine = cleanup.enter_context(closing(DuckDBEngine(budget)))
            self._cleanup = cleanup.pop_all()
        self.reparsed_relations: set[str] = set()
        self._name_prefix = f"square_ai_{secrets.token_hex(6)}"
        """Prevents collisions with the views and functions in the user's session."""
        self._view_names: dict[str, str] = {}
        """The name of the Spark view for each relation whose rows are in Spark."""
        self._udf_names: dict[DuckDBUdf, str] = {}
        self._translator = SparkSqlTranslator(self._driver_engine, self._view_names, self._register_udf)

    def close(self) -> None:
        self._cleanup.close()

    def fetch_rows(self, query: str) -> list[tuple[Any, ...]]:
        return self._driver_engine.fetch_rows(self._collect_to_driver(query))

    def fetch_arrays(self, query: str) -> list[NDArray[Any]]:
        return self._driver_engine.fetch_arrays(self._collect_to_driver(query))

    def materialize_query(self, query: str, spill_to_disk: bool = False) -> str:
        relation = self._driver_engine.materialize_query(query)
        if relation not in self._view_names and (frame := self._build_dataframe(query)) is not None:
            self._create_view(relation, frame)
            self._cache_view(relation)
        return relation

    def drop_relation(self, relation: str) -> None:
        self._driver_engine.drop_relation(relation)
        if relation in self._view_names:
            self._spark.catalog.dropTempView(self._view_names.pop(relation))

    def find_duplicate_hashes(self, hash_sql: str, relation: str) -> list[int] | None:
        """Return an empty list if all hashes are distinct, and otherwise None."""
        ((repeat_count,),) = self.fetch_rows(f"SELECT COUNT(*) - COUNT(DISTINCT {hash_sql}) FROM {relation}")
        return None if repeat_count else []

    def open_native_table(self, source: Any) -> PhysicalTable | None:
        with translate_spark_errors():
            if isinstance(source, str):
                frame = spark_readers.read_table_or_uri(self._spark, source)
            else:
                frame = _to_sql_dataframe(source) if is_spark_dataframe(source) else None
        if frame is None:
            return None
        return self._with_fingerprint_notice(drop_pandas_index_columns(self._register_dataframe(frame)))

    def import_table(self, table: PhysicalTable) -> PhysicalTable:
        """Have the executors parse the files of `table` if they can, and otherwise upload its rows from the driver."""
        if table.relation in self._view_names:
            return table
        spark_table = self._read_csv_on_executors(table)
        if spark_table is None:
            spark_table = self._register_dataframe(self._upload_relation(table.relation))
        if table.relation in self._driver_engine.reparsed_relations:
            self.reparsed_relations.add(spark_table.relation)
        storage_types = {column.column_alias: column.storage_type for column in spark_table.columns}
        # A nested column is uploaded as text, but must remain marked as nested.
        storage_types |= {column.column_alias: "nested" for column in table.columns if column.storage_type == "nested"}
        columns = tuple(replace(column, storage_type=storage_types[column.column_alias]) for column in table.columns)
        return replace(table, relation=spark_table.relation, columns=columns)

    def open_parquet(self, files: Sequence[Path], is_partitioned: bool) -> PhysicalTable:
        with translate_spark_errors():
            frame = spark_readers.read_parquet_files(self._spark, files, is_partitioned)
        if frame is None:
            return self._driver_engine.open_parquet(files, is_partitioned)
        table = self._register_dataframe(frame)
        if len(files) == 1:  # A single file is identified by its SHA-256.
            return table
        return self._with_fingerprint_notice(drop_pandas_index_columns(table))

    def open_json_lines(self, files: Sequence[Path]) -> PhysicalTable:
        return self._driver_engine.open_json_lines(files)

    def register_arrow_table(self, table: Any, column_names: Sequence[str]) -> PhysicalTable:
        return self._driver_engine.register_arrow_table(table, column_names)

    def register_arrow_stream(
        self, schema: Any, iter_batches: Callable[[], Iterator[Any]], column_names: Sequence[str]
    ) -> PhysicalTable:
        return self._driver_engine.register_arrow_stream(schema, iter_batches, column_names)

    def _read_csv_on_executors(self, table: PhysicalTable) -> PhysicalTable | None:
        """Return `table` as parsed by Spark, or None if it is not delimited text or Spark parses it differently.

        Spark's reader pads short rows and accepts malformed quotes, so its row count and checksum are verified.
        """
        if table.delimited_source is None:
            return None
        aliases = ", ".join(column.column_alias for column in table.columns)
        select_checksum = f"SELECT COUNT(*), SUM(HASH({aliases}))"
        expected_checksum = self._driver_engine.fetch_rows(f"{select_checksum} FROM {table.relation}")
        for frame in spark_readers.iter_csv_candidates(self._spark, table.delimited_source):
            candidate = self._register_dataframe(frame)
            if self.fetch_rows(f"{select_checksum} FROM {candidate.relation}") == expected_checksum:
                return candidate
        return None

    def _collect_to_driver(self, query: str) -> str:
        """Run `query` on Spark if it reads a Spark relation. Return a query that gives its result on the driver."""
        duckdb_types = [duckdb_type for _, duckdb_type in self._driver_engine.describe_query(query)]
        frame = self._build_dataframe(query)
        if frame is None:
            return query
        with translate_spark_errors():
            result = frame.toDF(*(f"column_{index}" for index in range(len(duckdb_types)))).toArrow()
        # The driver's connection does not preserve insertion order.
        result = result.append_column("row_index", pa.array(np.arange(len(result))))
        table = self._driver_engine.register_arrow_table(result, result.column_names)
        *aliases, row_index_alias = (column.column_alias for column in table.columns)
        select_list = ", ".join(
            f"CAST({alias} AS {duckdb_type}) AS {alias}"
            for alias, duckdb_type in zip(aliases, duckdb_types, strict=True)
        )
        return f"SELECT {select_list} FROM {table.relation} ORDER BY {row_index_alias}"

    def _build_dataframe(self, query: str) -> DataFrame | None:
        """Translate `query` to a DataFrame, and upload any relation in it that only the driver has.

        Return None if `query` reads no rows from Spark.
        """
        tree = parse_query(query)
        cte_names = {cte.alias for cte in tree.find_all(exp.CTE)}
        relations = {table.name for table in tree.find_all(exp.Table)} - cte_names
        selects_no_rows = tree.args.get("where") == exp.Where(this=exp.false())
        if relations.isdisjoint(self._view_names) or selects_no_rows:
            return None
        for relation in relations - self._view_names.keys():
            self._create_view(relation, self._upload_relation(relation))
        with translate_spark_errors():
            return self._spark.sql(self._translator.translate_query(tree))

    def _register_dataframe(self, frame: DataFrame) -> PhysicalTable:
        """Expose `frame` to queries: its rows as a Spark view, and its schema as an empty table on the driver."""
        normalized_frame, storage_types = spark_readers.normalize_columns(frame)
        empty_table = to_arrow_schema(normalized_frame.schema).empty_table()
        table = self._driver_engine.register_arrow_table(empty_table, frame.columns)
        # Dropping a view uncaches every equal plan. This no-op filter makes the plan differ from any of the user's.
        marked_frame = normalized_frame.selectExpr("*", f"'{self._name_prefix}' AS marker")
        self._create_view(table.relation, marked_frame.where("marker IS NOT NULL").drop("marker"))
        columns = tuple(
            replace(column, storage_type=storage_type)
            for column, storage_type in zip(table.columns, storage_types, strict=True)
        )
        return replace(table, columns=columns)

    def _with_fingerprint_notice(self, table: PhysicalTable) -> PhysicalTable:
        """Return `table` with a notice that identifies it by a 64-bit hash, independent of the order of its rows."""
        # XXHASH64 skips null arguments, so the null flags are hashed too. Adding a decimal zero prevents overflow.
        arguments = ", ".join(f"{column.column_alias}, {column.column_alias} IS NULL" for column in table.columns)
        query = f"SELECT COALESCE(SUM(XXHASH64({arguments}) + 0BD), 0) FROM {self._view_names[table.relation]}"
        with translate_spark_errors():
            ((hash_sum,),) = self._spark.sql(query).collect()
        fingerprint = f"{int(hash_sum) % 2**64:016x}"
        return replace(table, notices=(Message("backends.row_fingerprint", fingerprint=fingerprint),))

    def _upload_relation(self, relation: str) -> DataFrame:
        """Copy the rows of the driver's `relation` into a DataFrame."""
        columns = self._driver_engine.describe_query(relation)
        spark_schema = ", ".join(f"{name} {to_spark_type(duckdb_type)}" for name, duckdb_type in columns)
        select_list = ", ".join(
            f"CAST({name} AS {to_spark_compatible_type(duckdb_type)}) AS {name}" for name, duckdb_type in columns
        )
        batches = list(self._driver_engine.fetch_batches(f"SELECT {select_list} FROM {relation}"))
        return self._spark.createDataFrame(pa.Table.from_batches(batches) if batches else [], spark_schema)

    def _create_view(self, relation: str, frame: DataFrame) -> None:
        """Make `frame` the Spark view for `relation`, until the engine is closed."""
        view_name = f"{self._name_prefix}_{relation}"
        self._view_names[relation] = view_name
        frame.createTempView(view_name)
        self._cleanup.callback(self._spark.catalog.dropTempView, view_name)

    def _cache_view(self, relation: str) -> None:
        # Without this option, a result of ten rows is cached in hundreds of partitions.
        option = "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning"
        with set_temporary_config(self._spark, option, "true"), translate_spark_errors():
            self._spark.sql(f"CACHE TABLE {self._view_names[relation]}")

    def _register_udf(self, udf: DuckDBUdf) -> str:
        """Return the name of the Spark function for `udf`, which is registered on first use."""
        if udf not in self._udf_names:
            name = f"{self._name_prefix}_f{len(self._udf_names)}"
            self._udf_names[udf] = name
            with select_driver_interpreter(self._spark):
                function = arrow_udf(udf.evaluate_batch, to_spark_type(udf.return_type))  # type: ignore[call-overload]
                self._spark.udf.register(name, function)
            self._cleanup.callback(self._spark.sql, f"DROP TEMPORARY FUNCTION {name}")
        return self._udf_names[udf]


def _to_sql_dataframe(frame: Any) -> DataFrame:
    """Return `frame`, converted to a Spark SQL DataFrame if it belongs to the pandas API on Spark."""
    return frame if isinstance(frame, DataFrame) else frame.to_spark()
