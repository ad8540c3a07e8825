"""Isotonic regression of one variable on another, with cross-validated residuals and prediction intervals."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.stats import rankdata

from square_ai.stats.array_types import FloatArray

_FOLD_COUNT = 10
_NEIGHBOR_COUNT = 39
"""A new residual lies between the second lowest and the second highest of 39 others with a probability of 90%."""


@dataclass(frozen=True)
class IsotonicCurve:
    """A monotone piecewise-linear function through the points (`x`, `y`), where `x` is strictly increasing.

    It is the counterpart of a rank correlation, which implies an order but no particular shape.
    """

    x: FloatArray
    y: FloatArray

    @classmethod
    def fit(cls, x: FloatArray, y: FloatArray) -> Self:
        """Return the decreasing or the increasing least-squares fit, whichever has the smaller error."""
        distinct_x, x_indices, tie_counts = np.unique(x, return_inverse=True, return_counts=True)
        mean_y = np.bincount(x_indices, y) / tie_counts
        decreasing_fit = isotonic_regression(mean_y, weights=tie_counts, increasing=False).x
        increasing_fit = isotonic_regression(mean_y, weights=tie_counts, increasing=True).x
        best_fit = min(decreasing_fit, increasing_fit, key=lambda fit: float(tie_counts @ (fit - mean_y) ** 2))
        return cls(distinct_x, best_fit)

    def predict(self, x: FloatArray | float) -> FloatArray:
        """Interpolate linearly at `x`. Outside the fitted range the curve is constant."""
        return np.asarray(np.interp(x, self.x, self.y))

    @property
    def breakpoints(self) -> list[tuple[float, float]]:
        """The (x, y) points that define the curve: all but those in the interior of a constant segment."""
        is_step = np.diff(self.y, prepend=np.inf, append=np.inf) != 0
        is_breakpoint = is_step[:-1] | is_step[1:]
        return list(zip(self.x[is_breakpoint].tolist(), self.y[is_breakpoint].tolist(), strict=True))


class HoldoutResiduals(NamedTuple):
    """Each observation's residual from models that were fitted without its fold."""

    from_curve: FloatArray
    from_mean: FloatArray


class Prediction(NamedTuple):
    """A predicted value with the limits of its 90% prediction interval."""

    expected: float
    lower: float
    upper: float


def compute_holdout_residuals(x: FloatArray, y: FloatArray) -> HoldoutResiduals:
    """Return the 10-fold cross-validated residuals of `y`, from an isotonic curve on `x` and from the mean of `y`."""
    folds = np.arange(len(y)) % _FOLD_COUNT
    residuals = HoldoutResiduals(from_curve=np.empty(len(y)), from_mean=np.empty(len(y)))
    for fold in range(_FOLD_COUNT):
        is_holdout = folds == fold
        curve = IsotonicCurve.fit(x[~is_holdout], y[~is_holdout])
        residuals.from_curve[is_holdout] = y[is_holdout] - curve.predict(x[is_holdout])
        residuals.from_mean[is_holdout] = y[is_holdout] - y[~is_holdout].mean()
    return residuals


def predict_with_interval(x: FloatArray, y: FloatArray, new_x: float) -> Prediction | None:
    """Predict `y`, whose values lie in [0, 1], at `new_x`. Return None if `new_x` is outside the range of `x`."""
    if not x.min() <= new_x <= x.max():
        return None
    # The variance of `y` can depend on `x`, so only the residuals that are nearest in rank determine the interval.
    ranks = rankdata(np.append(x, new_x))
    neighbor_indices = np.argsort(np.abs(ranks[:-1] - ranks[-1]), kind="stable")[:_NEIGHBOR_COUNT]
    residuals = np.sort(compute_holdout_residuals(x, y).from_curve[neighbor_indices])
    if len(residuals) == _NEIGHBOR_COUNT:
        residuals = residuals[1:-1]
    expected = float(IsotonicCurve.fit(x, y).predict(new_x))
    lower = expected + min(float(residuals[0]), 0)
    upper = expected + max(float(residuals[-1]), 0)
    return Prediction(expected, lower=max(lower, 0), upper=min(upper, 1))
