"""The Spark session: the user's, whose state is restored after the audit, or else a temporary one."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException, PySparkRuntimeError
from pyspark.sql import DataFrame, SparkSession

from square_ai.data.backends.memory_budget import MemoryBudget
from square_ai.data.backends.protocol import TypeMismatchError, UnreadableSourceError
from square_ai.data.backends.spark.duckdb_udf import TYPE_MISMATCH_MARKER
from square_ai.errors import InputError
from square_ai.messages import Message

_CLUSTER_VARIABLES = ("PYSPARK_GATEWAY_PORT", "PYSPARK_SUBMIT_ARGS", "SPARK_HOME", "SPARK_CONF_DIR", "SPARK_REMOTE")
"""If one of these environment variables is set, Spark is configured externally and `_LOCAL_CONFIG` is not applied."""
_LOCAL_CONFIG = {
    "spark.master": "local[*]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.shuffle.partitions": str(os.cpu_count() or 1),
}
_MIN_HEAP_MIB = 1024
_DEFAULT_WORKER_INTERPRETER = "python3"
_INTERPRETER_ERROR_MARKERS = ("ModuleNotFoundError", "PYTHON_VERSION_MISMATCH")
_READ_ERROR_MARKERS = ("FAILED_READ_FILE", "CANNOT_READ_FILE", "CANNOT_MERGE")


@contextmanager
def open_spark_session(frames: Sequence[DataFrame], budget: MemoryBudget) -> Iterator[SparkSession]:
    """Yield the session of `frames`, or else the active one, or else a new one that is stopped on exit."""
    sessions = [frame.sparkSession for frame in frames]
    if any(session is not sessions[0] for session in sessions):
        raise InputError(Message("backends.different_spark_sessions"))
    existing_session = sessions[0] if sessions else _get_active_session()
    if existing_session is not None:
        yield existing_session
        return
    with TemporaryDirectory(prefix="square-ai-") as directory, _start_session(directory, budget) as spark:
        yield spark


def _get_active_session() -> SparkSession | None:
    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None


def _start_session(scratch_directory: str, budget: MemoryBudget) -> SparkSession:
    """Start a session. Unless Spark is configured externally, it is local and writes only to `scratch_directory`."""
    builder = SparkSession.builder.appName("square-ai")
    if not any(variable in os.environ for variable in _CLUSTER_VARIABLES):
        if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
            raise InputError(Message("backends.java_not_found"))
        heap_mib = max(budget.engine_bytes // 2**20, _MIN_HEAP_MIB)
        builder = builder.config(
            map={
                **_LOCAL_CONFIG,
                "spark.local.dir": scratch_directory,
                "spark.sql.warehouse.dir": scratch_directory,
                "spark.driver.memory": f"{heap_mib}m",
            }
        )
    try:
        return builder.getOrCreate()
    except (PySparkException, Py4JJavaError):
        raise InputError(Message("backends.spark_start_failed")) from None


@contextmanager
def set_temporary_config(spark: SparkSession, key: str, value: str) -> Iterator[None]:
    """Set the session's option `key` to `value`, and restore its previous state on exit."""
    previous_value = spark.conf.get(key, None)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        if previous_value is None:
            spark.conf.unset(key)
        else:
            spark.conf.set(key, previous_value)


@contextmanager
def select_driver_interpreter(spark: SparkSession) -> Iterator[None]:
    """Make the UDFs that are registered in this context run in the driver's interpreter, if `spark` is local.

    By default Spark runs them with the `python3` on PATH, in which square-ai may not be installed.
    """
    context = getattr(spark, "_sc", None)  # A Spark Connect session has no SparkContext.
    if context is None or not context.master.startswith("local") or context.pythonExec != _DEFAULT_WORKER_INTERPRETER:
        yield
        return
    context.pythonExec = sys.executable
    try:
        yield
    finally:
        context.pythonExec = _DEFAULT_WORKER_INTERPRETER


@contextmanager
def translate_spark_errors() -> Iterator[None]:
    """Replace the error of a Spark job, whose message may quote cells, with one that gives only its type."""
    try:
        yield
    except AnalysisException:
        raise
    except (PySparkException, Py4JJavaError) as error:
        error_text = str(error)
        if TYPE_MISMATCH_MARKER in error_text:
            raise TypeMismatchError from None
        if any(marker in error_text for marker in _INTERPRETER_ERROR_MARKERS):
            raise InputError(Message("backends.incompatible_executor_python")) from None
        if any(marker in error_text for marker in _READ_ERROR_MARKERS):
            raise UnreadableSourceError from None
        exception_names = re.findall(r"\b[A-Z]\w+(?:Exception|Error)\b(?=:)", error_text)
        root_cause = exception_names[-1] if exception_names else type(error).__name__
        raise InputError(Message("backends.spark_job_failed", exception=root_cause)) from None
