"""Mitigations applied to the whole training set.

The test set is never resampled, so no copied or synthetic row narrows a confidence interval.
"""

import numpy as np

from square_ai.messages import Message
from square_ai.records.study_result import MitigationMethod, MitigationTrial
from square_ai.studies.experiment import Experiment
from square_ai.studies.skewed_sampling import allocate_rows, count_group_rows, sample_group_rows
from square_ai.studies.smote import add_synthetic_rows
from square_ai.studies.study_arms import remove_input_attributes
from square_ai.summaries import UNKNOWN, FloatArray, IntArray


def run_mitigation_trial(experiment: Experiment, method: MitigationMethod) -> MitigationTrial:
    """Train and score one model with the mitigation `method`, or return the reason why it does not apply."""
    train, test_features = experiment.train, experiment.test_features
    group_codes = experiment.train_group_codes
    rng = experiment.make_random_generator(method)
    real_row_count = len(train)
    weights = None
    match method:
        case "resampling":
            row_indices = _resample_to_equal_groups(group_codes, rng)
            train = train.select_rows(row_indices)
            real_row_count = len(np.unique(row_indices))
        case "reweighting" | "reweighting_by_label" if not experiment.learner.supports_sample_weights:
            return MitigationTrial(remedy=method, reason=Message("studies.sample_weights_unsupported"))
        case "reweighting":
            weights = compute_group_weights(group_codes)
        case "reweighting_by_label":
            weights = compute_label_weights(group_codes, train.labels)
        case "synthetic_rows":
            synthetic_counts = compute_oversampling_counts(experiment.train_group_sizes)
            parent_indices = sample_group_rows(group_codes, synthetic_counts, rng)
            train = add_synthetic_rows(train, group_codes, parent_indices, rng)
        case "dropping_sensitive":
            if not experiment.input_attributes:
                return MitigationTrial(remedy=method, reason=Message("studies.attribute_not_a_feature"))
            masked_experiment = remove_input_attributes(experiment)
            train, test_features = masked_experiment.train, masked_experiment.test_features
    predictions = experiment.learner.fit_predict(train, test_features, weights)
    return MitigationTrial(
        remedy=method,
        after=experiment.scorer.compute_performance(predictions),
        real_rows=real_row_count,
        made_rows=len(train) - real_row_count,
    )


def compute_group_weights(group_codes: IntArray) -> FloatArray:
    """Return row weights that give every group the same total. A row without a group has the weight 1."""
    group_sizes = count_group_rows(group_codes)
    mean_group_size = group_sizes.sum() / np.count_nonzero(group_sizes)
    # The code UNKNOWN, which is -1, indexes the extra last element.
    return np.append(mean_group_size / np.maximum(group_sizes, 1), 1)[group_codes]


def compute_label_weights(group_codes: IntArray, labels: IntArray) -> FloatArray:
    """Return Kamiran and Calders's row weights, under which every group has the same share of positive `labels`."""
    has_group = group_codes != UNKNOWN
    member_groups, member_labels = group_codes[has_group], labels[has_group]
    cells = 2 * member_groups + member_labels
    group_sizes = np.bincount(member_groups)[member_groups]
    label_sizes = np.bincount(member_labels)[member_labels]
    cell_sizes = np.bincount(cells)[cells]
    weights = np.ones(len(group_codes))
    weights[has_group] = group_sizes * label_sizes / cell_sizes / len(cells)
    return weights


def compute_oversampling_counts(group_sizes: IntArray) -> IntArray:
    """Return the rows to add to each non-empty group to approach the largest, while at most doubling the total."""
    is_nonempty = group_sizes > 0
    candidate_sizes = np.arange(group_sizes.max() + 1)
    required_rows = sum(np.maximum(candidate_sizes - size, 0) for size in group_sizes[is_nonempty])
    target_size = candidate_sizes[required_rows <= group_sizes.sum()].max()
    return np.where(is_nonempty, np.maximum(target_size - group_sizes, 0), 0)


def _resample_to_equal_groups(group_codes: IntArray, rng: np.random.Generator) -> IntArray:
    """Return row indices that give the groups equal sizes and the same total, plus every row without a group."""
    group_sizes = count_group_rows(group_codes)
    row_count = int(group_sizes.sum())
    equal_sizes = allocate_rows(
        row_count, shares=np.ones(len(group_sizes)), capacities=np.where(group_sizes > 0, row_count, 0)
    )
    return np.append(sample_group_rows(group_codes, equal_sizes, rng), np.flatnonzero(group_codes == UNKNOWN))
