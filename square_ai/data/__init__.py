"""The data stage: it reads the data sets and reduces them to summaries. No row is passed to a later stage."""

from square_ai.data.analyzers import outcome_analyzers  # noqa: F401  # Registers the analyzers that every audit runs.
from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import select_analyzers
from square_ai.data.analyzers.analyzer_runner import run_analyzers
from square_ai.data.preprocessing.dataset_collection import DatasetCollection, open_datasets

__all__ = ["AnalysisContext", "DatasetCollection", "open_datasets", "run_analyzers", "select_analyzers"]
