"""Measures of the constraints that the user declared: rules, reference tables, ages, delays and sources."""

from collections.abc import Iterator, Sequence
from typing import Literal

from square_ai.measures.data_quality.quality_result_builders import add_remark, build_ratio_part
from square_ai.measures.measure_registry import measure
from square_ai.measures.result_builders import share
from square_ai.messages import Message, join_sentences
from square_ai.records import MeasureResult
from square_ai.records.measure_metadata import DossierSection
from square_ai.summaries import constraint_counts
from square_ai.summaries.constraint_counts import ConstraintCounts, ConstraintSummary

_ConstraintKind = Literal["rules", "foreign_keys", "reference_values", "max_age"]
"""Selects the sentence that lists the violations."""


def _build_constraint_result(summary: ConstraintSummary, kind: _ConstraintKind, if_empty: Message) -> MeasureResult:
    """Return the overall pass rate, with a part for each constraint and a remark on those that did not fully pass.

    `if_empty` is the reason why the result or a part is undefined when nothing was checked.
    """
    parts = tuple(
        build_ratio_part(constraint.name, constraint.passed_count, constraint.checked_count, if_empty=if_empty)
        for constraint in summary.constraints
    )
    result = share(summary.passed_count, summary.checked_count, if_empty)
    if remark := join_sentences(_describe_constraints(summary.constraints, kind)):
        result = add_remark(result, remark)
    return result.with_changes(parts=parts, assumptions=summary.reference_table_notes)


def _describe_constraints(constraints: Sequence[ConstraintCounts], kind: _ConstraintKind) -> Iterator[Message]:
    """Yield a sentence each on the constraints that were violated, checked no row, or left rows undecided."""
    violations = [
        _describe_row_count(constraint, _count_violations(constraint))
        for constraint in sorted(constraints, key=_count_violations, reverse=True)
        if _count_violations(constraint) > 0
    ]
    if violations:
        yield Message(f"data_quality.violations_of_{kind}", constraints=violations)

    unchecked_names = [constraint.name for constraint in constraints if not constraint.checked_count]
    if unchecked_names:
        yield Message("data_quality.unchecked_constraints", names=unchecked_names)

    undecided = [
        _describe_row_count(constraint, constraint.undecided_count)
        for constraint in constraints
        if constraint.undecided_count
    ]
    if undecided:
        yield Message("data_quality.undecided_constraints", constraints=undecided)


def _count_violations(counts: ConstraintCounts | ConstraintSummary) -> int:
    return counts.checked_count - counts.passed_count


def _describe_row_count(constraint: ConstraintCounts, row_count: int) -> Message:
    return Message("data_quality.constraint_row_count", constraint=constraint.name, row_count=row_count)


@measure(
    "consistency.semantic",
    title="Rules obeyed",
    needs=constraint_counts.RuleCheckCounts,
    counts=Message("data_quality_inputs.rows_satisfying_rules"),
    section=DossierSection.DECLARED_CHECKS,
)
def semantic_consistency(summary: ConstraintSummary) -> MeasureResult:
    """The share of the rows that obey every declared rule that they fall under. A missing or bad cell that leaves a
    rule undecided keeps the row from under it.

    Formula: rows that break no rule / rows under at least one.

    Undefined when no row is under a rule.
    """
    return _build_constraint_result(summary, "rules", Message("data_quality.no_applicable_rules"))


@measure(
    "compliance.items",
    title="Regulatory rules obeyed",
    needs=constraint_counts.RegulatoryCheckCounts,
    counts=Message("data_quality_inputs.rows_satisfying_regulatory_rules"),
    section=DossierSection.DECLARED_CHECKS,
)
def regulatory_compliance(summary: ConstraintSummary) -> MeasureResult:
    """The share of the rows that obey the rules marked as regulatory. It says nothing of rules that were not declared.

    Formula: rows that break no regulatory rule / rows under at least one.

    Undefined when no row is under such a rule.
    """
    return _build_constraint_result(summary, "rules", Message("data_quality.no_applicable_rules"))


