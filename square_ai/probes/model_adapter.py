"""One interface to the user's model, which is any callable or scikit-learn estimator."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from square_ai.data import AnalysisContext
from square_ai.data.readers.input_limits import MAX_GROUPS
from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.probes.dataframe_conversion import build_feature_frame
from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.probes.model_invocation import ModelPredictionError, invoke_model, list_feature_names, validate_model
from square_ai.probes.prediction_encoding import PredictionEncoder
from square_ai.summaries import POSITIVE, UNKNOWN, BoolArray, FloatArray

if TYPE_CHECKING:
    import pandas as pd

_MAX_MISMATCH_RATIO = 0.01
_RECORDED_VALUE_TOLERANCE = 0.01
"""The rounding error allowed in a recorded regression output, in standard deviations of the model's outputs."""


class ModelAdapter:
    """Calls the model and encodes each prediction as a float: a class index, a regression value, or NaN for none."""

    feature_frame: "pd.DataFrame"
    """The unchanged features of the sampled rows."""
    baseline_predictions: FloatArray
    """The predictions for `feature_frame`."""
    assumptions: tuple[Message, ...] = ()
    """The result of comparing `baseline_predictions` with the recorded predictions, unless it is a warning."""
    mismatch_warning: Message | None = None
    """Why the model may not be the audited one."""

    def __init__(self, model: Any, context: AnalysisContext, rows: FeatureMatrix) -> None:
        """Apply `model` to `rows`. Raise `InputError` if it fails on them or its outputs do not fit the task."""
        validate_model(model)
        self._model = model
        self._settings = context.collection.settings
        self._task = context.summary_builder.grouped_counts.task
        self._encoder = PredictionEncoder(context)
        columns = {name: rows[name] for name in list_feature_names(model, self._settings.features)}
        source_frame = context.collection.request.frames.get(context.dataset_name)
        self.feature_frame = build_feature_frame(columns, context.dataset, source_frame)
        try:
            self._returns_scores = self._task.has_classes and self._are_scores(self._invoke_model(self.feature_frame))
            self.baseline_predictions = self.predict(self.feature_frame)
            repeated_predictions = self.predict(self.feature_frame)
        except ModelPredictionError as error:
            message = Message("probes_errors.model_failed", dataset=context.dataset_name, failure=error.failure)
            raise InputError(message) from None
        self._prediction_scale = self._task.compute_prediction_scale(self.baseline_predictions)

        unstable_ratio = self.detect_changes(self.baseline_predictions, repeated_predictions).mean()
        if unstable_ratio > _MAX_MISMATCH_RATIO:
            self.mismatch_warning = Message("probes.model_nondeterministic", changed_ratio=unstable_ratio)
        else:
            self._compare_with_recorded_predictions(rows)

    def predict(self, frame: "pd.DataFrame") -> FloatArray:
        """Return the encoded prediction for each row of `frame`, or raise `ModelPredictionError`."""
        outputs = self._invoke_model(frame)
        if self._task.has_classes and not self._returns_scores:
            return self._encode_classes(outputs)
        try:
            numbers = np.asarray(outputs, float)
        except (TypeError, ValueError):
            raise ModelPredictionError(Message("probes.failure_non_numeric_outputs")) from None
        predictions = numbers >= (self._settings.cutoff or 0) if self._returns_scores else numbers
        return np.where(np.isfinite(numbers), predictions, np.nan)

    def detect_changes(self, before: FloatArray, after: FloatArray, tolerance: float | None = None) -> BoolArray:
        """Return the mask of the predictions that differ, or are NaN in only one of `before` and `after`.

        `tolerance` applies in regression, in standard deviations of the predictions. It defaults to `change_tolerance`.
        """
        if tolerance is None:
            tolerance = self._settings.parameters.change_tolerance
        exceeds_tolerance = np.abs(after - before) > tolerance * self._prediction_scale
        return np.asarray(exceeds_tolerance | (np.isnan(after) != np.isnan(before)))

    def _invoke_model(self, frame: "pd.DataFrame") -> NDArray[Any]:
        """Return one raw output per row of `frame`. With a `cutoff`, an estimator gives the positive class's score."""
        return invoke_model(
            self._model,
            frame,
            prefers_scores=self._settings.cutoff is not None,
            is_positive_class=lambda name: self._encode_values([name]) == [POSITIVE],
        )

    def _encode_values(self, values: Iterable[Any]) -> list[int]:
        return self._encoder.encode_values([str(value) for value in values])

    def _encode_classes(self, outputs: NDArray[Any]) -> FloatArray:
        """Return the class index of each of `outputs`, and NaN for a missing one."""
        import pandas as pd

        value_indices, distinct_values = pd.factorize(outputs)
        if len(distinct_values) > MAX_GROUPS:
            raise ModelPredictionError(Message("probes.failure_too_many_classes"))
        # A missing output has the index -1, which selects the extra last element.
        return np.array([*self._encode_values(distinct_values), np.nan])[value_indices]

    def _are_scores(self, outputs: NDArray[Any]) -> bool:
        """Return whether a classifier's `outputs` are scores, not classes. Scores without `cutoff` raise an error."""
        import pandas as pd

        _, distinct_values = pd.factorize(outputs)
        if not len(distinct_values):
            raise ModelPredictionError(Message("probes.failure_only_missing_outputs"))
        if self._are_classes(distinct_values):
            return False
        if self._settings.cutoff is None:
            raise InputError(Message("probes_errors.outputs_not_classes"))
        return True

    def _are_classes(self, distinct_values: NDArray[Any]) -> bool:
        """Return whether `distinct_values` are classes. A multiclass model may add some that the data set has not."""
        is_binary, class_count = self._task.has_positive_class, self._encoder.class_count
        if len(distinct_values) > (2 if is_binary else MAX_GROUPS):
            return False
        is_known_class = [code < class_count for code in self._encode_values(distinct_values)]
        if all(is_known_class):
            return True
        has_fractions = distinct_values.dtype.kind == "f" and (distinct_values % 1).any()
        if is_binary or has_fractions:
            return False
        return any(is_known_class) or class_count == 0

    def _get_recorded_predictions(self, rows: FeatureMatrix) -> FloatArray:
        """Return the data set's predictions for `rows`, encoded as `predict` encodes them."""
        if self._task.has_classes and rows.prediction_codes is not None:
            return np.where(rows.prediction_codes == UNKNOWN, np.nan, rows.prediction_codes)
        if not self._task.has_classes and self._settings.prediction in rows.columns:
            return rows[self._settings.prediction].numeric_values_or_nan
        return np.full(len(rows), np.nan)

    def _compare_with_recorded_predictions(self, rows: FeatureMatrix) -> None:
        """Set `mismatch_warning` if the model does not reproduce the predictions in `rows`, or else `assumptions`."""
        recorded = self._get_recorded_predictions(rows)
        is_recorded = ~np.isnan(recorded)
        if not is_recorded.any():
            self.assumptions = (Message("probes.model_unverified"),)
            return
        is_mismatch = self.detect_changes(recorded, self.baseline_predictions, _RECORDED_VALUE_TOLERANCE)
        mismatch_ratio = float(is_mismatch[is_recorded].mean())
        if mismatch_ratio > _MAX_MISMATCH_RATIO:
            self.mismatch_warning = Message("probes.model_mismatch", match_ratio=1 - mismatch_ratio)
        else:
            self.assumptions = (Message("probes.model_verified", match_ratio=1 - mismatch_ratio),)
