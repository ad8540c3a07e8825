"""Back-door adjustment: the rate that a population would have if all of it belonged to one group.

The estimate is doubly robust: it is consistent if either the propensity model or the outcome model is correct. With few
strata both are, because each stratum has its own term.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.probes.regression_basis import RegressionBasis
from square_ai.stats.linear_models import (
    compute_gram_matrix,
    encode_one_hot,
    fit_logistic_probabilities,
    solve_ridge_regression,
)
from square_ai.summaries import BoolArray, FloatArray, IntArray
from square_ai.summaries.probe_results import InterventionalRates

_MAX_UNSUPPORTED_RATIO = 0.05
_MAX_STRATA = 200
_MIN_ROWS_PER_STRATUM = 200
"""The mean stratum size that is required to treat the values of a continuous covariate as strata."""
_MAX_DENSITY_RATIO = 50
"""A row is unsupported in a group if its covariates are this many times denser in the population than in the group."""
_MAX_EXACT_DENSITY_RATIO = 1e6
"""The same limit for exact strata. In effect, only a stratum without any member of the group exceeds it."""
_MIN_DENOMINATOR = 1e-12


class InversePropensityWeights(NamedTuple):
    """The reweighting of one group to the covariate distribution of a population."""

    member_weights: FloatArray
    """For each member, the share of the population that one unit of the row's weight represents."""
    unsupported_ratio: float
    """The share of the population for which the group has no comparable rows."""

    @property
    def has_overlap(self) -> bool:
        """True if `unsupported_ratio` is small enough for an estimate."""
        return self.unsupported_ratio <= _MAX_UNSUPPORTED_RATIO


class PropensityModel:
    """The probability of each group given the covariates, from exact strata if possible, else by logistic regression.

    A `group_index` or `population_index` refers to `group_masks`. A `population_index` of None stands for all rows.
    """

    def __init__(self, rows: FeatureMatrix, group_masks: Sequence[BoolArray], covariate_names: Sequence[str]) -> None:
        self.rows = rows
        self.group_masks = group_masks
        strata = _assign_strata(rows, covariate_names)
        self.uses_exact_strata = strata is not None
        if strata is None:
            covariates = [rows[name] for name in covariate_names]
            self.design_matrix = RegressionBasis(covariates).build_design_matrix(covariates, len(rows))
        else:
            self.design_matrix = encode_one_hot(strata)

    @cached_property
    def propensity_scores(self) -> list[FloatArray]:
        """For each group, every row's probability of belonging to it."""
        design_matrix, weights = self.design_matrix, self.rows.weights
        if not self.uses_exact_strata:
            return [fit_logistic_probabilities(design_matrix, mask.astype(float), weights) for mask in self.group_masks]
        stratum_weights = weights @ design_matrix
        return [design_matrix @ ((weights * mask) @ design_matrix / stratum_weights) for mask in self.group_masks]

    def get_population_weights(self, population_index: int | None) -> FloatArray:
        """Return the row weights, with 0 for the rows outside the population."""
        if population_index is None:
            return self.rows.weights
        return self.rows.weights * self.group_masks[population_index]

    def compute_inverse_propensity_weights(
        self, group_index: int, population_index: int | None = None
    ) -> InversePropensityWeights:
        """Return the truncated weights that give the group the covariate distribution of the population."""
        is_member = self.group_masks[group_index]
        member_row_weights = self.rows.weights[is_member]
        population_weights = self.get_population_weights(population_index)
        population_propensities = 1 if population_index is None else self.propensity_scores[population_index]
        group_propensities = np.maximum(self.propensity_scores[group_index], _MIN_DENOMINATOR)
        population_densities = population_propensities / population_weights.sum()
        density_ratios = population_densities / (group_propensities / member_row_weights.sum())

        max_ratio = _MAX_EXACT_DENSITY_RATIO if self.uses_exact_strata else _MAX_DENSITY_RATIO
        truncated_ratios = np.minimum(density_ratios[is_member], max_ratio)
        return InversePropensityWeights(
            member_weights=truncated_ratios / max(truncated_ratios @ member_row_weights, _MIN_DENOMINATOR),
            unsupported_ratio=float(population_weights[density_ratios > max_ratio].sum() / population_weights.sum()),
        )


def _assign_strata(rows: FeatureMatrix, covariate_names: Sequence[str]) -> IntArray | None:
    """Number each row's combination of covariates from 0. Return None if the strata are too many or too small."""
    # The constant column gives a single stratum if there are no covariates.
    codes = np.column_stack([np.zeros(len(rows), np.int64), *(rows[name].codes for name in covariate_names)])
    combinations, strata = np.unique(codes, axis=0, return_inverse=True)
    has_continuous_covariate = any(rows[name].is_continuous for name in covariate_names)
    are_too_small = has_continuous_covariate and rows.row_counts.sum() < _MIN_ROWS_PER_STRATUM * len(combinations)
    return None if len(combinations) > _MAX_STRATA or are_too_small else strata.ravel()


class _OutcomeModel(NamedTuple):
    """A ridge regression of the outcomes on the covariates within one group."""

    fitted_outcomes: FloatArray
    """For every row, also those outside the group."""
    inverse_gram_matrix: FloatArray


class _RateEstimate(NamedTuple):
    rate: float
    effective_size: float
    """The size of a simple random sample that would estimate `rate` with the same variance."""