@measure(
    "consistency.referential",
    title="Referential integrity",
    needs=constraint_counts.ForeignKeyCounts,
    counts=Message("data_quality_inputs.matched_keys"),
    section=DossierSection.DECLARED_CHECKS,
)
def referential_integrity(summary: ConstraintSummary) -> MeasureResult:
    """The share of the keys that lead to a row of the table that they refer to. A key counts once for each row.

    Formula: keys found in the reference table / keys with no part missing.

    Undefined when no row has a key.
    """
    return _build_constraint_result(summary, "foreign_keys", Message("data_quality.no_keys"))


@measure(
    "accuracy.semantic",
    title="Semantic accuracy",
    needs=constraint_counts.VerifiedValueCounts,
    counts=Message("data_quality_inputs.verified_values"),
    section=DossierSection.DECLARED_CHECKS,
)
def semantic_accuracy(summary: ConstraintSummary) -> MeasureResult:
    """The share of the values that agree with a checked sample. It holds for other rows only as far as that sample
    is a random one.

    Formula: values equal to the reference's / values present in both.

    Undefined when the two have no value in common to compare.
    """
    return _build_constraint_result(summary, "reference_values", Message("data_quality.no_reference_matches"))


@measure(
    "accuracy.label",
    title="Label accuracy",
    needs=constraint_counts.VerifiedLabelCounts,
    counts=Message("data_quality_inputs.verified_labels"),
    section=DossierSection.DECLARED_CHECKS,
)
def label_accuracy(summary: ConstraintSummary) -> MeasureResult:
    """The share of the labels that agree with a checked sample. It holds for other rows only as far as that sample
    is a random one.

    Formula: labels equal to the reference's / labels present in both.

    Undefined when the two have no label in common to compare.
    """
    return _build_constraint_result(summary, "reference_values", Message("data_quality.no_reference_matches"))


@measure(
    "currentness.feature",
    title="Feature currentness",
    needs=constraint_counts.DateAgeCounts,
    counts=Message("data_quality_inputs.current_dates"),
    revision=2,
)
def feature_currentness(summary: ConstraintSummary) -> MeasureResult:
    """The share of a column's dates that are recent enough on the day of `as_of`, or else of the audit.

    Formula: dates no older than `max_age` and not after that day / present values.

    Undefined for a column with no values.
    """
    return share(summary.passed_count, summary.checked_count, Message("data_quality.no_values"))


@measure(
    "currentness.record",
    title="Record currentness",
    needs=constraint_counts.RecordAgeCounts,
    counts=Message("data_quality_inputs.current_rows"),
    revision=2,
)
def record_currentness(summary: ConstraintSummary) -> MeasureResult:
    """The share of the rows that are known to be recent enough in every column that has an allowed age.

    Formula: rows whose dates are all present, no older than their `max_age` and not in the future / rows.
    """
    return _build_constraint_result(summary, "max_age", Message("data_quality.no_rows"))


@measure(
    "timeliness.items",
    title="Timeliness",
    needs=constraint_counts.ArrivalDelayCounts,
    counts=Message("data_quality_inputs.timely_rows"),
)
def timeliness(summary: ConstraintSummary) -> MeasureResult:
    """The share of the events whose record was available in time. One with no date of arrival counts as late.

    Formula: rows dated at most `max_delay` after their event / rows with a date for the event.

    Undefined when no row has a date for the event.
    """
    result = share(summary.passed_count, summary.checked_count, Message("data_quality.no_event_dates"))
    late_count = _count_violations(summary)
    if late_count > 0:
        return add_remark(result, Message("data_quality.late_rows", row_count=late_count))
    return result


@measure(
    "traceability.values",
    title="Rows with provenance",
    needs=constraint_counts.ProvenanceCounts,
    counts=Message("data_quality_inputs.rows_with_source"),
)
def value_traceability(summary: ConstraintSummary) -> MeasureResult:
    """The share of the rows that say where they come from.

    Formula: rows with a source that is no placeholder / rows.
    """
    return share(summary.passed_count, summary.checked_count, Message("data_quality.no_rows"))


@measure(
    "credibility.source",
    title="Trusted sources",
    needs=constraint_counts.TrustedSourceCounts,
    counts=Message("data_quality_inputs.rows_with_trusted_source"),
)
def source_credibility(summary: ConstraintSummary) -> MeasureResult:
    """The share of the rows that come from a source which the user declares trustworthy.

    Formula: rows whose source is among the `trusted` / rows.
    """
    return share(summary.passed_count, summary.checked_count, Message("data_quality.no_rows"))
