"""No published count or curve reveals the outcomes of a group below `min_group`, which is 5 by default."""

import numpy as np
import pandas as pd
import pytest
from support.audit_builders import audit_table, get_measurement, make_confusion_table

from square_ai.disclosure.cell_suppression import compute_cell_suppression
from square_ai.summaries import UNKNOWN, GroupedCounts
from square_ai.summaries.groupings import build_attribute_groupings
from square_ai.tasks import TASKS_BY_NAME

PARITY = "fairness.statistical_parity"
MIN_GROUP_SIZE = 5
LARGE_GROUPS = {"a": (40, 10, 10, 40), "b": (40, 10, 10, 40)}


def test_single_small_group_is_listed_with_size_and_excluded_from_outcomes():
    def audit_with_small_group(confusion_counts):
        table = make_confusion_table(a=(40, 10, 10, 40), b=(30, 20, 20, 30), c=confusion_counts)
        scores = table.index % 7 / 10 + 0.2
        return audit_table(table.assign(s=scores), score="s", only=["fairness", "correctness", "balance", "diversity"])

    evaluation = audit_with_small_group((3, 0, 0, 0))
    group = get_measurement(evaluation, PARITY, ["g"], "max_min").groups[-1]
    assert (group.group, group.n, group.rates, group.withheld) == (("c",), 3, (), "small")
    assert evaluation.inputs[0].set_aside == 3
    assert get_measurement(evaluation, "correctness.accuracy").value == 140 / 200
    assert audit_with_small_group((0, 1, 0, 2)).to_json() == evaluation.to_json()


def test_small_groups_that_together_reach_minimum_size_stay_in_totals():
    evaluation = audit_table(make_confusion_table(**LARGE_GROUPS, c=(3, 0, 0, 0), d=(0, 0, 0, 4)))
    assert evaluation.inputs[0].set_aside == 0
    assert get_measurement(evaluation, "correctness.accuracy").denominator == 207
    assert get_measurement(evaluation, PARITY, ["g"], "max_min").value == 0


def test_rows_exposed_by_two_overlapping_attributes_are_excluded():
    table = make_confusion_table(**LARGE_GROUPS)
    table["h"] = table.g.mask(table.index < 2, "b")
    assert audit_table(table, sensitive=["g", "h"]).inputs[0].set_aside == 2


def test_small_group_is_excluded_when_unknown_group_has_no_labels():
    unlabeled_rows = pd.DataFrame({"r": [1] * 5})
    table = pd.concat([make_confusion_table(**LARGE_GROUPS, c=(0, 0, 1, 0)), unlabeled_rows])
    assert get_measurement(audit_table(table), "correctness.accuracy").denominator == 200


def get_gain_curve_row_counts(evaluation, total_row_count):
    """Return the number of rows predicted positive at each published point of the gain curve."""
    (curve,) = (curve for curve in get_measurement(evaluation, "correctness.roc_auc").curves if curve.name == "gain")
    return np.array([round(total_row_count * selection_rate) for selection_rate, _ in curve.points])


def test_curve_points_are_at_least_minimum_size_apart():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"s": rng.random(42), "y": rng.integers(0, 2, 42)})
    evaluation = audit_table(table, score="s", prediction=None, sensitive=[])
    assert np.diff(get_gain_curve_row_counts(evaluation, 42)).min() >= MIN_GROUP_SIZE


def test_curve_points_are_at_least_minimum_size_from_decision_threshold():
    table = pd.DataFrame({"s": np.arange(250) / 250, "y": np.arange(250) % 2})
    evaluation = audit_table(table, score="s", cutoff=52 / 250, prediction=None, sensitive=[])
    predicted_positive_count = 250 - 52
    assert np.abs(get_gain_curve_row_counts(evaluation, 250) - predicted_positive_count).min() >= MIN_GROUP_SIZE


def make_sparse_counts(seed):
    """Return skewed counts over 2 to 4 attributes with 2 to 4 levels, and up to two entries with unknown levels."""
    rng = np.random.default_rng(seed)
    level_counts = rng.integers(2, 5, rng.integers(2, 5))
    attribute_count = len(level_counts)
    complete_codes = np.indices(level_counts).reshape(attribute_count, -1).T
    incomplete_codes = np.where(rng.random((seed % 3, attribute_count)) < 0.5, UNKNOWN, 0)
    group_codes = np.vstack([complete_codes, incomplete_codes])
    return GroupedCounts(
        attributes=tuple("pqrs"[:attribute_count]),
        levels=tuple(tuple("abcd"[:level_count]) for level_count in level_counts),
        classes=(),
        task=TASKS_BY_NAME["binary"],
        group_codes=group_codes,
        label_codes=None,
        prediction_codes=None,
        row_counts=rng.lognormal(2, 1.5, len(group_codes)).astype(int),
    )


def is_any_in_span(vectors, spanning_vectors):
    rank = np.linalg.matrix_rank(np.array(spanning_vectors, float))
    return any(np.linalg.matrix_rank(np.array([*spanning_vectors, vector], float)) == rank for vector in vectors)


@pytest.mark.parametrize("seed", range(40))
def test_suppression_of_random_sparse_counts_is_sufficient_and_minimal(seed):
    counts = make_sparse_counts(seed)
    groupings = build_attribute_groupings(counts)
    suppression = compute_cell_suppression(groupings, counts.row_counts, counts.row_counts, MIN_GROUP_SIZE)

    is_retained = suppression.retained_row_counts > 0
    total_vector = np.ones(is_retained.sum())
    published_vectors, small_vectors, secondary_vectors = [total_vector], [], []
    for grouping, publishable_mask in zip(groupings, suppression.publishable_masks, strict=True):
        for group_index, size in enumerate(grouping.sum_row_counts(suppression.retained_row_counts)):
            vector = grouping.entry_group_indices[is_retained] == group_index
            if publishable_mask[group_index]:
                assert size >= MIN_GROUP_SIZE
                published_vectors.append(vector)
            elif size >= MIN_GROUP_SIZE:
                assert len(grouping.attributes) > 1
                secondary_vectors.append(vector)
            elif size > 0:
                small_vectors.append(vector)

    assert not is_any_in_span(small_vectors, published_vectors)
    assert all(is_any_in_span(small_vectors, [*published_vectors, vector]) for vector in secondary_vectors)
