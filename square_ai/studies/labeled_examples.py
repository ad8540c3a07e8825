"""Labeled rows in memory, in the form in which a study trains and tests models on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from square_ai.errors import InputError
from square_ai.messages import Message
from square_ai.probes.feature_matrix import EncodedColumn, FeatureMatrix
from square_ai.summaries import UNKNOWN, BoolArray, IntArray


@dataclass(frozen=True)
class LabeledExamples:
    features: pd.DataFrame
    """Float columns, and categorical ones whose categories are in descending order of frequency in training."""
    labels: IntArray
    """0 or 1 for each row."""
    group_codes: IntArray
    """Shape (row_count, attribute_count): each row's group in each sensitive attribute, or UNKNOWN."""

    def __len__(self) -> int:
        return len(self.labels)

    def select_rows(self, selection: BoolArray | IntArray) -> "LabeledExamples":
        """Return the rows in `selection`, a mask or indices, which may repeat."""
        features = self.features.iloc[selection].reset_index(drop=True)
        return LabeledExamples(features, self.labels[selection], self.group_codes[selection])


def list_categorical_columns(features: pd.DataFrame) -> list[str]:
    return list(features.select_dtypes("category"))  # type: ignore[arg-type]


def build_feature_frames(
    train: FeatureMatrix, test: FeatureMatrix, feature_names: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training frame and the test frame of `feature_names`, with the same dtypes and categories."""
    train_columns: dict[str, pd.Series[float]] = {}
    test_columns: dict[str, pd.Series[float]] = {}
    for name in feature_names:
        if _is_categorical(name, train[name], test[name]):
            train_columns[name], test_columns[name] = _build_categoricals(train[name], test[name])
        else:
            train_columns[name] = pd.Series(train[name].numeric_values_or_nan)
            test_columns[name] = pd.Series(test[name].numeric_values_or_nan)
    return pd.DataFrame(train_columns), pd.DataFrame(test_columns)


def _is_categorical(name: str, train: EncodedColumn, test: EncodedColumn) -> bool:
    """Return whether the feature `name` has categorical values. Raise `InputError` if it also has numeric ones."""
    nonempty_columns = [column for column in (train, test) if column.is_present.any()]
    has_categories = any(column.numeric_values is None for column in nonempty_columns)
    has_numbers = any(column.numeric_values is not None for column in nonempty_columns)
    if has_categories and has_numbers:
        raise InputError(Message("studies_errors.feature_type_mismatch", feature=name))
    return has_categories


def _build_categoricals(train: EncodedColumn, test: EncodedColumn) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Return both columns with shared categories: the training ones by descending frequency, then any others."""
    category_sizes = np.bincount(train.codes[train.is_present], minlength=len(train.category_keys))
    training_keys = [train.category_keys[code] for code in np.argsort(-category_sizes, kind="stable")]
    keys = list(dict.fromkeys([*training_keys, *test.category_keys]))
    code_by_key = {key: code for code, key in enumerate(keys)}

    display_name_by_key = _find_display_names(test) | _find_display_names(train)
    display_names = [display_name_by_key.get(key, key) for key in keys]
    # Two keys can have the same display name only if the two data sets are read with different settings.
    categories = pd.Index(display_names if len(set(display_names)) == len(keys) else keys)
    return (
        pd.Series(pd.Categorical.from_codes(train.map_codes(code_by_key), categories)),
        pd.Series(pd.Categorical.from_codes(test.map_codes(code_by_key), categories)),
    )


def _find_display_names(column: EncodedColumn) -> dict[str, str]:
    """Return each lowercase category key in the letter case of its first row, which a user's pipeline may expect."""
    codes, first_row_indices = np.unique(column.codes, return_index=True)
    display_names = {}
    for code, raw_value in zip(codes, column.raw_values[first_row_indices], strict=True):
        if code != UNKNOWN:
            key, text = column.category_keys[code], str(raw_value).strip()
            display_names[key] = text if text.casefold() == key else key
    return display_names
