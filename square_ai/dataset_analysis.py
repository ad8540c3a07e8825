"""The pipeline stage that reads the data. Its result holds summaries only, and the engine is closed on return."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from square_ai import evaluator, mitigation, probes
from square_ai.data import AnalysisContext, DatasetCollection, open_datasets, run_analyzers, select_analyzers
from square_ai.data.absent_columns import find_absent_columns
from square_ai.disclosure.row_accounting import add_row_accounting
from square_ai.disclosure.summary_builder import SummaryBuilder
from square_ai.measures import Measure
from square_ai.messages import Message
from square_ai.records import BinaryClasses, DatasetInfo
from square_ai.settings import AuditRequest
from square_ai.summaries import Scores
from square_ai.tasks import Task


@dataclass(frozen=True)
class DataAnalysis:
    """All that the later stages know of the data sets, each in the order of the settings."""

    datasets: tuple[DatasetInfo, ...]
    summaries: Sequence[evaluator.DatasetSummaries]
    mitigation_inputs: Mapping[str, mitigation.MitigationInput]
    """By the name of the data set."""
    classes: BinaryClasses | None
    task: Task


def analyze_datasets(
    request: AuditRequest,
    measures: Sequence[Measure],
    *,
    date: datetime.date,
    model: Any,
    on_step: Callable[[str], None],
) -> DataAnalysis:
    """Open the data sets of `request`, and run on each the analyzers whose summaries `measures` need.

    `date` is the audit date, `model` is the model to probe or None, and `on_step` receives progress messages.
    """
    summary_types = {measure.summary_type for measure in measures}
    analyzers = select_analyzers(summary_types)
    on_step(Message("progress.counting_groups"))
    materialize = any(analyzer.is_data_quality for analyzer in analyzers)
    add_outputs = partial(probes.add_model_outputs, request=request, model=model)
    with open_datasets(request, materialize=materialize, add_outputs=add_outputs) as collection:
        builders = _make_summary_builders(collection)
        probes.validate_probe_settings(collection)
        summaries, mitigation_inputs, notices = [], {}, {}
        for name, builder in builders.items():
            context = AnalysisContext(collection, name, builders, summary_types, date, on_step, model)
            with context.dataset.translate_errors():
                results = run_analyzers(analyzers, context)
                scores = next((summary for summary in results.summaries if isinstance(summary, Scores)), None)
                mitigation_inputs[name] = mitigation.build_mitigation_input(context, scores)
            warnings = evaluator.ValidityWarnings.from_counts(
                builder, scores, collection.repeated_subject_counts[name], list(builders.values())
            )
            pooled_outcomes = builder.pooled_outcomes if builder.group_outcomes else None
            summaries.append(
                evaluator.DatasetSummaries(
                    name,
                    results.summaries,
                    warnings,
                    results.missing_inputs,
                    find_absent_columns(context),
                    pooled_outcomes,
                )
            )
            notices[name] = results.notices
        datasets = collection.describe_datasets(notices)
        return DataAnalysis(
            datasets=tuple(add_row_accounting(dataset, builders[dataset.dataset]) for dataset in datasets),
            summaries=summaries,
            mitigation_inputs=mitigation_inputs,
            classes=collection.binary_classes,
            task=collection.label_encoder.task,
        )


def _make_summary_builders(collection: DatasetCollection) -> dict[str, SummaryBuilder]:
    """Count the groups of each data set in `collection`, and return a summary builder for each by name."""
    settings = collection.settings
    has_hiring_tables = "nyc-ll144" in settings.frameworks
    builders = {}
    for name, counts in collection.get_grouped_counts().items():
        builder = SummaryBuilder(counts, settings.label, settings.min_group, has_hiring_tables)
        # The excluded rows are known only after the first count, so only data that has some is counted twice.
        if counts.has_numeric_outcomes and builder.suppression.excluded_groups:
            new_counts = collection.recount_without(name, builder.suppression.excluded_groups)
            builder = SummaryBuilder(new_counts, settings.label, settings.min_group, has_hiring_tables)
        builders[name] = builder
    return builders
