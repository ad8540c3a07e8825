"""Counts of missing and defective cells, by column and for the whole table. All are over the rows that pass `where`."""

from dataclasses import dataclass
from typing import Literal

from square_ai.messages import EMPTY_MESSAGE, Message
from square_ai.summaries.summary import Summary

ColumnRole = Literal["feature", "label", "other"]


@dataclass(frozen=True, kw_only=True)
class ColumnProfile(Summary):
    """The cell counts of the one column that `attributes` names."""

    required_inputs = Message("summaries.inputs_dataset")

    kind: Literal["number", "text", "date", "boolean", "nested", "empty"]
    role: ColumnRole = "other"
    valid_value_description: Message = EMPTY_MESSAGE
    """A phrase for a valid cell that can follow "is not", such as "a whole number"."""
    bounds: tuple[float | None, float | None] = (None, None)
    """The declared `min` and `max`."""
    rows: int
    missing: int
    placeholders: int = 0
    """Cells with text such as `?`, `NA` or `unknown` that is declared neither as missing nor as a value."""
    invalid: int | None = None
    """Present cells that are not of type `kind`, or not among the declared `values`. None for free text."""
    out_of_range: int | None = None
    """Present cells that are not numbers from `min` to `max`. None if neither is declared."""
    respelled: int | None = None
    """Cells that differ in case or whitespace from their category's most frequent spelling. None if not counted."""
    misformatted: int | None = None
    """Present cells that do not match `format`. None if it is not declared."""
    imprecise: int | None = None
    """Present cells that are not numbers with at most `decimals` decimal digits. None if that is not declared."""
    is_last_decimal_used: bool = False
    """True if some number needs all of the declared `decimals`."""
    personal: int = 0
    """Cells that match the pattern of an e-mail address, a phone number or an account number."""
    faulty: int = 0
    """Cells that are placeholders, invalid, out of range or misformatted, each counted once."""

    @property
    def name(self) -> str:
        return self.attributes[0]

    @property
    def present(self) -> int:
        """The number of cells that are not missing."""
        return self.rows - self.missing

    @property
    def sound(self) -> int:
        """The number of cells that are neither missing nor `faulty`."""
        return self.present - self.faulty


@dataclass(frozen=True, kw_only=True)
class FormatConsistencyCounts(Summary):
    """The cells of one column that deviate from its `format` or, if none is declared, from the usual spelling."""

    required_inputs = Message("summaries.inputs_format_consistency")

    present_count: int
    inconsistent_count: int


@dataclass(frozen=True, kw_only=True)
class DataDictionaryCoverage(Summary):
    """The columns that have no `description` in the settings."""

    required_inputs = Message("summaries.inputs_dataset")

    column_count: int
    undescribed_columns: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class TableProfile(Summary):
    """The profiles of all columns of a data set."""

    required_inputs = Message("summaries.inputs_dataset")

    rows: int
    complete_rows: int
    """The number of rows without a missing cell."""
    columns: tuple[ColumnProfile, ...]


@dataclass(frozen=True, kw_only=True)
class TableRedundancy(Summary):
    """The rows and columns that add no information.

    The label and the model's outputs are never listed, because that would disclose outcomes.
    """

    required_inputs = Message("summaries.inputs_dataset")

    table_profile: TableProfile
    duplicate_row_count: int
    empty_columns: tuple[str, ...]
    constant_columns: tuple[str, ...]
    duplicate_columns: tuple[str, ...]
    """Columns that equal an earlier column in every row."""
