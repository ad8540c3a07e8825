"""Spark DataFrames from files and catalog tables, and the conversion of their columns to the storage types."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession, functions, types

from square_ai.data.backends.physical_table import DelimitedSource, StorageType, make_column_alias
from square_ai.data.backends.spark.spark_session import set_temporary_config
from square_ai.errors import InputError
from square_ai.messages import Message

_URI_PATTERN = re.compile(r"[a-z][a-z0-9+.-]+:/", re.IGNORECASE)
_FILE_PATH_PATTERN = re.compile(r"[/\\*]|\.(csv|tsv|txt|gz|parquet|pq|jsonl?|xlsx)$", re.IGNORECASE)
_EPOCH_SQL = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"
_MICROSECOND_SQL = "INTERVAL '0.000001' SECOND"


def read_table_or_uri(spark: SparkSession, name: str) -> DataFrame | None:
    """Read the catalog table `name`, or the Parquet data at the URI `name`. Return None if it is a local path."""
    if _URI_PATTERN.match(name):
        try:
            return _read_parquet(spark, [name], options={})
        except AnalysisException as error:
            raise InputError(Message("backends.unreadable_uri", uri=name, condition=error.getCondition())) from None
    is_quoted_identifier = "`" in name
    if _FILE_PATH_PATTERN.search(name) and not is_quoted_identifier:
        return None
    try:
        return spark.table(name)
    except AnalysisException:
        raise InputError(Message("backends.table_not_found", name=name)) from None


def read_parquet_files(spark: SparkSession, files: Sequence[Path], is_partitioned: bool) -> DataFrame | None:
    """Read `files` as one DataFrame.

    Return None if Spark does not support their schema, as with nanosecond timestamps or names that differ only in case.
    """
    base_directory = Path(os.path.commonpath([file.absolute().parent for file in files]))
    while "=" in base_directory.name:
        base_directory = base_directory.parent
    options = {"basePath": f"file://{base_directory.as_posix()}"} if is_partitioned else {"recursiveFileLookup": "true"}
    try:
        return _read_parquet(spark, [_to_file_uri(file) for file in files], options)
    except AnalysisException:
        return None


def _read_parquet(spark: SparkSession, uris: Sequence[str], options: dict[str, str]) -> DataFrame:
    # With type inference, the partitions `code=01` and `code=1` would have the same value.
    with set_temporary_config(spark, "spark.sql.sources.partitionColumnTypeInference.enabled", "false"):
        return spark.read.options(mergeSchema=True, **options).parquet(*uris)


def iter_csv_candidates(spark: SparkSession, source: DelimitedSource) -> Iterator[DataFrame]:
    """Yield `source` as parsed by each of Spark's CSV modes, without header rows and blank rows.

    The single-line mode is first, because only it splits a file among tasks. Yield nothing unless `source` is UTF-8.
    """
    if source.encoding != "utf-8":
        return
    aliases = [make_column_alias(index) for index in range(len(source.header))]
    schema = ", ".join(f"{alias} STRING" for alias in aliases)
    uris = [_to_file_uri(file) for file in source.files]
    trimmed_row = functions.array(*map(functions.trim, aliases))
    header_row = functions.lit([name.strip() for name in source.header])
    blank_row = functions.lit([""] * len(aliases))
    for is_multiline in (False, True):
        frame = spark.read.options(sep=source.delimiter, escape='"', multiLine=is_multiline).csv(uris, schema)
        yield frame.fillna("").where(~trimmed_row.isin([header_row, blank_row]))


def normalize_columns(frame: DataFrame) -> tuple[DataFrame, list[StorageType]]:
    """Return `frame` with each column renamed to its alias and cast to a storage type, and those storage types."""
    if frame.isStreaming:
        raise InputError(Message("backends.streaming_dataframe"))
    if not frame.columns:
        raise InputError(Message("backends.dataframe_without_columns"))
    aliases = [make_column_alias(index) for index in range(len(frame.columns))]
    storage_types = []
    select_list = []
    for alias, field in zip(aliases, frame.schema, strict=True):
        storage_type, cast_sql = _build_storage_cast(alias, field.dataType)
        storage_types.append(storage_type)
        select_list.append(f"{cast_sql} AS {alias}")
    return frame.toDF(*aliases).selectExpr(*select_list), storage_types


def _build_storage_cast(alias: str, spark_type: types.DataType) -> tuple[StorageType, str]:
    """Return the storage type for `spark_type`, and the Spark SQL that converts the column `alias` to it."""
    match spark_type:
        case types.IntegralType():
            return "integer", alias
        case types.DoubleType():
            return "double", alias
        case types.FloatType():
            return "single", alias
        case types.TimestampType():  # A cast would use the session's time zone instead of UTC.
            return "date", f"{_EPOCH_SQL} + UNIX_MICROS({alias}) * {_MICROSECOND_SQL}"
        case types.DateType() | types.TimestampNTZType():
            return "date", f"CAST({alias} AS TIMESTAMP_NTZ)"
        case types.BinaryType():
            return "nested", f"HEX({alias})"
        case types.ArrayType() | types.MapType() | types.StructType() | types.VariantType() | types.UserDefinedType():
            return "nested", f"CAST({alias} AS STRING)"
    return "text", f"CAST({alias} AS STRING)"


def _to_file_uri(file: Path) -> str:
    """Return the escaped URI of `file`. Spark expands globs, and resolves a bare path on the cluster's file system."""
    return "file://" + re.sub(r"([\\{}\[\]*?])", r"\\\1", file.absolute().as_posix())
