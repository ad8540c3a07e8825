"""Stratified tables with known causal effects, and an audit of those effects."""

import pandas as pd
from support.audit_builders import expand_counts

import square_ai

TOTAL_EFFECT = "fairness.total_effect"
EFFECT_ON_TREATED = "fairness.treatment_on_treated"
CONFOUNDED_GRAPH = {"z": ["g", "r"], "g": ["r"]}


def make_stratified_table(*cells):
    """Return the columns `z`, `g` and `r` for `cells`, each a tuple (stratum, group, positive_count, row_count)."""
    counts = []
    for stratum, group, positive_count, row_count in cells:
        counts += [(stratum, group, 1, positive_count), (stratum, group, 0, row_count - positive_count)]
    return expand_counts(pd.DataFrame(counts, columns=["z", "g", "r", "n"]))


def audit_effects(table, graph=CONFOUNDED_GRAPH, **overrides):
    settings = {"prediction": "r", "sensitive": ["g"], "causal_graph": graph, "only": [TOTAL_EFFECT, EFFECT_ON_TREATED]}
    return square_ai.evaluate(table, **settings | overrides)


def get_part_values(measurement):
    return {part.name: part.value for part in measurement.parts}


SIMPSON_TABLE = make_stratified_table(
    ("small", "a", 81, 87), ("small", "b", 234, 270), ("large", "a", 192, 263), ("large", "b", 55, 80)
)
"""Charig's kidney stones: group a has the higher rate in each stratum, and the lower rate overall."""
