"""The regressions, compared with scikit-learn's."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from square_ai.stats.linear_models import fit_logistic_probabilities, solve_ridge_regression

ROW_COUNT = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def design_matrix(rng):
    return np.column_stack([np.ones(ROW_COUNT), rng.normal(size=ROW_COUNT), rng.lognormal(size=ROW_COUNT)])


def test_weighted_ridge_coefficients_match_scikit_learn(rng, design_matrix):
    targets, weights = rng.normal(design_matrix.sum(axis=1)), rng.gamma(2, size=ROW_COUNT)
    expected = Ridge(alpha=5, fit_intercept=False).fit(design_matrix, targets, weights).coef_
    assert solve_ridge_regression(design_matrix, targets, weights, penalty=5) == pytest.approx(expected)


@pytest.mark.parametrize("slope", [0, 1, 10])
def test_weighted_logistic_probabilities_match_scikit_learn(rng, design_matrix, slope):
    events = (rng.random(ROW_COUNT) < expit(slope * design_matrix @ [-1, 1, 1])).astype(float)
    weights = rng.gamma(2, size=ROW_COUNT)
    reference = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    expected = reference.fit(design_matrix, events, weights).predict_proba(design_matrix)[:, 1]
    assert fit_logistic_probabilities(design_matrix, events, weights) == pytest.approx(expected, abs=2e-3)
