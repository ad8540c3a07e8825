"""Selecting a study's training rows and test rows."""

import numpy as np

from square_ai.probes.feature_matrix import FeatureMatrix
from square_ai.summaries import UNKNOWN, BoolArray, IntArray

_MAX_TEST_ROWS = 30_000
_TEST_RATIO = 0.3
_MAX_SMALL_CELL_RATIO = 0.05


def split_rows(
    train_source: FeatureMatrix, test_source: FeatureMatrix, id_column: str | None
) -> tuple[FeatureMatrix, FeatureMatrix]:
    """Return the training rows and the test rows. If both sources are the same object, its rows are partitioned.

    The test set has one row per ID, and no training row has a tested ID. The sources are samples in random order, so
    their first rows are a random sample too.
    """
    is_single_source = train_source is test_source
    test_ids = test_source.columns.get(id_column or "")
    train_ids = train_source.columns.get(id_column or "")

    test_indices = np.arange(len(test_source))
    if test_ids is not None:
        _, first_row_indices = np.unique(test_ids.codes, return_index=True)
        test_indices = np.union1d(first_row_indices, np.flatnonzero(test_ids.codes == UNKNOWN))
    test_row_count = round(_TEST_RATIO * len(test_indices)) if is_single_source else len(test_indices)
    test_indices = test_indices[: min(test_row_count, _MAX_TEST_ROWS)]

    is_training = np.ones(len(train_source), bool)
    if is_single_source:
        is_training[test_indices] = False
    if test_ids is not None and train_ids is not None:
        tested_ids = {test_ids.category_keys[code]: code for code in test_ids.codes[test_indices] if code != UNKNOWN}
        is_training &= train_ids.map_codes(tested_ids) == UNKNOWN
    return train_source.select_rows(is_training), test_source.select_rows(test_indices)


def mask_publishable_rows(group_codes: IntArray, min_group_size: int) -> BoolArray:
    """Return the mask of the test rows outside the groups with fewer than `min_group_size` rows.

    The outcomes of such a group could be derived by subtracting the other groups from a total. `group_codes` has shape
    (row_count, attribute_count).
    """
    is_in_small_cell = _mask_rare_rows(group_codes, min_group_size)
    if is_in_small_cell.sum() <= _MAX_SMALL_CELL_RATIO * len(group_codes) + min_group_size:
        return ~is_in_small_cell

    # With many small cells in the intersection, subtraction isolates none of them, and the test set needs their rows.
    # Only the small groups of single attributes are removed then, repeatedly, since a removal can shrink another group.
    is_retained = np.ones(len(group_codes), bool)
    while True:
        rare_masks = [_mask_rare_rows(codes, min_group_size) for codes in group_codes[is_retained].T]
        is_in_small_group = np.any(rare_masks, axis=0)
        if not is_in_small_group.any():
            return is_retained
        is_retained[np.flatnonzero(is_retained)[is_in_small_group]] = False


def _mask_rare_rows(codes: IntArray, min_count: int) -> BoolArray:
    """Return the mask of the rows of `codes`, a vector or a matrix, that occur fewer than `min_count` times."""
    _, value_indices, value_counts = np.unique(codes, axis=0, return_inverse=True, return_counts=True)
    return np.asarray(value_counts[value_indices] < min_count)
