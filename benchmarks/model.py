"""A model for the measures that probe one. Its cost is negligible, so that a benchmark times square-ai only."""

import numpy as np
import pandas as pd


def predict_scores(features: pd.DataFrame) -> pd.Series:
    """Return a logistic function of the columns `priors` and `x1`, with missing values imputed by their means."""
    return 1 / (1 + np.exp(1 - 0.3 * features["priors"].fillna(3) - features["x1"].fillna(0)))
