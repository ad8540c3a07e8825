"""Ridge and logistic regression on dense design matrices, and the encoding of categories for them."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from square_ai.stats.array_types import FloatArray, IntArray

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

MAX_CATEGORY_LEVELS = 50
MIN_RIDGE_PENALTY = 1e-4
"""Just large enough to make a system with identical columns solvable."""
_LOGISTIC_RIDGE_PENALTY = 0.01
_NEWTON_DECREMENT_TOLERANCE = 1e-3
"""Stored results are recomputed to nine digits, so changing this changes the definition of the causal measures."""
_TRUST_RADIUS = 1e6
"""So large that the solver takes full Newton steps for as long as they reduce the loss."""


def encode_by_frequency(codes: IntArray) -> IntArray:
    """Renumber `codes` from 0 by descending frequency, pooling the rarest into level `MAX_CATEGORY_LEVELS - 1`."""
    _, value_indices, value_counts = np.unique(codes, return_inverse=True, return_counts=True)
    frequency_ranks = np.argsort(np.argsort(-value_counts, kind="stable"))
    return frequency_ranks[value_indices].clip(max=MAX_CATEGORY_LEVELS - 1)


def encode_one_hot(codes: IntArray) -> FloatArray:
    """Return an indicator column for each code from 0 to `codes.max()`. A negative code gives a row of zeros."""
    return np.asarray(codes[:, np.newaxis] == np.arange(codes.max(initial=0) + 1), float)


def compute_gram_matrix(
    design_matrix: FloatArray, weights: FloatArray | None = None, penalty: float | FloatArray = MIN_RIDGE_PENALTY
) -> FloatArray:
    """Return XᵀWX with the ridge `penalty` added to its diagonal.

    `weights` has one value per row. `penalty` is a scalar or has one value per column.
    """
    weighted_matrix = design_matrix if weights is None else design_matrix * weights[:, np.newaxis]
    gram_matrix = weighted_matrix.T @ design_matrix
    # The relative term prevents rounding from absorbing the penalty when the entries are large.
    diagonal = penalty + 1e-12 * gram_matrix.max(initial=0)
    return np.asarray(gram_matrix + diagonal * np.eye(design_matrix.shape[1]))


def solve_ridge_regression(
    design_matrix: FloatArray,
    targets: FloatArray,
    weights: FloatArray | None = None,
    penalty: float | FloatArray = MIN_RIDGE_PENALTY,
) -> FloatArray:
    """Return the coefficients of a weighted ridge regression, with one column per column of a 2-D `targets`."""
    weighted_transpose = design_matrix.T if weights is None else design_matrix.T * weights
    gram_matrix = compute_gram_matrix(design_matrix, weights, penalty)
    return np.asarray(np.linalg.solve(gram_matrix, weighted_transpose @ targets), float)


def fit_logistic_probabilities(design_matrix: FloatArray, events: FloatArray, weights: FloatArray) -> FloatArray:
    """Return each row's fitted probability under a weighted logistic regression of `events`, which are 0 or 1."""
    # The import takes longer than most fits, and only an adjustment without exact strata needs it.
    from scipy.optimize import minimize

    def compute_loss(coefficients: FloatArray) -> float:
        logits = design_matrix @ coefficients
        negative_log_likelihood = weights @ (np.logaddexp(0, logits) - events * logits)
        return float(negative_log_likelihood + _LOGISTIC_RIDGE_PENALTY / 2 * coefficients @ coefficients)

    def compute_gradient(coefficients: FloatArray) -> FloatArray:
        residuals = expit(design_matrix @ coefficients) - events
        return np.asarray(design_matrix.T @ (weights * residuals) + _LOGISTIC_RIDGE_PENALTY * coefficients)

    def compute_hessian(coefficients: FloatArray) -> FloatArray:
        probabilities = expit(design_matrix @ coefficients)
        variance_weights = weights * probabilities * (1 - probabilities)
        return compute_gram_matrix(design_matrix, variance_weights, _LOGISTIC_RIDGE_PENALTY)

    def stop_if_converged(intermediate_result: "OptimizeResult") -> None:
        """Test the Newton decrement, which unlike SciPy's gradient norm does not depend on the columns' scales."""
        gradient, hessian = compute_gradient(intermediate_result.x), compute_hessian(intermediate_result.x)
        if gradient @ np.linalg.solve(hessian, gradient) < _NEWTON_DECREMENT_TOLERANCE:
            raise StopIteration

    solution = minimize(
        compute_loss,
        x0=np.zeros(design_matrix.shape[1]),
        method="dogleg",
        jac=compute_gradient,
        hess=compute_hessian,
        callback=stop_if_converged,
        options={"initial_trust_radius": _TRUST_RADIUS, "max_trust_radius": 2 * _TRUST_RADIUS, "eta": 0},
    )
    return np.asarray(expit(design_matrix @ solution.x))
