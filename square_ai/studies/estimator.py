"""The classifier that a study trains from scratch on each training set."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.validation import has_fit_parameter

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.studies.labeled_examples import LabeledExamples, list_categorical_columns
from square_ai.summaries import NEGATIVE, POSITIVE, FloatArray, IntArray

_MAX_CATEGORIES = 50


class TrainingError(InputError):
    """Training or prediction failed. The message of the model's exception is omitted, because it may quote a row."""


@dataclass(frozen=True)
class Learner:
    """A recipe for training a classifier reproducibly."""

    estimator: Any
    """The user's estimator, which is only ever cloned, or None for the default."""
    seed: int
    encodes_features: bool = False
    """True if the user's estimator receives one-hot encoded, imputed and standardized features."""

    @property
    def title(self) -> Message:
        if self.estimator is None:
            return Message("studies.default_model", class_name=HistGradientBoostingClassifier.__name__)
        class_name = type(_get_final_step(self.estimator).estimator).__name__
        if self.encodes_features:
            return Message("studies.model_on_encoded_features", class_name=class_name)
        return Message.from_text(class_name)

    @property
    def supports_sample_weights(self) -> bool:
        return self.estimator is None or has_fit_parameter(_get_final_step(self.estimator).estimator, "sample_weight")

    def fit_predict(
        self, train: LabeledExamples, test_features: pd.DataFrame, weights: FloatArray | None = None
    ) -> IntArray:
        """Train a new classifier on `train`, and return 0 or 1 for each test row. Raise `TrainingError` on failure."""
        if train.labels.min() == train.labels.max():
            return np.full(len(test_features), train.labels[0])
        # Many estimators reject a feature without any value, which a small draw can have.
        numeric_features = train.features.select_dtypes(float)
        empty_names = [name for name, values in numeric_features.items() if values.isna().all()]
        train_features = train.features.fillna(dict.fromkeys(empty_names, 0.0))

        estimator = self._create_estimator(train_features)
        convert_features = _to_ordinal_matrix if self.estimator is None else _decode_categoricals
        weight_parameter = f"{_get_final_step(estimator).parameter_prefix}sample_weight"
        fit_arguments = {} if weights is None else {weight_parameter: weights}
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator.fit(convert_features(train_features), train.labels, **fit_arguments)
                predictions = np.ravel(estimator.predict(convert_features(test_features)))
        except Exception as error:
            raise TrainingError(
                Message("studies_errors.training_failed", exception_type=type(error).__name__, row_count=len(train))
            ) from None
        if len(predictions) != len(test_features) or not np.isin(predictions, (NEGATIVE, POSITIVE)).all():
            raise TrainingError(Message("studies_errors.predictions_not_binary"))
        return predictions.astype(np.int64)

    def _create_estimator(self, features: pd.DataFrame) -> Any:
        """Return a new, seeded estimator for the columns of `features`."""
        categorical_names = list_categorical_columns(features)
        if self.estimator is None:
            return HistGradientBoostingClassifier(
                max_iter=50,
                learning_rate=0.15,
                max_leaf_nodes=12,
                min_samples_leaf=10,
                early_stopping=False,
                categorical_features=features.columns.isin(categorical_names),
                random_state=self.seed,
            )
        estimator = _create_seeded_clone(self.estimator, self.seed)
        if not self.encodes_features:
            return estimator
        one_hot_encoder = OneHotEncoder(handle_unknown="ignore", max_categories=_MAX_CATEGORIES, sparse_output=False)
        encoder = make_column_transformer(
            (one_hot_encoder, categorical_names),
            remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
        )
        return Pipeline([("encoder", encoder), ("model", estimator)])


def make_learner(model: Any, seed: int) -> Learner:
    """Return the learner for `model`: None, an estimator, or a class or function that returns an estimator."""
    if model is None:
        return Learner(None, seed)
    is_factory = isinstance(model, type) or (callable(model) and not hasattr(model, "fit"))
    try:
        estimator = model() if is_factory else model
    except Exception as error:
        raise InputError(Message("studies_errors.model_factory_failed", exception_type=type(error).__name__)) from None
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError(Message("studies_errors.model_not_an_estimator"))
    return Learner(estimator, seed)


def run_initial_fit(learner: Learner, train: LabeledExamples, test_features: pd.DataFrame) -> tuple[Learner, IntArray]:
    """Return the learner to use from now on, and its test predictions after training on all of `train`.

    If `learner` fails on the features as they are, the returned one encodes them.
    """
    try:
        return learner, learner.fit_predict(train, test_features)
    except TrainingError:
        encoding_learner = replace(learner, encodes_features=True)
        return encoding_learner, encoding_learner.fit_predict(train, test_features)


class _FinalStep(NamedTuple):
    estimator: Any
    parameter_prefix: str
    """The prefix, such as "model__", that routes an argument of the outermost `fit` to `estimator`."""


def _get_final_step(estimator: Any) -> _FinalStep:
    """Return the last step of a possibly nested pipeline, or `estimator` itself if it is not a pipeline."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        step_name, estimator = estimator.steps[-1]
        prefix += f"{step_name}__"
    return _FinalStep(estimator, prefix)


def _create_seeded_clone(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy of `estimator` in which every `random_state` that was None is `seed`."""
    copy = clone(estimator, safe=False)
    parameters = copy.get_params() if hasattr(copy, "get_params") else {}
    for name, value in parameters.items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            copy.set_params(**{name: seed})
    return copy


def _to_ordinal_matrix(features: pd.DataFrame) -> FloatArray:
    """Return `features` as floats, with categories as codes: 0 for a missing one, and the rarest ones pooled."""
    codes = {
        name: features[name].cat.codes.clip(upper=_MAX_CATEGORIES) + 1 for name in list_categorical_columns(features)
    }
    return np.column_stack([codes.get(name, features[name]) for name in features.columns]).astype(float)


def _decode_categoricals(features: pd.DataFrame) -> pd.DataFrame:
    """Return `features` with its categorical columns as strings, which is how pandas reads them from a file."""
    return features.astype({name: features[name].cat.categories.dtype for name in list_categorical_columns(features)})
