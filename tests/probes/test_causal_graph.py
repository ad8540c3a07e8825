"""Adjustment sets, checked on random graphs against the covariances of a linear Gaussian model."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from square_ai.probes.causal_graph import CausalGraph
from square_ai.settings import Settings

NODES = ["a", "b", "c", "g", "m", "r"]
"""In topological order. `g` is the attribute, and `r` is the prediction."""
OPTIONAL_EDGES = [edge for edge in combinations(NODES, 2) if edge != ("g", "r")]


def compute_backdoor_covariance(edges, adjustment_set):
    """Return the covariance of `g` and `r` given `adjustment_set`, in a linear model without the edges out of `g`."""
    rng = np.random.default_rng(0)
    coefficients = np.zeros((len(NODES), len(NODES)))
    for cause, effect in edges:
        if cause != "g":
            coefficients[NODES.index(effect), NODES.index(cause)] = rng.uniform(0.5, 1.5)
    noise_loadings = np.linalg.inv(np.eye(len(NODES)) - coefficients)
    indices = [NODES.index(node) for node in ("g", "r", *adjustment_set)]
    precision = np.linalg.inv(noise_loadings[indices] @ noise_loadings[indices].T)
    return np.linalg.inv(precision[:2, :2])[0, 1]


@given(st.lists(st.sampled_from(OPTIONAL_EDGES), unique=True))
def test_adjustment_set_in_random_graph_is_sufficient_and_minimal(optional_edges):
    edges = [("g", "r"), *optional_edges]
    effects_by_cause = {node: [effect for cause, effect in edges if cause == node] for node in NODES}
    settings = Settings(data={"test": {"path": "unused.csv"}}, prediction="r", causal_graph=effects_by_cause)
    adjustment_set = CausalGraph(settings).find_adjustment_set("g")
    assert abs(compute_backdoor_covariance(edges, adjustment_set)) < 1e-9
    for node in adjustment_set:
        assert abs(compute_backdoor_covariance(edges, set(adjustment_set) - {node})) > 1e-9
