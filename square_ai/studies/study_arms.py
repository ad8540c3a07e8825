"""The two arms of a study: the model has the studied attributes as inputs, or it does not.

The arm can decide the sign of the correlation between balance and a gap, so every attribute is studied in both.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from square_ai.records.study_result import select_input_attributes
from square_ai.studies.experiment import Experiment
from square_ai.studies.study_dataset import StudyDataset
from square_ai.summaries import UNKNOWN


def build_alternate_experiment(experiment: Experiment, dataset: StudyDataset) -> Experiment:
    """Return `experiment` without its attributes as inputs if any of them is one, and else with all of them."""
    if experiment.input_attributes:
        return remove_input_attributes(experiment)
    train_features, test_features = experiment.train.features.copy(), experiment.test_features.copy()
    for attribute in experiment.attributes:
        train_features[attribute], test_features[attribute] = _build_group_columns(dataset, attribute)
    return replace(
        experiment,
        train=replace(experiment.train, features=train_features),
        test_features=test_features,
        input_attributes=experiment.attributes,
    )


def remove_input_attributes(experiment: Experiment) -> Experiment:
    """Return `experiment` with constants in the feature columns of its attributes.

    A constant column is as uninformative as a dropped one, and a pipeline that refers to it by name still runs.
    """
    train_features = experiment.train.features
    column_names = select_input_attributes(list(train_features.columns), experiment.attributes)
    return replace(
        experiment,
        train=replace(experiment.train, features=_replace_with_constants(train_features, column_names, train_features)),
        test_features=_replace_with_constants(experiment.test_features, column_names, train_features),
        input_attributes=(),
    )


def _replace_with_constants(features: pd.DataFrame, names: Sequence[str], train_features: pd.DataFrame) -> pd.DataFrame:
    """Return `features` with each of the columns `names` set to its lowest value in `train_features`."""
    masked_features = features.copy()
    for name in names:
        masked_features[name] = train_features[name].sort_values().iloc[np.zeros(len(features), int)].array
    return masked_features


def _build_group_columns(dataset: StudyDataset, attribute: str) -> list["pd.Categorical[str]"]:
    """Return the training and the test rows' groups of `attribute`, with categories by descending training size."""
    levels = dataset.group_names[attribute]
    attribute_index = list(dataset.group_names).index(attribute)
    train_codes, test_codes = (examples.group_codes[:, attribute_index] for examples in (dataset.train, dataset.test))
    group_sizes = np.bincount(train_codes[train_codes != UNKNOWN], minlength=len(levels))
    sorted_levels = [levels[code] for code in np.argsort(-group_sizes, kind="stable")]
    return [
        pd.Categorical.from_codes(codes, pd.Index(levels)).reorder_categories(sorted_levels)
        for codes in (train_codes, test_codes)
    ]
