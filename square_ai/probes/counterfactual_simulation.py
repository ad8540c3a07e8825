"""Applying the model to the counterfactual features that a structural causal model gives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from square_ai.probes.causal_graph import CausalGraph
from square_ai.probes.probe_context import ProbeContext
from square_ai.probes.structural_equations import StructuralCausalModel
from square_ai.summaries import BoolArray, FloatArray, IntArray

_BOOTSTRAP_REFIT_COUNT = 20
_MAX_BOOTSTRAP_ROWS = 2500
"""The rows to which the model is applied again after each refit."""


class BootstrapRefit(NamedTuple):
    """How one refit of the equations alters the result. Each tuple has a value per group, and last that of all."""

    deviations: tuple[float, ...]
    """The signed change in the share of rows whose prediction depends on the group."""
    flip_rates: tuple[float, ...]
    """The share of rows for which the refit gives another result, in either direction."""


class CounterfactualSimulation:
    """The sampled rows of `groups`, each moved to every other one of those groups."""

    is_changed: BoolArray
    """For each of `rows`, whether its prediction is different in at least one other group."""

    def __init__(
        self, context: ProbeContext, graph: CausalGraph, attribute: str, mediators: Sequence[str], groups: Sequence[int]
    ) -> None:
        """`groups` are sorted codes of `attribute`. Raise `ModelPredictionError` if the model fails on a moved row."""
        self._model = model = context.model
        is_included = np.isin(context.sampled_rows.group_codes[attribute], groups)
        self.rows = context.sampled_rows.select_rows(is_included)
        self._baseline_predictions = model.baseline_predictions[is_included]
        self._group_indices = np.searchsorted(groups, self.rows.group_codes[attribute])
        self._group_count = len(groups)
        self._rng = context.make_random_generator("counterfactual", attribute)
        self._causal_model = StructuralCausalModel(
            graph=graph,
            attribute=attribute,
            mediators=mediators,
            rows=self.rows,
            group_indices=self._group_indices,
            feature_frame=model.feature_frame[is_included].reset_index(drop=True),
            rng=self._rng,
        )
        self._causal_model.fit(self.rows.weights)
        self.is_changed = self._detect_changes(np.arange(len(self.rows)))

    def run_bootstrap(self) -> list[BootstrapRefit]:
        """Refit the equations under random row weights, and compare each refit's result with `is_changed`."""
        weights, squared_weights = self.rows.weights, self.rows.squared_weights
        row_indices = self._select_bootstrap_rows()
        refits = []
        for _ in range(_BOOTSTRAP_REFIT_COUNT):
            # Each random weight has the row's weight as its mean and the row's squared weight as its variance.
            self._causal_model.fit(self._rng.gamma(weights**2 / squared_weights, squared_weights / weights))
            differences = self._detect_changes(row_indices) - self.is_changed[row_indices].astype(float)
            refits.append(
                BootstrapRefit(
                    deviations=self._average_by_group(differences, row_indices),
                    flip_rates=self._average_by_group(np.abs(differences), row_indices),
                )
            )
        return refits

    def _detect_changes(self, row_indices: IntArray) -> BoolArray:
        """Return, for each of `row_indices`, whether the current fit changes its prediction in any other group."""
        is_changed = np.zeros(len(row_indices), bool)
        for group_index in range(self._group_count):
            is_pending = (self._group_indices[row_indices] != group_index) & ~is_changed
            if is_pending.any():
                pending_indices = row_indices[is_pending]
                frame = self._causal_model.build_counterfactual_frame(group_index, pending_indices)
                baseline_predictions = self._baseline_predictions[pending_indices]
                is_changed[is_pending] = self._model.detect_changes(baseline_predictions, self._model.predict(frame))
        return is_changed

    def _select_bootstrap_rows(self) -> IntArray:
        """Return at most `_MAX_BOOTSTRAP_ROWS` row indices, taken round-robin so that small groups get enough rows."""
        ranks_in_group = np.empty(len(self.rows), np.int64)
        for group_index in range(self._group_count):
            is_member = self._group_indices == group_index
            ranks_in_group[is_member] = np.arange(is_member.sum())
        return np.sort(np.argsort(ranks_in_group, kind="stable")[:_MAX_BOOTSTRAP_ROWS])

    def _average_by_group(self, values: FloatArray, row_indices: IntArray) -> tuple[float, ...]:
        """Return each group's weighted mean of `values`, which belong to `row_indices`, and last the overall mean.

        The overall mean weights each group by its size in all of `rows`, which undoes the round-robin selection.
        """
        group_indices, weights = self._group_indices[row_indices], self.rows.weights[row_indices]
        group_means = np.bincount(group_indices, values * weights) / np.bincount(group_indices, weights)
        group_sizes = np.bincount(self._group_indices, self.rows.weights)
        return (*group_means.tolist(), float(np.average(group_means, weights=group_sizes)))
