"""Runs the selected analyzers on one data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import Analyzer, Notice
from square_ai.data.preprocessing.column_validation import validate_columns
from square_ai.errors import InputError, format_suggestion
from square_ai.messages import Message
from square_ai.settings import Settings
from square_ai.summaries import Summary
from square_ai.summaries.missing_input import MissingInput


@dataclass(frozen=True)
class AnalyzerResults:
    """The output of the analyzers for one data set."""

    summaries: Sequence[Summary]
    notices: Sequence[Message]
    missing_inputs: Mapping[type[Summary], tuple[MissingInput, ...]]
    """For each summary type whose analyzer was skipped, the inputs that its preconditions found missing."""


def run_analyzers(analyzers: Sequence[Analyzer], context: AnalysisContext) -> AnalyzerResults:
    """Run each of `analyzers` whose preconditions hold on the data set of `context`."""
    summaries: list[Summary] = []
    notices: list[Message] = []
    missing_inputs: dict[type[Summary], tuple[MissingInput, ...]] = {}
    if any(analyzer.is_data_quality for analyzer in analyzers):
        _validate_quality_settings(context)
        notices += _list_population_notices(context.collection.settings)
        context.on_progress(Message("analyzers.profiling_columns", dataset=context.dataset_name))
    for analyzer in analyzers:
        if unmet_inputs := _find_missing_inputs(analyzer, context):
            missing_inputs.update(dict.fromkeys(analyzer.produces, unmet_inputs))
            continue
        for output in analyzer.function(context):
            if isinstance(output, Notice):
                notices.append(output.text)
            else:
                summaries.append(output)
    return AnalyzerResults(summaries, notices, missing_inputs)


def _find_missing_inputs(analyzer: Analyzer, context: AnalysisContext) -> tuple[MissingInput, ...]:
    results = (precondition(context) for precondition in analyzer.preconditions)
    return tuple(result for result in results if result is not None)


def _validate_quality_settings(context: AnalysisContext) -> None:
    """Raise `InputError` if the data-quality settings name a column or a data set that does not exist."""
    settings, datasets = context.collection.settings, context.collection.datasets
    # Reversed, so that the error names the first data set.
    reversed_datasets = list(reversed(datasets.values()))
    for column_name, setting_key in settings.list_quality_columns():
        validate_columns(reversed_datasets, [column_name], setting_key)
    for name, reference in settings.references.items():
        if reference.dataset and reference.dataset not in datasets:
            raise InputError(
                Message(
                    "analyzers_errors.unknown_reference_dataset",
                    reference=name,
                    dataset=reference.dataset,
                    suggestion=format_suggestion(reference.dataset, datasets),
                )
            )


def _list_population_notices(settings: Settings) -> list[Message]:
    """Return a notice for each column that has `population` shares and is not a sensitive attribute."""
    return [
        Message("analyzers.unused_population_shares", column=name)
        for name, column in settings.columns.items()
        if column.population and name not in settings.sensitive
    ]
