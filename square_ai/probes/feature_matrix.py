"""Cleaned and encoded rows in memory: the input of the probes and of a study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from square_ai.data.preprocessing.column_expressions import ColumnType
from square_ai.summaries import UNKNOWN, BoolArray, FloatArray, IntArray
from square_ai.summaries.probe_summary import EventCounts


@dataclass(frozen=True)
class EncodedColumn:
    """One column as raw values, as category codes and, if it is numeric, as floats."""

    column_type: ColumnType
    raw_values: NDArray[Any]
    """The values as stored in the source, masked where they are null."""
    category_keys: tuple[str, ...]
    """The distinct normalized values, sorted."""
    codes: IntArray
    """Indices into `category_keys`; UNKNOWN for a missing value."""
    numeric_values: FloatArray | None
    """Numbers, or dates in days; NaN for a missing value. None for a categorical column, even one of numbers."""

    @property
    def is_continuous(self) -> bool:
        """True for a numeric column with more than two distinct values."""
        return self.numeric_values is not None and len(self.category_keys) > 2

    @property
    def is_present(self) -> BoolArray:
        """The mask of the rows that have a value."""
        if self.numeric_values is None:
            return np.asarray(self.codes != UNKNOWN)
        return np.asarray(~np.isnan(self.numeric_values))

    @property
    def numeric_values_or_nan(self) -> FloatArray:
        """`numeric_values`, or only NaN for a categorical column."""
        return np.full(len(self.codes), np.nan) if self.numeric_values is None else self.numeric_values

    @property
    def standard_deviation(self) -> float:
        """The standard deviation of the present values, or 0 if there are none."""
        values = self.numeric_values_or_nan[self.is_present]
        max_magnitude = float(np.abs(values).max(initial=0))
        if not max_magnitude:
            return 0.0
        # Scaling first prevents the squares of very large values from overflowing.
        return max_magnitude * float((values / max_magnitude).std())

    def map_codes(self, code_by_key: Mapping[str, int]) -> IntArray:
        """Return each row's code in `code_by_key`; UNKNOWN if its value is missing or is not in the mapping."""
        new_codes = [code_by_key.get(key, UNKNOWN) for key in self.category_keys]
        # The code UNKNOWN, which is -1, indexes the extra last element.
        return np.array([*new_codes, UNKNOWN])[self.codes]

    def select_rows(self, selection: BoolArray | IntArray) -> "EncodedColumn":
        """Return the rows in `selection`, a mask or indices. `category_keys` stays complete."""
        return replace(
            self,
            raw_values=self.raw_values[selection],
            codes=self.codes[selection],
            numeric_values=None if self.numeric_values is None else self.numeric_values[selection],
        )


class WeightMoments(NamedTuple):
    """Per-row values of `FeatureMatrix.weights` and `FeatureMatrix.squared_weights`."""

    weights: FloatArray
    squared_weights: FloatArray


@dataclass(frozen=True)
class FeatureMatrix:
    """Sampled rows, or distinct combinations of values with their counts. Indexing by name gives a column."""

    columns: dict[str, EncodedColumn]
    group_codes: dict[str, IntArray]
    """By sensitive attribute, each row's index into the attribute's levels; UNKNOWN for a missing value."""
    prediction_codes: IntArray | None
    """The class index from the `prediction` column, or from `score` and `cutoff`. None if there is neither."""
    row_counts: FloatArray
    """The number of rows of the data set that each row represents: 1 in a sample."""
    weight_moments: WeightMoments | None = None
    """None unless the data set has a `weight` or a repeated `id`."""

    def __len__(self) -> int:
        return len(self.row_counts)

    def __getitem__(self, name: str) -> EncodedColumn:
        return self.columns[name]

    @property
    def weights(self) -> FloatArray:
        """Σw for each row, scaled to the same total as `row_counts`."""
        return self.row_counts if self.weight_moments is None else self.weight_moments.weights

    @property
    def squared_weights(self) -> FloatArray:
        """Σw² for each row, where w² is a row's weight times the total weight of the rows with its `id`."""
        return self.row_counts if self.weight_moments is None else self.weight_moments.squared_weights

    def count_events(self, name: str, is_event: BoolArray, is_included: BoolArray | bool = True) -> EventCounts:
        """Count the events and the rows among those in `is_included`, with their weight sums if there are weights."""
        event_mask = is_event & is_included
        non_event_mask = ~is_event & is_included
        event_count = int(self.row_counts @ event_mask)
        row_count = event_count + int(self.row_counts @ non_event_mask)
        if self.weight_moments is None:
            return EventCounts(name, event_count, row_count)
        weight_sums = self._sum_weight_moments(event_mask), self._sum_weight_moments(non_event_mask)
        return EventCounts(name, event_count, row_count, weight_sums)

    def select_rows(self, selection: BoolArray | IntArray) -> "FeatureMatrix":
        """Return the rows in `selection`, a mask or indices."""
        weight_moments = None
        if self.weight_moments is not None:
            weight_moments = WeightMoments(self.weights[selection], self.squared_weights[selection])
        return FeatureMatrix(
            columns={name: column.select_rows(selection) for name, column in self.columns.items()},
            group_codes={attribute: codes[selection] for attribute, codes in self.group_codes.items()},
            prediction_codes=None if self.prediction_codes is None else self.prediction_codes[selection],
            row_counts=self.row_counts[selection],
            weight_moments=weight_moments,
        )

    def _sum_weight_moments(self, mask: BoolArray) -> tuple[float, float]:
        """Return Σw and Σw² over the rows in `mask`."""
        return float(self.weights @ mask), float(self.squared_weights @ mask)
