"""Selection of the engine from the settings."""

from importlib.util import find_spec

from square_ai.data.backends.duckdb_backend import DuckDBEngine
from square_ai.data.backends.memory_budget import MemoryBudget
from square_ai.data.backends.protocol import Engine
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings import AuditRequest


def start_engine(request: AuditRequest) -> Engine:
    """Start the engine that `request.settings.engine` names. The caller must close it."""
    budget = MemoryBudget(request.settings.memory_limit_bytes)
    if request.settings.engine == "duckdb":
        return DuckDBEngine(budget)
    if find_spec("pyspark") is None:
        raise InputError(Message("backends.pyspark_not_installed"))
    from square_ai.data.backends.spark.spark_backend import SparkEngine

    return SparkEngine(budget, frames=[*request.frames.values(), *request.prediction_frames.values()])