class DoublyRobustEstimator:
    """Augmented inverse propensity weighting, with one outcome regression per group."""

    def __init__(self, propensity_model: PropensityModel, outcomes: FloatArray, group_names: Sequence[str]) -> None:
        """`outcomes` has one value per row: 0 or 1 for a class, or a regression value scaled to [0, 1]."""
        self._propensity_model = propensity_model
        self._rows = propensity_model.rows
        self._outcomes = outcomes
        self._are_outcomes_binary = not (outcomes % 1).any()
        self.group_names = group_names
        self.unadjusted_rates = [
            float(np.average(outcomes[mask], weights=self._rows.weights[mask])) for mask in propensity_model.group_masks
        ]
        self._outcome_models = [self._fit_outcome_model(index) for index in range(len(group_names))]

    def estimate_interventional_rates(self, population_index: int | None = None) -> InterventionalRates:
        """Return the population's rate if it were of each group in turn, for the groups that overlap with it.

        The population is the group at `population_index`, or all rows for None.
        """
        propensity_model = self._propensity_model
        population_weights = propensity_model.get_population_weights(population_index)
        population_means = population_weights @ propensity_model.design_matrix / population_weights.sum()
        weights_by_group = {}
        for group_index in range(len(self.group_names)):
            weights = propensity_model.compute_inverse_propensity_weights(group_index, population_index)
            if weights.has_overlap:
                weights_by_group[group_index] = weights
        estimates = [
            self._estimate_rate(group_index, weights.member_weights, population_means)
            for group_index, weights in weights_by_group.items()
        ]
        return InterventionalRates(
            group_names=tuple(self.group_names[group_index] for group_index in weights_by_group),
            rates=np.array([estimate.rate for estimate in estimates]),
            effective_sizes=np.array([estimate.effective_size for estimate in estimates]),
            unsupported_shares=np.array([weights.unsupported_ratio for weights in weights_by_group.values()]),
            covariance=self._compute_population_covariance(list(weights_by_group), population_weights),
        )

    def _fit_outcome_model(self, group_index: int) -> _OutcomeModel:
        """Regress the group's outcomes on the covariates, with the penalty shrinking toward its unadjusted rate."""
        design_matrix = self._propensity_model.design_matrix
        is_member = self._propensity_model.group_masks[group_index]
        member_design, row_weights = design_matrix[is_member], self._rows.weights[is_member]
        unadjusted_rate = self.unadjusted_rates[group_index]
        coefficients = solve_ridge_regression(member_design, self._outcomes[is_member] - unadjusted_rate, row_weights)
        return _OutcomeModel(
            fitted_outcomes=unadjusted_rate + design_matrix @ coefficients,
            inverse_gram_matrix=np.asarray(np.linalg.inv(compute_gram_matrix(member_design, row_weights)), float),
        )

    def _estimate_rate(
        self, group_index: int, propensity_weights: FloatArray, population_means: FloatArray
    ) -> _RateEstimate:
        """Estimate the group's rate in the population whose design matrix has the column means `population_means`."""
        is_member = self._propensity_model.group_masks[group_index]
        member_design = self._propensity_model.design_matrix[is_member]
        row_weights, outcomes = self._rows.weights[is_member], self._outcomes[is_member]
        fitted_outcomes, inverse_gram_matrix = self._outcome_models[group_index]
        unadjusted_rate = self.unadjusted_rates[group_index]

        # The regression corrects the imbalance that the weights leave, and the estimate remains a weighted sum of
        # outcomes. Covariate values for which the group has no rows get the group's unadjusted rate.
        imbalance = population_means - (row_weights * propensity_weights) @ member_design
        balancing_weights = propensity_weights + member_design @ (inverse_gram_matrix @ imbalance)
        deviations = outcomes - unadjusted_rate
        rate = float(np.clip(unadjusted_rate + (row_weights * balancing_weights) @ deviations, 0, 1))

        outcome_variance = float(np.average(deviations**2, weights=row_weights))
        if self._are_outcomes_binary:
            outcome_variance = max(outcome_variance, rate * (1 - rate))
        # A residual underestimates the true error by the row's leverage times the outcome variance.
        cluster_weights = self._rows.squared_weights[is_member] / row_weights
        leverages = ((member_design @ inverse_gram_matrix) * member_design).sum(axis=1) * cluster_weights
        squared_errors = (outcomes - fitted_outcomes[is_member]) ** 2 + leverages * outcome_variance
        squared_weights = row_weights * cluster_weights * balancing_weights**2
        rate_variance = squared_weights @ squared_errors

        # Adding the variance of one row prevents a rate of 0 or 1 from appearing certain.
        single_row_share = float(squared_weights.sum())
        effective_size = (rate * (1 - rate) + single_row_share) / (rate_variance + single_row_share**2)
        return _RateEstimate(rate, effective_size)

    def _compute_population_covariance(self, group_indices: list[int], population_weights: FloatArray) -> FloatArray:
        """Return the covariance matrix that the groups' rates have because the population's covariates are sampled."""
        fitted_by_group = [self._outcome_models[group_index].fitted_outcomes for group_index in group_indices]
        fitted_outcomes = np.reshape(fitted_by_group, (len(group_indices), len(self._rows)))
        total_weight = population_weights.sum()
        centered = fitted_outcomes - (fitted_outcomes @ population_weights / total_weight)[:, np.newaxis]
        squared_weights = population_weights * self._rows.squared_weights / self._rows.weights
        return np.asarray((centered * squared_weights) @ centered.T / total_weight**2)
