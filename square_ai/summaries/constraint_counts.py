"""Counts of the rows or values that satisfy the constraints declared in the settings."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.summaries.summary import Summary


@dataclass(frozen=True)
class ConstraintCounts:
    """The result of checking one constraint."""

    name: str
    passed_count: int
    checked_count: int
    undecided_count: int = 0
    """Rows excluded from `checked_count` because a missing or invalid cell makes the condition NULL."""


@dataclass(frozen=True, kw_only=True)
class ConstraintSummary(Summary):
    """The combined result of all constraints of one kind. Each subclass is a kind."""

    is_declared: bool = True
    passed_count: int
    checked_count: int
    constraints: tuple[ConstraintCounts, ...] = ()
    """The result of each rule, reference table or column."""
    reference_table_notes: tuple[Message, ...] = ()
    """A sentence for each reference table, with its path and checksum."""


class RuleCheckCounts(ConstraintSummary):
    """Rows that satisfy every applicable rule that is not regulatory."""

    required_inputs = Message("summaries.inputs_rules")


class RegulatoryCheckCounts(ConstraintSummary):
    """Rows that satisfy every applicable regulatory rule."""

    required_inputs = Message("summaries.inputs_regulatory_rules")


class DateAgeCounts(ConstraintSummary):
    """Present cells of one date column that are no older than its `max_age`."""

    required_inputs = Message("summaries.inputs_max_age")


class RecordAgeCounts(ConstraintSummary):
    """Rows in which every column with a `max_age` has a date that is no older than that."""

    required_inputs = Message("summaries.inputs_max_age")


class ArrivalDelayCounts(ConstraintSummary):
    """Rows in which one date column is at most `max_delay` later than its `after` column."""

    required_inputs = Message("summaries.inputs_max_delay")


class ProvenanceCounts(ConstraintSummary):
    """Rows that name their source."""

    required_inputs = Message("summaries.inputs_provenance")


class TrustedSourceCounts(ConstraintSummary):
    """Rows whose source is among `provenance.trusted`."""

    required_inputs = Message("summaries.inputs_trusted_sources")


class ForeignKeyCounts(ConstraintSummary):
    """Foreign keys that exist in their reference table."""

    required_inputs = Message("summaries.inputs_foreign_keys")


class VerifiedValueCounts(ConstraintSummary):
    """Values outside the label column that equal their verified value in a reference table."""

    required_inputs = Message("summaries.inputs_verified_values")


class VerifiedLabelCounts(ConstraintSummary):
    """Labels that equal their verified value in a reference table."""

    required_inputs = Message("summaries.inputs_verified_labels")
