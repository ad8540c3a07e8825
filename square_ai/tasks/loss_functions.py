"""Per-row errors of predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Renderers import this package and do not need NumPy, so it is imported only inside functions.
FloatArray: TypeAlias = "NDArray[np.float64]"


@dataclass(frozen=True)
class LossFunction:
    """A per-row error. Labels and predictions are class indices or numbers, with NaN for a missing value."""

    compute_losses: Callable[[FloatArray, FloatArray], FloatArray]
    """Takes labels and predictions, which broadcast. The loss is NaN where it is undefined."""
    upper_bound: float | None
    """The largest possible loss; None if there is no limit."""


def compute_zero_one_losses(labels: FloatArray, predictions: FloatArray) -> FloatArray:
    """Return 1 where `predictions` is missing or differs from `labels`, else 0; NaN where the label is missing."""
    import numpy as np

    return np.where(np.isnan(labels), np.nan, predictions != labels)


def compute_absolute_losses(labels: FloatArray, predictions: FloatArray) -> FloatArray:
    """Return the absolute difference of `predictions` and `labels`; NaN where either is missing."""
    return abs(predictions - labels)


ZERO_ONE_LOSS = LossFunction(compute_zero_one_losses, upper_bound=1.0)
ABSOLUTE_LOSS = LossFunction(compute_absolute_losses, upper_bound=None)
