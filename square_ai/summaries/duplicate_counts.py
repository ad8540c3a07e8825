"""Counts of rows that are equal in a subset of their columns."""

from dataclasses import dataclass

from square_ai.messages import Message
from square_ai.summaries.summary import Summary


@dataclass(frozen=True, kw_only=True)
class LabelConflictCounts(Summary):
    """The number of labeled rows for which another row has equal features and a different label."""

    required_inputs = Message("summaries.inputs_label_conflicts")

    labeled_count: int
    conflicting_count: int


@dataclass(frozen=True, kw_only=True)
class KAnonymityCounts(Summary):
    """Row counts by the size of the equivalence class: the rows that are equal in all `quasi_identifiers`."""

    required_inputs = Message("summaries.inputs_k_anonymity")

    quasi_identifiers: tuple[str, ...]
    min_class_size: int
    """The k of k-anonymity."""
    row_count: int
    identifiable_count: int
    """Rows in a class of fewer than `min_class_size` rows."""
    unique_count: int
    """Rows in a class of one."""


@dataclass(frozen=True)
class OverlapCounts:
    """The overlap of a data set with the training set, on one subset of the columns."""

    row_count: int
    shared_count: int
    """Rows of the data set that equal a training row."""
    training_row_count: int
    training_duplicate_count: int
    """Training rows that equal another training row."""


@dataclass(frozen=True, kw_only=True)
class TrainingSetLeakage(Summary):
    """The overlaps of a data set with the training set, each None if it was not counted.

    `attributes` names the `id` column if both data sets have it.
    """

    required_inputs = Message("summaries.inputs_training_leakage")

    id_overlap: OverlapCounts | None
    feature_overlap: OverlapCounts | None
    feature_and_label_overlap: OverlapCounts | None
