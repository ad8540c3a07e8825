"""Translates the settings `rules`, `max_age`, `max_delay` and `provenance` into SQL conditions on a row."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.preprocessing.column_expressions import ColumnExpressions
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.data.preprocessing.row_filter import RowCondition
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.settings.quality_settings import parse_duration_seconds
from square_ai.summaries.constraint_counts import (
    ArrivalDelayCounts,
    ConstraintSummary,
    DateAgeCounts,
    ProvenanceCounts,
    RecordAgeCounts,
    RegulatoryCheckCounts,
    RuleCheckCounts,
    TrustedSourceCounts,
)

_UNIX_EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True, kw_only=True)
class RowConstraint:
    """A condition that each applicable row should satisfy."""

    summary_type: type[ConstraintSummary]
    name: str
    columns: Sequence[ColumnExpressions]
    """The columns that must be cleaned for the two conditions."""
    satisfied_sql: str
    """NULL if a missing or invalid cell leaves it undecided."""
    applicable_sql: str = "TRUE"
    attributes: tuple[str, ...] = ()
    """Constraints with equal `summary_type` and `attributes` are combined in one summary."""


class _ParsedRule(NamedTuple):
    check: RowCondition
    when: RowCondition

    @property
    def column_names(self) -> list[str]:
        return [*self.check.column_names, *self.when.column_names]


class _DelayLimit(NamedTuple):
    event_column_name: str
    max_delay: str


def list_row_constraints(context: AnalysisContext) -> list[RowConstraint]:
    """Return the declared constraints whose columns the data set has. Raises `InputError` for an invalid one."""
    reference_date = context.dataset.settings.as_of or context.audit_date
    return [
        *_iter_rule_constraints(context),
        *_iter_date_constraints(context.dataset, reference_date),
        *_iter_provenance_constraints(context.dataset),
    ]


def _iter_rule_constraints(context: AnalysisContext) -> Iterator[RowConstraint]:
    dataset, all_datasets = context.dataset, context.collection.datasets.values()
    parsed_rules = {}
    for name, rule in dataset.settings.rules.items():
        location = Message("analyzers.rule_location", rule=name)
        parsed_rules[name] = _ParsedRule(
            RowCondition(rule.check, location), RowCondition(rule.when or "TRUE", location)
        )

    # A rule applies to the data sets that have its columns. If none has, resolving them raises an error that names one.
    resolved_names_by_rule = {}
    for name, parsed_rule in parsed_rules.items():
        column_names = parsed_rule.column_names
        if _has_columns(dataset, column_names) or not any(_has_columns(other, column_names) for other in all_datasets):
            resolved_names_by_rule[name] = {
                column_name: dataset.resolve_condition_column(column_name, f"rules.{name}")
                for column_name in column_names
            }

    # This infers and caches the types for all rules in one pass.
    dataset.get_typed_columns([name for names in resolved_names_by_rule.values() for name in names.values()])
    for name, resolved_names in resolved_names_by_rule.items():
        columns = dataset.get_typed_columns(list(resolved_names.values()))
        columns_by_rule_name = dict(zip(resolved_names, columns, strict=True))
        yield RowConstraint(
            summary_type=RegulatoryCheckCounts if dataset.settings.rules[name].regulatory else RuleCheckCounts,
            name=name,
            columns=columns,
            satisfied_sql=parsed_rules[name].check.to_sql(columns_by_rule_name),
            applicable_sql=parsed_rules[name].when.to_sql(columns_by_rule_name),
        )


def _has_columns(dataset: OpenDataset, names: Sequence[str]) -> bool:
    """Return whether each of `names` matches a column of `dataset`, ignoring case and whitespace."""
    return all(map(dataset.table.find_columns, names))


def _iter_date_constraints(dataset: OpenDataset, reference_date: datetime.date) -> Iterator[RowConstraint]:
    """Yield the constraints of `max_age`, which counts back from `reference_date`, and of `max_delay`."""
    max_ages, delay_limits = {}, {}
    for name, settings in dataset.settings.columns.items():
        if not dataset.has_column(name):
            continue
        if settings.max_age:
            max_ages[name] = settings.max_age
        if settings.after and settings.max_delay and dataset.has_column(settings.after):
            delay_limits[name] = _DelayLimit(settings.after, settings.max_delay)
    event_names = [limit.event_column_name for limit in delay_limits.values()]
    columns = {column.name: column for column in dataset.get_typed_columns([*max_ages, *delay_limits, *event_names])}
    timestamps = {name: _build_timestamp_sql(dataset, column) for name, column in columns.items()}

    reference_timestamp = (reference_date - _UNIX_EPOCH).total_seconds()
    end_timestamp = reference_timestamp + datetime.timedelta(days=1).total_seconds()
    for name, max_age in max_ages.items():
        min_timestamp = reference_timestamp - parse_duration_seconds(max_age)
        is_in_range = f"{timestamps[name]} >= {min_timestamp:.17e} AND {timestamps[name]} < {end_timestamp:.17e}"
        is_recent = f"COALESCE({is_in_range}, FALSE)"
        yield RowConstraint(
            summary_type=DateAgeCounts,
            name=name,
            columns=[columns[name]],
            satisfied_sql=is_recent,
            applicable_sql=f"{columns[name].cell_sql} IS NOT NULL",
            attributes=(name,),
        )
        yield RowConstraint(summary_type=RecordAgeCounts, name=name, columns=[columns[name]], satisfied_sql=is_recent)
    for name, (event_name, max_delay) in delay_limits.items():
        delay = f"{timestamps[name]} - {timestamps[event_name]}"
        yield RowConstraint(
            summary_type=ArrivalDelayCounts,
            name=name,
            columns=[columns[name], columns[event_name]],
            satisfied_sql=f"COALESCE({delay} <= {parse_duration_seconds(max_delay):.17e}, FALSE)",
            applicable_sql=f"{timestamps[event_name]} IS NOT NULL",
            attributes=(name,),
        )


def _build_timestamp_sql(dataset: OpenDataset, column: ColumnExpressions) -> str:
    """Return SQL for a cell's seconds since 1970. Raises `InputError` unless `column` holds unambiguous dates."""
    source = dataset.display_name
    if column.parse_options.column_type not in ("date", "empty"):
        raise InputError(Message("analyzers_errors.non_date_column", source=source, column=column.name))
    if column.parse_options.has_ambiguous_dates:
        raise InputError(Message("analyzers_errors.ambiguous_date_order", source=source, column=column.name))
    return f"EPOCH(CAST({column.typed_value_sql} AS TIMESTAMP))"


def _iter_provenance_constraints(dataset: OpenDataset) -> Iterator[RowConstraint]:
    """Yield the constraint that a row names its source and, if `trusted` is set, that the source is trusted."""
    provenance = dataset.settings.provenance
    if provenance is None or not dataset.has_column(provenance.column):
        return
    (column,) = dataset.get_typed_columns([provenance.column])
    yield RowConstraint(
        summary_type=ProvenanceCounts,
        name=column.name,
        columns=[column],
        satisfied_sql=f"COALESCE(NOT is_placeholder({column.text_sql}), FALSE)",
        attributes=(column.name,),
    )
    if provenance.trusted:
        yield RowConstraint(
            summary_type=TrustedSourceCounts,
            name=column.name,
            columns=[column],
            satisfied_sql=f"COALESCE({column.build_membership_test(provenance.trusted)}, FALSE)",
            attributes=(column.name,),
        )
