"""Finds the columns that the settings name and one data set lacks. It reads no rows."""

from collections.abc import Iterator

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.preprocessing.column_validation import has_column
from square_ai.messages import Message
from square_ai.settings import Settings
from square_ai.summaries import LabelCompleteness, Summary
from square_ai.summaries.constraint_counts import (
    ArrivalDelayCounts,
    ForeignKeyCounts,
    RegulatoryCheckCounts,
    RuleCheckCounts,
    VerifiedLabelCounts,
    VerifiedValueCounts,
)
from square_ai.summaries.group_outcomes import OverrideOutcomes, PeriodOutcomes, StratifiedOutcomes
from square_ai.summaries.missing_input import NamedColumn

_SUMMARY_TYPE_BY_ROLE: dict[str, type[Summary]] = {
    "label": LabelCompleteness,
    "decision": OverrideOutcomes,
    "period": PeriodOutcomes,
    "strata": StratifiedOutcomes,
}


def find_absent_columns(context: AnalysisContext) -> tuple[NamedColumn, ...]:
    """Return an entry for each setting that names a column which the data set of `context` lacks."""
    settings = context.collection.settings
    columns = [
        *_iter_role_columns(settings),
        *_iter_probe_columns(context),
        *_iter_quality_columns(settings),
        *_iter_reference_columns(settings, context.dataset_name),
        *_iter_rule_columns(context),
    ]
    return tuple(column for column in columns if not has_column(context.dataset, column.name))


def _iter_role_columns(settings: Settings) -> Iterator[NamedColumn]:
    for role, name in settings.role_columns:
        yield NamedColumn(name, role, _SUMMARY_TYPE_BY_ROLE.get(role))


def _iter_probe_columns(context: AnalysisContext) -> Iterator[NamedColumn]:
    settings = context.collection.settings
    names_by_setting = {
        "features": settings.features or (),
        "feature_weights": tuple(settings.feature_weights),
        "causal_graph": tuple(settings.list_observed_nodes()),
        "counterfactual_predictions": sum(settings.counterfactual_predictions.values(), ()),
    }
    for setting, names in names_by_setting.items():
        yield from (NamedColumn(_resolve_column_name(context, name), setting) for name in names)


def _iter_quality_columns(settings: Settings) -> Iterator[NamedColumn]:
    yield from (NamedColumn(name, "quasi_identifiers") for name in settings.quasi_identifiers)
    if settings.provenance:
        yield NamedColumn(settings.provenance.column, "provenance")
    for name, column in settings.columns.items():
        yield NamedColumn(name, "columns")
        if column.after:
            yield NamedColumn(column.after, f"columns.{name}.after", ArrivalDelayCounts, attributes=(name,))


def _iter_reference_columns(settings: Settings, dataset_name: str) -> Iterator[NamedColumn]:
    for reference_name, reference in settings.references.items():
        if reference.dataset not in (None, dataset_name):
            continue
        setting = f"references.{reference_name}"
        if not reference.verifies:
            yield from (NamedColumn(name, setting, ForeignKeyCounts) for name in reference.keys)
        for verified_name in reference.verifies:
            summary_type = VerifiedLabelCounts if verified_name == settings.label else VerifiedValueCounts
            yield from (NamedColumn(name, setting, summary_type) for name in (*reference.keys, verified_name))


def _iter_rule_columns(context: AnalysisContext) -> Iterator[NamedColumn]:
    """Yield the columns of each rule that a selected measure needs."""
    for rule_name, rule in context.collection.settings.rules.items():
        summary_type = RegulatoryCheckCounts if rule.regulatory else RuleCheckCounts
        if summary_type not in context.required_summary_types:
            continue
        from square_ai.data.preprocessing.row_filter import RowCondition  # sqlglot is slow to import

        location = Message("analyzers.rule_location", rule=rule_name)
        for condition in filter(None, (rule.check, rule.when)):
            for name in RowCondition(condition, location).column_names:
                yield NamedColumn(_resolve_column_name(context, name), f"rules.{rule_name}", summary_type)


def _resolve_column_name(context: AnalysisContext, name: str) -> str:
    """Return `name` as the data set of `context`, or else another, spells it. Case and whitespace may differ."""
    for dataset in (context.dataset, *context.collection.datasets.values()):
        if columns := dataset.table.find_columns(name):
            return columns[0].name
    return name
