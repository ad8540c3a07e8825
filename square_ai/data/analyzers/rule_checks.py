"""Counts the rows that satisfy each declared row constraint, all in one pass."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from square_ai.data.analyzers.aggregate_queries import fetch_aggregates
from square_ai.data.analyzers.analysis_context import AnalysisContext
from square_ai.data.analyzers.analyzer_registry import register_analyzer
from square_ai.data.analyzers.row_constraints import RowConstraint, list_row_constraints
from square_ai.data.backends.protocol import TypeMismatchError
from square_ai.data.backends.sql_builder import build_conditional_count, build_conjunction
from square_ai.data.preprocessing.column_expressions import ColumnExpressions, build_cleaning_query
from square_ai.data.preprocessing.dataset import OpenDataset
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.summaries.constraint_counts import (
    ArrivalDelayCounts,
    ConstraintCounts,
    ConstraintSummary,
    DateAgeCounts,
    ProvenanceCounts,
    RecordAgeCounts,
    RegulatoryCheckCounts,
    RuleCheckCounts,
    TrustedSourceCounts,
)
from square_ai.summaries.missing_input import InputKind, MissingInput

_BOOLEAN_TYPE_NAMES = {"BOOLEAN", '"NULL"'}


class _ConstraintFlags(NamedTuple):
    """A constraint, with the aliases of the two Boolean columns that hold its conditions."""

    constraint: RowConstraint
    applicable_alias: str
    satisfied_alias: str

    @property
    def outcome_sql(self) -> str:
        """True if a row passes, false if it fails, and NULL if the constraint is not applicable or is undecided."""
        return f"(CASE WHEN {self.applicable_alias} THEN {self.satisfied_alias} END)"


def _check_declared_constraints(context: AnalysisContext) -> MissingInput | None:
    """Require `rules`, `provenance`, or a column with `max_age` or `after`."""
    settings = context.collection.settings
    has_date_constraints = any(column.max_age or column.after for column in settings.columns.values())
    if settings.rules or settings.provenance or has_date_constraints:
        return None
    return MissingInput(InputKind.SETTING, ("rules", "provenance", "max_age", "after"))


@register_analyzer(
    produces=[
        RuleCheckCounts,
        RegulatoryCheckCounts,
        DateAgeCounts,
        RecordAgeCounts,
        ArrivalDelayCounts,
        ProvenanceCounts,
        TrustedSourceCounts,
    ],
    preconditions=[_check_declared_constraints],
    order=50,
)
def analyze_row_constraints(context: AnalysisContext) -> Iterator[ConstraintSummary]:
    """Yield the results of the rules, date limits and provenance checks that the selected measures need."""
    constraints = [
        constraint
        for constraint in list_row_constraints(context)
        if constraint.summary_type in context.required_summary_types
    ]
    if not constraints:
        return
    try:
        yield from _summarize_constraints(context.dataset, constraints)
    except TypeMismatchError:
        _validate_each_constraint(context.dataset, constraints)
        raise


def _summarize_constraints(dataset: OpenDataset, constraints: Sequence[RowConstraint]) -> list[ConstraintSummary]:
    """Return a summary for each combination of summary type and attributes in `constraints`.

    Raises `TypeMismatchError` if a condition is not Boolean or combines incompatible types.
    """
    all_flags = [
        _ConstraintFlags(constraint, f"is_applicable_{index}", f"is_satisfied_{index}")
        for index, constraint in enumerate(constraints)
    ]
    relation = _select_flags(dataset, all_flags)
    _validate_flag_types(dataset, relation, all_flags)

    flags_by_summary = defaultdict(list)
    for flags in all_flags:
        flags_by_summary[flags.constraint.summary_type, flags.constraint.attributes].append(flags)
    aggregates = []
    for summary_flags in flags_by_summary.values():
        aggregates.append(_build_summary_aggregates(summary_flags))
        aggregates += map(_build_constraint_aggregates, summary_flags)

    # The results are consumed in the order in which the aggregates were added.
    results = iter(fetch_aggregates(dataset.engine, relation, aggregates))
    summaries = []
    for (summary_type, attributes), summary_flags in flags_by_summary.items():
        checked_count, failed_count = next(results)
        constraint_counts = tuple(ConstraintCounts(flags.constraint.name, *next(results)) for flags in summary_flags)
        summaries.append(
            summary_type(
                attributes=attributes,
                passed_count=checked_count - failed_count,
                checked_count=checked_count,
                constraints=constraint_counts,
            )
        )
    return summaries


def _select_flags(dataset: OpenDataset, all_flags: Sequence[_ConstraintFlags]) -> str:
    """Return the relation that has the columns of `all_flags` for each row that passes `where`."""
    select_list = []
    columns: list[ColumnExpressions] = []
    for constraint, applicable_alias, satisfied_alias in all_flags:
        select_list.append(f"{constraint.applicable_sql} AS {applicable_alias}")
        select_list.append(f"{constraint.satisfied_sql} AS {satisfied_alias}")
        columns += constraint.columns
    return f"(SELECT {', '.join(select_list)} FROM {build_cleaning_query(dataset.filtered_relation, columns)})"


def _validate_flag_types(dataset: OpenDataset, relation: str, all_flags: Sequence[_ConstraintFlags]) -> None:
    """Raise `TypeMismatchError` for a condition that is not Boolean, which the engine would cast. Reads no rows."""
    aliases = [alias for flags in all_flags for alias in (flags.applicable_alias, flags.satisfied_alias)]
    select_list = ", ".join(f"TYPEOF(MIN({alias}))" for alias in aliases)
    (type_names,) = dataset.engine.fetch_rows(f"SELECT {select_list} FROM {relation} WHERE FALSE")
    if not _BOOLEAN_TYPE_NAMES.issuperset(type_names):
        raise TypeMismatchError


def _build_summary_aggregates(summary_flags: Sequence[_ConstraintFlags]) -> list[str]:
    """Return the counts of the rows that any of the constraints checks, and of the rows that fail any."""
    is_unchecked = build_conjunction([f"{flags.outcome_sql} IS NULL" for flags in summary_flags])
    has_no_failure = build_conjunction([f"COALESCE({flags.outcome_sql}, TRUE)" for flags in summary_flags])
    return [build_conditional_count(f"NOT {is_unchecked}"), build_conditional_count(f"NOT {has_no_failure}")]


def _build_constraint_aggregates(flags: _ConstraintFlags) -> list[str]:
    """Return the counts of the passed, checked and undecided rows, in the order of `ConstraintCounts`."""
    is_checked = f"{flags.outcome_sql} IS NOT NULL"
    is_undecided = f"{flags.outcome_sql} IS NULL AND COALESCE({flags.applicable_alias}, TRUE)"
    return [build_conditional_count(condition) for condition in (flags.outcome_sql, is_checked, is_undecided)]


def _validate_each_constraint(dataset: OpenDataset, constraints: Sequence[RowConstraint]) -> None:
    """Run `constraints` one at a time, and raise an `InputError` that names the first with a type mismatch."""
    for constraint in constraints:
        try:
            _summarize_constraints(dataset, [constraint])
        except TypeMismatchError:
            message = Message("analyzers_errors.non_boolean_rule", source=dataset.display_name, rule=constraint.name)
            raise InputError(message) from None
