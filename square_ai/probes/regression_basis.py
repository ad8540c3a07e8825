"""Design matrices in which a linear model can fit a nonlinear dependence on a few columns."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from square_ai.probes.feature_matrix import EncodedColumn
from square_ai.stats.array_types import FloatArray
from square_ai.stats.linear_models import encode_by_frequency

_KNOT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_MAX_INTERACTING_COLUMNS = 6


class RegressionBasis:
    """A linear spline for each continuous column, indicators for each other one, and pairwise interactions.

    The knots and levels are taken from `columns` once, so the same basis also encodes modified rows.
    """

    def __init__(self, columns: Sequence[EncodedColumn]) -> None:
        self._terms = [
            _LinearSpline(column) if column.is_continuous and column.is_present.any() else _OneHotTerm(column)
            for column in columns
        ]

    def build_design_matrix(self, columns: Sequence[EncodedColumn], row_count: int) -> FloatArray:
        """Return the intercept, the terms of `columns` and their interactions, with shape (row_count, term_count).

        `columns` correspond one to one to the constructor's, and may be empty.
        """
        blocks = [term.build_basis_columns(column) for term, column in zip(self._terms, columns, strict=True)]
        main_effects = [block[:, :1] for block in blocks if block.shape[1]][:_MAX_INTERACTING_COLUMNS]
        interactions = [left * right for left, right in combinations(main_effects, 2)]
        return np.hstack([np.ones((row_count, 1)), *blocks, *interactions])


class _LinearSpline:
    """A piecewise-linear function of a standardized continuous column."""

    def __init__(self, column: EncodedColumn) -> None:
        values = column.numeric_values_or_nan[column.is_present]
        self._mean = values.mean()
        self._scale = column.standard_deviation or 1
        quantiles = np.unique(np.quantile(values, _KNOT_QUANTILES, method="lower"))
        interior_quantiles = quantiles[(quantiles > values.min()) & (quantiles < values.max())]
        self._knots = (interior_quantiles - self._mean) / self._scale
        self._has_missing_values = len(values) < len(column.codes)

    def build_basis_columns(self, column: EncodedColumn) -> FloatArray:
        """Return the standardized values, a hinge per knot and, if values were missing, an indicator of those."""
        standardized = np.nan_to_num((column.numeric_values_or_nan - self._mean) / self._scale)[:, np.newaxis]
        blocks = [standardized, np.maximum(standardized - self._knots, 0)]
        if self._has_missing_values:
            blocks.append(~column.is_present[:, np.newaxis])
        return np.hstack(blocks)


class _OneHotTerm:
    """Indicators of a column's categories, among which a missing value is one."""

    def __init__(self, column: EncodedColumn) -> None:
        # The code UNKNOWN, which is -1, indexes the extra last element.
        self._level_by_code = np.zeros(len(column.category_keys) + 1, np.int64)
        self._level_by_code[column.codes] = encode_by_frequency(column.codes)

    def build_basis_columns(self, column: EncodedColumn) -> FloatArray:
        """Return an indicator for each level but the most frequent, which is the reference level."""
        levels = self._level_by_code[column.codes]
        return np.asarray(levels[:, np.newaxis] == np.arange(1, self._level_by_code.max() + 1), float)
