"""A structural causal model, which computes the features that rows would have in another group.

Each row retains its noise terms, and only the causes change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from square_ai.messages import Message
from square_ai.probes.causal_graph import CausalGraph, UnidentifiableEffectError
from square_ai.probes.dataframe_conversion import apply_bounded_shifts, is_continuous_numeric
from square_ai.probes.feature_matrix import EncodedColumn, FeatureMatrix
from square_ai.probes.regression_basis import RegressionBasis
from square_ai.stats.linear_models import (
    MAX_CATEGORY_LEVELS,
    MIN_RIDGE_PENALTY,
    encode_one_hot,
    solve_ridge_regression,
)
from square_ai.summaries import FloatArray, IntArray

if TYPE_CHECKING:
    import pandas as pd

_MAX_GROUP_SLOPES = 300
"""An equation that would need more group-specific slopes than this has only shared ones."""
_GROUP_SLOPE_PENALTY = 2.0
"""The ridge penalty, in rows, that shrinks each group's slopes toward the shared ones."""
_MIN_PROBABILITY = 1e-9


class StructuralCausalModel:
    """One equation per mediator. The constructor draws all random numbers, so refitting changes only coefficients."""

    def __init__(
        self,
        *,
        graph: CausalGraph,
        attribute: str,
        mediators: Sequence[str],
        rows: FeatureMatrix,
        group_indices: IntArray,
        feature_frame: "pd.DataFrame",
        rng: np.random.Generator,
    ) -> None:
        """`mediators` are in topological order. `group_indices` numbers the rows' groups consecutively from 0."""
        self._attribute = attribute
        self._rows = rows
        self._group_indices = group_indices
        self._feature_frame = feature_frame
        self._equations: dict[str, _StructuralEquation] = {}
        for name in mediators:
            column = rows[name]
            is_feature = name in feature_frame
            is_numeric = is_continuous_numeric(feature_frame[name], column) if is_feature else column.is_continuous
            if not is_numeric and len(column.category_keys) > MAX_CATEGORY_LEVELS:
                reason = Message("probes.mediator_too_many_categories", mediator=name, max_count=MAX_CATEGORY_LEVELS)
                raise UnidentifiableEffectError(reason)
            causes = {cause: rows[cause] for cause in sorted(graph.get_observed_parents(name) - {attribute})}
            self._equations[name] = _StructuralEquation(column, causes, group_indices, is_numeric, rng)
        self._donor_draws = rng.random(len(rows))

    def fit(self, weights: FloatArray) -> None:
        """Fit every equation with `weights`, one per row."""
        for equation in self._equations.values():
            equation.fit(weights)

    def build_counterfactual_frame(self, group_index: int, row_indices: IntArray) -> "pd.DataFrame":
        """Return the features that the rows at `row_indices` would have in the group `group_index`. Requires `fit`."""
        columns = {name: column.select_rows(row_indices) for name, column in self._rows.columns.items()}
        frame = self._feature_frame.iloc[row_indices].reset_index(drop=True)
        if self._attribute in frame:
            # A band or a pooled group has many raw values, so each row takes that of a random member.
            member_indices = np.flatnonzero(self._group_indices == group_index)
            donor_positions = (self._donor_draws[row_indices] * len(member_indices)).astype(int)
            frame[self._attribute] = self._get_feature_values(self._attribute, member_indices[donor_positions])

        for name, equation in self._equations.items():
            factual = columns[name]
            columns[name] = counterfactual = equation.predict_counterfactual(columns, group_index, row_indices)
            if name not in frame:
                continue
            if equation.is_numeric:
                # The whole column is shifted, because its range bounds the results.
                shifts = np.zeros(len(self._rows))
                differences = counterfactual.numeric_values_or_nan - factual.numeric_values_or_nan
                shifts[row_indices] = np.nan_to_num(differences)
                shifted = apply_bounded_shifts(self._feature_frame[name], self._rows[name], shifts, equation.row_draws)
                frame[name] = shifted.array[row_indices]
            else:
                is_unchanged = counterfactual.codes == factual.codes
                donor_indices = np.where(is_unchanged, row_indices, equation.row_index_by_code[counterfactual.codes])
                frame[name] = self._get_feature_values(name, donor_indices)
        return frame

    def _get_feature_values(self, name: str, row_indices: IntArray) -> "pd.Series[Any]":
        return self._feature_frame[name].iloc[row_indices].reset_index(drop=True)


