"""Measures of fairness. The import order is the registration order."""

from square_ai.measures.fairness import (  # noqa: F401, I001
    group_fairness,
    conditional_parity,
    calibration,
    worst_group,
    subgroup_search,
    unknown_group_bounds,
    group_clustering,
    local_law_144,
    causal_fairness,
    counterfactual_fairness,
    individual_fairness,
)
