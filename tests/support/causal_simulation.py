"""A causal model whose counterfactuals are known."""

import numpy as np
import pandas as pd


def simulate_hiring(rows, seed=0, shift=1.0, category_effect=0.4):
    """Return a simulated table, and the features that each row would have in the other group.

    z causes the group g and the number x; g causes x and the category c; n is independent.
    """
    rng = np.random.default_rng(seed)
    z, noise = rng.normal(size=(2, rows))
    category_noise = rng.random(rows)
    independent = rng.normal(size=rows)
    is_group_b = rng.random(rows) < 1 / (1 + np.exp(-0.7 * z))

    def compute_features(in_group_b):
        category = np.where(category_noise < 0.3 + category_effect * in_group_b, "High", "Low")
        return {"x": shift * in_group_b + 0.5 * z + noise, "c": category, "n": independent}

    table = pd.DataFrame({"g": np.where(is_group_b, "b", "a"), "z": z, **compute_features(is_group_b)})
    return table, pd.DataFrame(compute_features(~is_group_b))
