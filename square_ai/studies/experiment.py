"""Everything that a worker process needs to train and test models for one attribute, or for their intersection."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from square_ai.records.study_result import TrainingDraw, select_input_attributes
from square_ai.settings import Settings
from square_ai.studies.estimator import Learner
from square_ai.studies.labeled_examples import LabeledExamples
from square_ai.studies.skewed_sampling import count_group_rows, draw_skewed_sizes, sample_group_rows
from square_ai.studies.study_dataset import StudyDataset
from square_ai.studies.study_measures import compute_balance_indices
from square_ai.studies.test_set_scorer import TestSetScorer
from square_ai.summaries import NEGATIVE, POSITIVE, UNKNOWN, Distribution, IntArray

MIN_ROWS_PER_LABEL = 10
"""A group with fewer test rows of a label has such noisy rates that it would determine the gap in every draw."""


@dataclass(frozen=True)
class Experiment:
    source_distribution: Distribution
    """The group sizes in the whole data set that the training rows come from."""
    learner: Learner
    train: LabeledExamples
    train_group_codes: IntArray
    """Each training row's group, numbered consecutively from 0; UNKNOWN if an attribute is missing."""
    test_features: pd.DataFrame
    scorer: TestSetScorer
    input_attributes: tuple[str, ...]
    """Those of `attributes` that the model receives as features."""

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.source_distribution.attributes

    @property
    def train_group_sizes(self) -> IntArray:
        return count_group_rows(self.train_group_codes)

    def make_random_generator(self, stream_key: str) -> np.random.Generator:
        """Return a generator for `stream_key` alone, so that no result depends on how work is split among processes."""
        return np.random.default_rng([self.learner.seed, *" ".join([*self.attributes, stream_key]).encode()])

    def run_draw(self, row_count: int, skew: float) -> TrainingDraw:
        """Sample `row_count` training rows with a `skew` from 0 to 1, train a model on them, and score it."""
        rng = self.make_random_generator(f"draw {skew:.9f}")
        group_sizes = draw_skewed_sizes(self.train_group_sizes, row_count, skew, rng)
        row_indices = sample_group_rows(self.train_group_codes, group_sizes, rng)
        predictions = self.learner.fit_predict(self.train.select_rows(row_indices), self.test_features)
        return TrainingDraw(
            indices=compute_balance_indices(self.source_distribution, self.scorer.parameters, group_sizes),
            gaps=self.scorer.compute_gaps(predictions),
            accuracy=self.scorer.compute_accuracy(predictions),
        )


def build_experiment(
    attributes: tuple[str, ...], dataset: StudyDataset, learner: Learner, settings: Settings
) -> Experiment:
    """Return the experiment on the groups that `attributes` form. Its gaps omit exempt and small test groups."""
    attribute_indices = [settings.sensitive.index(attribute) for attribute in attributes]
    non_exempt_codes = np.where(dataset.is_exempt, UNKNOWN, dataset.test.group_codes)
    test_group_codes = _encode_combinations(non_exempt_codes[:, attribute_indices])
    compared_group_codes = _exclude_small_groups(test_group_codes, dataset.test.labels, get_min_label_rows(settings))
    return Experiment(
        source_distribution=dataset.source_distributions[attributes],
        learner=learner,
        train=dataset.train,
        train_group_codes=_encode_combinations(dataset.train.group_codes[:, attribute_indices]),
        test_features=dataset.test.features,
        scorer=TestSetScorer(dataset.test.labels, compared_group_codes, settings.parameters),
        input_attributes=select_input_attributes(attributes, list(dataset.train.features.columns)),
    )


def get_min_label_rows(settings: Settings) -> int:
    """Return the number of test rows of each label that a group needs in order to be compared."""
    return max(MIN_ROWS_PER_LABEL, settings.min_group)


def _exclude_small_groups(group_codes: IntArray, labels: IntArray, min_label_rows: int) -> IntArray:
    """Renumber `group_codes`, with UNKNOWN for the groups that have under `min_label_rows` rows of either label."""
    has_group = group_codes != UNKNOWN
    group_count = group_codes.max() + 1
    negative_counts = np.bincount(group_codes[has_group & (labels == NEGATIVE)], minlength=group_count)
    positive_counts = np.bincount(group_codes[has_group & (labels == POSITIVE)], minlength=group_count)
    large_groups = np.flatnonzero(np.minimum(negative_counts, positive_counts) >= min_label_rows)
    return np.where(np.isin(group_codes, large_groups), np.searchsorted(large_groups, group_codes), UNKNOWN)


def _encode_combinations(codes: IntArray) -> IntArray:
    """Number the distinct rows of the matrix `codes` from 0. A row that contains UNKNOWN gets UNKNOWN."""
    is_complete = (codes != UNKNOWN).all(axis=1)
    combination_codes = np.full(len(codes), UNKNOWN)
    _, combination_codes[is_complete] = np.unique(codes[is_complete], axis=0, return_inverse=True)
    return combination_codes
