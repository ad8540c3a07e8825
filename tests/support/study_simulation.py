"""Simulated data in which the cause of a fairness gap is known, and short studies of it."""

import numpy as np
import pandas as pd

import square_ai


def simulate_people(gap_cause, row_count=3000, seed=0):
    """Return the features `x0` and `x1`, the group `g` and the label `y`, which depends on `x0`.

    A quarter of the rows are in group b, whose labels differ according to `gap_cause`:

    - "none": they do not differ.
    - "group_pattern": they depend on `x1` instead, so a model needs rows of the group.
    - "label_noise": 30% of them are flipped.
    - "label_bias": 60% of the positive ones are made negative.
    """
    rng = np.random.default_rng(seed)
    is_group_b = rng.random(row_count) < 0.25
    x0, x1 = rng.normal(size=(row_count, 2)).T
    noise = rng.normal(0, 0.3, row_count)
    uniform_draws = rng.random(row_count)
    true_labels = x0 + noise > 0
    labels_by_cause = {
        "none": true_labels,
        "group_pattern": np.where(is_group_b, x1 + noise > 0, true_labels),
        "label_noise": true_labels ^ (is_group_b & (uniform_draws < 0.3)),
        "label_bias": true_labels & ~(is_group_b & (uniform_draws < 0.6)),
    }
    labels = labels_by_cause[gap_cause].astype(int)
    return pd.DataFrame({"x0": x0, "x1": x1, "g": np.where(is_group_b, "b", "a"), "y": labels})


def run_short_study(data, **overrides):
    settings = {"label": "y", "sensitive": "g", "draws": 40, "jobs": 1}
    return square_ai.study(data, **settings | overrides)
