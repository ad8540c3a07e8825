"""The linear span of published counts: everything that a reader can derive by adding and subtracting them.

A group's count is a sum over entries of `GroupedCounts`, so each group has an indicator vector with one element per
entry. A group is *exposed* if its vector is a linear combination of the vectors of the total and the published groups.

A *group mask* selects groups of one `Grouping`, and a list of masks has one for each grouping. SciPy's sparse arrays
are imported on first use, because only data with small groups needs them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from square_ai.stats.array_types import BoolArray, FloatArray, IntArray
from square_ai.summaries.groupings import Grouping

RESIDUAL_TOLERANCE = 1e-6
"""A vector lies in a span if its residual is smaller than this."""
_MIN_EIGENVALUE = 1e-10
"""A smaller eigenvalue of the Gram matrix is rounding error, and adds no dimension to the span."""
_RANDOM_VECTOR_COUNT = 2
_SEED = 0


class PublishedSpan:
    """The span of the total and of the groups in `published_masks`, over the entries whose `row_counts` is positive.

    `published_coordinates` has the unit vector of the total, followed by those of the published groups, in an
    orthonormal basis of the span. Its shape is (1 + published_group_count, rank).
    """

    def __init__(self, groupings: Sequence[Grouping], row_counts: IntArray, published_masks: list[BoolArray]) -> None:
        from scipy import sparse

        self._groupings = groupings
        self._entry_has_rows = row_counts > 0
        total_vector = sparse.csr_array(self._entry_has_rows[np.newaxis].astype(float))
        vectors = sparse.vstack([total_vector, self._build_indicator_matrix(published_masks)], format="csr")
        self._unit_vectors = sparse.diags_array(vectors.sum(axis=1) ** -0.5) @ vectors

        gram_matrix = (self._unit_vectors @ self._unit_vectors.T).toarray()
        eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)
        is_nonzero = eigenvalues > _MIN_EIGENVALUE
        singular_values = np.sqrt(eigenvalues[is_nonzero])
        # Column k expresses basis vector k as a linear combination of the unit vectors.
        self._basis_coefficients = eigenvectors[:, is_nonzero] / singular_values
        self.published_coordinates: FloatArray = eigenvectors[:, is_nonzero] * singular_values

    def compute_coordinates(self, group_masks: list[BoolArray]) -> FloatArray:
        """Project the selected groups' vectors onto the span. The result has shape (selected_group_count, rank)."""
        inner_products = self._build_indicator_matrix(group_masks) @ self._unit_vectors.T
        return np.asarray(inner_products @ self._basis_coefficients)

    def find_exposed_groups(self, group_masks: list[BoolArray]) -> list[BoolArray]:
        """Return the subset of `group_masks` whose vectors lie in the span."""
        # With probability 1, only a vector in the span is orthogonal to the residual of a random vector.
        random_vectors = np.random.default_rng(_SEED).normal(size=(len(self._entry_has_rows), _RANDOM_VECTOR_COUNT))
        coordinates = self._basis_coefficients.T @ (self._unit_vectors @ random_vectors)
        residuals = random_vectors - self._unit_vectors.T @ (self._basis_coefficients @ coordinates)
        inner_products = self._build_indicator_matrix(group_masks) @ residuals
        is_exposed = (np.abs(inner_products) < RESIDUAL_TOLERANCE).all(axis=1)
        return filter_group_masks(group_masks, is_exposed)

    def _build_indicator_matrix(self, group_masks: list[BoolArray]) -> Any:
        """Return the selected groups' vectors as a sparse array of shape (selected_group_count, entry_count)."""
        from scipy import sparse

        blocks = []
        for grouping, group_mask in zip(self._groupings, group_masks, strict=True):
            entry_indices = np.flatnonzero(grouping.get_entry_mask(group_mask) & self._entry_has_rows)
            row_index_by_group = np.cumsum(group_mask) - 1
            row_indices = row_index_by_group[grouping.entry_group_indices[entry_indices]]
            shape = (group_mask.sum(), len(self._entry_has_rows))
            blocks.append(sparse.csr_array((np.ones(len(entry_indices)), (row_indices, entry_indices)), shape=shape))
        return sparse.vstack(blocks, format="csr")


def filter_group_masks(group_masks: list[BoolArray], stays_selected: BoolArray) -> list[BoolArray]:
    """Return a subset of `group_masks`. `stays_selected` has one flag for each group that they select, in order."""
    flat_mask = np.concatenate(group_masks)
    flat_mask[np.flatnonzero(flat_mask)] = stays_selected
    mask_ends = np.cumsum([len(group_mask) for group_mask in group_masks])
    return np.split(flat_mask, mask_ends[:-1])