class _StructuralEquation:
    """A regression of one mediator on its causes and the group: of its values, or of its category indicators."""

    row_draws: FloatArray
    """Uniform on [0, 1), per row. They decide how an integer is rounded, or whether a category changes."""
    row_index_by_code: IntArray
    """For each category code, the index of one row that has it."""

    def __init__(
        self,
        column: EncodedColumn,
        causes: Mapping[str, EncodedColumn],
        group_indices: IntArray,
        is_numeric: bool,
        rng: np.random.Generator,
    ) -> None:
        row_count = len(group_indices)
        self.is_numeric = is_numeric
        self._column = column
        self._cause_names = list(causes)
        self._group_count = int(group_indices.max()) + 1
        self._basis = RegressionBasis(list(causes.values()))
        cause_terms = self._build_cause_terms(causes, row_count)
        self._design_matrix = self._build_design_matrix(cause_terms, group_indices)
        self._penalties = np.full(self._design_matrix.shape[1], _GROUP_SLOPE_PENALTY)
        self._penalties[: self._group_count + cause_terms.shape[1]] = MIN_RIDGE_PENALTY

        if is_numeric:
            # Subtracting one of the values prevents the penalty on the intercepts from biasing large values.
            present_values = column.numeric_values_or_nan[column.is_present]
            origin = present_values[0] if len(present_values) else 0
            self._targets = np.nan_to_num(column.numeric_values_or_nan - origin)
        else:
            self._targets = encode_one_hot(column.codes)

        self.row_draws, self._destination_draws = rng.random((2, row_count))
        # The code UNKNOWN, which is -1, indexes the extra last element.
        self.row_index_by_code = np.zeros(len(column.category_keys) + 1, np.int64)
        self.row_index_by_code[column.codes] = np.arange(row_count)

    def fit(self, weights: FloatArray) -> None:
        """Fit the coefficients with `weights`, on the rows in which the mediator has a value."""
        self._coefficients = solve_ridge_regression(
            self._design_matrix, self._targets, weights * self._column.is_present, self._penalties
        )

    def predict_counterfactual(
        self, columns: Mapping[str, EncodedColumn], group_index: int, row_indices: IntArray
    ) -> EncodedColumn:
        """Return the mediator for `row_indices` in the group `group_index`. A missing value stays missing.

        `columns` has the counterfactual values of the causes, for those rows only.
        """
        factual = self._column.select_rows(row_indices)
        cause_terms = self._build_cause_terms(columns, len(row_indices))
        counterfactual_design = self._build_design_matrix(cause_terms, np.full(len(row_indices), group_index))
        factual_fit = self._design_matrix[row_indices] @ self._coefficients
        counterfactual_fit = counterfactual_design @ self._coefficients
        if self.is_numeric:
            return replace(factual, numeric_values=factual.numeric_values_or_nan + counterfactual_fit - factual_fit)
        if not factual.is_present.any():
            return factual

        coupled_codes = _sample_maximal_coupling(
            factual.codes,
            old_probabilities=_normalize_probabilities(factual_fit),
            new_probabilities=_normalize_probabilities(counterfactual_fit),
            retention_draws=self.row_draws[row_indices],
            destination_draws=self._destination_draws[row_indices],
        )
        codes = np.where(factual.is_present, coupled_codes, factual.codes)
        if factual.numeric_values is None:
            return replace(factual, codes=codes)
        category_values = self._column.numeric_values_or_nan[self.row_index_by_code[codes]]
        return replace(factual, codes=codes, numeric_values=np.where(factual.is_present, category_values, np.nan))

    def _build_cause_terms(self, columns: Mapping[str, EncodedColumn], row_count: int) -> FloatArray:
        """Return the basis terms of the causes in `columns`, without the intercept."""
        return self._basis.build_design_matrix([columns[name] for name in self._cause_names], row_count)[:, 1:]

    def _build_design_matrix(self, cause_terms: FloatArray, group_indices: IntArray) -> FloatArray:
        """Return an intercept per group, the shared `cause_terms` and, unless too many, those terms per group."""
        group_indicators = (group_indices[:, np.newaxis] == np.arange(self._group_count)).astype(float)
        blocks = [group_indicators, cause_terms]
        if cause_terms.shape[1] * self._group_count <= _MAX_GROUP_SLOPES:
            blocks += [cause_terms * indicator[:, np.newaxis] for indicator in group_indicators.T]
        return np.hstack(blocks)


def _normalize_probabilities(fitted_indicators: FloatArray) -> FloatArray:
    """Turn each row of a linear fit, whose values can be negative, into positive probabilities that sum to 1."""
    positive_values = np.maximum(fitted_indicators, _MIN_PROBABILITY)
    return np.asarray(positive_values / positive_values.sum(axis=1, keepdims=True))


def _sample_maximal_coupling(
    codes: IntArray,
    *,
    old_probabilities: FloatArray,
    new_probabilities: FloatArray,
    retention_draws: FloatArray,
    destination_draws: FloatArray,
) -> IntArray:
    """Return codes that follow `new_probabilities` and differ from `codes` in as few rows as possible.

    The probabilities have shape (row_count, category_count), and the draws are uniform on [0, 1). A row moves only to
    a category whose probability increases.
    """
    row_indices = np.arange(len(codes))
    is_retained = retention_draws * old_probabilities[row_indices, codes] <= new_probabilities[row_indices, codes]
    cumulative_gains = np.maximum(new_probabilities - old_probabilities, 0).cumsum(axis=1)
    thresholds = destination_draws * cumulative_gains[:, -1]
    destination_codes = (cumulative_gains > thresholds[:, np.newaxis]).argmax(axis=1)
    return np.where(is_retained, codes, destination_codes)
