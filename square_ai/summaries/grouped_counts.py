"""The result of the one GROUP BY query from which every group measure is derived."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from square_ai.stats.array_types import BoolArray, FloatArray, IntArray
from square_ai.tasks import Task

NEGATIVE, POSITIVE = 0, 1
"""The class codes of a binary task."""
UNKNOWN = -1
"""The code of a missing value. Arrays reserve their last index for it, so that the code is also the index."""
MAX_MISSING_RATIO = 0.05
"""A result that omits a larger share of the rows cannot pass."""

_MAX_DENSE_KEYS_PER_ENTRY = 4
"""Up to this many possible keys per entry, counting into a dense array is used in place of sorting."""


class SumColumn(IntEnum):
    """Indices on the last axis of an array of sums over rows."""

    ROW_COUNT = 0
    WEIGHT = 1
    """Σw."""
    SQUARED_WEIGHT = 2
    """Σw². If IDs repeat, a row's w² is its weight times the total weight of the rows with its ID."""
    PERSON_COUNT = 3
    """The number of distinct IDs: each of the n rows of an ID counts as 1/n."""


PROPORTION_COLUMNS = (SumColumn.ROW_COUNT, SumColumn.WEIGHT, SumColumn.SQUARED_WEIGHT)
"""The leading columns, which determine a proportion and its confidence interval."""

CONSTANT_VARIABLE = "one"
"""The name of the variable that is 1 in every row. Its first and second moments are Σw and Σw²."""

Moment = tuple[str, ...]
"""Variable names: `(x,)` stands for Σ w·x, and `(x, z)` for Σ w²·x·z."""

_WEIGHT_MOMENT_COLUMNS: dict[Moment, int] = {
    (CONSTANT_VARIABLE,): SumColumn.WEIGHT,
    (CONSTANT_VARIABLE, CONSTANT_VARIABLE): SumColumn.SQUARED_WEIGHT,
}


def list_moments(variables: Collection[str]) -> list[Moment]:
    """Return the first moments of `variables` and then the second, in the order of `GroupedCounts.weighted_sums`."""
    first_moments = [(variable,) for variable in variables]
    return [*first_moments, *combinations_with_replacement(variables, 2)]


@dataclass(frozen=True)
class VariableScaling:
    """The transformation `(value - offset) / scale`, which is applied to a variable before it is summed."""

    offset: float
    scale: float


IDENTITY_SCALING = VariableScaling(offset=0, scale=1)


@dataclass(frozen=True)
class ScoreBands:
    """The intervals into which scores are binned, in ascending order."""

    names: tuple[str, ...]
    has_probability_scores: bool
    """True if every score is in [0, 1]."""
    is_discrete: bool = False
    """True if each band is a single score."""


@dataclass(frozen=True)
class CategoricalFactor:
    """A categorical column of `GroupedCounts`."""

    levels: tuple[str, ...]
    codes: IntArray
    """For each entry, an index into `levels`, or UNKNOWN."""


