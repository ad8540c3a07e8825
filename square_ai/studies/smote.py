"""SMOTE: synthetic rows that interpolate between a real row and a near neighbor of the same group and label."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from square_ai.studies.labeled_examples import LabeledExamples, list_categorical_columns
from square_ai.summaries import FloatArray, IntArray

_NEIGHBOR_COUNT = 5


def add_synthetic_rows(
    train: LabeledExamples, group_codes: IntArray, parent_indices: IntArray, rng: np.random.Generator
) -> LabeledExamples:
    """Return the rows of `train`, followed by one synthetic row for each of `parent_indices`.

    `group_codes` and the labels define the strata in which neighbors are sampled. A synthetic row copies its parent's
    label and its parent's element of `train.group_codes`.
    """
    categorical_names = list_categorical_columns(train.features)
    numeric_features = train.features.drop(columns=categorical_names)
    standardized = (numeric_features - numeric_features.mean()) / numeric_features.std()
    strata = 2 * group_codes + train.labels
    neighbor_indices = _sample_neighbors(standardized.fillna(0).to_numpy(float), strata, parent_indices, rng)

    parents = train.select_rows(parent_indices)
    neighbor_features = train.select_rows(neighbor_indices).features
    neighbor_weights = rng.random(len(parents))
    synthetic_features = parents.features.copy()
    for name in numeric_features.columns:
        synthetic_features[name] += (neighbor_weights * (neighbor_features[name] - parents.features[name])).fillna(0)
    for name in categorical_names:
        is_from_parent = rng.random(len(parents)) >= neighbor_weights
        synthetic_features[name] = parents.features[name].where(is_from_parent, neighbor_features[name])
    return LabeledExamples(
        features=pd.concat([train.features, synthetic_features], ignore_index=True),
        labels=np.concatenate([train.labels, parents.labels]),
        group_codes=np.concatenate([train.group_codes, parents.group_codes]),
    )


def _sample_neighbors(
    points: FloatArray, strata: IntArray, parent_indices: IntArray, rng: np.random.Generator
) -> IntArray:
    """Return for each of `parent_indices` a random one of its nearest `points` in the same stratum.

    A row that is alone in its stratum is paired with itself. If `points` has no columns, the whole stratum is sampled.
    """
    neighbor_indices = parent_indices.copy()
    parent_strata = strata[parent_indices]
    for stratum in np.unique(parent_strata):
        stratum_indices = np.flatnonzero(strata == stratum)
        is_in_stratum = parent_strata == stratum
        parent_count = int(is_in_stratum.sum())
        if not points.shape[1]:
            neighbor_indices[is_in_stratum] = rng.choice(stratum_indices, parent_count)
        elif len(stratum_indices) > 1:
            distinct_parents, query_indices = np.unique(parent_indices[is_in_stratum], return_inverse=True)
            # Rank 1 is the parent itself.
            ranks = np.arange(2, min(_NEIGHBOR_COUNT + 1, len(stratum_indices)) + 1)
            _, nearest = KDTree(points[stratum_indices]).query(points[distinct_parents], ranks)
            rank_indices = rng.integers(len(ranks), size=parent_count)
            neighbor_indices[is_in_stratum] = stratum_indices[nearest[query_indices, rank_indices]]
    return neighbor_indices
