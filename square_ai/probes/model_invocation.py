"""Calling the user's model, which is any callable or scikit-learn estimator."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.summaries import POSITIVE

if TYPE_CHECKING:
    import pandas as pd

_SCORING_METHODS = ("predict_proba", "decision_function")


class ModelPredictionError(Exception):
    """The model raised an exception or returned unusable outputs.

    `failure` is a clause that says which. It omits the message of the model's exception, which may quote a row.
    """

    def __init__(self, failure: Message) -> None:
        super().__init__(failure)
        self.failure = failure


def validate_model(model: Any) -> None:
    """Raise `InputError` unless `model` is a function or an estimator instance."""
    if isinstance(model, type) or not (hasattr(model, "predict") or callable(model)):
        raise InputError(Message("probes_errors.invalid_model"))


def list_feature_names(model: Any, declared_names: Sequence[str] | None) -> list[str]:
    """Return the estimator's training columns, in its order, unless `declared_names` are other names."""
    fitted_names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    return list(declared_names) if declared_names and set(declared_names) != set(fitted_names) else fitted_names


def invoke_model(
    model: Any, frame: "pd.DataFrame", *, prefers_scores: bool, is_positive_class: Callable[[str], bool]
) -> NDArray[Any]:
    """Return one raw output per row of `frame`, or raise `ModelPredictionError`.

    If `prefers_scores`, an estimator gives the score of the one of its `classes_` that `is_positive_class`.
    """
    method_names = (*_SCORING_METHODS, "predict") if prefers_scores else ("predict",)
    methods = (getattr(model, name) for name in method_names if hasattr(model, name))
    predict = next(methods, model)
    try:
        outputs = np.asarray(predict(frame.copy()))
    except Exception as error:
        failure = Message("probes.failure_exception", exception_type=type(error).__name__)
        raise ModelPredictionError(failure) from None
    if prefers_scores and outputs.shape == (len(frame), 2):
        is_positive = [is_positive_class(str(name)) for name in getattr(model, "classes_", ())]
        return outputs[:, is_positive.index(True) if any(is_positive) else POSITIVE]
    if outputs.shape not in ((len(frame),), (len(frame), 1)):
        raise ModelPredictionError(Message("probes.failure_output_shape", shape=outputs.shape))
    return outputs.ravel()