@dataclass(frozen=True)
class GroupedCounts:
    """The rows that pass `where`, counted by sensitive attributes × label × prediction.

    The arrays have one entry for each combination of codes that occurs. Entries are unordered, and a combination
    may have several. An optional array of codes is None if the data set has no column for it.
    """

    attributes: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    """Each attribute's groups, including declared ones without rows. Their order is independent of the row order."""
    classes: tuple[str, ...]
    """The label's values; (negative, positive) if `task` has a positive class."""
    task: Task
    """The resolved task. If it has no classes, label and prediction codes say only whether a value is present."""
    group_codes: IntArray
    """Shape (entries, attributes): indices into `levels`."""
    label_codes: IntArray | None
    """Indices into `classes`, as are `prediction_codes` and `decision_codes`."""
    prediction_codes: IntArray | None
    row_counts: IntArray
    filtered_out_counts: Mapping[str, Mapping[str | None, int]] = field(default_factory=dict)
    """The number of rows that `where` excluded, by attribute and level. The level None is the unknown group."""
    population_shares: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The declared shares by attribute and level, spelled as in `levels`."""
    exemption_reasons: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The user's reasons for exemptions by attribute and level, spelled as in `levels`."""
    favorable_class_index: int | None = None
    decision_codes: IntArray | None = None
    strata_columns: tuple[str, ...] = ()
    period_column: str | None = None
    has_ordered_periods: bool = True
    slicing_factors: Mapping[str, CategoricalFactor] = field(default_factory=dict)
    """The factors of `strata_columns` and `period_column`, by column name."""
    score_bands: ScoreBands | None = None
    band_codes: IntArray | None = None
    """Indices into `score_bands.names`."""
    above_median_codes: IntArray | None = None
    """POSITIVE where the score is greater than `median_score`."""
    median_score: float | None = None
    """The median; for an even number of scores, the lower of the two middle ones."""
    is_weighted: bool = False
    has_repeated_ids: bool = False
    variable_scalings: Mapping[str, VariableScaling] = field(
        default_factory=lambda: {CONSTANT_VARIABLE: IDENTITY_SCALING}
    )
    """The scaling of each variable whose moments are summed, by name."""
    weighted_sums: FloatArray | None = None
    """For each entry, its person count and then the sum for each of `list_moments(variable_scalings)`.

    None if every column would equal `row_counts`.
    """

    @cached_property
    def entry_sums(self) -> FloatArray:
        """Shape (entries, columns): the columns of `SumColumn`, and then the moments of the variables.

        `get_first_moment_index` and `get_second_moment_index` give the column of a moment.
        """
        weighted_columns = [SumColumn.PERSON_COUNT, *self._moment_columns.values()]
        sums = np.empty((len(self.row_counts), 1 + len(weighted_columns)), order="F")
        sums[:, SumColumn.ROW_COUNT] = self.row_counts
        sums[:, weighted_columns] = self.row_counts[:, np.newaxis] if self.weighted_sums is None else self.weighted_sums
        return sums

    @property
    def has_numeric_outcomes(self) -> bool:
        """True if the moments of a score, or of a numeric label or prediction, are summed."""
        return len(self.variable_scalings) > 1

    @property
    def has_unit_weights(self) -> bool:
        """True if the rows are unweighted and independent, so that counts determine every rate and its interval."""
        return not (self.is_weighted or self.has_repeated_ids)

    @cached_property
    def mean_weight(self) -> float:
        """The mean weight of a row; 1 if there are no rows."""
        return float(self.entry_sums[:, SumColumn.WEIGHT].sum() / max(self.row_counts.sum(), 1)) or 1

    def get_first_moment_index(self, variable: str) -> int:
        """Return the column of `entry_sums` that holds Σ w·`variable`."""
        return self._moment_columns[variable,]

    def get_second_moment_index(self, variable: str, other_variable: str) -> int:
        """Return the column of `entry_sums` that holds Σ w²·`variable`·`other_variable`."""
        if (variable, other_variable) in self._moment_columns:
            return self._moment_columns[variable, other_variable]
        return self._moment_columns[other_variable, variable]

    def get_factor(self, name: str) -> CategoricalFactor:
        """Return the factor of the sensitive attribute, stratum column or period column `name`."""
        if name not in self.attributes:
            return self.slicing_factors[name]
        index = self.attributes.index(name)
        return CategoricalFactor(self.levels[index], self.group_codes[:, index])

    @cached_property
    def _moment_columns(self) -> dict[Moment, int]:
        """The column of each moment in `entry_sums`, with the keys in the order of `list_moments`."""
        moments = list_moments(self.variable_scalings)
        other_moments = [moment for moment in moments if moment not in _WEIGHT_MOMENT_COLUMNS]
        other_columns = {moment: index for index, moment in enumerate(other_moments, start=len(SumColumn))}
        columns = _WEIGHT_MOMENT_COLUMNS | other_columns
        return {moment: columns[moment] for moment in moments}


def sum_by_group(group_indices: IntArray, sums: FloatArray, group_count: int) -> FloatArray:
    """Add up the rows of `sums` by `group_indices`.

    The result has shape (group_count + 1, columns). Its last row is that of the group UNKNOWN.
    """
    bin_indices = group_indices % (group_count + 1)
    totals = [np.bincount(bin_indices, weights=column, minlength=group_count + 1) for column in sums.T]
    return np.array(totals, dtype=float).T


@dataclass(frozen=True)
class CountEntries:
    """A sparse contingency table: the codes of each entry, and its sums."""

    codes: Mapping[str, IntArray]
    """By dimension, such as "group" or "label", the code of each entry."""
    sums: FloatArray
    """Shape (entries, columns), with the columns of `GroupedCounts.entry_sums`."""

    def merge_equal_codes(self) -> "CountEntries":
        """Return one entry for each combination of codes that has rows, sorted by the codes."""
        # Subtracting UNKNOWN makes every code a non-negative index.
        shape = [int(codes.max(initial=0)) - UNKNOWN + 1 for codes in self.codes.values()]
        keys = np.ravel_multi_index([codes - UNKNOWN for codes in self.codes.values()], shape)
        if math.prod(shape) <= _MAX_DENSE_KEYS_PER_ENTRY * len(keys):
            distinct_keys, key_indices = np.arange(math.prod(shape)), keys
        else:
            distinct_keys, key_indices = np.unique(keys, return_inverse=True)
        merged_sums = sum_by_group(key_indices, self.sums, len(distinct_keys))[:UNKNOWN]
        merged_codes = [np.add(indices, UNKNOWN) for indices in np.unravel_index(distinct_keys, shape)]
        merged = CountEntries(dict(zip(self.codes, merged_codes, strict=True)), merged_sums)
        return merged.select_entries(merged_sums[:, SumColumn.ROW_COUNT] > 0)

    def select_entries(self, selection: BoolArray | slice) -> "CountEntries":
        return CountEntries({name: codes[selection] for name, codes in self.codes.items()}, self.sums[selection])
