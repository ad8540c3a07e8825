"""The baseline that the other data sets are compared with: the training set, or else the first data set."""

from square_ai.data.analyzers.analysis_context import AnalysisContext, cache_per_context
from square_ai.data.analyzers.column_roles import DatasetColumns
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.settings import TRAINING_DATASET_NAME
from square_ai.summaries.missing_input import InputKind, MissingInput


def get_baseline(context: AnalysisContext) -> OpenDataset:
    """Return the baseline of the audit, which may be the data set of `context` itself."""
    datasets = context.collection.datasets
    return datasets.get(TRAINING_DATASET_NAME) or next(iter(datasets.values()))


@cache_per_context
def get_baseline_columns(context: AnalysisContext) -> DatasetColumns:
    """Return the columns of the baseline. An engine error is reported against the baseline's file."""
    baseline = get_baseline(context)
    with baseline.translate_errors():
        return DatasetColumns(baseline)


def check_baseline(context: AnalysisContext) -> MissingInput | None:
    """Require a baseline other than the data set of `context`."""
    return MissingInput(InputKind.BASELINE_DATASET) if get_baseline(context) is context.dataset else None


def check_training_baseline(context: AnalysisContext) -> MissingInput | None:
    """Require a training set other than the data set of `context`."""
    if TRAINING_DATASET_NAME in context.collection.datasets:
        return check_baseline(context)
    return MissingInput(InputKind.BASELINE_DATASET, (TRAINING_DATASET_NAME,))
